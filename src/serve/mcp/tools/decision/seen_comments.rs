//! Which comments each caller has been shown, so that one written between two waits ends the next.
//!
//! It is kept in memory, as a wait causes no query. What is forgotten is only shown once more.

use std::time::Duration;

use moka::future::Cache;

use crate::domain::{Principal, Proposal, ProposalId, Time};

const MAX_ENTRIES: u64 = 10_000;

/// The time of the newest, by proposal and caller.
pub struct SeenComments(Cache<(ProposalId, String), Time>);

impl Default for SeenComments {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(MAX_ENTRIES).time_to_idle(Duration::from_hours(7 * 24)).build())
    }
}

impl SeenComments {
    /// A revision starts where the proposal that it revises was left.
    pub(super) async fn until(&self, proposal: &Proposal, caller: &Principal) -> Option<Time> {
        match self.0.get(&(proposal.id, caller.key())).await {
            None => self.0.get(&(proposal.revises?, caller.key())).await.map(|until| until.min(proposal.created_at)),
            known => known,
        }
    }

    pub(super) async fn note(&self, proposal: &Proposal, caller: &Principal) {
        if let Some(newest) = proposal.remark_times().max() {
            self.0.insert((proposal.id, caller.key()), newest).await;
        }
    }
}
