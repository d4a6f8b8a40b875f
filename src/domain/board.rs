//! What the panel and `voter_status` show, and how it follows the feed.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;

use super::{Event, EventKind, Proposal, ProposalId, Rules, Status, Time};

#[derive(Debug, Clone, Deserialize)]
pub struct Board {
    /// The id of the newest event.
    pub version: i64,
    pub rules: Rules,
    /// All of them, oldest first.
    pub open: Vec<Arc<Proposal>>,
    /// The newest that are not applied yet, of `approved_count`.
    pub approved: Vec<Arc<Proposal>>,
    pub approved_count: usize,
    /// The latest to come to an end.
    pub decided: Vec<Arc<Proposal>>,
    /// Newest first.
    pub events: Vec<Arc<Event>>,
    pub names: Arc<HashMap<String, String>>,
}

/// What has happened since some version.
#[derive(Debug, Deserialize)]
pub struct News {
    pub now: Time,
    pub version: i64,
    /// Newest first, and at most `Board::EVENTS`.
    pub events: Vec<Arc<Event>>,
    /// Those that the events are about, the latest to move last.
    pub proposals: Vec<Proposal>,
}

impl Board {
    pub const LATEST: usize = 10;
    pub const EVENTS: usize = 30;

    pub fn find(&self, id: ProposalId) -> Option<&Arc<Proposal>> {
        let mut listed = self.open.iter().chain(&self.approved).chain(&self.decided);
        listed.find(|proposal| proposal.id == id)
    }

    pub fn overdue(&self, now: Time) -> usize {
        self.open.iter().filter(|proposal| proposal.is_overdue(now)).count()
    }

    pub fn more_approved(&self) -> usize {
        self.approved_count - self.approved.len()
    }

    /// The board after the news, or `None` if only reading it afresh can tell.
    pub fn after(&self, news: News) -> Option<Self> {
        use EventKind::{ProposalApproved, ProposalExpired, ProposalOpened, ProposalRejected};
        let concerns_only_open_proposals = news.events.iter().all(|event| {
            event.kind.is_ballot()
                || matches!(event.kind, ProposalOpened | ProposalApproved | ProposalRejected | ProposalExpired)
        });
        if !concerns_only_open_proposals || news.events.len() >= Self::EVENTS || news.version < self.version {
            return None;
        }

        let mut board = Self { version: news.version, ..self.clone() };
        board.events.splice(0..0, news.events);
        board.events.truncate(Self::EVENTS);
        for proposal in news.proposals {
            board.open.retain(|open| open.id != proposal.id);
            let proposal = Arc::new(proposal);
            match proposal.status {
                Status::Voting => board.open.push(proposal),
                Status::Approved => {
                    board.approved.push(proposal);
                    board.approved_count += 1;
                }
                _ => board.decided.insert(0, proposal),
            }
        }
        board.open.sort_by_key(|proposal| proposal.id);
        board.approved.sort_by_key(|proposal| Reverse(proposal.id));
        board.approved.truncate(Self::LATEST);
        board.decided.truncate(Self::LATEST);
        Some(board)
    }
}

impl News {
    /// Whether some vote may have ended.
    pub fn may_end_a_vote(&self) -> bool {
        self.events.len() >= Board::EVENTS || self.proposals.iter().any(|proposal| proposal.status != Status::Voting)
    }
}
