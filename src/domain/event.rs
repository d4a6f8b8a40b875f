use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Person, ProposalId, RuleChange, Status, Time};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    ProposalOpened,
    VoteCast,
    VoteRetracted,
    ProposalApproved,
    ProposalRejected,
    ProposalExpired,
    ProposalWithdrawn,
    ChangeApplied,
    ChangeUpdated,
    ChangeFailed,
    SettingsChanged,
    VoterNamed,
    #[serde(untagged)]
    Other(String),
}

const MILESTONES: [(EventKind, Status); 7] = [
    (EventKind::ProposalOpened, Status::Voting),
    (EventKind::ProposalApproved, Status::Approved),
    (EventKind::ProposalRejected, Status::Rejected),
    (EventKind::ProposalExpired, Status::Expired),
    (EventKind::ProposalWithdrawn, Status::Withdrawn),
    (EventKind::ChangeApplied, Status::Applied),
    (EventKind::ChangeFailed, Status::Failed),
];

impl EventKind {
    /// The event that tells of a proposal reaching `status`.
    pub fn reaching(status: Status) -> Self {
        let milestone = MILESTONES.into_iter().find(|(_, reached)| *reached == status);
        milestone.expect("every status has a milestone").0
    }

    pub fn is_ballot(&self) -> bool {
        matches!(self, Self::VoteCast | Self::VoteRetracted)
    }

    /// The status that a proposal reached with this event, if it moved.
    pub fn milestone(&self) -> Option<Status> {
        MILESTONES.iter().find(|(kind, _)| kind == self).map(|(_, status)| *status)
    }
}

/// One line of the feed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    pub id: i64,
    pub at: Time,
    pub kind: EventKind,
    pub proposal_id: Option<ProposalId>,
    pub actor: Person,
    pub detail: Value,
}

impl Event {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.detail[key].as_str()
    }

    pub fn rule_changes(&self) -> Vec<RuleChange> {
        Vec::deserialize(&self.detail["changes"]).unwrap_or_default()
    }
}
