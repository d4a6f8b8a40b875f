//! The commands that run beside the agent. They reach the board over HTTP, and never its database.

pub mod agent;
mod board;
pub mod ci;
mod config;
mod error;
pub mod hook;
pub mod init;
pub mod login;
pub mod mcp;
pub mod project;
pub mod propose;
pub mod receipts;
mod record;
pub mod release;
mod settings;
mod tokens;
pub mod verify;
mod worktree;

pub use board::{AwaitResult, BoardClient, BoardError, VoterComment};
pub use config::{Config, Flags, env_var};
pub use error::Error;
pub use record::Recorder;
pub use worktree::Worktree;
