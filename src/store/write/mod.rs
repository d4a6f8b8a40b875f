//! One write, one transaction, one lock.
//!
//! Each change locks the `settings` row, reads the clock and its rows, asks `domain`, and commits
//! with its feed events. So events commit in the order of their ids, and no reader can skip one.

mod comments;
mod erase;
mod links;
mod locked;
mod logins;
mod members;
mod names;
mod outcomes;
mod patches;
mod policies;
mod proposals;
mod rules;
mod sessions;
mod transaction;
mod votes;
mod watch;

pub use erase::Erasure;
pub use links::NewLink;
pub use members::Removal;
pub use proposals::Proposed;
pub use sessions::JoinRequest;
use transaction::Write;
use votes::DueVerdicts;
pub use votes::{BallotQueue, Vote};
