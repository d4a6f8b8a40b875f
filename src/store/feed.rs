//! The connection that hears of changes, and reads what they were.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::postgres::{PgListener, PgNotification};
use sqlx::{Acquire, Connection, PgConnection, query};
use tokio::time::timeout;

use super::rows::{self, EventRow, Length};
use super::{Outage, Store, damage, members, migrate, policies, pool};
use crate::domain::{Board, Event, News, Proposal, ProposalId, Time};

/// A read this often finds a link that died in silence, and any change that came with no hint.
const POLL_INTERVAL: Duration = Duration::from_secs(20);
/// The payload of a hint at a job that came with no event.
pub(super) const NEW_JOB: &str = "job";
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub enum Topic {
    Changes,
    /// All changes but ballots, which give a resolver nothing to do.
    Jobs,
}

impl Topic {
    pub(super) fn channel(self, schema: &str) -> String {
        let topic = match self {
            Self::Changes => "changes",
            Self::Jobs => "jobs",
        };
        format!("voter_{topic}_{}", hex::encode(migrate::key(schema)))
    }
}

/// Reconnects whenever it has to.
pub struct Feed {
    store: Store,
    topic: Topic,
    listener: Option<PgListener>,
    pub(super) is_away: bool,
}

impl Store {
    pub fn feed(&self, topic: Topic) -> Feed {
        Feed { store: self.clone(), topic, listener: None, is_away: false }
    }

    /// The board and the database's time, for a process that does not follow the feed.
    pub async fn board(&self) -> Result<(Board, Time), Outage> {
        self.retry(|| async { board(&mut *self.reads.acquire().await?, None).await }).await
    }
}

impl Feed {
    /// Returns when it is time to read again: after a hint, a quiet spell or a lost link. It is safe to cancel.
    ///
    /// A hint says only where to look, since any role in the database can send one.
    pub async fn wait(&mut self) {
        let Some(listener) = &mut self.listener else { return tokio::time::sleep(RECONNECT_PAUSE).await };
        match timeout(POLL_INTERVAL, listener.try_recv()).await {
            Ok(Ok(Some(hint))) => pass_on(&self.store, &hint),
            Ok(_) => self.listener = None,
            Err(_) => {}
        }
    }

    /// It keeps those of the `known` board's proposals that have not changed, as 500 long ones are slow to read.
    pub async fn board(&mut self, known: Option<Arc<Board>>) -> Result<(Board, Time), Outage> {
        let (board, now) = self.read(|db| Box::pin(board(db, known.clone()))).await?;
        self.nudge(board.version);
        Ok((board, now))
    }

    pub async fn news(&mut self, since: i64) -> Result<News, Outage> {
        let news = self.read(|db| {
            Box::pin(async move {
                let mut news = events_since(db, since).await?;
                let ids: Vec<_> = news.events.iter().rev().filter_map(|event| event.proposal_id).collect();
                if !ids.is_empty() {
                    (news.proposals, news.damaged) = damage::proposals(db, &ids, Length::Listed).await?;
                }
                Ok(news)
            })
        });
        let news = news.await?;
        news.events.iter().find(|event| !event.kind.is_ballot()).inspect(|event| self.nudge(event.id));
        Ok(news)
    }

    /// Passes on what the command line or another `serve` has done.
    fn nudge(&self, version: i64) {
        self.store.nudges.as_ref().inspect(|nudges| nudges.send_for(version));
    }

    pub(super) async fn read<T>(
        &mut self,
        read: impl Fn(&mut PgConnection) -> BoxFuture<sqlx::Result<T>> + Sync,
    ) -> Result<T, Outage> {
        let channel = self.topic.channel(self.store.prepared().await);
        // A failed or cancelled attempt drops its listener, and the next makes a new one.
        let kept = std::sync::Mutex::new(self.listener.take());
        let attempt = || async {
            let listener = kept.lock().ok().and_then(|mut kept| kept.take());
            let mut listener = match listener {
                Some(listener) => listener,
                None => listen(&self.store, &channel).await?,
            };
            // This read covers every hint so far.
            std::iter::from_fn(|| listener.next_buffered()).for_each(|hint| pass_on(&self.store, &hint));
            Ok((read(listener.acquire().await?).await?, listener))
        };
        let result = self.store.retry(attempt).await;
        self.note(&result);
        let (value, listener) = result?;
        self.listener = Some(listener);
        Ok(value)
    }

    /// Logs an outage once, and its end.
    pub(super) fn note<T>(&mut self, result: &Result<T, Outage>) {
        match (result, std::mem::replace(&mut self.is_away, result.is_err())) {
            (Err(outage), false) => tracing::warn!("{outage}; trying again"),
            (Ok(_), true) => tracing::info!("the database is back"),
            _ => {}
        }
    }
}

/// A resolver that gets nudges hears no hint itself.
fn pass_on(store: &Store, hint: &PgNotification) {
    store.nudges.as_ref().filter(|_| hint.payload() == NEW_JOB).inspect(|nudges| nudges.send());
}

async fn listen(store: &Store, channel: &str) -> sqlx::Result<PgListener> {
    // A listener can only be made from a pool, and keeps its connection.
    let mut listener = PgListener::connect_with(&pool::open(&store.address)).await?;
    listener.ignore_pool_close_event(true);
    listener.eager_reconnect(false);
    listener.listen(channel).await?;
    Ok(listener)
}

async fn events_since(db: &mut PgConnection, since: i64) -> sqlx::Result<News> {
    let head = query!(
        r#"SELECT clock_timestamp() AS "now!", (SELECT coalesce(max(id), 0) FROM feed_event) AS "version!",
            ARRAY(SELECT (id, at, kind, proposal_id, actor_kind, actor, name, detail, prompt)
                  FROM event WHERE id > $1 ORDER BY id DESC LIMIT $2) AS "events!: Vec<EventRow>""#,
        since,
        as_limit(Board::EVENTS)
    );
    let head = head.fetch_one(db).await?;
    let events = head.events.into_iter().map(|row| Arc::new(Event::from(row))).collect();
    Ok(News { now: head.now, version: head.version, events, proposals: Vec::new(), damaged: Vec::new() })
}

async fn board(db: &mut PgConnection, known: Option<Arc<Board>>) -> sqlx::Result<(Board, Time)> {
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
    let News { now, version, events, .. } = events_since(&mut db, 0).await?;
    let names = Arc::new(lists.names.into_iter().collect());
    let mut proposals = match known.filter(|known| known.version <= version) {
        Some(known) => unchanged(&mut db, &known, &names).await?,
        None => HashMap::new(),
    };
    let missing: Vec<_> = lists.ids.iter().copied().filter(|id| !proposals.contains_key(id)).collect();
    let (read, damaged) = damage::proposals(&mut db, &missing, Length::Listed).await?;
    proposals.extend(read.into_iter().map(|proposal| (proposal.id, Arc::new(proposal))));
    db.commit().await?;

    let approved_count = lists.approved_count.try_into().unwrap_or_default();
    let (open, approved, decided) = Default::default();
    let mut board =
        Board { version, rules, policies, open, approved, approved_count, decided, damaged, events, names, roster };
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
    // One that the Node plugin opened gets its rules with no event of its own.
    let is_unchanged = |it: &&Arc<Proposal>| {
        !changed.contains(&it.id) && it.rules.is_some() && !it.actors().any(|actor| is_renamed(actor.principal.id()))
    };
    Ok(known.listed().filter(is_unchanged).map(|proposal| (proposal.id, proposal.clone())).collect())
}

pub(super) fn as_limit(rows: usize) -> i64 {
    rows.try_into().unwrap_or(i64::MAX)
}
