//! What a resolver has to do, and how it learns that there is more.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use sqlx::{PgConnection, query, query_as};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::listener::{Listener, RETRY_PAUSE};
use super::rows::as_limit;
use super::{Outage, Store};
use crate::domain::Time;

/// How long a resolver with no connection goes without looking. It varies, so that boards do not all look at once.
const POLL_SECONDS: std::ops::Range<u64> = 50..60;
/// After one job more are likely, so the connection is kept this long.
const LINGER: Duration = Duration::from_secs(2);
/// `serve` gets the processors for its answer first.
const HEAD_START: Duration = Duration::from_millis(20);
/// A resolver that sleeps has no connection to be known by, so it notes the time as it looks, but no more often than this.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(15);
/// Longer than that and the slowest poll together.
pub(super) const HEARTBEAT_EXPIRY: Duration = Duration::from_secs(90);

/// Soonest first: the id of each proposal or webhook, and when it is due.
pub struct Schedule {
    pub now: Time,
    /// The end of a least voting time is one too.
    pub deadlines: Vec<(i64, Time)>,
    pub deliveries: Vec<(i64, Time)>,
    backend: i32,
}

/// A resolver that runs apart keeps a connection and listens. One under `voter run` connects only to look.
pub struct ScheduleReader {
    listener: Listener,
    /// `None` for one that is not there to stay.
    resolver_id: Option<i64>,
    /// With the backend that it named.
    last_heartbeat: Option<(Instant, Option<i32>)>,
    busy_until: Instant,
}

impl ScheduleReader {
    pub fn new(store: &Store, resolver_id: Option<i64>) -> Self {
        let (listener, busy_until) = (Listener::new(store), Instant::now());
        Self { listener, resolver_id, last_heartbeat: None, busy_until }
    }

    /// With at most `limit` deadlines, none of them of the proposals in `skip`.
    pub async fn read(&mut self, skip: &[i64], limit: usize) -> Result<Schedule, Outage> {
        let schedule = self.query(|_, db| Box::pin(schedule(db, skip.into(), limit))).await?;
        // One that names the backend that it listens on is missed as soon as that is gone.
        let backend = self.listener.store.wake_socket.is_none().then_some(schedule.backend);
        let is_fresh =
            self.last_heartbeat.is_some_and(|(at, named)| at.elapsed() < HEARTBEAT_INTERVAL && named == backend);
        if let Some(id) = self.resolver_id.filter(|_| !is_fresh) {
            // A failure here must not keep it from its work.
            let sent = self.query(|_, db| Box::pin(heartbeat(db, id, backend).map(Ok))).await?;
            self.last_heartbeat = sent.ok().map(|()| (Instant::now(), backend));
        }
        Ok(schedule)
    }

    async fn query<T>(
        &mut self,
        query: impl for<'a> Fn(&'a Store, &'a mut PgConnection) -> BoxFuture<'a, sqlx::Result<T>> + Sync,
    ) -> Result<T, Outage> {
        let store = &self.listener.store;
        if store.wake_socket.is_none() {
            return self.listener.read(query).await;
        }
        let result = store.retry(|| async { query(store, &mut *store.writes.acquire().await?).await }).await;
        self.listener.log_outage(&result);
        result
    }

    /// Returns when it is time to read again. It is safe to cancel.
    pub async fn wait(&mut self, has_work_at_hand: bool) {
        // While it cannot write, a resolver looks dead. That should end soon after the cause does.
        if self.listener.is_failing || (self.resolver_id.is_some() && self.last_heartbeat.is_none()) {
            return sleep(RETRY_PAUSE).await;
        }
        let store = &self.listener.store;
        let Some(socket) = &store.wake_socket else { return self.listener.wait(true).await };
        let next = async {
            if has_work_at_hand {
                socket.receive().await;
            } else if timeout_at(self.busy_until, socket.receive()).await.is_err() {
                store.disconnect().await;
                socket.receive().await;
            }
        };
        if timeout(Duration::from_secs(rand::random_range(POLL_SECONDS)), next).await.is_ok() {
            self.busy_until = Instant::now() + LINGER;
            sleep(HEAD_START).await;
        }
    }
}

impl Store {
    pub async fn forget_resolver(&self, id: i64) -> Result<(), Outage> {
        self.retry(|| query!("DELETE FROM resolver WHERE id = $1", id).execute(&self.writes)).await.map(drop)
    }
}

async fn schedule(db: &mut PgConnection, skip: Vec<i64>, limit: usize) -> sqlx::Result<Schedule> {
    // The deadline of a row from before the constraints may be `infinity`, which cannot be decoded.
    let schedule = query_as!(
        Schedule,
        r#"SELECT clock_timestamp() AS "now!", pg_backend_pid() AS "backend!",
            ARRAY(SELECT (id, least(greatest(due_at, 'epoch'), now() + interval '1 day')) FROM (
                    (SELECT id, voting_ends_at AS due_at FROM proposal
                     WHERE status = 'voting' AND id <> ALL ($1) ORDER BY voting_ends_at, id LIMIT $2)
                    UNION ALL
                    (SELECT id, hold_ends_at FROM proposal
                     WHERE status = 'voting' AND hold_ends_at IS NOT NULL AND id <> ALL ($1)
                     ORDER BY hold_ends_at LIMIT $2)
                  ) due ORDER BY due_at, id LIMIT $2) AS "deadlines!: _",
            ARRAY(SELECT (id, not_before) FROM webhook
                  WHERE stopped_at IS NULL AND sent_through < (SELECT max(id) FROM webhook_event)
                  ORDER BY not_before, id) AS "deliveries!: _""#,
        &skip,
        as_limit(limit)
    );
    schedule.fetch_one(db).await
}

async fn heartbeat(db: &mut PgConnection, id: i64, backend: Option<i32>) -> sqlx::Result<()> {
    let upsert = query!(
        "WITH gone AS (DELETE FROM resolver WHERE id <> $1 AND seen_at < now() - interval '1 hour')
         INSERT INTO resolver (id, seen_at, backend) VALUES ($1, now(), $2)
         ON CONFLICT (id) DO UPDATE SET seen_at = now(), backend = $2",
        id,
        backend
    );
    upsert.execute(db).await.map(drop)
}
