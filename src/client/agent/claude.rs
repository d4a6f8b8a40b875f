//! Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{managed, names_below};
use crate::client::Config;
use crate::client::board::USER_HEADER;
use crate::client::input::{Action, Input, InputError, variable};
use crate::client::settings::{Change, Hooks, Json, Owner, SettingsError, Setup, Todo};
use crate::git::Checkout;

pub const EDIT_TOOLS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];
pub const SHELL_TOOLS: [&str; 3] = ["Bash", "PowerShell", "Monitor"];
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

pub const SERVERS: &str = ".mcp.json";
pub const SHARED: &str = ".claude/settings.json";
pub const PERSONAL: &str = ".claude/settings.local.json";

pub fn action(input: &Input) -> Result<Option<Action>, InputError> {
    Ok(if input.is_tool(&EDIT_TOOLS) {
        Some(Action::Edit(input.files()?))
    } else if input.is_tool(&SHELL_TOOLS) {
        Some(Action::Shell)
    } else {
        input.is_tool(&HARMLESS_TOOLS).then_some(Action::Nothing)
    })
}

pub fn is_own_note(file: &Path) -> bool {
    matches!(
        home().map(|home| names_below(&home, file)).unwrap_or_default()[..],
        ["plans" | "agent-memory", _, ..] | ["projects", _, "memory", _, ..]
    )
}

fn home() -> Option<PathBuf> {
    variable("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".claude")))
}

/// The user's own file of servers, and the project's name in it, which all its worktrees share.
fn user_servers(root: &Path) -> Result<(Json, String), SettingsError> {
    let folder = variable("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(dirs::home_dir).unwrap_or_default();
    let git_dir = Checkout::around(root).next().map(|checkout| checkout.common_dir).filter(|dir| dir.ends_with(".git"));
    let project = git_dir.as_deref().and_then(Path::parent).unwrap_or(root);
    Ok((Json::read(folder.join(".claude.json"))?, project.to_string_lossy().into_owned()))
}

/// What `claude mcp add` writes. It hides the project's server of that name.
fn local_server(root: &Path) -> Result<Value, SettingsError> {
    let (file, project) = user_servers(root)?;
    Ok(file.value["projects"][project]["mcpServers"]["voter"].clone())
}

pub fn server_and_hook(root: &Path) -> Result<(Option<String>, Config), SettingsError> {
    let local = local_server(root)?["url"].as_str().map(str::to_owned);
    let of_hook = |file| Json::read(root.join(file)).map(|file| Hooks::config_in(&file, "PreToolUse"));
    let server = Json::read(root.join(SERVERS))?.text("/mcpServers/voter/url").or(local);
    Ok((server, of_hook(SHARED)?.or(of_hook(PERSONAL)?)))
}

pub fn configured_user(root: &Path) -> Result<Option<String>, SettingsError> {
    let (personal, shared) = (Json::read(root.join(PERSONAL))?, Json::read(root.join(SHARED))?);
    let local = local_server(root)?["headers"][USER_HEADER].as_str().map(str::to_owned);
    let of_old_hook = |settings| Hooks::option_in(settings, "PreToolUse", "--user");
    let users = [local, personal.text("/env/VOTER_USER"), of_old_hook(&personal), of_old_hook(&shared)];
    Ok(users.into_iter().flatten().find(|user| !user.contains('$')))
}

pub fn hooks(command: String) -> Hooks {
    Hooks {
        command,
        // Cursor loads these hooks too, and has one more.
        edit_tools: &["Edit", "Write", "MultiEdit", "NotebookEdit", "Delete"],
        shell_tools: &SHELL_TOOLS,
        before: "PreToolUse",
        after: &["PostToolUse", "PostToolUseFailure"],
        stop: "Stop",
        timeout: 30,
    }
}

pub fn servers(root: &Path) -> Result<Change, SettingsError> {
    let server = json!({ "type": "stdio", "command": "voter", "args": ["mcp"] });
    let mut servers = Json::read(root.join(SERVERS))?;
    servers.remove(&["mcpServers", "voter"], &["url", "headers"]);
    servers.merge(&json!({ "mcpServers": { "voter": server } }))?;
    Ok(servers.change())
}

pub fn settings(setup: &Setup) -> Result<Vec<Change>, SettingsError> {
    // Started in a subfolder, it reads only the personal file. A hook that is in both runs once.
    let (mut shared, mut personal) = (Json::read(setup.root.join(SHARED))?, Json::read(setup.root.join(PERSONAL))?);
    let hooks = hooks(Hooks::COMMAND.into()).keeping_strictness_of(&[&shared, &personal]);
    for settings in [&mut shared, &mut personal] {
        hooks.install(settings)?;
        settings.merge(&json!({ "permissions": { "allow": [PERMISSION] }, "enabledMcpjsonServers": ["voter"] }))?;
    }

    // A user that the environment does not give is saved, for the hooks and the server alike.
    let is_saved = setup.user != variable("VOTER_USER") || configured_user(&setup.root)?.is_some();
    let saved_user = setup.user.as_deref().filter(|_| is_saved && !setup.shares_personal_file);
    if let Some(user) = saved_user {
        personal.merge(&json!({ "env": { "VOTER_USER": user } }))?;
    }
    let mut changes = vec![servers(&setup.root)?, shared.change(), personal.change().of(Owner::Clone)];
    if local_server(&setup.root)?["url"].is_string() {
        let (mut file, project) = user_servers(&setup.root)?;
        file.remove(&["projects", &project, "mcpServers"], &["voter"]);
        changes.push(file.change().of(Owner::User));
    }
    Ok(changes)
}

pub fn todos(setup: &Setup) -> Result<Vec<Todo>, SettingsError> {
    let files = [setup.root.join(PERSONAL), setup.root.join(SHARED)];
    let disabled = disabled_hooks(files.into_iter().chain(home().map(|home| home.join("settings.json"))))?;
    Ok(disabled.into_iter().chain(managed::ban(home())).collect())
}

/// The first file that has the setting decides.
pub fn disabled_hooks(files: impl Iterator<Item = PathBuf>) -> Result<Option<Todo>, SettingsError> {
    for file in files {
        if let Some(is_disabled) = Json::read_with_comments(file.clone())?.value["disableAllHooks"].as_bool() {
            return Ok(is_disabled.then(|| Todo::blocker(format!("Remove disableAllHooks from {}.", file.display()))));
        }
    }
    Ok(None)
}
