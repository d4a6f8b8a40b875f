use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use serde::de::DeserializeOwned;
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

/// A throwaway server, which goes when its script's stdin closes.
pub struct Postgres {
    pub port: u16,
    script: Arc<Mutex<(Child, BufReader<ChildStdout>)>>,
}

/// A role and its schema, as WithVibe provisions them.
#[derive(Clone)]
pub struct Database {
    pub name: String,
    pub port: u16,
    /// The `voter` whose board it holds.
    pub program: &'static str,
}

impl Postgres {
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Postgres> = LazyLock::new(|| Postgres::start("-c fsync=off -c max_connections=300"));
        &SHARED
    }

    pub fn start(settings: &str) -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/postgres.sh");
        let mut child =
            Command::new(script).arg(settings).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut replies = BufReader::new(child.stdout.take().unwrap());
        let mut port = String::new();
        replies.read_line(&mut port).unwrap();
        let port = port.trim().parse().expect("PostgreSQL did not start; bin/test installs it");
        Self { port, script: Arc::new(Mutex::new((child, replies))) }
    }

    /// `crash` or `start`.
    pub async fn order(&self, command: &'static str) {
        let script = self.script.clone();
        let reply = tokio::task::spawn_blocking(move || {
            let (child, replies) = &mut *script.lock().unwrap();
            writeln!(child.stdin.as_mut().unwrap(), "{command}").unwrap();
            replies.lines().next().unwrap().unwrap()
        });
        assert_eq!(reply.await.unwrap(), "ok");
    }

    pub async fn provision(&self) -> Database {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        // As long as WithVibe's names get.
        let name = format!("plg_withvibe_voter_env_{:037}", NEXT.fetch_add(1, Ordering::Relaxed));
        let sql = include_str!("../../support/provision.sql").replace("{name}", &name);
        let database = Database { name, port: self.port, program: super::PROGRAM };
        // Revoking rights on `public` twice at once is an error.
        database
            .admin(&format!("SELECT pg_advisory_xact_lock(1); {}", sql.replace("{password}", Database::PASSWORD)))
            .await;
        database
    }
}

impl Database {
    pub const PASSWORD: &str = "s3cret-of-the-role";

    pub fn url(&self) -> String {
        let Self { name, port, .. } = self;
        format!("postgresql://{name}:{}@127.0.0.1:{port}/postgres?schema={name}", Self::PASSWORD)
    }

    /// The superuser, who does not count towards the role's connections.
    pub async fn connect_as_admin(&self) -> PgConnection {
        let Self { name, port, .. } = self;
        let url = format!(
            "postgres://postgres:admin@127.0.0.1:{port}/postgres?sslmode=disable&options=-csearch_path%3D{name}"
        );
        PgConnection::connect(&url).await.unwrap()
    }

    pub async fn admin(&self, sql: &str) {
        self.connect_as_admin().await.execute(AssertSqlSafe(sql)).await.unwrap();
    }

    pub async fn execute(&self, sql: &str) {
        self.admin(&format!("SET ROLE {}; {sql}", self.name)).await;
    }

    /// The one value that a query selects.
    pub async fn value<T: DeserializeOwned + Send + Unpin + 'static>(&self, sql: &str) -> T {
        let query = sqlx::query_scalar(AssertSqlSafe(format!("SELECT coalesce(to_json(({sql})), 'null')")));
        let Json(value) = query.fetch_one(&mut self.connect_as_admin().await).await.unwrap();
        value
    }

    pub async fn count(&self, rows: &str) -> usize {
        self.value(&format!("SELECT count(*) FROM {rows}")).await
    }

    pub async fn connections(&self) -> usize {
        self.count(&format!("pg_stat_activity WHERE usename = '{}'", self.name)).await
    }

    pub async fn status(&self, id: i64) -> String {
        self.value(&format!("SELECT status FROM proposal WHERE id = {id}")).await
    }

    pub async fn verdict_events(&self, id: i64) -> usize {
        self.count(&format!("feed_event WHERE proposal_id = {id} AND kind ~ 'approved|rejected|expired'")).await
    }

    /// Leaves the tables as a release with only these migrations would.
    pub async fn migrate_to(&self, version: i64) {
        let mut db = PgConnection::connect(&self.url()).await.unwrap();
        db.execute(AssertSqlSafe(format!("SET search_path = {}", self.name))).await.unwrap();
        sqlx::migrate!().run_to(version, &mut db).await.unwrap();
    }

    /// Brings the deadline forward to now.
    pub async fn end_voting(&self, id: i64) {
        self.execute(&format!("UPDATE proposal SET voting_ends_at = clock_timestamp() WHERE id = {id}")).await;
    }

    /// Applied proposals, each with two ballots and its events.
    pub async fn add_history(&self, proposals: usize) {
        self.execute(&include_str!("../../fixtures/history.sql").replace("{count}", &proposals.to_string())).await;
    }
}
