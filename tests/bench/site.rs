//! A board under `voter run`, with a past and ten open proposals.

use std::time::Instant;

use crate::report::milliseconds_since;
use crate::support::{Agent, Board, Postgres, Process, kibibytes, pause};

pub struct Site {
    /// Its `serve` is the supervisor.
    pub board: Board,
    pub agent: Agent,
    /// No number of ballots decides these.
    pub open: Vec<i64>,
}

impl Site {
    pub async fn with_past(postgres: &Postgres, proposals: usize) -> Self {
        let database = postgres.provision().await;
        let serve = Process::spawn(database.command("run").env_remove("VOTER_AWAIT_SECONDS"));
        let board = Board { url: serve.url().await, serve, database };
        board.database.add_history(proposals).await;
        // Or the server would tidy up after the load in the middle of a measurement.
        board.database.admin("VACUUM").await;
        board.database.admin("CHECKPOINT").await;

        board.set_rules("--required-approvals 1000 --required-rejections 1000 --vote-window-seconds 3600").await;
        let (agent, mut open) = (board.agent(), Vec::new());
        for n in 0..10 {
            open.push(agent.propose(&format!("Limit sign-in attempts on page {n} to five a minute.")).await);
        }
        board.set_rules("--required-approvals 1").await;
        Self { board, agent, open }
    }

    /// Milliseconds from sending the deciding vote, after `wait_ms`, to the waiting call's answer.
    pub async fn time_verdict(&self, id: i64, wait_ms: u64) -> f64 {
        let voter = self.agent.0.clone().with("x-withvibe-user-id", "ada");
        let vote = async {
            pause(wait_ms).await;
            let sent = Instant::now();
            voter.vote(id, "approve").await.ok();
            sent
        };
        let wait = async {
            self.agent.wait(id).await.is("APPROVED");
            Instant::now()
        };
        let (sent, answered) = tokio::join!(vote, wait);
        milliseconds_since(sent) - milliseconds_since(answered)
    }

    /// The PSS of all three processes, in MiB.
    pub fn memory(&self) -> f64 {
        let run = &self.board.serve;
        [run.pid(), run.child("serve").unwrap(), run.child("resolve").unwrap()].map(proportional_size).iter().sum()
    }

    /// The process ids of the board's connections.
    pub async fn backends(&self) -> Vec<u32> {
        let database = &self.board.database;
        database.value(&format!("ARRAY(SELECT pid FROM pg_stat_activity WHERE usename = '{}')", database.name)).await
    }
}

/// In MiB.
pub fn proportional_size(pid: impl std::fmt::Display) -> f64 {
    f64::from(kibibytes(pid, "smaps_rollup", "Pss").unwrap()) / 1_024.0
}
