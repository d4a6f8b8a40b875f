//! What Voter must know of a coding agent.

use std::path::{Path, PathBuf};

use super::hooks::Hooks;
use super::input::{HookInput, InputError, ToolEffect};
use crate::client::settings::{SettingsError, SettingsFile};
use crate::client::{BoardClient, Config, env_var};

pub struct CodingAgent {
    /// Its program, and the value of `--agent`.
    pub name: &'static str,
    pub title: &'static str,
    pub instructions_file: &'static str,
    pub hooks: Hooks,
    /// The variable that moves `home`, the folder of the user's own settings.
    pub home_variable: &'static str,
    pub home: fn() -> PathBuf,
    /// Whether the names that lead down from `home` are those of one of its plans or notes.
    pub is_note: fn(&[&str]) -> bool,
    /// `None` for a tool that is not one of its own.
    pub tool_effect: fn(&HookInput) -> Result<Option<ToolEffect>, InputError>,
    /// The address of an HTTP server named `voter` in a project's settings.
    pub server_url: fn(&Path) -> Result<Option<String>, SettingsError>,
    /// The user that a project's settings name, which wins over the environment's.
    pub configured_user: fn(&Path) -> Result<Option<String>, SettingsError>,
    /// Its settings files, as they should be.
    pub settings: fn(&Setup) -> Result<Vec<SettingsFile>, SettingsError>,
    /// What only the user can do for a project.
    pub todos: fn(&Path) -> Result<Vec<Todo>, SettingsError>,
}

/// What an agent is set up for.
pub struct Setup {
    pub root: PathBuf,
    /// Only for a file that is not shared.
    pub user: Option<String>,
    /// Git tracks the file that is meant for this clone alone.
    pub shares_personal_file: bool,
}

/// A step that is left to the user.
pub struct Todo {
    pub text: String,
    /// The gate is off until it is done.
    pub is_blocker: bool,
}

impl CodingAgent {
    /// What its own settings say of the board, where they speak to it directly.
    pub fn config(&self, root: &Path) -> Config {
        let urls = [(self.server_url)(root).unwrap_or_default(), self.hooks.option(root, "--url")];
        let url = urls.into_iter().flatten().find_map(|url| BoardClient::parse_url(&url).ok());
        Config { url, repository: self.hooks.option(root, "--repository"), ..Config::default() }
    }
}

impl Todo {
    pub fn blocker(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_blocker: true }
    }

    pub fn note(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_blocker: false }
    }
}

/// The folder that a variable names, or else that one in the user's home.
pub fn home_folder(variable: &str, default: &str) -> PathBuf {
    env_var(variable).map_or_else(|| dirs::home_dir().unwrap_or_else(|| "/".into()).join(default), PathBuf::from)
}
