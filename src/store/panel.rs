//! Reads that only the panel needs.

use std::collections::HashSet;

use sqlx::{query, query_scalar};

use super::rows::{EventRow, Verbosity};
use super::{Error, Outage, Store};
use crate::domain::{Event, Proposal, ProposalId, Status, UserId};

const EVENTS_PER_PAGE: u16 = 50;

/// Newest first, with the `before` of the pages beside it. That of the newest page is `i64::MAX`.
pub struct Page<T> {
    pub items: Vec<T>,
    pub newer: Option<i64>,
    pub older: Option<i64>,
}

/// A proposal with those that it revises and those that revise it, up to nine of each.
pub struct RevisionChain {
    /// Oldest first. All but the one that was asked for have only the beginning of their text.
    pub rounds: Vec<Proposal>,
    /// Each record, failure or withdrawal of theirs, oldest first.
    pub outcomes: Vec<Event>,
    asked: usize,
}

impl RevisionChain {
    pub fn proposal(&self) -> &Proposal {
        &self.rounds[self.asked]
    }

    /// The newest that follows from the one that was asked for. Somebody else's leaves an open vote as it is.
    pub fn latest_revision(&self) -> Option<&Proposal> {
        self.rounds[self.asked + 1..].last().filter(|_| self.proposal().status != Status::Voting)
    }
}

impl Store {
    pub async fn chain(&self, id: ProposalId) -> Result<RevisionChain, Error> {
        let proposal = self.proposal(id).await?;
        let links = || {
            query!(
                r#"WITH RECURSIVE earlier (id) AS (
                       SELECT revises FROM proposal WHERE id = $1
                       UNION SELECT (SELECT revises FROM proposal WHERE id = earlier.id) FROM earlier
                   ), later (id) AS (
                       SELECT id FROM proposal WHERE revises = $1
                       UNION SELECT proposal.id FROM later JOIN proposal ON revises = later.id
                   ), others AS (
                       (SELECT id FROM earlier WHERE id IS NOT NULL LIMIT 9)
                       UNION ALL (SELECT id FROM later ORDER BY id DESC LIMIT 9))
                   SELECT ARRAY(SELECT id FROM others ORDER BY id) AS "others!",
                      ARRAY(SELECT (id, at, kind, proposal_id, actor_kind, actor, name, detail, prompt)
                            FROM event WHERE proposal_id = ANY (ARRAY(SELECT id FROM others) || $1)
                                AND kind IN ('change_applied', 'change_updated', 'change_failed', 'proposal_withdrawn')
                            ORDER BY id + 0) AS "outcomes!: Vec<EventRow>""#,
                id
            )
        };
        let links = self.retry(|| links().fetch_one(&self.reads)).await?;
        let mut rounds = if links.others.is_empty() {
            Vec::new()
        } else {
            self.proposals(&links.others, Verbosity::Truncated).await?
        };
        let asked = rounds.partition_point(|round| round.id < id);
        rounds.insert(asked, proposal);
        Ok(RevisionChain { rounds, outcomes: links.outcomes.into_iter().map(Event::from).collect(), asked })
    }

    /// With only the beginning of long text.
    pub async fn listed(&self, ids: &[ProposalId]) -> Result<Vec<Proposal>, Outage> {
        self.proposals(ids, Verbosity::Listed).await
    }

    pub async fn activity(&self, before: Option<i64>, only_rules: bool) -> Result<Page<Event>, Outage> {
        // Each case is a subquery of its own, so that each can use its index.
        let found = || {
            query!(
                r#"WITH rule_change AS NOT MATERIALIZED (
                    SELECT id FROM feed_event WHERE kind = 'settings_changed' OR kind LIKE 'policy%')
                SELECT ARRAY(
                    SELECT (id, at, kind, proposal_id, actor_kind, actor, name, detail, prompt)
                    FROM event WHERE id = ANY (CASE WHEN $2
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
