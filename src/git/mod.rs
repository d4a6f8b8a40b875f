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
mod error;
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
pub use error::Error;
pub use history::Commit;
pub use merges::Merge;
pub use range::Range;
pub use repository::Repository;
pub use sandbox::Sandbox;
pub use snapshot::Snapshot;
pub use trees::{FileChange, FileChanges, TreeEntries, TreeEntry};

/// The full id of a commit or a tree, in hex.
pub type Oid = String;
