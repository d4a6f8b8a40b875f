//! Runs the installed git, with the flags and environment that make its answers the same everywhere.
//!
//! A [`Repository`] is asked only what it alone knows: its refs, its index and its working files.
//! Whatever follows from object ids is worked out in a [`Sandbox`], which no setting reaches.

mod apply;
mod attributes;
mod blobs;
mod changeset;
mod checkout;
mod command;
mod edits;
mod history;
mod index;
mod merges;
mod range;
mod repository;
mod sandbox;
mod snapshot;
mod trees;

pub use changeset::Changeset;
pub use checkout::Checkout;
use command::{Git, fields};
pub use history::Commit;
pub use merges::Merge;
pub use range::Range;
pub use repository::Repository;
pub use sandbox::Sandbox;
pub use snapshot::Snapshot;
pub use trees::{FileChange, FileChanges, TreeEntries, TreeEntry};

/// The full id of a commit or a tree, in hex.
pub type Oid = String;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("git could not be run: {0}")]
    Io(#[from] std::io::Error),
    #[error("this is not a git repository that can be used: {0}")]
    NoRepository(String),
    #[error("this repository is bare, so it has no working files")]
    Bare,
    #[error("{0:?} is not a range; write BASE..HEAD, with a BASE")]
    BadRange(String),
    #[error("{0:?} names no commit")]
    UnknownRevision(String),
    #[error("{0:?} names more than one thing; give its full name, such as refs/heads/main")]
    Ambiguous(String),
    #[error("this branch has no upstream; give a range, such as main..HEAD")]
    NoUpstream,
    #[error("{0:?} holds no commits")]
    EmptyRange(String),
    #[error("the history is too shallow to judge; run `git fetch --unshallow`, or clone with a depth of 0 in CI")]
    Shallow,
    #[error("git {command} failed: {stderr}")]
    Failed { command: String, stderr: String },
    #[error("git {0} printed something unexpected; Voter needs git 2.39 or later")]
    Unexpected(&'static str),
}
