//! The two programs that are measured.

use std::sync::LazyLock;

use crate::support::{Board, Database, PROGRAM, Postgres, Process};

/// `bin/bench` builds 0.3 there.
const BASELINE_SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/baseline/source");
const BASELINE_PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/baseline/build/release/voter");

#[derive(Clone, Copy)]
pub enum Release {
    Current,
    Baseline,
}

impl Release {
    pub fn program(self) -> &'static str {
        static GIVEN: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("VOTER_BENCH_PROGRAM").ok());
        match self {
            Self::Current => GIVEN.as_deref().unwrap_or(PROGRAM),
            Self::Baseline => BASELINE_PROGRAM,
        }
    }

    /// An empty board for members, under `voter run`.
    pub async fn start(self, postgres: &Postgres) -> Board {
        let database = Database { program: self.program(), ..postgres.provision().await };
        let serve =
            Process::spawn(database.command("run").env_remove("VOTER_AWAIT_SECONDS").env("VOTER_IDENTITY", "members"));
        Board { url: serve.url().await, serve, database }
    }

    pub async fn add_history(self, database: &Database, proposals: usize) {
        match self {
            Self::Current => database.add_history(proposals).await,
            Self::Baseline => {
                let sql = std::fs::read_to_string(format!("{BASELINE_SOURCE}/tests/fixtures/history.sql")).unwrap();
                database.execute(&sql.replace("{count}", &proposals.to_string())).await;
            }
        }
    }
}
