//! Why a hook refuses a tool, or could not judge.

use std::io;
use std::path::PathBuf;

use crate::client::agent::InputError;
use crate::client::board::BoardError;
use crate::client::settings::SettingsError;
use crate::git;

#[derive(Debug, thiserror::Error)]
pub enum HookError {
    /// The board's own words.
    #[error("{0}")]
    Denied(String),
    #[error(transparent)]
    HookInput(#[from] InputError),
    #[error(transparent)]
    Board(#[from] BoardError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(transparent)]
    Receipts(#[from] crate::client::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("neither CLAUDE_PROJECT_DIR nor cwd gives the project's root")]
    NoRoot,
    #[error("cannot follow {0:?}: {1}")]
    Path(PathBuf, io::Error),
    #[error("the project is not in a git repository")]
    NoRepository,
    #[error("what the files held before the command is not known")]
    NoSnapshot,
    #[error("no answer in time")]
    Timeout,
}
