//! The connection that hears of changes, and reads what they were.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::postgres::PgListener;
use sqlx::{Acquire, Connection, PgConnection, query};
use tokio::time::timeout;

use super::rows::{self, EventRow, Length};
use super::{Outage, Store, damage, members, migrate, pool};
use crate::domain::{Board, Event, News, Time};

/// A read this often finds a link that died in silence, and any change that came with no hint.
const POLL_INTERVAL: Duration = Duration::from_secs(20);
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
        self.retry(|| async { board(&mut *self.reads.acquire().await?).await }).await
    }
}

impl Feed {
    /// Returns when it is time to read again: after a hint, a quiet spell or a lost link. It is safe to cancel.
    ///
    /// A hint carries nothing, since any role in the database can send one.
    pub async fn wait(&mut self) {
        let Some(listener) = &mut self.listener else { return tokio::time::sleep(RECONNECT_PAUSE).await };
        if let Ok(Ok(None) | Err(_)) = timeout(POLL_INTERVAL, listener.try_recv()).await {
            self.listener = None;
        }
    }

    pub async fn board(&mut self) -> Result<(Board, Time), Outage> {
        let (board, now) = self.read(|db| Box::pin(board(db))).await?;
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
            while listener.next_buffered().is_some() {}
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
            ARRAY(SELECT (id, at, kind, proposal_id, actor_kind, actor, (SELECT name FROM person WHERE id = actor), detail)
                  FROM feed_event WHERE id > $1 ORDER BY id DESC LIMIT $2) AS "events!: Vec<EventRow>""#,
        since,
        as_limit(Board::EVENTS)
    );
    let head = head.fetch_one(db).await?;
    let events = head.events.into_iter().map(|row| Arc::new(Event::from(row))).collect();
    Ok(News { now: head.now, version: head.version, events, proposals: Vec::new(), damaged: Vec::new() })
}

async fn board(db: &mut PgConnection) -> sqlx::Result<(Board, Time)> {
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
    let (proposals, damaged) = damage::proposals(&mut db, &lists.ids, Length::Listed).await?;
    let (rules, policies) = (rows::rules(&mut db).await?, rows::policies(&mut *db).await?.into());
    let roster = Arc::new(members::roster(&mut db).await?);
    let News { now, version, events, .. } = events_since(&mut db, 0).await?;
    db.commit().await?;

    let (approved_count, names) =
        (lists.approved_count.try_into().unwrap_or_default(), Arc::new(lists.names.into_iter().collect()));
    let (open, approved, decided) = Default::default();
    let mut board =
        Board { version, rules, policies, open, approved, approved_count, decided, damaged, events, names, roster };
    for proposal in proposals {
        board.list_for(proposal.status).push(Arc::new(proposal));
    }
    Ok((board, now))
}

pub(super) fn as_limit(rows: usize) -> i64 {
    rows.try_into().unwrap_or(i64::MAX)
}
