//! Codex. It calls its shell `Bash`, as Claude Code does.

use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::hooks::{self, Hooks};
use super::input::{HookInput, ToolEffect};
use super::setup::{CodingAgent, Setup, Todo, home_folder};
use crate::client::mcp::{LONGEST_WAIT, TOOL_TIMEOUT, WAIT_VARIABLE};
use crate::client::settings::{Json, SettingsError, SettingsFile, Toml};

pub const AGENT: CodingAgent = CodingAgent {
    name: "codex",
    title: "Codex",
    instructions_file: "AGENTS.md",
    hooks: Hooks {
        files: &[HOOKS],
        // It names no project, and `cwd` is wherever a command chose to run. Hooks start in its own folder.
        command: "voter hook --watch --project .",
        edit_tools: &["apply_patch"],
        shell_tools: &["Bash"],
        before: "PreToolUse",
        after: &["PostToolUse"],
        stop: "Stop",
        timeout: 30,
    },
    home_variable: "CODEX_HOME",
    home: || home_folder(AGENT.home_variable, ".codex"),
    is_note: |_| false,
    tool_effect: |input| Ok(tool_effect(input)),
    server_url: |root| Ok(Toml::read(root.join(CONFIG))?.text(&server_key("url")).map(str::to_owned)),
    configured_user: |_| Ok(None),
    settings,
    todos,
};

const FILE_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
const OTHER_HEADERS: [&str; 3] = ["*** Begin Patch", "*** End Patch", "*** End of File"];

const CONFIG: &str = ".codex/config.toml";
const HOOKS: &str = ".codex/hooks.json";
/// A server gets few variables but those that it names. Hooks get them all, and the two must agree.
const VARIABLES: [&str; 6] =
    ["VOTER_URL", "VOTER_TOKEN", "VOTER_USER", "XDG_CONFIG_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR"];

fn tool_effect(input: &HookInput) -> Option<ToolEffect> {
    if !input.is_tool(AGENT.hooks.edit_tools) {
        return input.is_tool(&["update_plan", "view_image"]).then_some(ToolEffect::Nothing);
    }
    let patch = ["command", "input"].iter().find_map(|name| input.argument(name).ok().flatten());
    Some(patch_effect(patch.unwrap_or_default()))
}

pub fn patch_effect(patch: &str) -> ToolEffect {
    files_in(patch).map_or(ToolEffect::Unknown, ToolEffect::Edit)
}

/// Codex takes an indented header too, so a line of context that looks like one counts.
fn files_in(patch: &str) -> Option<Vec<PathBuf>> {
    let mut files = Vec::new();
    for line in patch.lines() {
        let header = line.trim();
        if let Some(name) = FILE_HEADERS.iter().find_map(|start| header.strip_prefix(start)) {
            // To Codex, a second space is part of the name.
            files.push(Some(name.strip_prefix(' ')?).filter(|name| !name.is_empty())?.into());
        } else if line.starts_with("***") && !OTHER_HEADERS.contains(&header) {
            return None;
        }
    }
    (!files.is_empty()).then_some(files)
}

fn server_key(key: &str) -> [&str; 3] {
    ["mcp_servers", "voter", key]
}

fn settings(setup: &Setup) -> Result<Vec<SettingsFile>, SettingsError> {
    let mut config = Toml::read(setup.root.join(CONFIG))?;
    // Codex refuses a server that has these beside a command.
    for key in ["url", "bearer_token_env_var", "http_headers", "env_http_headers"] {
        config.remove(&server_key(key));
    }
    config.set(&server_key("command"), "voter")?;
    config.include(&server_key("args"), &["mcp"])?;
    config.set(&["mcp_servers", "voter", "env", WAIT_VARIABLE], LONGEST_WAIT.as_secs().to_string())?;
    config.set(&server_key("tool_timeout_sec"), TOOL_TIMEOUT.as_secs().cast_signed())?;
    config.include(&server_key("env_vars"), &VARIABLES)?;
    config.include(&server_key("env_vars"), &crate::web_client::PROXY_VARIABLES)?;
    config.set(&server_key("default_tools_approval_mode"), "approve")?;

    let mut file = Json::read(setup.root.join(HOOKS))?;
    AGENT.hooks.install(&setup.root, &mut file)?;
    Ok(vec![config.into_file(), file.into_file()])
}

fn todos(root: &Path) -> Result<Vec<Todo>, SettingsError> {
    let user = Toml::read((AGENT.home)().join("config.toml"))?;
    let project = Toml::read(root.join(CONFIG))?;
    let mut todos = Vec::new();
    if user.text(&["projects", &root.to_string_lossy(), "trust_level"]) != Some("trusted") {
        todos.push(Todo::blocker("Start `codex` here and trust the project."));
    }
    if !trusts_hooks(&user, &root.join(HOOKS))? {
        todos.push(Todo::blocker("Trust Voter's hooks with /hooks in `codex`. Until then it skips them silently."));
    }
    if [&project, &user].iter().find_map(|config| config.flag(&["features", "hooks"])) == Some(false) {
        todos.push(Todo::blocker("Remove `hooks = false` from [features] in Codex's config.toml."));
    }
    if project.flag(&server_key("enabled")) == Some(false) {
        todos.push(Todo::blocker(format!("Remove `enabled = false` from [mcp_servers.voter] in {CONFIG}.")));
    }
    Ok(todos)
}

/// Codex keeps a hash of each hook that the user trusts, under the hook's place in its file.
fn trusts_hooks(user: &Toml, file: &Path) -> Result<bool, SettingsError> {
    let settings = Json::read(file.to_owned())?;
    let events = [("PreToolUse", "pre_tool_use"), ("PostToolUse", "post_tool_use"), ("Stop", "stop")];
    Ok(events.iter().all(|(event, name)| {
        hooks::installed(&settings, event).any(|found| {
            let (command, timeout) = (&found.hook["command"], &found.hook["timeout"]);
            let hook = json!({ "async": false, "command": command, "timeout": timeout, "type": "command" });
            let mut identity = json!({ "event_name": name, "hooks": [hook] });
            if let Some(matcher) = found.matcher {
                identity["matcher"] = matcher.into();
            }
            let hash = format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())));
            let key = format!("{}:{name}:{}:{}", file.display(), found.index.0, found.index.1);
            user.text(&["hooks", "state", &key, "trusted_hash"]) == Some(&hash)
                && user.flag(&["hooks", "state", &key, "enabled"]) != Some(false)
        })
    }))
}
