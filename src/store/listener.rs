//! How a process learns that the tables are worth reading: each write sends a notification, and a timer finds any
//! that was missed. Any role in the database can send one, so nothing is ever believed without a read.

use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::postgres::{PgListener, PgNotification};
use sqlx::{Acquire, PgConnection, query_scalar};
use tokio::time::{sleep, timeout};

use super::{Outage, Store, pool};

/// The payload of a notification after which a resolver may have work. Ballots give it none.
pub(super) const JOBS: &str = "jobs";
/// Also finds a link that died in silence.
const POLL_INTERVAL: Duration = Duration::from_secs(20);
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// Connects at its first read, and again whenever it has to.
pub struct Listener {
    pub(super) store: Store,
    connection: Option<PgListener>,
    /// The board's version when it last connected.
    known_version: Option<i64>,
    pub(super) is_failing: bool,
}

impl Listener {
    pub fn new(store: &Store) -> Self {
        Self { store: store.clone(), connection: None, known_version: None, is_failing: false }
    }

    pub fn disconnect(&mut self) {
        self.connection = None;
    }

    /// Returns when it is time to read again. It is safe to cancel.
    pub async fn wait(&mut self, only_for_jobs: bool) {
        let Some(connection) = &mut self.connection else { return sleep(RETRY_PAUSE).await };
        let is_lost = async {
            while let Ok(Some(notification)) = connection.try_recv().await {
                if relay(&self.store, &notification) || !only_for_jobs {
                    return false;
                }
            }
            true
        };
        if timeout(POLL_INTERVAL, is_lost).await == Ok(true) {
            self.disconnect();
        }
    }

    /// Reads on the connection that listens, so that no write falls between the read and the next wait.
    pub(super) async fn read<T>(
        &mut self,
        read: impl for<'a> Fn(&'a Store, &'a mut PgConnection) -> BoxFuture<'a, sqlx::Result<T>> + Sync,
    ) -> Result<T, Outage> {
        let (store, known_version) = (&self.store, self.known_version);
        // A failed or cancelled attempt drops its connection, and the next makes a new one.
        let mut kept = self.connection.take();
        let attempt = || {
            let (kept, read) = (kept.take(), &read);
            async move {
                let (mut connection, known_version) = match kept {
                    Some(connection) => (connection, known_version),
                    None => connect(store, known_version).await?,
                };
                // This read covers every notification so far.
                std::iter::from_fn(|| connection.next_buffered()).for_each(|it| _ = relay(store, &it));
                Ok((read(store, connection.acquire().await?).await?, connection, known_version))
            }
        };
        let result = store.retry(attempt).await;
        self.log_outage(&result);
        let (value, connection, known_version) = result?;
        (self.connection, self.known_version) = (Some(connection), known_version);
        Ok(value)
    }

    /// Logs an outage once, and its end.
    pub(super) fn log_outage<T>(&mut self, result: &Result<T, Outage>) {
        match (result, std::mem::replace(&mut self.is_failing, result.is_err())) {
            (Err(outage), false) => tracing::warn!("{outage}; trying again"),
            (Ok(_), true) => tracing::info!("the database is back"),
            _ => {}
        }
    }
}

/// Returns whether it is of jobs.
fn relay(store: &Store, notification: &PgNotification) -> bool {
    let is_of_jobs = notification.payload() == JOBS;
    store.wake_socket.as_ref().filter(|_| is_of_jobs).inspect(|socket| socket.send());
    is_of_jobs
}

async fn connect(store: &Store, known_version: Option<i64>) -> sqlx::Result<(PgListener, Option<i64>)> {
    // A listener can only be made from a pool, and keeps its connection.
    let mut connection = PgListener::connect_with(&pool::open(&store.address)).await?;
    connection.ignore_pool_close_event(true);
    connection.eager_reconnect(false);
    connection.listen(&store.channel().await).await?;
    // What was written while nobody listened is passed on too.
    let version = query_scalar!("SELECT max(id) FROM feed_event").fetch_one(&mut connection).await?;
    store.wake_socket.as_ref().filter(|_| version != known_version).inspect(|socket| socket.send());
    Ok((connection, version))
}
