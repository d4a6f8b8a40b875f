//! Cursor and VS Code, which load the hooks that are written for other agents.
//!
//! Neither has been run. This follows the input that their manuals show.

use super::input::{HookInput, InputError, ToolEffect};
use super::output::HookRunner;

const EDIT_TOOLS: [&str; 9] = [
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

pub fn tool_effect(input: &HookInput) -> Result<Option<ToolEffect>, InputError> {
    // VS Code ignores matchers, so it brings every tool that the matcher was meant to leave out.
    Ok(input.classify(&EDIT_TOOLS, &SHELL_TOOLS, &[])?.or(is_vs_code(input).then_some(ToolEffect::Nothing)))
}

/// Of the others that send the time, Gemini has other names for its events.
fn is_vs_code(input: &HookInput) -> bool {
    let has_time = input.more.get("timestamp").is_some();
    has_time && input.event_name() == Some("PreToolUse") && HookRunner::of(Some(input)) == HookRunner::Other
}
