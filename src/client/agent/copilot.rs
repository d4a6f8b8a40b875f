//! Copilot CLI. To a hook in Claude Code's format, it gives its tools that agent's names.
//!
//! A subagent works under its parent's approvals. That one's own subagent must ask for the verdict first.

use std::path::Path;

use serde_json::json;

use super::hooks::Hooks;
use super::setup::{CodingAgent, Setup, Todo, home_folder};
use super::{claude, codex};
use crate::client::env_var;
use crate::client::settings::{Json, SettingsError, SettingsFile};

pub const AGENT: CodingAgent = CodingAgent {
    name: "copilot",
    title: "Copilot CLI",
    instructions_file: "AGENTS.md",
    hooks: Hooks { files: &[HOOKS], edit_tools: &["Edit", "Write"], shell_tools: &["Bash"], ..claude::AGENT.hooks },
    home_variable: "COPILOT_HOME",
    home: || home_folder(AGENT.home_variable, ".copilot"),
    is_note: |names| matches!(names, ["session-state", _, "plan.md"] | ["session-state", _, "files", _, ..]),
    // It calls Codex's `apply_patch` `Edit`, and gives the bare text.
    tool_effect: |input| Ok(input.tool_input.as_str().filter(|_| input.is_tool(&["Edit"])).map(codex::patch_effect)),
    server_url: claude::AGENT.server_url,
    configured_user: |_| Ok(None),
    settings,
    todos,
};

const HOOKS: &str = ".github/hooks/voter.json";
/// The first that has a setting decides. The user's own come last.
const SETTINGS: [&str; 4] =
    [".github/copilot/settings.local.json", ".github/copilot/settings.json", claude::PERSONAL, claude::SHARED];

fn settings(setup: &Setup) -> Result<Vec<SettingsFile>, SettingsError> {
    let mut file = Json::read(setup.root.join(HOOKS))?;
    file.merge(&json!({ "version": 1 }))?;
    AGENT.hooks.install(&setup.root, &mut file)?;
    Ok(vec![claude::servers(&setup.root)?, file.into_file()])
}

fn todos(root: &Path) -> Result<Vec<Todo>, SettingsError> {
    let home = (AGENT.home)();
    let (state, mut todos) = (Json::read_with_comments(home.join("config.json"))?.value, Vec::new());
    let mut trusted = state["trustedFolders"].as_array().into_iter().flatten().filter_map(|folder| folder.as_str());
    if !trusted.any(|folder| root.starts_with(folder)) && env_var("COPILOT_ALLOW_ALL").as_deref() != Some("true") {
        todos.push(Todo::blocker(
            "Start `copilot` here and trust the folder for good. Until then it ignores these settings.",
        ));
    }
    let files = SETTINGS.iter().map(|file| root.join(file)).chain([home.join("settings.json")]);
    todos.extend(claude::disabled_hooks(files)?.or(claude::disabled_hooks([root.join(HOOKS)])?));
    todos.push(Todo::note("Start `copilot` with `--allow-tool voter`, or it asks before each of Voter's tools."));
    Ok(todos)
}
