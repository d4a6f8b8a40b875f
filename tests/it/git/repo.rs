//! A real repository named `shop`, beside a board.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::{Board, Finished, PROGRAM, Process, voter};

#[derive(Clone)]
pub struct Repo {
    pub board: Arc<Board>,
    /// Also the user's home.
    pub home: Arc<TempDir>,
    pub path: PathBuf,
}

impl Repo {
    pub async fn start() -> Self {
        Self::on(Board::start().await)
    }

    /// Like `older_than_voter`, with the board's file in that commit.
    pub fn on(board: Board) -> Self {
        let repo = Self::older_than_voter(board);
        repo.sh("voter receipt; git commit --amend --no-edit; git tag -f base");
        repo
    }

    /// `main` has one commit, tagged `base`, in which `a.txt` and `b.txt` hold the numbers from 1 to 40.
    pub fn older_than_voter(board: Board) -> Self {
        let home = tempfile::tempdir().unwrap();
        let config = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n";
        std::fs::write(home.path().join(".gitconfig"), config).unwrap();
        let repo = Self { board: board.into(), path: home.path().into(), home: home.into() };
        repo.sh("git init shop; cd shop; seq 40 > a.txt; seq 40 > b.txt; git add .; git commit -m Start; git tag base");
        repo.at("shop")
    }

    /// Another folder, from the home.
    pub fn at(&self, folder: &str) -> Self {
        Self { path: self.home.path().join(folder), ..self.clone() }
    }

    fn environment(&self) -> [(&'static str, String); 4] {
        let programs = Path::new(PROGRAM).parent().unwrap().display();
        [
            ("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap())),
            ("HOME", self.home.path().display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("VOTER_URL", format!("{}/mcp", self.board.url)),
        ]
    }

    pub fn try_sh(&self, script: impl AsRef<OsStr>) -> Output {
        let mut shell = std::process::Command::new("bash");
        shell.arg("-ec").arg(script).current_dir(&self.path).env_clear().envs(self.environment()).output().unwrap()
    }

    /// Runs a script that must succeed, and returns what it prints.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.try_sh(script);
        let stdout = String::from_utf8_lossy(&stdout);
        assert!(status.success(), "{script}\n{stdout}{}", String::from_utf8_lossy(&stderr));
        stdout.into_owned()
    }

    /// Runs the script, commits all, and returns the commit's id.
    #[track_caller]
    pub fn commit(&self, script: &str) -> String {
        self.sh(&format!("{script}\ngit add -A; git commit --allow-empty -m Work"));
        self.id("HEAD")
    }

    pub fn id(&self, revision: &str) -> String {
        self.sh(&format!("git rev-parse {revision}")).trim().to_owned()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = voter(arguments);
        command.current_dir(&self.path).envs(self.environment());
        command
    }

    pub async fn voter(&self, arguments: &str) -> Finished {
        Finished::of(&mut self.command(arguments), "").await
    }

    /// Runs `voter propose`, and returns the first `#N` that it prints.
    pub async fn propose(&self, arguments: &str) -> i64 {
        let printed = self.voter(&format!("propose -m Change {arguments}")).await.succeeded();
        printed.split_once('#').unwrap().1.split(|next: char| !next.is_ascii_digit()).next().unwrap().parse().unwrap()
    }

    /// Has it approved, and stages its receipt.
    pub async fn approve(&self, id: i64) -> i64 {
        self.board.voter("ada").vote(id, "approve").await.ok();
        self.voter(&format!("receipt {id}")).await.succeeded();
        id
    }

    pub async fn plan(&self, paths: &[&str]) -> i64 {
        self.approve(self.board.agent().propose_with(json!({ "prompt": "Plan", "paths": paths })).await).await
    }

    /// Runs the script, and has what it changed approved. The change stays uncommitted.
    pub async fn patch(&self, script: &str) -> i64 {
        self.sh(script);
        self.approve(self.propose("").await).await
    }

    /// Like `patch`, and commits it with its receipt.
    pub async fn ship(&self, script: &str) -> i64 {
        let id = self.patch(script).await;
        self.commit("");
        id
    }

    /// Runs a `voter propose --wait`, has it approved, and returns all that it prints.
    pub async fn wait_for_approval(&self, arguments: &str) -> String {
        let mut waiting = Process::spawn(&mut self.command(arguments));
        let id = waiting.word("#").await[1..].parse().unwrap();
        self.board.voter("ada").vote(id, "approve").await.ok();
        assert_eq!(waiting.exit_code().await, Some(0), "{}", waiting.output());
        waiting.output()
    }

    pub async fn exported(&self, id: i64) -> Value {
        self.board.exported().await.into_iter().find(|proposal| proposal["id"] == id).unwrap()
    }

    /// With the board, and without.
    pub async fn passes(&self, arguments: &str) -> String {
        self.voter(&format!("verify {arguments}")).await.succeeded();
        self.passes_offline(arguments).await
    }

    pub async fn passes_offline(&self, arguments: &str) -> String {
        self.voter(&format!("verify --offline {arguments}")).await.succeeded()
    }

    /// With the board, and without.
    pub async fn fails(&self, arguments: &str, cause: &str) {
        let ended = self.voter(&format!("verify {arguments}")).await;
        assert_eq!(ended.code, Some(1), "{ended:?}");
        self.fails_once(&format!("--offline {arguments}"), cause).await;
    }

    pub async fn fails_once(&self, arguments: &str, cause: &str) {
        let ended = self.voter(&format!("verify {arguments}")).await;
        assert_eq!(ended.code, Some(1), "{ended:?}");
        assert!(
            ended.stdout.lines().any(|line| line.starts_with("FAIL") && line.contains(cause)),
            "{cause:?}: {ended:?}"
        );
    }

    /// Does what `verify` advises until it passes, and returns how many votes that took.
    pub async fn mend(&self, arguments: &str) -> usize {
        let (mut votes, mut reports) = (0, String::new());
        for _ in 0..3 {
            let ended = self.voter(&format!("verify {arguments}")).await;
            if ended.code == Some(0) {
                return votes;
            }
            assert_eq!(ended.code, Some(1), "{ended:?}");
            for command in ended.stdout.lines().filter_map(|line| line.strip_prefix("  `")?.strip_suffix('`')) {
                match command.strip_prefix("voter ").filter(|command| command.starts_with("propose")) {
                    Some(propose) => {
                        self.wait_for_approval(propose).await;
                        votes += 1;
                    }
                    // Of two sides in conflict, ours is as good as any.
                    None => drop(
                        self.sh(&format!("{command} || {{ test -e .git/MERGE_HEAD; git checkout --ours . || true; }}")),
                    ),
                }
            }
            self.commit("");
            reports += &ended.stdout;
        }
        panic!("the advice does not end in a pass:\n{reports}");
    }
}
