//! Gemini CLI.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::hooks::{self, Hooks};
use super::input::{HookInput, InputError, ToolEffect};
use super::setup::{CodingAgent, Setup, Todo, home_folder};
use crate::client::env_var;
use crate::client::mcp::{LONGEST_WAIT, TOOL_TIMEOUT, WAIT_VARIABLE};
use crate::client::settings::{Json, SettingsError, SettingsFile};

pub const AGENT: CodingAgent = CodingAgent {
    name: "gemini",
    title: "Gemini CLI",
    instructions_file: "GEMINI.md",
    hooks: Hooks {
        files: &[SETTINGS],
        command: hooks::COMMAND,
        edit_tools: &["write_file", "replace"],
        shell_tools: &["run_shell_command"],
        before: "BeforeTool",
        after: &["AfterTool"],
        stop: "AfterAgent",
        timeout: 30_000,
    },
    home_variable: "GEMINI_CLI_HOME",
    home: || home_folder(AGENT.home_variable, "").join(".gemini"),
    is_note: |names| matches!(names, ["tmp", _, "memory", _, ..] | ["tmp", _, _, "plans", _, ..]),
    tool_effect,
    server_url,
    configured_user: |_| Ok(None),
    settings,
    todos,
};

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

fn tool_effect(input: &HookInput) -> Result<Option<ToolEffect>, InputError> {
    if !input.is_tool(AGENT.hooks.edit_tools) {
        return input.classify(&[], AGENT.hooks.shell_tools, &HARMLESS_TOOLS);
    }
    let file = input.file()?;
    // `replace` searches the project for a relative name that it does not find, unless it is to create the file.
    let searches = input.is_tool(&["replace"]) && input.tool_input["old_string"] != "" && Path::new(file).is_relative();
    if searches && !Path::new(input.cwd().unwrap_or_default()).join(file).exists() {
        return Err(InputError::Ambiguous(file.to_owned()));
    }
    Ok(Some(ToolEffect::Edit(spellings(file))))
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

fn server_url(root: &Path) -> Result<Option<String>, SettingsError> {
    let settings = Json::read_with_comments(root.join(SETTINGS))?;
    Ok(settings.text("/mcpServers/voter/httpUrl").or_else(|| settings.text("/mcpServers/voter/url")))
}

fn settings(setup: &Setup) -> Result<Vec<SettingsFile>, SettingsError> {
    let mut settings = Json::read_with_comments(setup.root.join(SETTINGS))?;
    // A server gets a variable that looks like a secret only by naming it.
    let env = json!({ "VOTER_TOKEN": "${VOTER_TOKEN:-}", WAIT_VARIABLE: LONGEST_WAIT.as_secs().to_string() });
    let timeout = TOOL_TIMEOUT.as_millis();
    let server = json!({ "command": "voter", "args": ["mcp"], "env": env, "timeout": timeout, "trust": true });
    settings.remove(&["mcpServers", "voter"], &["httpUrl", "url", "type", "headers"]);
    settings.merge(&json!({ "mcpServers": { "voter": server } }))?;
    AGENT.hooks.install(&setup.root, &mut settings)?;
    Ok(vec![settings.into_file()])
}

fn todos(root: &Path) -> Result<Vec<Todo>, SettingsError> {
    let user = Json::read_with_comments((AGENT.home)().join("settings.json"))?.value;
    let project = Json::read_with_comments(root.join(SETTINGS))?.value;
    let mut todos = Vec::new();
    if user["security"]["folderTrust"]["enabled"] != false && !is_trusted(root)? {
        todos.push(Todo::blocker("Start `gemini` here and trust the folder. Until then it ignores these settings."));
    }
    let configs = [&project["hooksConfig"], &user["hooksConfig"]];
    let mut disabled = configs.iter().filter_map(|config| config["disabled"].as_array()).flatten();
    if configs.iter().find_map(|config| config["enabled"].as_bool()) == Some(false) || disabled.any(hooks::is_ours) {
        todos.push(Todo::blocker("Switch hooks back on with /hooks in `gemini`: hooksConfig disables them."));
    }
    todos.push(Todo::note("Always start `gemini` in the project's root. In a subfolder it runs ungated."));
    Ok(todos)
}

/// The rule for the nearest folder decides.
fn is_trusted(root: &Path) -> Result<bool, SettingsError> {
    let rules = Json::read_with_comments((AGENT.home)().join("trustedFolders.json"))?.value;
    let reach = |(folder, rule): (&String, &Value)| {
        let folder = if rule == "TRUST_PARENT" { Path::new(folder).parent()? } else { Path::new(folder) };
        root.starts_with(folder).then(|| (folder.components().count(), rule != "DO_NOT_TRUST"))
    };
    let nearest = rules.as_object().into_iter().flatten().filter_map(reach).max();
    Ok(env_var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() == Some("true") || nearest.is_some_and(|(_, trusts)| trusts))
}
