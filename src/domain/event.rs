use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Actor, Choice, Place, Policy, Principal, ProposalId, Record, RuleChange, Ruling, Status, Time};

/// What happened. The names of variants and fields are stored, and exported as `kind` and `detail`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
pub enum EventKind {
    /// Its prompt is added as the feed is read.
    ProposalOpened {
        #[serde(skip_serializing_if = "Option::is_none")]
        prompt: Option<String>,
    },
    VoteCast {
        vote: Option<Choice>,
        comment: Option<String>,
    },
    VoteRetracted(Reason),
    CommentAdded {
        /// Gone once it is erased.
        #[serde(default)]
        comment: String,
        place: Option<Place>,
        #[serde(skip_serializing_if = "Option::is_none")]
        comment_id: Option<i64>,
    },
    /// With no id, it is the reason on the actor's ballot.
    CommentEdited {
        #[serde(default)]
        comment: String,
        comment_id: Option<i64>,
    },
    CommentDeleted {
        comment_id: Option<i64>,
    },
    ProposalApproved(VerdictDetail),
    ProposalRejected(VerdictDetail),
    ProposalExpired(VerdictDetail),
    ProposalWithdrawn(Reason),
    ProposalErased(Reason),
    ChangeApplied(Record),
    ChangeUpdated(Record),
    ChangeFailed(Reason),
    SettingsChanged {
        #[serde(default)]
        changes: Vec<RuleChange>,
    },
    PolicyAdded(Policy),
    PolicyRemoved(Policy),
    VoterNamed {
        name: String,
        old: Option<String>,
    },
    UnapprovedChange(UnapprovedChange),
    MemberAdded {
        member: String,
    },
    MemberInvited {
        member: String,
    },
    MemberTokenReplaced {
        member: String,
    },
    MemberRemoved {
        member: String,
    },
    MemberJoined {},
    MemberSignedIn {},
    MemberSignedOut {},
    AdminNamed {
        member: String,
    },
    AdminDismissed {
        member: String,
    },
    InvitationMade {},
    InvitationEnded {},
    LinkEnded {
        member: String,
    },
    TokenIssued {
        machine: String,
    },
    TokenEnded {
        machine: Option<String>,
    },
    #[serde(skip)]
    Unknown,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct VerdictDetail {
    reason: Option<String>,
    approvals: i32,
    rejections: i32,
    abstentions: i32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reason {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Files that a shell command changed, and that no approval covers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct UnapprovedChange {
    pub repository: Option<String>,
    pub files: Vec<String>,
    pub more_files: u32,
}

/// An event's kind as the feed holds it. Exports repeat this, so they lose nothing that the Node plugin wrote.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RawEvent {
    pub kind: String,
    pub detail: Value,
}

/// One line of the feed.
#[derive(Debug, Clone)]
pub struct Event {
    pub id: i64,
    pub at: Time,
    pub kind: EventKind,
    pub proposal_id: Option<ProposalId>,
    pub actor: Actor,
    pub raw: RawEvent,
}

impl EventKind {
    pub fn ruled(Ruling { verdict, reason, tally }: Ruling) -> Self {
        let super::Tally { approvals, rejections, abstentions } = tally;
        let grounds = VerdictDetail { reason: Some(reason), approvals, rejections, abstentions };
        match verdict {
            super::Verdict::Approved => Self::ProposalApproved(grounds),
            super::Verdict::Rejected => Self::ProposalRejected(grounds),
            super::Verdict::Expired => Self::ProposalExpired(grounds),
        }
    }

    pub fn revised_as(revision: ProposalId) -> Self {
        Self::ProposalWithdrawn(Reason { reason: Some(format!("revised as #{revision}")) })
    }

    pub fn is_ballot(&self) -> bool {
        matches!(self, Self::VoteCast { .. } | Self::VoteRetracted(_))
    }

    /// The status that a proposal reached with this event, if it moved.
    pub fn new_status(&self) -> Option<Status> {
        Some(match self {
            Self::ProposalOpened { .. } => Status::Voting,
            Self::ProposalApproved(_) => Status::Approved,
            Self::ProposalRejected(_) => Status::Rejected,
            Self::ProposalExpired(_) => Status::Expired,
            Self::ProposalWithdrawn(_) => Status::Withdrawn,
            Self::ChangeApplied(_) => Status::Applied,
            Self::ChangeFailed(_) => Status::Failed,
            _ => return None,
        })
    }

    pub fn record(&self) -> Option<&Record> {
        if let Self::ChangeApplied(record) | Self::ChangeUpdated(record) = self { Some(record) } else { None }
    }

    /// The words that came with it.
    pub fn note(&self) -> Option<&str> {
        match self {
            Self::ProposalOpened { prompt: note }
            | Self::VoteCast { comment: note, .. }
            | Self::TokenEnded { machine: note }
            | Self::ProposalApproved(VerdictDetail { reason: note, .. })
            | Self::ProposalRejected(VerdictDetail { reason: note, .. })
            | Self::ProposalExpired(VerdictDetail { reason: note, .. })
            | Self::VoteRetracted(Reason { reason: note })
            | Self::ProposalWithdrawn(Reason { reason: note })
            | Self::ProposalErased(Reason { reason: note })
            | Self::ChangeFailed(Reason { reason: note }) => note.as_deref(),
            Self::CommentAdded { comment, .. } | Self::CommentEdited { comment, .. } => Some(comment),
            Self::MemberAdded { member }
            | Self::MemberInvited { member }
            | Self::MemberTokenReplaced { member }
            | Self::MemberRemoved { member }
            | Self::AdminNamed { member }
            | Self::AdminDismissed { member }
            | Self::LinkEnded { member } => Some(member),
            Self::TokenIssued { machine } => Some(machine),
            _ => self.record()?.summary.as_deref(),
        }
    }
}

impl fmt::Display for UnapprovedChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(repository) = &self.repository {
            write!(f, "in {repository}: ")?;
        }
        f.write_str(&self.files.join(", "))?;
        if self.more_files > 0 { write!(f, " and {} more", self.more_files) } else { Ok(()) }
    }
}

impl RawEvent {
    pub fn new(kind: &EventKind, actor: &Principal) -> Self {
        let mut raw = Self::deserialize(json!(kind)).expect("every kind has a name and a detail");
        // Readers of the export know the command line by this mark.
        if *actor == Principal::Admin {
            raw.detail["by_admin"] = true.into();
        }
        Self { detail: if raw.detail == json!({}) { Value::Null } else { raw.detail }, ..raw }
    }

    pub fn parse(&self) -> EventKind {
        let parse = |detail: &Value| EventKind::deserialize(json!({ "kind": self.kind, "detail": detail }));
        parse(&self.detail).or_else(|_| parse(&json!({}))).unwrap_or(EventKind::Unknown)
    }
}
