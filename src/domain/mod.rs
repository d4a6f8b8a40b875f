//! What a vote means. Nothing here reads a clock, a database or the network.

mod ballot;
mod board;
mod comment;
mod credential;
mod diff;
mod draft;
mod event;
pub mod gate;
mod login;
mod member;
pub mod patch;
mod permission;
mod policy;
mod principal;
mod proposal;
mod receipt_file;
mod refusal;
mod repo_path;
mod revision;
mod rules;
mod scope;
mod state;
mod status;
#[cfg(test)]
pub mod testing;
pub mod text;
mod verdict;
pub mod words;

pub use ballot::{Ballot, Choice, Tally};
pub use board::{Board, FeedUpdate};
pub use comment::{Comment, CommentEdit, NewComment, Place, QuotedLine, Side};
pub use credential::{Credential, CredentialError, CredentialKind, SESSION_LIFETIME, Secret, SecretHash};
pub use diff::{
    CheckedPatch, Comparison, ComparisonResult, PatchRole, PatchSummary, SubmittedDiff, commit_id, repository_name,
};
pub use draft::{Draft, Record};
pub use event::{Event, EventKind, RawEvent, Reason, UnapprovedChange};
pub use login::{LOGIN_LIFETIME, Login, LoginCode, LoginStatus};
pub use member::{Member, Roster, look_alike, member_id, new_member_id};
pub use permission::{Action, Membership, authorize};
pub use policy::{AwaitedApprovals, MAX_POLICIES, Policy, PolicySet, PolicyWarning};
pub use principal::{Actor, Principal, PrincipalKind, UserId, id_key, same_id};
pub use proposal::{Proposal, Superseded};
pub use receipt_file::{ReceiptFile, ReceiptName, Serial, ShortId};
pub use refusal::{NoReceipt, Refusal, ValueError};
pub use repo_path::{RepoPath, Target, applies_to};
pub use rules::{Rule, RuleChange, RuleEdit, RuleSpec, RuleValue, Rules};
pub use scope::{FilePath, Scope, configures_the_gate, without_anchor};
pub use state::ProposalState;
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
