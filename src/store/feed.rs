//! The one connection that a process keeps: it hears of changes, and reads what they were.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use sqlx::postgres::{PgListener, PgPoolOptions};
use sqlx::{Executor, query};
use tokio::time::{Instant, timeout};

use super::error::{PATIENCE, by};
use super::read::{as_limit, board_query, shortened};
use super::slot::{Query, decode};
use super::{Outage, Store, migrate};
use crate::domain::{Board, News, Proposal, Time};

/// A read this often finds a link that died in silence, and any change that came with no hint.
const SLOW_TIMER: Duration = Duration::from_secs(10);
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

#[derive(PartialEq, Eq)]
pub enum Wake {
    /// A notification. It carries nothing, since any role in the database can send one.
    Hint,
    /// A quiet spell, or a lost link.
    Timer,
}

/// Reconnects whenever it has to.
pub struct Feed {
    store: Store,
    topic: Topic,
    listener: Option<PgListener>,
    is_away: bool,
}

/// What a resolver has to do, soonest first.
#[derive(Deserialize)]
pub struct Agenda {
    pub now: Time,
    pub deadlines: Vec<Due>,
    pub deliveries: Vec<Due>,
}

#[derive(Deserialize)]
pub struct Due {
    /// Of the proposal or the webhook.
    pub id: i64,
    pub at: Time,
}

impl Store {
    pub fn feed(&self, topic: Topic) -> Feed {
        Feed { store: self.clone(), topic, listener: None, is_away: false }
    }
}

impl Feed {
    /// Returns when it is time to read again. It is safe to cancel.
    pub async fn wait(&mut self) -> Wake {
        let Some(listener) = &mut self.listener else {
            tokio::time::sleep(RECONNECT_PAUSE).await;
            return Wake::Timer;
        };
        match timeout(SLOW_TIMER, listener.try_recv()).await {
            Ok(Ok(Some(_))) => return Wake::Hint,
            Ok(Ok(None) | Err(_)) => self.listener = None,
            Err(_) => {}
        }
        Wake::Timer
    }

    pub async fn board(&mut self) -> Result<(Board, Time), Outage> {
        self.fetch(board_query).await.map(shortened)
    }

    pub async fn news(&mut self, since: i64) -> Result<News, Outage> {
        const SQL: &str = concat! {
            "WITH fresh AS MATERIALIZED (SELECT * FROM feed_event WHERE id > $1 ORDER BY id DESC LIMIT $2)
             SELECT to_json(news) FROM (SELECT
                clock_timestamp() AS now,
                (SELECT coalesce(max(id), 0) FROM feed_event) AS version,
                ARRAY(SELECT ", event!(), " FROM fresh e ORDER BY id DESC) AS events,
                ARRAY(SELECT ", proposal!(listed), " FROM proposal p
                      WHERE id = ANY (ARRAY(SELECT proposal_id FROM fresh)) ORDER BY updated_at, id) AS proposals
             ) news"
        };
        let mut news: News = self.fetch(|| query(SQL).bind(since).bind(as_limit(Board::EVENTS))).await?;
        news.proposals = news.proposals.into_iter().map(Proposal::shortened).collect();
        Ok(news)
    }

    /// With at most `limit` deadlines, none of them of the proposals in `skip`.
    pub async fn agenda(&mut self, skip: &[i64], limit: usize) -> Result<Agenda, Outage> {
        const SQL: &str = concat! {
            "SELECT to_json(agenda) FROM (SELECT
            clock_timestamp() AS now,
            ARRAY(SELECT to_json(r) FROM (
                SELECT id, voting_ends_at AS at FROM proposal WHERE status = 'voting' AND id <> ALL ($1)
                ORDER BY voting_ends_at, id LIMIT $2) r) AS deadlines,
            ARRAY(SELECT to_json(r) FROM (
                SELECT id, not_before AS at FROM webhook w
                WHERE (SELECT min(e.id)", unsent!(), ") IS NOT NULL ORDER BY not_before, id) r) AS deliveries
         ) agenda"
        };
        self.fetch(|| query(SQL).bind(skip).bind(as_limit(limit))).await
    }

    async fn fetch<T: DeserializeOwned>(&mut self, statement: impl Fn() -> Query) -> Result<T, Outage> {
        let was_linked = self.listener.is_some();
        let mut result = self.fetch_once(statement()).await;
        if result.is_err() && was_linked {
            result = self.fetch_once(statement()).await;
        }
        match (&result, std::mem::replace(&mut self.is_away, result.is_err())) {
            (Err(outage), false) => tracing::warn!("{outage}; trying again"),
            (Ok(_), true) => tracing::info!("the database is back"),
            _ => {}
        }
        result
    }

    async fn fetch_once<T: DeserializeOwned>(&mut self, statement: Query) -> Result<T, Outage> {
        let channel = self.topic.channel(self.store.database.schema.wait().await);
        let deadline = Instant::now() + PATIENCE;
        let mut listener = match self.listener.take() {
            Some(listener) => listener,
            None => by(deadline, self.listen(&channel)).await?,
        };
        // This read covers every hint so far.
        while listener.next_buffered().is_some() {}
        let rows = by(deadline, (&mut listener).fetch_all(statement)).await?;
        self.listener = Some(listener);
        Ok(decode(rows.first())?)
    }

    async fn listen(&self, channel: &str) -> sqlx::Result<PgListener> {
        // A listener can only be made from a pool.
        let pool = PgPoolOptions::new()
            .max_connections(1)
            .max_lifetime(None)
            .idle_timeout(None)
            .acquire_timeout(Duration::from_secs(3))
            .connect_lazy_with(self.store.database.address.options.clone());
        let mut listener = PgListener::connect_with(&pool).await?;
        listener.ignore_pool_close_event(true);
        listener.eager_reconnect(false);
        listener.listen(channel).await?;
        Ok(listener)
    }
}
