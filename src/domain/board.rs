//! What the panel and `voter_status` show, and how it follows the feed.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use super::{Event, EventKind, Policy, Proposal, ProposalId, Roster, Rules, Status, Time};

#[derive(Debug, Clone)]
pub struct Board {
    /// The id of the newest event.
    pub version: i64,
    pub rules: Rules,
    pub policies: Arc<[Policy]>,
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
    pub roster: Arc<Roster>,
}

/// What has happened since some version.
#[derive(Debug)]
pub struct FeedUpdate {
    pub now: Time,
    pub version: i64,
    /// Newest first, and at most `Board::EVENTS`.
    pub events: Vec<Arc<Event>>,
    /// Those that the events are about. Read a moment later, they may be ahead of the events.
    pub proposals: Vec<Proposal>,
}

impl Board {
    pub const LATEST: usize = 10;
    pub const EVENTS: usize = 30;

    pub fn listed(&self) -> impl Iterator<Item = &Arc<Proposal>> {
        self.open.iter().chain(&self.approved).chain(&self.decided)
    }

    pub fn find(&self, id: ProposalId) -> Option<&Arc<Proposal>> {
        self.listed().find(|proposal| proposal.id == id)
    }

    pub fn overdue(&self, now: Time) -> usize {
        self.open.iter().filter(|proposal| proposal.is_overdue(now)).count()
    }

    pub fn more_approved(&self) -> usize {
        self.approved_count - self.approved.len()
    }

    pub fn list_for(&mut self, status: Status) -> &mut Vec<Arc<Proposal>> {
        match status {
            Status::Voting => &mut self.open,
            Status::Approved => &mut self.approved,
            _ => &mut self.decided,
        }
    }

    /// The board after the update, or `None` if only reading it afresh can tell.
    pub fn after(&self, mut update: FeedUpdate) -> Option<Self> {
        let is_of_the_vote =
            |status| status == Status::Voting || Status::Voting.may_become(status) && status != Status::Withdrawn;
        let concerns_only_votes = update.proposals.iter().all(|proposal| is_of_the_vote(proposal.status))
            && update
                .events
                .iter()
                .all(|event| event.kind.is_ballot() || event.kind.new_status().is_some_and(is_of_the_vote));
        if !concerns_only_votes || update.events.len() >= Self::EVENTS || update.version < self.version {
            return None;
        }

        let mut board = Self { version: update.version, ..self.clone() };
        update.proposals.sort_by_key(|proposal| (proposal.resolved_at, proposal.id));
        for proposal in update.proposals {
            let opens_it = |event: &Arc<Event>| {
                (event.proposal_id, event.kind.new_status()) == (Some(proposal.id), Some(Status::Voting))
            };
            let was_open = board.open.extract_if(.., |open| open.id == proposal.id).count() > 0;
            // Else an earlier update was ahead, and has moved it already.
            if was_open || update.events.iter().any(opens_it) {
                board.approved_count += usize::from(proposal.status == Status::Approved);
                board.list_for(proposal.status).insert(0, Arc::new(proposal));
            }
        }
        board.events.splice(0..0, update.events);
        board.events.truncate(Self::EVENTS);
        board.open.sort_by_key(|proposal| proposal.id);
        board.approved.sort_by_key(|proposal| Reverse(proposal.id));
        board.approved.truncate(Self::LATEST);
        board.decided.truncate(Self::LATEST);
        Some(board)
    }
}

impl FeedUpdate {
    /// Whether some vote may have ended, or some voter has written something.
    pub fn may_end_a_wait(&self) -> bool {
        let has_words = |event: &Arc<Event>| {
            matches!(event.kind, EventKind::CommentAdded { .. } | EventKind::VoteCast { comment: Some(_), .. })
        };
        self.events.len() >= Board::EVENTS
            || self.events.iter().any(has_words)
            || self.proposals.iter().any(|proposal| proposal.status != Status::Voting)
    }
}

#[cfg(test)]
mod tests {
    use super::Status::{Applied, Approved, Expired, Rejected, Voting, Withdrawn};
    use super::*;
    use crate::domain::{Actor, Principal, RawEvent};

    fn empty() -> Board {
        Board {
            version: 0,
            rules: Rules::for_tests(),
            policies: Arc::default(),
            open: Vec::new(),
            approved: Vec::new(),
            approved_count: 0,
            decided: Vec::new(),
            events: Vec::new(),
            names: Arc::default(),
            roster: Arc::default(),
        }
    }

    /// Each event with its proposal, and the status which that was read in.
    fn update(version: i64, told: &[(&str, ProposalId, Status)]) -> FeedUpdate {
        let event = |&(kind, id, _): &(&str, _, _)| {
            let raw = RawEvent { kind: kind.into(), detail: serde_json::Value::Null };
            let actor = Actor::new(Principal::Person("ada".into()), None);
            Arc::new(Event { id, at: Time::UNIX_EPOCH, kind: raw.parse(), proposal_id: Some(id), actor, raw })
        };
        let proposals = told.iter().map(|&(_, id, status)| Proposal::for_tests(id, status)).collect();
        FeedUpdate { now: Time::UNIX_EPOCH, version, events: told.iter().map(event).collect(), proposals }
    }

    fn lists(board: &Board) -> [Vec<ProposalId>; 3] {
        [&board.open, &board.approved, &board.decided].map(|list| list.iter().map(|proposal| proposal.id).collect())
    }

    #[test]
    fn a_verdict_moves_a_proposal_once_even_if_it_was_read_before_its_event() {
        let opened: Vec<_> = (1..=5).map(|id| ("proposal_opened", id, Voting)).collect();
        let board = empty().after(update(1, &opened)).unwrap();
        let ruled = [("proposal_expired", 4, Expired), ("proposal_rejected", 1, Rejected), ("vote_cast", 3, Approved)];
        let board = board.after(update(2, &ruled)).unwrap();
        let board =
            board.after(update(3, &[("proposal_approved", 3, Approved), ("vote_retracted", 2, Voting)])).unwrap();
        assert_eq!(lists(&board), [vec![2, 5], vec![3], vec![4, 1]]);
        assert_eq!((board.version, board.approved_count, board.events.len()), (3, 1, 10));
        assert_eq!([3, 6].map(|id| board.find(id).map(|proposal| proposal.status)), [Some(Approved), None]);
    }

    #[test]
    fn approvals_that_are_not_listed_are_counted() {
        let approved: Vec<_> = (1..=12).map(|id| ("proposal_opened", id, Approved)).collect();
        let board = empty().after(update(1, &approved)).unwrap();
        assert_eq!((lists(&board)[1].clone(), board.more_approved()), ((3..=12).rev().collect(), 2));
    }

    #[test]
    fn news_of_more_than_votes_or_with_a_gap_has_the_board_read_afresh() {
        let (board, vote) = (Board { version: 5, ..empty() }, ("vote_cast", 1, Voting));
        assert!(board.after(update(5, &[])).is_some() && board.after(update(6, &[vote; 29])).is_some());
        for update in [
            update(6, &[("settings_changed", 1, Voting)]),
            update(6, &[("proposal_withdrawn", 1, Voting)]),
            update(6, &[("vote_cast", 1, Withdrawn)]),
            update(6, &[("vote_cast", 1, Applied)]),
            update(6, &[vote; 30]),
            update(4, &[]),
        ] {
            assert!(board.after(update).is_none());
        }
    }

    #[test]
    fn waiters_look_again_after_an_ending_or_a_gap() {
        let vote = ("vote_cast", 1, Voting);
        let told: [&[_]; 3] = [&[vote], &[vote, ("vote_cast", 2, Rejected)], &[vote; 30]];
        assert_eq!(told.map(|told| update(1, told).may_end_a_wait()), [false, true, true]);
    }
}
