//! A board under `voter run`, with a past and ten open proposals.

use std::time::Instant;

use serde_json::json;

use crate::report::milliseconds_since;
use crate::support::{Agent, Board, Postgres, Process, kibibytes, pause};

const VOTERS: usize = 20;

pub struct Site {
    /// Its `serve` is the supervisor.
    pub board: Board,
    pub agent: Agent,
    /// No number of ballots decides these.
    pub open: Vec<i64>,
    /// The header by which each voter is known.
    pub voters: Vec<(&'static str, String)>,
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
        let voters = (0..VOTERS).map(|n| ("x-withvibe-user-id", format!("voter-{n}"))).collect();
        Self { board, agent, open, voters }
    }

    /// Adds 100 policies, and opens its proposals anew, each bound by ten of them.
    pub async fn with_policies(mut self) -> Self {
        for area in 0..100 {
            // They never vote, since one rejection of theirs would end it.
            self.board.cli(&format!("policy add area-{area} --path area-{area}/ --reviewer ada --reviewer bo")).await;
        }
        self.board.set_rules("--required-approvals 1000").await;
        for (n, id) in self.open.iter_mut().enumerate() {
            let prompt = format!("Limit sign-in attempts on page {n} to five a minute.");
            let paths: Vec<_> = (n..100).step_by(10).map(|area| format!("area-{area}/")).collect();
            *id = self.agent.propose_with(json!({ "prompt": prompt, "paths": paths, "revises": id })).await;
        }
        self
    }

    /// Starts it again for members, makes its voters those, and signs them in.
    pub async fn with_members(mut self) -> Self {
        self.board.serve.signal(rustix::process::Signal::TERM);
        self.board.serve.exit_code().await;
        let mut run = self.board.database.command("run");
        self.board.serve = Process::spawn(run.env_remove("VOTER_AWAIT_SECONDS").env_remove("VOTER_IDENTITY"));
        self.board.url = self.board.serve.url().await;
        self.agent = self.board.agent();
        for voter in &mut self.voters {
            *voter = ("cookie", self.board.member(&voter.1).await.cookie);
        }
        self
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

    pub fn memory(&self) -> f64 {
        memory(&self.board)
    }

    pub async fn connections(&self) -> f64 {
        f64::from(u32::try_from(self.board.database.connections().await).unwrap())
    }
}

/// The PSS of all three processes, in MiB.
pub fn memory(Board { serve: run, .. }: &Board) -> f64 {
    let processes = [run.pid(), run.child("serve").unwrap(), run.child("resolve").unwrap()];
    processes.map(|pid| f64::from(kibibytes(pid, "smaps_rollup", "Pss").unwrap()) / 1_024.0).iter().sum()
}

/// The most that a `voter serve` has had resident, in MiB.
pub fn peak(board: &Board) -> f64 {
    f64::from(kibibytes(board.serve.pid(), "status", "VmHWM").unwrap()) / 1_024.0
}
