//! A refusal's cause, in the words that every audience gets. Each edge adds its own advice.

use std::fmt;

use crate::domain::words::{duration, files, grouped};
use crate::domain::{
    CredentialError, CredentialKind, MAX_OPEN_PROPOSALS, MAX_POLICIES, NoReceipt, Refusal, ValueError,
};

impl std::error::Error for Refusal {}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { field, error } => write!(f, "{field} {error}."),
            Self::NotFound(id) => write!(f, "There is no proposal #{id}."),
            Self::Lost(id) => write!(
                f,
                "Proposal #{id} has another uid than yours. If the board was restored from a backup, yours is gone and \
                 another has its number: propose it again."
            ),
            Self::StaleRule(rule, value) => write!(f, "{rule} {}", stale_rule(value)),
            Self::StaleComment(_) => {
                write!(f, "You changed this comment in another window meanwhile. Save again to replace that version.")
            }
            Self::NoSuchComment => write!(f, "You have no such comment on this proposal. It may have been deleted."),
            Self::VotingClosed(id, status) => write!(f, "Proposal #{id} {}. Voting is closed.", status.as_phrase()),
            Self::PastDeadline(id) => write!(f, "The deadline of proposal #{id} has passed. Voting is closed."),
            Self::PastHold(id) => {
                write!(f, "Proposal #{id} had its approvals when its least voting time ended. Voting is closed.")
            }
            Self::Erased(id) => write!(f, "Proposal #{id} was erased by an admin, and takes no more reports."),
            Self::NotApproved { id, status, outcome } => {
                write!(f, "Proposal #{id} {}. Only an approved proposal can be marked {outcome}.", status.as_phrase())
            }
            Self::NotWithdrawable(id, status) => {
                write!(f, "Proposal #{id} {}. Only a voting or approved proposal can be withdrawn.", status.as_phrase())
            }
            Self::TooManyOpen => write!(
                f,
                "The board has reached its limit of {MAX_OPEN_PROPOSALS} open proposals. \
                 Wait for some to be decided, or withdraw one."
            ),
            Self::NoReceipt(id, cause) => write!(f, "Proposal #{id} {cause}."),
            Self::TooFewReviewers { approvals, reviewers } => {
                write!(
                    f,
                    "This policy could never be met: it wants {approvals} approvals, and has only {reviewers} to ask."
                )
            }
            Self::PolicyExists(name) => write!(f, "There is another policy called {name:?}. Remove it to replace it."),
            Self::NoSuchPolicy(name) => write!(f, "There is no policy called {name:?}."),
            Self::TooManyPolicies => write!(f, "The board has reached its limit of {MAX_POLICIES} policies."),
            Self::WrongPrincipal => write!(f, "Agents propose and people vote; this is not yours to do."),
            Self::OwnApproval => write!(f, "You asked for this change, and its rules do not let the proposer approve."),
            Self::NotProposer(id) => write!(f, "Only its proposer can withdraw proposal #{id}."),
            Self::NotReporter(id) => write!(f, "Only its proposer can record proposal #{id}, or report its failure."),
            Self::NotReplier(id) => write!(f, "Only its proposer can reply on proposal #{id}."),
            Self::NotMember(name) => write!(f, "{name} is not a member of this board."),
            Self::AlreadyMember(name) => write!(f, "{name} is a member already."),
            Self::NameTaken(name) => write!(f, "The name {name} is taken on this board."),
            Self::NotAdmin => write!(f, "Only an admin of this board can do that."),
            Self::NotOwner => write!(f, "You can end only your own browsers and tokens."),
            Self::LastAdmin => write!(f, "You are this board's only admin, so you cannot remove yourself."),
            Self::UnknownLink => {
                write!(f, "This link is not known here: it is cut off or mistyped, or is for another board.")
            }
            Self::DeadLink(kind, cause) => dead_link(f, *kind, *cause),
            Self::UnknownCode => {
                write!(f, "No machine is waiting with that code. Check it, or run `voter login` again for a new one.")
            }
            Self::NotAbandoned(id) => {
                write!(f, "Only its proposer can withdraw proposal #{id}, until it has stood approved for an hour.")
            }
            Self::NotWork(id) => {
                write!(f, "Proposal #{id} is the team's vote on its own rules, and no work for an agent.")
            }
        }
    }
}

fn dead_link(f: &mut fmt::Formatter<'_>, kind: CredentialKind, cause: CredentialError) -> fmt::Result {
    let link = if kind == CredentialKind::Invitation { "invitation" } else { "sign-in link" };
    match (cause, kind.lifetime()) {
        (_, None) => write!(f, "This link was for the board's first member, who has joined."),
        (CredentialError::Used, _) => write!(f, "This {link} was already used, and each works once."),
        (CredentialError::Expired, Some(lifetime)) => {
            write!(f, "This {link} has expired, as each does after {}.", duration(lifetime.num_seconds()))
        }
        (CredentialError::Revoked, _) => write!(f, "This {link} was ended, by hand or because a member was removed."),
    }
}

/// Completes "Proposal #7 …".
impl fmt::Display for NoReceipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotApproved(status) => write!(f, "{}, so it has no receipt", status.as_phrase()),
            Self::NoScope => {
                write!(f, "names no paths, so it has no receipt: the finished work needs a vote of its own")
            }
            Self::PredatesReceipts => write!(f, "was applied before there were receipts, so it has none"),
            Self::RecordedLongAgo => {
                write!(f, "was recorded over seven days ago, so its receipt is no longer handed out")
            }
            Self::Erased => write!(f, "was erased, and its receipt with it"),
            Self::OtherRepository(name) => write!(f, "has a receipt only for the repository {name:?}"),
        }
    }
}

/// Follows the name of a rule.
pub fn stale_rule(value: &str) -> String {
    format!(
        "was changed to {value} by someone else while you were editing, so nothing was saved. \
         Save again to replace their value."
    )
}

/// Follows the name of a field.
impl fmt::Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => write!(f, "is required and cannot be blank"),
            Self::Nul => write!(f, "cannot contain a NUL character"),
            Self::NotUtf8 => write!(f, "is not UTF-8"),
            Self::TooLong { length, limit } => {
                write!(f, "has {} characters; the limit is {}", grouped(*length), grouped(*limit))
            }
            Self::TooMany { count, limit } => write!(f, "has {count} entries; the limit is {limit}"),
            Self::Expected(kind) => write!(f, "must be {kind}"),
            Self::OutOfRange(range) => {
                let most = grouped(usize::try_from(*range.end()).unwrap_or_default());
                write!(f, "must be a whole number from {} to {most}", range.start())
            }
            Self::ReservedName => write!(f, "is one that the feed uses itself"),
            Self::Placeholder(id) => {
                write!(f, "is {id:?}, a variable that was not filled in; set it where the agent starts")
            }
            Self::UnknownRule(name) => write!(f, "has {name:?}, which is no rule"),
            Self::AbsolutePattern(given) => {
                write!(f, "has {given:?}; give it from the repository's root, like \"./src/main.rs\"")
            }
            Self::UnclearPattern(given) => write!(f, "has {given:?}, which is not one glob from the repository's root"),
            Self::TooManySpellings(given) => write!(f, "has {given:?}, whose braces stand for too many names"),
            Self::OnlyExclusions => write!(f, "has only exclusions; add what they are taken from, such as \"**\""),
            Self::Patch(error) => error.fmt(f),
            Self::OutsidePaths(names) => write!(f, "touches {}, which paths does not cover", files(names)),
            Self::HoldsReceipt(file) => {
                write!(f, "has {file}; leave receipts and boards' files out, as they need no vote")
            }
            Self::Misnamed => write!(f, "is the only argument that names files"),
        }
    }
}
