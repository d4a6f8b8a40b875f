//! The coding agents: what their tools do, and how each is set up.

mod answer;
pub mod claude;
mod codex;
mod copilot;
mod editors;
mod gemini;
mod managed;

use std::path::{Path, PathBuf};

use super::input::{Action, Input, InputError, variable};
use super::project::real;
use super::settings::{Change, SettingsError, Setup, Todo};
use super::{Board, Config};
pub use answer::{Answer, Host};

/// Each names a folder with settings of the gate's, or of an agent's.
pub const HOME_VARIABLES: [&str; 6] =
    ["HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Copilot,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot];

    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Copilot => "Copilot CLI",
        }
    }

    pub fn instructions_file(self) -> &'static str {
        match self {
            Self::Claude => "CLAUDE.md",
            Self::Codex | Self::Copilot => "AGENTS.md",
            Self::Gemini => "GEMINI.md",
        }
    }

    /// What its own settings say of the board, where they speak to it directly.
    pub fn config(self, root: &Path) -> Result<Config, SettingsError> {
        let (server, hook) = match self {
            Self::Claude => claude::server_and_hook(root),
            Self::Codex => codex::server_and_hook(root),
            Self::Gemini => gemini::server_and_hook(root),
            Self::Copilot => copilot::server_and_hook(root),
        }?;
        Ok(Config { url: server.and_then(|url| Board::parse_url(&url).ok()), ..Config::default() }.or(hook))
    }

    /// The user that its settings name, which wins over the environment's.
    pub fn configured_user(self, root: &Path) -> Result<Option<String>, SettingsError> {
        if self == Self::Claude { claude::configured_user(root) } else { Ok(None) }
    }

    /// Its settings files, as they should be.
    pub fn settings(self, setup: &Setup) -> Result<Vec<Change>, SettingsError> {
        match self {
            Self::Claude => claude::settings(setup),
            Self::Codex => codex::settings(setup),
            Self::Gemini => gemini::settings(setup),
            Self::Copilot => copilot::settings(setup),
        }
    }

    /// What only the user can do.
    pub fn todos(self, setup: &Setup) -> Result<Vec<Todo>, SettingsError> {
        match self {
            Self::Claude => claude::todos(setup),
            Self::Codex => codex::todos(setup),
            Self::Gemini => gemini::todos(setup),
            Self::Copilot => copilot::todos(setup),
        }
    }
}

/// The agents' tools have different names, so the name tells the dialect.
pub fn action(input: &Input) -> Result<Action, InputError> {
    if input.tool().is_empty() {
        return Err(InputError::NoTool);
    }
    // Each agent puts the server's name before it, in a way of its own.
    if let Some(tool) = input.tool().rfind("voter_").and_then(|start| input.tool()[start..].parse().ok()) {
        return Ok(Action::Own(tool));
    }
    let mut known = codex::action(input);
    for dialect in [claude::action, gemini::action, editors::action] {
        known = if known.is_some() { known } else { dialect(input)? };
    }
    Ok(known.unwrap_or_else(|| input.file().map_or(Action::Unknown, |file| Action::Edit(vec![file.into()]))))
}

/// The folder that the agent was started in.
pub fn start_folder(input: &Input) -> Option<PathBuf> {
    let from_input = || {
        input.workspace_cwd.as_deref().or(input.more["workspace_roots"][0].as_str()).or(input.cwd()).map(str::to_owned)
    };
    variable("GEMINI_PROJECT_DIR").or_else(|| variable("CLAUDE_PROJECT_DIR")).or_else(from_input).map(PathBuf::from)
}

/// Whether `file`, a path with no links, is one of an agent's plans or notes.
pub fn is_own_note(file: &Path) -> bool {
    claude::is_own_note(file) || gemini::is_own_note(file) || copilot::is_own_note(file)
}

/// The names that lead from `home` to `file`. Empty if it lies elsewhere.
fn names_below<'a>(home: &Path, file: &'a Path) -> Vec<&'a str> {
    let below = real(home).ok().and_then(|home| file.strip_prefix(home).ok()?.to_str());
    below.map(|below| below.split('/').collect()).unwrap_or_default()
}
