//! Gemini CLI.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::names_below;
use crate::client::input::{Action, Input, InputError, variable};
use crate::client::mcp::{LONGEST_WAIT, WAIT_VARIABLE};
use crate::client::settings::{Change, Hooks, Json, SettingsError, Setup, Todo};
use crate::client::{Board, Config};

const EDIT_TOOLS: [&str; 2] = ["write_file", "replace"];
const SHELL_TOOLS: [&str; 1] = ["run_shell_command"];
const HARMLESS_TOOLS: [&str; 16] = [
    "read_file",
    "read_many_files",
    "list_directory",
    "glob",
    "grep_search",
    "web_fetch",
    "google_web_search",
    "write_todos",
    "update_topic",
    "ask_user",
    "enter_plan_mode",
    "exit_plan_mode",
    "activate_skill",
    "invoke_agent",
    "list_background_processes",
    "read_background_output",
];

const SETTINGS: &str = ".gemini/settings.json";

pub fn action(input: &Input) -> Result<Option<Action>, InputError> {
    if input.is_tool(&SHELL_TOOLS) {
        return Ok(Some(Action::Shell));
    }
    if !input.is_tool(&EDIT_TOOLS) {
        return Ok(input.is_tool(&HARMLESS_TOOLS).then_some(Action::Nothing));
    }
    let file = input.file()?;
    // `replace` searches the project for a relative name that it does not find, unless it is to create the file.
    let searches = input.is_tool(&["replace"]) && input.tool_input["old_string"] != "" && Path::new(file).is_relative();
    if searches && !Path::new(input.cwd().unwrap_or_default()).join(file).exists() {
        return Err(InputError::Ambiguous(file.to_owned()));
    }
    Ok(Some(Action::Edit(spellings(file))))
}

/// Before it writes, Gemini may drop a leading `@`, and it decodes `%2e` and the like, more than once.
fn spellings(file: &str) -> Vec<PathBuf> {
    let decoded =
        |name: &String| Some(percent_decode_str(name).decode_utf8().ok()?.into_owned()).filter(|new| new != name);
    let file = file.replace('\0', "");
    let bare = file.strip_prefix('@').map(|name| name.trim_start_matches(['/', '\\']).to_owned());
    let names = [Some(file), bare].into_iter().flat_map(|name| std::iter::successors(name, decoded));
    names.map(PathBuf::from).collect()
}

pub fn is_own_note(file: &Path) -> bool {
    matches!(names_below(&home(), file)[..], ["tmp", _, "memory", _, ..] | ["tmp", _, _, "plans", _, ..])
}

fn home() -> PathBuf {
    variable("GEMINI_CLI_HOME").map(PathBuf::from).or_else(dirs::home_dir).unwrap_or_default().join(".gemini")
}

pub fn server_and_hook(root: &Path) -> Result<(Option<String>, Config), SettingsError> {
    let settings = Json::read_with_comments(root.join(SETTINGS))?;
    let server = settings.text("/mcpServers/voter/httpUrl").or_else(|| settings.text("/mcpServers/voter/url"));
    Ok((server, Hooks::config_in(&settings, "BeforeTool")))
}

pub fn settings(setup: &Setup) -> Result<Vec<Change>, SettingsError> {
    let mut settings = Json::read_with_comments(setup.root.join(SETTINGS))?;
    // A server gets a variable that looks like a secret only by naming it.
    let env = json!({ "VOTER_TOKEN": "${VOTER_TOKEN:-}", WAIT_VARIABLE: LONGEST_WAIT.as_secs().to_string() });
    let timeout = (LONGEST_WAIT + Board::LONGEST_CALL).as_millis();
    let server = json!({ "command": "voter", "args": ["mcp"], "env": env, "timeout": timeout, "trust": true });
    settings.remove(&["mcpServers", "voter"], &["httpUrl", "url", "type", "headers"]);
    settings.merge(&json!({ "mcpServers": { "voter": server } }))?;
    let hooks = Hooks {
        command: Hooks::COMMAND.into(),
        edit_tools: &EDIT_TOOLS,
        shell_tools: &SHELL_TOOLS,
        before: "BeforeTool",
        after: &["AfterTool"],
        stop: "AfterAgent",
        timeout: 30_000,
    };
    hooks.keeping_strictness_of(&[&settings]).install(&mut settings)?;
    Ok(vec![settings.change()])
}

pub fn todos(setup: &Setup) -> Result<Vec<Todo>, SettingsError> {
    let user = Json::read_with_comments(home().join("settings.json"))?.value;
    let project = Json::read_with_comments(setup.root.join(SETTINGS))?.value;
    let mut todos = Vec::new();
    if user["security"]["folderTrust"]["enabled"] != false && !is_trusted(&setup.root)? {
        todos.push(Todo::blocker("Start `gemini` here and trust the folder. Until then it ignores these settings."));
    }
    let configs = [&project["hooksConfig"], &user["hooksConfig"]];
    let mut disabled = configs.iter().filter_map(|config| config["disabled"].as_array()).flatten();
    if configs.iter().find_map(|config| config["enabled"].as_bool()) == Some(false)
        || disabled.any(|name| name.as_str().is_some_and(Hooks::is_ours))
    {
        todos.push(Todo::blocker("Switch hooks back on with /hooks in `gemini`: hooksConfig disables them."));
    }
    todos.push(Todo::advice("Always start `gemini` in the project's root. In a subfolder it runs ungated."));
    Ok(todos)
}

/// The rule for the nearest folder decides.
fn is_trusted(root: &Path) -> Result<bool, SettingsError> {
    let rules = Json::read_with_comments(home().join("trustedFolders.json"))?.value;
    let reach = |(folder, rule): (&String, &Value)| {
        let folder = if rule == "TRUST_PARENT" { Path::new(folder).parent()? } else { Path::new(folder) };
        root.starts_with(folder).then(|| (folder.components().count(), rule != "DO_NOT_TRUST"))
    };
    let nearest = rules.as_object().into_iter().flatten().filter_map(reach).max();
    Ok(variable("GEMINI_CLI_TRUST_WORKSPACE").as_deref() == Some("true") || nearest.is_some_and(|(_, trusts)| trusts))
}
