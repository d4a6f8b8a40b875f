//! One connection, opened on demand and closed when idle.
//!
//! sqlx's pool would add a round trip to every use, and report every failure to connect as a time-out.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use sqlx::postgres::PgArguments;
use sqlx::types::Json;
use sqlx::{Connection, Executor, PgConnection, Postgres, Row};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{Instant, sleep, timeout_at};

use super::error::{PATIENCE, by};
use super::{Database, Outage};

const IDLE: Duration = Duration::from_secs(10);
/// Between attempts while the server, or the role, has no connection to spare.
const WHILE_FULL: Duration = Duration::from_millis(250);

pub type Query = sqlx::query::Query<'static, Postgres, PgArguments>;

#[derive(Clone)]
pub struct Slot {
    database: Arc<Database>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    connection: Option<PgConnection>,
    used: bool,
    watched: bool,
}

/// The use of a slot's connection. Dropped without [`Lease::release`], it rolls back.
pub struct Lease {
    state: Option<OwnedMutexGuard<State>>,
    deadline: Instant,
}

impl Slot {
    pub fn new(database: Arc<Database>) -> Self {
        Self { database, state: Arc::default() }
    }

    pub fn is_closed(&self) -> bool {
        self.state.try_lock().is_ok_and(|state| state.connection.is_none())
    }

    /// Runs one statement that is safe to run twice, and returns its one JSON value.
    pub async fn fetch<T: DeserializeOwned>(&self, query: impl Fn() -> Query) -> Result<T, Outage> {
        let (lease, row) = self.lease_with(query).await?;
        lease.release();
        Ok(decode(row.first())?)
    }

    /// Takes the connection and runs a first statement, which shows whether it still works.
    pub async fn lease_with<E: sqlx::Execute<'static, Postgres> + 'static>(
        &self,
        statement: impl Fn() -> E,
    ) -> Result<(Lease, Vec<sqlx::postgres::PgRow>), Outage> {
        let deadline = Instant::now() + PATIENCE;
        let turn = async {
            self.database.schema.wait().await;
            self.state.clone().lock_owned().await
        };
        let state = timeout_at(deadline, turn).await.map_err(|_| Outage::too_slow())?;
        let mut lease = Lease { state: Some(state), deadline };
        loop {
            let is_new = lease.state().connection.is_none();
            if is_new {
                let connection = self.connect(deadline).await?;
                self.keep(lease.state(), connection);
            }
            match by(deadline, lease.connection().fetch_all(statement())).await {
                Ok(rows) => return Ok((lease, rows)),
                Err(outage) if outage.is_lock_timeout() => lease.execute("ROLLBACK").await?,
                Err(outage) if is_new || Instant::now() >= deadline => return Err(outage),
                // The server may have restarted since its last use.
                Err(_) => lease.state().connection = None,
            }
        }
    }

    async fn connect(&self, deadline: Instant) -> Result<PgConnection, Outage> {
        loop {
            match by(deadline, PgConnection::connect_with(&self.database.address.options)).await {
                Err(outage) if outage.is_full() && Instant::now() + WHILE_FULL < deadline => sleep(WHILE_FULL).await,
                connected => return connected,
            }
        }
    }

    fn keep(&self, state: &mut State, connection: PgConnection) {
        state.connection = Some(connection);
        if !std::mem::replace(&mut state.watched, true) {
            tokio::spawn(close_when_idle(self.state.clone()));
        }
    }
}

async fn close_when_idle(state: Arc<Mutex<State>>) {
    loop {
        sleep(IDLE / 2).await;
        let mut state = state.lock().await;
        if !std::mem::take(&mut state.used) {
            state.watched = false;
            return close(&mut state).await;
        }
    }
}

async fn close(state: &mut State) {
    if let Some(connection) = state.connection.take() {
        let _ = by(Instant::now() + Duration::from_secs(1), connection.close()).await;
    }
}

impl Lease {
    pub async fn fetch<T: DeserializeOwned>(&mut self, query: Query) -> Result<T, Outage> {
        let rows = by(self.deadline, self.connection().fetch_all(query)).await?;
        Ok(decode(rows.first())?)
    }

    pub async fn execute(&mut self, statement: impl sqlx::Execute<'static, Postgres> + 'static) -> Result<(), Outage> {
        by(self.deadline, self.connection().execute(statement)).await.map(drop)
    }

    /// Call this only outside a transaction.
    pub fn release(mut self) {
        self.state().used = true;
        self.state = None;
    }

    fn state(&mut self) -> &mut State {
        self.state.as_mut().expect("a lease holds its slot until it ends")
    }

    fn connection(&mut self) -> &mut PgConnection {
        self.state().connection.as_mut().expect("a lease is handed out connected")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(mut state) = self.state.take() else { return };
        let Some(mut connection) = state.connection.take() else { return };
        tokio::spawn(async move {
            let deadline = Instant::now() + Duration::from_secs(1);
            if by(deadline, connection.execute("ROLLBACK")).await.is_ok() {
                state.connection = Some(connection);
                state.used = true;
            }
        });
    }
}

/// No row, and NULL, read as JSON's `null`.
pub fn decode<T: DeserializeOwned>(row: Option<&sqlx::postgres::PgRow>) -> sqlx::Result<T> {
    match row.map(|row| row.try_get::<Option<Json<T>>, _>(0)).transpose()?.flatten() {
        Some(Json(value)) => Ok(value),
        None => serde_json::from_str("null").map_err(|error| sqlx::Error::Decode(error.into())),
    }
}
