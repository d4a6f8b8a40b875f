use serde_json::Value;
use tokio::process::Command;

use super::{Agent, Browser, Database, Finished, Postgres, Process, voter_at};

/// A `voter serve` on a schema of its own. No resolver runs unless a test starts one.
pub struct Board {
    pub database: Database,
    pub serve: Process,
    pub url: String,
}

impl Database {
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = voter_at(self.program, arguments);
        command.env("DATABASE_URL", self.url()).env("PGSCHEMA", &self.name).env("PORT", "0");
        // Most tests are about something else than joining, and name their voters as they go.
        command.env("VOTER_IDENTITY", "open");
        // Longer than a client's patience, so a call that is never woken fails its test.
        command.env("VOTER_AWAIT_SECONDS", "55");
        command
    }
}

impl Board {
    pub async fn start() -> Self {
        Self::with(&[]).await
    }

    pub async fn with(settings: &[(&str, &str)]) -> Self {
        Self::on(Postgres::shared().provision().await, settings).await
    }

    pub async fn ruled_by(rules: &str) -> Self {
        let board = Self::with(&[("VOTER_AWAIT_SECONDS", "1")]).await;
        board.set_rules(rules).await;
        board
    }

    pub async fn on(database: Database, settings: &[(&str, &str)]) -> Self {
        let mut command = database.command("serve");
        if settings.iter().any(|(name, _)| *name == "ENV_ID") {
            command.env_remove("VOTER_IDENTITY");
        }
        let serve = Process::spawn(command.envs(settings.iter().copied()));
        Self { url: serve.url().await, database, serve }
    }

    /// Under `voter run`, and so with a resolver.
    pub async fn supervised(database: Database) -> Self {
        let serve = Process::spawn(&mut database.command("run"));
        Self { url: serve.url().await, serve, database }
    }

    pub async fn resolver(&self) -> Process {
        let resolver = Process::spawn(&mut self.database.command("resolve"));
        resolver.says("watching").await;
        resolver
    }

    /// Runs a command that must succeed, and returns what it prints.
    pub async fn cli(&self, arguments: &str) -> String {
        self.try_cli(arguments).await.succeeded()
    }

    pub async fn try_cli(&self, arguments: &str) -> Finished {
        Finished::of(&mut self.database.command(arguments), "").await
    }

    pub async fn set_rules(&self, flags: &str) {
        self.cli(&format!("rules {flags}")).await;
    }

    pub async fn rules(&self) -> Value {
        self.database.value("SELECT settings FROM settings").await
    }

    pub async fn exported(&self) -> Vec<Value> {
        self.cli("export").await.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn agent(&self) -> Agent {
        Agent(self.stranger())
    }

    pub fn agent_of(&self, user: &str) -> Agent {
        Agent(self.voter(user))
    }

    pub fn stranger(&self) -> Browser {
        Browser::new(&self.url)
    }

    pub fn voter(&self, user: &str) -> Browser {
        self.stranger().with("x-withvibe-user-id", user)
    }

    pub async fn approved(&self, prompt: &str) -> i64 {
        let id = self.agent().propose(prompt).await;
        self.voter("ada").vote(id, "approve").await.ok();
        id
    }
}
