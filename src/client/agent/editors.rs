//! Cursor and VS Code, which load the hooks that are written for other agents.

use super::Host;
use crate::client::input::{Action, Input, InputError};

const EDIT_TOOLS: [&str; 10] = [
    "Delete",
    "StrReplace",
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "edit_notebook_file",
    "editFiles",
    "createFile",
    "deleteFile",
];
/// What these change can only be seen afterwards.
const SHELL_TOOLS: [&str; 8] = [
    "Shell",
    "run_in_terminal",
    "runTerminalCommand",
    "run_task",
    "create_and_run_task",
    "runTests",
    "send_to_terminal",
    "vscode_renameSymbol",
];

pub fn action(input: &Input) -> Result<Option<Action>, InputError> {
    Ok(if input.is_tool(&EDIT_TOOLS) {
        Some(Action::Edit(input.files()?))
    } else if input.is_tool(&SHELL_TOOLS) {
        Some(Action::Shell)
    } else {
        // It ignores matchers, so it brings every tool that the matcher was meant to leave out.
        is_vs_code(input).then_some(Action::Nothing)
    })
}

/// Of the others that send the time, Gemini has other names for its events.
fn is_vs_code(input: &Input) -> bool {
    let has_time = input.more.get("timestamp").is_some();
    has_time && input.event_name() == Some("PreToolUse") && Host::of(Some(input)) == Host::Other
}
