//! Reading the board, and what has happened to it since some version.

use std::collections::HashMap;
use std::sync::Arc;

use sqlx::{Connection, PgConnection, query};

use super::rows::{self, EventRow, Verbosity, as_limit};
use super::{Listener, Outage, Store, members, policies};
use crate::domain::{Board, Event, FeedUpdate, Proposal, ProposalId, Time};

impl Store {
    /// The board and the database's time, for a process that does not follow the feed.
    pub async fn board(&self) -> Result<(Board, Time), Outage> {
        self.retry(|| async { board(self, &mut *self.reads.acquire().await?, None).await }).await
    }
}

impl Listener {
    /// It keeps those of the `known` board's proposals that have not changed, as 500 long ones are slow to read.
    pub async fn board(&mut self, known: Option<Arc<Board>>) -> Result<(Board, Time), Outage> {
        self.read(|store, db| Box::pin(board(store, db, known.clone()))).await
    }

    pub async fn update(&mut self, since: i64) -> Result<FeedUpdate, Outage> {
        self.read(|store, db| Box::pin(update(store, db, since))).await
    }
}

async fn update(store: &Store, db: &mut PgConnection, since: i64) -> sqlx::Result<FeedUpdate> {
    let mut update = events_since(db, since).await?;
    let mut ids: Vec<_> = update.events.iter().filter_map(|event| event.proposal_id).collect();
    ids.sort_unstable();
    ids.dedup();
    if !ids.is_empty() {
        update.proposals = store.readable_proposals(db, &ids, Verbosity::Listed).await?;
    }
    Ok(update)
}

async fn events_since(db: &mut PgConnection, since: i64) -> sqlx::Result<FeedUpdate> {
    let head = query!(
        r#"SELECT clock_timestamp() AS "now!", (SELECT coalesce(max(id), 0) FROM feed_event) AS "version!",
            ARRAY(SELECT (id, at, kind, proposal_id, actor_kind, actor, name, detail, prompt)
                  FROM event WHERE id > $1 ORDER BY id DESC LIMIT $2) AS "events!: Vec<EventRow>""#,
        since,
        as_limit(Board::EVENTS)
    );
    let head = head.fetch_one(db).await?;
    let events = head.events.into_iter().map(|row| Arc::new(Event::from(row))).collect();
    Ok(FeedUpdate { now: head.now, version: head.version, events, proposals: Vec::new() })
}

async fn board(store: &Store, db: &mut PgConnection, known: Option<Arc<Board>>) -> sqlx::Result<(Board, Time)> {
    let mut db = db.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    // With `status = 'approved'`, the planner would walk all proposals by id in search of ten.
    let lists = query!(
        r#"SELECT ARRAY(SELECT id FROM proposal WHERE status = 'voting' ORDER BY id + 0)
                || ARRAY(SELECT id FROM proposal WHERE status BETWEEN 'approved' AND 'approved'
                         ORDER BY status DESC, id DESC LIMIT $1)
                || ARRAY(SELECT id FROM proposal WHERE status NOT IN ('voting', 'approved')
                         ORDER BY updated_at DESC, id DESC LIMIT $1) AS "ids!",
            (SELECT count(*) FROM proposal WHERE status = 'approved') AS "approved_count!",
            ARRAY(SELECT (id, name) FROM person ORDER BY named_at DESC LIMIT 1000) AS "names!: Vec<(String, String)>""#,
        as_limit(Board::LATEST)
    );
    let lists = lists.fetch_one(&mut *db).await?;
    let (rules, policies) = (rows::rules(&mut db).await?, policies::current(&mut db).await?.into());
    let roster = Arc::new(members::roster(&mut db).await?);
    let FeedUpdate { now, version, events, .. } = events_since(&mut db, 0).await?;
    let names = Arc::new(lists.names.into_iter().collect());
    let mut proposals = match known.filter(|known| known.version <= version) {
        Some(known) => unchanged(&mut db, &known, &names).await?,
        None => HashMap::new(),
    };
    let missing: Vec<_> = lists.ids.iter().copied().filter(|id| !proposals.contains_key(id)).collect();
    let read = store.readable_proposals(&mut db, &missing, Verbosity::Listed).await?;
    proposals.extend(read.into_iter().map(|proposal| (proposal.id, Arc::new(proposal))));
    db.commit().await?;

    let approved_count = lists.approved_count.try_into().unwrap_or_default();
    let (open, approved, decided) = Default::default();
    let mut board = Board { version, rules, policies, open, approved, approved_count, decided, events, names, roster };
    for proposal in lists.ids.iter().filter_map(|id| proposals.remove(id)) {
        board.list_for(proposal.status).push(proposal);
    }
    Ok((board, now))
}

/// The board's proposals to which nothing has happened since, nor to an earlier round, nor to a name that they show.
async fn unchanged(
    db: &mut PgConnection,
    known: &Board,
    names: &HashMap<String, String>,
) -> sqlx::Result<HashMap<ProposalId, Arc<Proposal>>> {
    let changed = sqlx::query_scalar!(
        r#"WITH RECURSIVE changed (id) AS (
               SELECT proposal_id FROM feed_event WHERE id > $1 AND proposal_id IS NOT NULL
               UNION SELECT proposal.id FROM changed JOIN proposal ON revises = changed.id)
           SELECT id AS "id!" FROM changed"#,
        known.version
    );
    let changed = changed.fetch_all(db).await?;
    let is_renamed = |id: &str| known.names.get(id) != names.get(id);
    let is_unchanged =
        |it: &&Arc<Proposal>| !changed.contains(&it.id) && !it.actors().any(|actor| is_renamed(actor.principal.id()));
    Ok(known.listed().filter(is_unchanged).map(|proposal| (proposal.id, proposal.clone())).collect())
}
