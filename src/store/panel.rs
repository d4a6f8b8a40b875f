//! Reads that only the panel needs.

use std::collections::HashSet;

use sqlx::{query, query_scalar};

use super::rows::{EventRow, Length};
use super::{Outage, Store};
use crate::domain::{Event, Proposal, ProposalId, UserId};

const EVENTS_PER_PAGE: u16 = 50;

/// Newest first, with the `before` of the pages beside it. That of the newest page is `i64::MAX`.
pub struct Page<T> {
    pub items: Vec<T>,
    pub newer: Option<i64>,
    pub older: Option<i64>,
}

impl Store {
    /// With only the beginning of long text, and without any that is damaged.
    pub async fn listed(&self, ids: &[ProposalId]) -> Result<Vec<Proposal>, Outage> {
        Ok(self.sifted_proposals(ids, Length::Listed).await?.0)
    }

    pub async fn activity(&self, before: Option<i64>, only_rules: bool) -> Result<Page<Event>, Outage> {
        // Each case is a subquery of its own, so that each can use its index.
        let found = || {
            query!(
                r#"WITH rule_change AS NOT MATERIALIZED (
                    SELECT id FROM feed_event WHERE kind = 'settings_changed' OR kind LIKE 'policy%')
                SELECT ARRAY(
                    SELECT (id, at, kind, proposal_id, actor_kind, actor, (SELECT name FROM person WHERE id = actor), detail)
                    FROM feed_event WHERE id = ANY (CASE WHEN $2
                        THEN ARRAY(SELECT id FROM rule_change WHERE id < $1 ORDER BY id DESC LIMIT $3::bigint + 1)
                        ELSE ARRAY(SELECT id FROM feed_event WHERE id < $1 ORDER BY id DESC LIMIT $3 + 1) END)
                    ORDER BY id + 0 DESC) AS "events!: Vec<EventRow>",
                CASE WHEN $2 THEN (SELECT id FROM rule_change WHERE id >= $1 ORDER BY id OFFSET $3 LIMIT 1)
                     ELSE (SELECT id FROM feed_event WHERE id >= $1 ORDER BY id OFFSET $3 LIMIT 1) END AS newer"#,
                before.unwrap_or(i64::MAX),
                only_rules,
                i64::from(EVENTS_PER_PAGE)
            )
        };
        let found = self.retry(|| found().fetch_one(&self.reads)).await?;
        let has_older = found.events.len() > EVENTS_PER_PAGE.into();
        let items: Vec<_> = found.events.into_iter().take(EVENTS_PER_PAGE.into()).map(Event::from).collect();
        let older = items.last().filter(|_| has_older).map(|last| last.id);
        Ok(Page { items, newer: before.map(|_| found.newer.unwrap_or(i64::MAX)), older })
    }

    /// How many people have a name here or have voted lately, this voter among them.
    pub async fn known_voters(&self, voter: &UserId) -> Result<usize, Outage> {
        let ids = || {
            query_scalar!(
                r#"SELECT id AS "id!" FROM person UNION (SELECT voter FROM vote ORDER BY vote.id DESC LIMIT 5000)"#
            )
        };
        let ids = self.retry(|| ids().fetch_all(&self.reads)).await?.into_iter().map(UserId::from);
        Ok(ids.chain([voter.clone()]).map(|id| id.key()).collect::<HashSet<_>>().len())
    }

    pub async fn form_key(&self) -> Result<Vec<u8>, Outage> {
        self.retry(|| query_scalar!("SELECT secret FROM form_key").fetch_one(&self.reads)).await
    }
}
