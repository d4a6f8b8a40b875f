//! A board under `voter run`, with a past and ten open proposals.

use std::time::Instant;

use serde_json::{Value, json};

use crate::release::Release;
use crate::report::milliseconds_since;
use crate::support::{Agent, Answer, Board, Browser, Member, Postgres, Workspace, kibibytes, pause};

const VOTERS: usize = 20;

pub struct Site {
    /// Its `serve` is the supervisor.
    pub board: Board,
    pub agent: Agent,
    /// The agent's.
    pub token: String,
    /// She casts the deciding votes, and reads the pages.
    pub ada: Browser,
    /// No number of ballots decides these.
    pub open: Vec<i64>,
    /// Each one's cookie.
    pub voters: Vec<String>,
}

impl Site {
    pub async fn with_past(postgres: &Postgres, proposals: usize) -> Self {
        Self::of(Release::Current, postgres, proposals).await
    }

    pub async fn of(release: Release, postgres: &Postgres, proposals: usize) -> Self {
        let board = release.start(postgres).await;
        release.add_history(&board.database, proposals).await;
        // Or the server would tidy up after the load in the middle of a measurement.
        board.database.admin("VACUUM").await;
        board.database.admin("CHECKPOINT").await;

        let (Member { agent, token, .. }, ada) = (board.member("dev").await, board.member("ada").await.browser);
        let (mut voters, mut open) = (Vec::new(), Vec::new());
        for n in 0..VOTERS {
            voters.push(board.member(&format!("voter-{n}")).await.cookie);
        }
        board.set_rules("--required-approvals 1000 --required-rejections 1000 --vote-window-seconds 3600").await;
        for n in 0..10 {
            open.push(agent.propose(&format!("Limit sign-in attempts on page {n} to five a minute.")).await);
        }
        board.set_rules("--required-approvals 1 --required-rejections 1").await;
        Self { board, agent, token, ada, open, voters }
    }

    /// A clone that this release's `voter init` has set up, on a branch of its own.
    pub async fn project(&self) -> Workspace {
        let mut workspace = Workspace::with_program(self.board.database.program).await;
        workspace.variables.push(("VOTER_TOKEN", self.token.clone()));
        let init = format!("voter init --agent claude --url {}/mcp; git add .; git commit -qm Gate", self.board.url);
        workspace.run(&format!("git init -q --bare ../shop.git; git remote add origin ../shop.git; {init}")).await;
        workspace.run("git push -qu origin main; git switch -qc work").await;
        workspace
    }

    /// Adds 100 policies, and opens its proposals anew, each bound by ten of them.
    pub async fn with_policies(mut self) -> Self {
        // They never vote, since one rejection of theirs would end it.
        self.board.invite("bo").await;
        for area in 0..100 {
            self.board.cli(&format!("policy add area-{area} --path area-{area}/ --reviewer ada --reviewer bo")).await;
        }
        self.board.set_rules("--required-approvals 1000 --required-rejections 1000").await;
        for (n, id) in self.open.iter_mut().enumerate() {
            let prompt = format!("Limit sign-in attempts on page {n} to five a minute.");
            let paths: Vec<_> = (n..100).step_by(10).map(|area| format!("area-{area}/")).collect();
            *id = self.agent.propose_with(json!({ "prompt": prompt, "paths": paths, "revises": id })).await;
        }
        self
    }

    /// [`Site::time_verdict`] for so many proposals, one after another, each recorded in the end.
    pub async fn time_verdicts(&self, proposal: &Value, count: usize, wait_ms: u64) -> Vec<f64> {
        let mut times = Vec::new();
        for _ in 0..count {
            let id = self.agent.propose_with(proposal.clone()).await;
            times.push(self.time_verdict(id, wait_ms).await);
            self.agent.record(id, "Totals include tax.").await.ok();
        }
        times
    }

    /// Milliseconds from sending the approval, after `wait_ms`, to the waiting call's answer.
    pub async fn time_verdict(&self, id: i64, wait_ms: u64) -> f64 {
        let (time, answer) = self.time_answer(self.agent.wait(id), id, "approve", wait_ms).await;
        answer.is("APPROVED");
        time
    }

    /// The same for any call and any ballot.
    pub async fn time_answer(
        &self,
        call: impl Future<Output = Answer>,
        id: i64,
        ballot: &str,
        wait_ms: u64,
    ) -> (f64, Answer) {
        let vote = async {
            pause(wait_ms).await;
            let sent = Instant::now();
            self.ada.vote(id, ballot).await.ok();
            sent
        };
        let (sent, (answer, answered)) = tokio::join!(vote, async { (call.await, Instant::now()) });
        (milliseconds_since(sent) - milliseconds_since(answered), answer)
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
