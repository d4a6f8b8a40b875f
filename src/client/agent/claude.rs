//! Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::hooks::{self, Hooks};
use super::managed;
use super::setup::{CodingAgent, Setup, Todo, home_folder};
use crate::client::board::USER_HEADER;
use crate::client::env_var;
use crate::client::settings::{Json, Owner, SettingsError, SettingsFile};
use crate::git::Checkout;

pub const AGENT: CodingAgent = CodingAgent {
    name: "claude",
    title: "Claude Code",
    instructions_file: "CLAUDE.md",
    hooks: Hooks {
        files: &[PERSONAL, SHARED],
        command: hooks::COMMAND,
        // Cursor loads these hooks too, and `Delete` is its own.
        edit_tools: &["Edit", "Write", "MultiEdit", "NotebookEdit", "Delete"],
        shell_tools: &["Bash", "PowerShell", "Monitor"],
        before: "PreToolUse",
        after: &["PostToolUse", "PostToolUseFailure"],
        stop: "Stop",
        timeout: 30,
    },
    home_variable: "CLAUDE_CONFIG_DIR",
    home: || home_folder(AGENT.home_variable, ".claude"),
    is_note: |names| matches!(names, ["plans" | "agent-memory", _, ..] | ["projects", _, "memory", _, ..]),
    tool_effect: |input| input.classify(AGENT.hooks.edit_tools, AGENT.hooks.shell_tools, &HARMLESS_TOOLS),
    server_url,
    configured_user,
    settings,
    todos,
};

/// Under a broad matcher the agent must still be able to look and to plan. A subagent's tools are judged in turn.
const HARMLESS_TOOLS: [&str; 14] = [
    "Read",
    "Glob",
    "Grep",
    "WebFetch",
    "WebSearch",
    "ToolSearch",
    "Skill",
    "Agent",
    "Task",
    "TodoWrite",
    "AskUserQuestion",
    "EnterPlanMode",
    "ExitPlanMode",
    "EnterWorktree",
];
/// Lets it call Voter's tools with nobody there to ask.
pub const PERMISSION: &str = "mcp__voter";

const SERVERS: &str = ".mcp.json";
pub const SHARED: &str = ".claude/settings.json";
pub const PERSONAL: &str = ".claude/settings.local.json";

/// The user's own file of servers, and the project's name in it, which all its worktrees share.
fn user_servers(root: &Path) -> Result<(Json, String), SettingsError> {
    let folder = home_folder(AGENT.home_variable, "");
    let git_dir = Checkout::around(root).next().map(|checkout| checkout.common_dir).filter(|dir| dir.ends_with(".git"));
    let project = git_dir.as_deref().and_then(Path::parent).unwrap_or(root);
    Ok((Json::read(folder.join(".claude.json"))?, project.to_string_lossy().into_owned()))
}

/// What `claude mcp add` writes. It hides the project's server of that name.
fn local_server(root: &Path) -> Result<Value, SettingsError> {
    let (file, project) = user_servers(root)?;
    Ok(file.value["projects"][project]["mcpServers"]["voter"].clone())
}

fn server_url(root: &Path) -> Result<Option<String>, SettingsError> {
    let local = local_server(root)?["url"].as_str().map(str::to_owned);
    Ok(Json::read(root.join(SERVERS))?.text("/mcpServers/voter/url").or(local))
}

fn configured_user(root: &Path) -> Result<Option<String>, SettingsError> {
    let local = local_server(root)?["headers"][USER_HEADER].as_str().map(str::to_owned);
    let users = [local, Json::read(root.join(PERSONAL))?.text("/env/VOTER_USER"), AGENT.hooks.option(root, "--user")];
    Ok(users.into_iter().flatten().find(|user| !user.contains('$')))
}

pub fn servers(root: &Path) -> Result<SettingsFile, SettingsError> {
    let server = json!({ "type": "stdio", "command": "voter", "args": ["mcp"] });
    let mut servers = Json::read(root.join(SERVERS))?;
    servers.remove(&["mcpServers", "voter"], &["url", "headers"]);
    servers.merge(&json!({ "mcpServers": { "voter": server } }))?;
    Ok(servers.into_file())
}

fn settings(setup: &Setup) -> Result<Vec<SettingsFile>, SettingsError> {
    // Started in a subfolder, it reads only the personal file. A hook that is in both runs once.
    let (mut shared, mut personal) = (Json::read(setup.root.join(SHARED))?, Json::read(setup.root.join(PERSONAL))?);
    for settings in [&mut shared, &mut personal] {
        AGENT.hooks.install(&setup.root, settings)?;
        settings.merge(&json!({ "permissions": { "allow": [PERMISSION] }, "enabledMcpjsonServers": ["voter"] }))?;
    }

    // A user that the environment does not give is saved, for the hooks and the server alike.
    let is_saved = setup.user != env_var("VOTER_USER") || configured_user(&setup.root)?.is_some();
    let saved_user = setup.user.as_deref().filter(|_| is_saved && !setup.shares_personal_file);
    if let Some(user) = saved_user {
        personal.merge(&json!({ "env": { "VOTER_USER": user } }))?;
    }
    let mut files = vec![servers(&setup.root)?, shared.into_file(), personal.into_file().owned_by(Owner::Local)];
    if local_server(&setup.root)?["url"].is_string() {
        let (mut file, project) = user_servers(&setup.root)?;
        file.remove(&["projects", &project, "mcpServers"], &["voter"]);
        files.push(file.into_file().owned_by(Owner::User));
    }
    Ok(files)
}

fn todos(root: &Path) -> Result<Vec<Todo>, SettingsError> {
    let home = (AGENT.home)();
    let disabled = disabled_hooks([root.join(PERSONAL), root.join(SHARED), home.join("settings.json")])?;
    Ok(disabled.into_iter().chain(managed::disabled_hooks(&home)).collect())
}

/// The first file that has the setting decides.
pub fn disabled_hooks(files: impl IntoIterator<Item = PathBuf>) -> Result<Option<Todo>, SettingsError> {
    for file in files {
        if let Some(is_disabled) = Json::read_with_comments(file.clone())?.value["disableAllHooks"].as_bool() {
            return Ok(is_disabled.then(|| Todo::blocker(format!("Remove disableAllHooks from {}.", file.display()))));
        }
    }
    Ok(None)
}
