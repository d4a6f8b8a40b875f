//! Reads. Each is one statement, so each sees one moment.

use std::sync::Arc;

use serde::Deserialize;
use sqlx::query;

use super::slot::Query;
use super::{Error, Outage, Store};
use crate::domain::gate::Permits;
use crate::domain::{Board, Event, Proposal, ProposalId, Refusal, Status, Time, parse_id};

/// Small, as each proposal may hold 220,000 characters.
const EXPORT_BATCH: i64 = 50;

/// One proposal with all its text.
#[derive(Deserialize)]
pub struct Whole {
    pub proposal: Proposal,
    pub revised_by: Vec<ProposalId>,
}

#[derive(Default)]
pub struct Search {
    /// Words that must all occur, or an id.
    pub text: String,
    pub status: Option<Status>,
    pub before: Option<ProposalId>,
}

impl Store {
    pub async fn proposal(&self, id: ProposalId) -> Result<Whole, Error> {
        const SQL: &str = concat! {
            "SELECT json_build_object('proposal', ", proposal!(whole), ",
                'revised_by', ARRAY(SELECT id FROM proposal WHERE revises = p.id ORDER BY id + 0))
             FROM proposal p WHERE p.id = $1"
        };
        let found: Option<Whole> = self.reads.fetch(|| query(SQL).bind(id)).await?;
        Ok(found.ok_or(Refusal::NotFound(id))?)
    }

    /// The board and the database's time, for a process that does not follow the feed.
    pub async fn board(&self) -> Result<(Board, Time), Outage> {
        self.reads.fetch(board_query).await.map(shortened)
    }

    /// Newest first.
    pub async fn history(&self, search: &Search, limit: u16) -> Result<Vec<Proposal>, Outage> {
        const SQL: &str = concat! {
            "WITH wanted AS MATERIALIZED (SELECT ARRAY(SELECT lower(unnest($1::text[]))) AS patterns)
             SELECT to_json(ARRAY(SELECT ", proposal!(listed), " FROM (
                SELECT * FROM proposal
                WHERE id < $2 AND ($3::text IS NULL OR status = $3) AND (
                    id = $4
                    OR search_text LIKE ALL ((SELECT patterns FROM wanted)::text[])
                    OR proposer IN (SELECT id FROM person, wanted WHERE lower(name) LIKE ANY (patterns))
                        AND search_text || (SELECT ' ' || lower(name) FROM person WHERE person.id = proposer)
                            LIKE ALL ((SELECT patterns FROM wanted)::text[]))
                ORDER BY id DESC LIMIT $5) p))"
        };
        let literal = |word: &str| word.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
        let patterns: Vec<_> = search.text.split_whitespace().map(|word| format!("%{}%", literal(word))).collect();
        let statement = || {
            query(SQL)
                .bind(&patterns)
                .bind(search.before.unwrap_or(ProposalId::MAX))
                .bind(search.status.map(<&str>::from))
                .bind(parse_id(&search.text))
                .bind(i64::from(limit))
        };
        let found: Vec<Proposal> = self.reads.fetch(statement).await?;
        Ok(found.into_iter().map(Proposal::shortened).collect())
    }

    /// Always from the database: a withdrawal must stop the very next edit.
    pub async fn permits(&self, proposer: &str) -> Result<Permits, Outage> {
        const SQL: &str = "
            WITH own AS NOT MATERIALIZED (
                SELECT id, status, paths FROM proposal
                WHERE lower(coalesce(proposer, 'ai')) = lower($1) AND rule_changes = '[]')
            SELECT json_build_object(
                'latest', (SELECT to_json(own) FROM own ORDER BY id DESC LIMIT 1),
                'approved', ARRAY(
                    SELECT to_json(r) FROM (
                        SELECT max(id) AS id, status, paths FROM own WHERE status = 'approved'
                        GROUP BY status, paths ORDER BY 1 DESC) r))";
        self.reads.fetch(|| query(SQL).bind(proposer)).await
    }

    /// The next few, oldest first. None means the end.
    pub async fn proposals_after(&self, id: ProposalId) -> Result<Vec<Proposal>, Outage> {
        const SQL: &str = concat! {
            "SELECT to_json(ARRAY(SELECT ", proposal!(whole), " FROM proposal p WHERE id > $1 ORDER BY id LIMIT $2))"
        };
        self.reads.fetch(|| query(SQL).bind(id).bind(EXPORT_BATCH)).await
    }

    /// The next few, oldest first. None means the end.
    pub async fn events_after(&self, id: i64) -> Result<Vec<Event>, Outage> {
        const SQL: &str = concat! {
            "SELECT to_json(ARRAY(SELECT ", event!(), " FROM feed_event e WHERE id > $1 ORDER BY id LIMIT $2))"
        };
        self.reads.fetch(|| query(SQL).bind(id).bind(EXPORT_BATCH * 10)).await
    }
}

/// Returns `(Board, Time)`, which wants [`shortened`].
pub(super) fn board_query() -> Query {
    const SQL: &str = concat! {
        "SELECT json_build_array(to_json(board), clock_timestamp()) FROM (SELECT
            (SELECT coalesce(max(id), 0) FROM feed_event) AS version,
            ", rules!(), " AS rules,
            ARRAY(SELECT ", proposal!(listed), " FROM proposal p WHERE status = 'voting' ORDER BY id) AS open,
            ARRAY(SELECT ", proposal!(listed), " FROM proposal p
                  WHERE status BETWEEN 'approved' AND 'approved' ORDER BY status DESC, id DESC LIMIT $1) AS approved,
            (SELECT count(*) FROM proposal WHERE status = 'approved') AS approved_count,
            ARRAY(SELECT ", proposal!(listed), " FROM proposal p WHERE status NOT IN ('voting', 'approved')
                  ORDER BY updated_at DESC, id DESC LIMIT $1) AS decided,
            ARRAY(SELECT ", event!(), " FROM feed_event e ORDER BY id DESC LIMIT $2) AS events,
            (SELECT coalesce(json_object_agg(id, name), '{}')
             FROM (SELECT id, name FROM person ORDER BY named_at DESC LIMIT 1000) r) AS names
        ) board"
    };
    query(SQL).bind(as_limit(Board::LATEST)).bind(as_limit(Board::EVENTS))
}

pub(super) fn shortened((mut board, now): (Board, Time)) -> (Board, Time) {
    for list in [&mut board.open, &mut board.approved, &mut board.decided] {
        *list = list.drain(..).map(|proposal| Arc::new(Arc::unwrap_or_clone(proposal).shortened())).collect();
    }
    (board, now)
}

pub(super) fn as_limit(rows: usize) -> i64 {
    rows.try_into().unwrap_or(i64::MAX)
}
