//! What a vote means. Nothing here reads a clock, a database or the network.

mod ballot;
mod board;
mod draft;
mod event;
pub mod gate;
mod person;
mod proposal;
mod refusal;
mod rules;
mod scope;
mod standing;
mod status;
pub mod text;
mod verdict;
pub mod words;

pub use ballot::{Ballot, Choice, Tally};
pub use board::{Board, News};
pub use draft::{Draft, Record};
pub use event::{Event, EventKind};
pub use person::{ADMIN, AGENT, Person, TEAM, same_id};
pub use proposal::Proposal;
pub use refusal::Refusal;
pub use rules::{Rule, RuleChange, RuleEdit, RuleValue, Rules};
pub use scope::configures_the_gate;
pub use standing::{Standing, Withdrawer};
pub use status::Status;
pub use verdict::{Ruling, Verdict};

pub type Time = chrono::DateTime<chrono::Utc>;
pub type ProposalId = i64;

pub const MAX_OPEN_PROPOSALS: i64 = 500;

/// Reads an id as people write it: `7`, ` 7 ` or `#7`.
pub fn parse_id(text: &str) -> Option<ProposalId> {
    let text = text.trim();
    let digits = text.strip_prefix('#').unwrap_or(text);
    digits.parse().ok().filter(|id| *id > 0)
}
