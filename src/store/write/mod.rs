//! One write, one transaction, one lock.
//!
//! Each change locks the `settings` row, reads the clock and its rows, asks `domain`, and commits
//! with its feed events. So events commit in the order of their ids, and no reader can skip one.

mod moves;
mod names;
mod outcomes;
mod proposals;
mod rules;
mod votes;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::query;
use sqlx::types::Json;

pub use proposals::Proposed;

use super::slot::{Lease, Query};
use super::{Error, Outage, Store, Topic};
use crate::domain::{Choice, EventKind, ProposalId, Refusal, Rules, Standing, Time};

/// Holds the board's lock. Dropped without [`Write::commit`], it changes nothing.
struct Write<'a> {
    lease: Lease,
    schema: &'a str,
    now: Time,
    rules: Rules,
    events: Vec<NewEvent>,
}

#[derive(Serialize)]
struct NewEvent {
    kind: EventKind,
    proposal_id: Option<ProposalId>,
    actor: String,
    detail: Value,
}

/// A proposal as it stands under the lock.
#[derive(Deserialize)]
struct Subject {
    #[serde(flatten)]
    standing: Standing,
    /// Of the voter who was asked about.
    ballot: Option<StoredBallot>,
}

#[derive(Deserialize)]
struct StoredBallot {
    voter: String,
    vote: Choice,
    comment: Option<String>,
}

/// The last statement of a write: `$with`, then the events and the hints. It uses `$1` to `$3`.
macro_rules! closing {
    ($with:literal) => {
        concat! {
            "WITH ", $with, " told AS (
                INSERT INTO feed_event (kind, proposal_id, actor, detail, at)
                SELECT kind, proposal_id, actor, detail, $2
                FROM jsonb_to_recordset($1) AS e (kind text, proposal_id bigint, actor text, detail jsonb)
                RETURNING id)
             SELECT (SELECT to_json(max(id)) FROM told), pg_notify(channel, '') FROM unnest($3::text[]) channel"
        }
    };
}
use closing;

impl Store {
    /// Connects and rehearses a write if the connection has closed, so that the next one is prompt.
    pub fn warm_up(&self) {
        if self.writes.is_closed() {
            let store = self.clone();
            tokio::spawn(async move { drop(store.begin().await) });
        }
    }

    async fn begin(&self) -> Result<Write<'_>, Outage> {
        Ok(self.begin_with(None, None).await?.0)
    }

    async fn begin_on(&self, id: ProposalId, voter: Option<&str>) -> Result<(Write<'_>, Subject), Error> {
        let (write, subject) = self.begin_with(Some(id), voter).await?;
        Ok((write, subject.ok_or(Refusal::NotFound(id))?))
    }

    async fn begin_with(
        &self,
        id: Option<ProposalId>,
        voter: Option<&str>,
    ) -> Result<(Write<'_>, Option<Subject>), Outage> {
        const LOCK: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT FROM settings WHERE id = 1 FOR UPDATE";
        // A statement of its own: the locking one sees the clock and the rows as they were before it waited.
        const READ: &str = concat! {
            "WITH board AS MATERIALIZED (SELECT ", rules!(), " AS rules)
             SELECT json_build_array(clock_timestamp(), board.rules, (SELECT to_json(r) FROM (
                SELECT p.id, p.status, coalesce(p.proposer, 'ai') AS proposer, p.rule_changes,
                    coalesce(p.rules::json, board.rules) AS rules, p.voting_ends_at, p.resolved_at,
                    (SELECT to_json(t) FROM (
                        SELECT count(*) FILTER (WHERE vote = 'approve') AS approvals,
                               count(*) FILTER (WHERE vote = 'reject') AS rejections,
                               count(*) FILTER (WHERE vote = 'abstain') AS abstentions
                        FROM vote WHERE proposal_id = p.id AND at <= p.voting_ends_at) t) AS tally,
                    (SELECT to_json(b) FROM (
                        SELECT voter, vote, comment FROM vote
                        WHERE proposal_id = p.id AND lower(voter) = lower($2) LIMIT 1) b) AS ballot
                FROM proposal p WHERE p.id = $1) r))
             FROM board"
        };
        let (mut lease, _) = self.writes.lease_with(|| LOCK).await?;
        let (now, rules, subject) = lease.fetch(query(READ).bind(id).bind(voter)).await?;
        let schema = self.database.schema.wait().await;
        Ok((Write { lease, schema, now, rules, events: Vec::new() }, subject))
    }
}

impl Write<'_> {
    fn tell(&mut self, kind: EventKind, proposal_id: Option<ProposalId>, actor: &str, detail: Value) {
        self.events.push(NewEvent { kind, proposal_id, actor: actor.to_owned(), detail });
    }

    async fn commit(self) -> Result<(), Outage> {
        let closing = self.closing(closing!(""));
        self.commit_with(closing).await.map(drop)
    }

    /// Binds the arguments that every `closing!` statement has.
    fn closing(&self, sql: &'static str) -> Query {
        let mut channels = vec![Topic::Changes.channel(self.schema)];
        if self.events.iter().any(|event| !event.kind.is_ballot()) {
            channels.push(Topic::Jobs.channel(self.schema));
        }
        query(sql).bind(Json(&self.events)).bind(self.now).bind(channels)
    }

    /// Returns the board's new version, if there were events.
    async fn commit_with(mut self, closing: Query) -> Result<Option<i64>, Outage> {
        let version = self.lease.fetch(closing).await?;
        self.lease.execute("COMMIT").await?;
        self.lease.release();
        Ok(version)
    }
}
