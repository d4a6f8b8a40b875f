//! An agent's settings files, changed so that all else in them stays as it is.

mod file;
mod hooks;
mod instructions;
mod json;
mod toml;

use std::path::PathBuf;

pub use file::{Change, Owner, SettingsError};
pub use hooks::Hooks;
pub use instructions::instructions;
pub use json::Json;
pub use toml::Toml;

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

impl Todo {
    pub fn blocker(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_blocker: true }
    }

    pub fn advice(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_blocker: false }
    }
}
