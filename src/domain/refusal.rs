use std::ops::RangeInclusive;

use super::patch::PatchError;
use super::{CredentialError, CredentialKind, ProposalId, Status};

/// Why a request changed nothing. `api::refusal` puts it into words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    Invalid {
        field: &'static str,
        error: ValueError,
    },
    NotFound(ProposalId),
    /// Its number is another proposal's now.
    Lost(ProposalId),

    /// Somebody else set the rule of this name to this value while the form was open.
    StaleRule(&'static str, String),
    /// Its author changed it to this from another window while this one was editing it.
    StaleComment(String),
    NoSuchComment,
    VotingClosed(ProposalId, Status),
    PastDeadline(ProposalId),
    /// It had its approvals when its least voting time ended.
    PastHold(ProposalId),
    Erased(ProposalId),
    NotApproved {
        id: ProposalId,
        status: Status,
        outcome: Status,
    },
    NotWithdrawable(ProposalId, Status),
    TooManyOpen,
    NoReceipt(ProposalId, NoReceipt),

    TooFewReviewers {
        approvals: i32,
        reviewers: usize,
    },
    PolicyExists(String),
    NoSuchPolicy(String),
    TooManyPolicies,

    WrongPrincipal,
    OwnApproval,
    NotProposer(ProposalId),
    NotReporter(ProposalId),
    NotReplier(ProposalId),
    NotAbandoned(ProposalId),
    NotWork(ProposalId),

    NotMember(String),
    AlreadyMember(String),
    /// By a member, past or present.
    NameTaken(String),
    NotAdmin,
    /// Of a session or a token.
    NotOwner,
    LastAdmin,
    UnknownLink,
    DeadLink(CredentialKind, CredentialError),
    UnknownCode,
}

/// Why the board hands out no receipt for a proposal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoReceipt {
    NotApproved(Status),
    /// It has neither paths nor a patch.
    NoScope,
    /// Release 0.3 or earlier applied it.
    PredatesReceipts,
    RecordedLongAgo,
    Erased,
    /// It is for this one.
    OtherRepository(String),
}

/// What is wrong with a value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ValueError {
    Missing,
    Nul,
    NotUtf8,
    TooLong {
        length: usize,
        limit: usize,
    },
    TooMany {
        count: usize,
        limit: usize,
    },
    /// What the value should have been, as its reader names that.
    Expected(&'static str),
    OutOfRange(RangeInclusive<i32>),
    ReservedName,
    Placeholder(String),
    UnknownRule(String),
    AbsolutePattern(String),
    UnclearPattern(String),
    TooManySpellings(String),
    OnlyExclusions,
    Misnamed,
    Patch(PatchError),
    /// These files of a patch.
    OutsidePaths(Vec<String>),
    HoldsReceipt(String),
}

impl Refusal {
    /// Refuses a list of more than `limit` entries.
    pub fn check_count(field: &'static str, count: usize, limit: usize) -> Result<(), Self> {
        if count > limit { Err(ValueError::TooMany { count, limit }.in_field(field)) } else { Ok(()) }
    }
}

impl ValueError {
    pub fn in_field(self, field: &'static str) -> Refusal {
        Refusal::Invalid { field, error: self }
    }
}
