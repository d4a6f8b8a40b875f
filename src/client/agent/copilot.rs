//! Copilot CLI. To a hook in Claude Code's format, it gives its tools that agent's names.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{claude, names_below};
use crate::client::Config;
use crate::client::input::variable;
use crate::client::settings::{Change, Hooks, Json, SettingsError, Setup, Todo};

const HOOKS: &str = ".github/hooks/voter.json";
/// The first that has a setting decides. The user's own come last.
const SETTINGS: [&str; 4] =
    [".github/copilot/settings.local.json", ".github/copilot/settings.json", claude::PERSONAL, claude::SHARED];

pub fn is_own_note(file: &Path) -> bool {
    matches!(names_below(&home(), file)[..], ["session-state", _, "plan.md"] | ["session-state", _, "files", _, ..])
}

fn home() -> PathBuf {
    variable("COPILOT_HOME").map_or_else(|| dirs::home_dir().unwrap_or_default().join(".copilot"), PathBuf::from)
}

pub fn server_and_hook(root: &Path) -> Result<(Option<String>, Config), SettingsError> {
    let server = Json::read(root.join(claude::SERVERS))?.text("/mcpServers/voter/url");
    Ok((server, Hooks::config_in(&Json::read(root.join(HOOKS))?, "PreToolUse")))
}

pub fn settings(setup: &Setup) -> Result<Vec<Change>, SettingsError> {
    let mut file = Json::read(setup.root.join(HOOKS))?;
    file.merge(&json!({ "version": 1 }))?;
    let hooks =
        Hooks { edit_tools: &["Edit", "Write"], shell_tools: &["Bash"], ..claude::hooks(Hooks::COMMAND.into()) };
    hooks.keeping_strictness_of(&[&file]).install(&mut file)?;
    Ok(vec![claude::servers(&setup.root)?, file.change()])
}

pub fn todos(setup: &Setup) -> Result<Vec<Todo>, SettingsError> {
    let (state, mut todos) = (Json::read_with_comments(home().join("config.json"))?.value, Vec::new());
    let mut trusted = state["trustedFolders"].as_array().into_iter().flatten().filter_map(|folder| folder.as_str());
    if !trusted.any(|folder| setup.root.starts_with(folder)) && variable("COPILOT_ALLOW_ALL").as_deref() != Some("true")
    {
        todos.push(Todo::blocker(
            "Start `copilot` here and trust the folder for good. Until then it ignores these settings.",
        ));
    }
    let files = SETTINGS.iter().map(|file| setup.root.join(file)).chain([home().join("settings.json")]);
    todos.extend(claude::disabled_hooks(files)?.or(claude::disabled_hooks([setup.root.join(HOOKS)].into_iter())?));
    todos.push(Todo::advice("Start `copilot` with `--allow-tool voter`, or it asks before each of Voter's tools."));
    Ok(todos)
}
