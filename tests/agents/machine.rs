//! Ada's machine: a project, an empty home, and an agent.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::dialect::Agent;
use crate::model::{Model, Turn};
use crate::support::{Finished, Workspace, assert_has};

pub struct Machine {
    pub agent: Agent,
    pub model: Model,
    pub workspace: Workspace,
    home: PathBuf,
}

impl Machine {
    pub async fn new(agent: Agent) -> Self {
        let (model, workspace) = (Model::start(agent).await, Workspace::new().await);
        let (file, settings) = agent.user_settings(&model.url);
        let machine = Self { agent, model, home: workspace.path("../home"), workspace };
        machine.workspace.write(&machine.in_home(file), &settings);
        machine
    }

    fn in_home(&self, file: &str) -> String {
        self.home.join(file).to_str().unwrap().to_owned()
    }

    /// Does what the agent's own dialogs do when the user agrees, and sees that the gate is then on.
    pub async fn trust(&self) {
        let check = async || self.workspace.try_run(&format!("voter init --check --agent {}", self.agent)).await;
        let root = self.workspace.root.to_str().unwrap();
        if self.agent != Agent::Claude {
            let Finished { code, stdout, .. } = check().await;
            assert_eq!(code, Some(1), "{stdout}");
            assert_has(&stdout, "trust the");
        }
        match self.agent {
            Agent::Claude => {}
            Agent::Gemini => self
                .workspace
                .write(&self.in_home(".gemini/trustedFolders.json"), &json!({ root: "TRUST_FOLDER" }).to_string()),
            Agent::Copilot => {
                self.workspace
                    .write(&self.in_home(".copilot/config.json"), &json!({ "trustedFolders": [root] }).to_string());
            }
            Agent::Codex => {
                let file = &self.in_home(".codex/config.toml");
                let mut config = self.workspace.read(file) + &format!("[projects.{root:?}]\ntrust_level = 'trusted'\n");
                self.workspace.write(file, &config);
                assert_has(&check().await.stdout, "Trust Voter's hooks");
                for hook in self.codex_hooks().await.as_array().unwrap() {
                    writeln!(config, "[hooks.state.{}]\ntrusted_hash = {}", hook["key"], hook["currentHash"]).unwrap();
                }
                self.workspace.write(file, &config);
            }
        }
        assert_has(&check().await.succeeded(), "the gate is on");
    }

    async fn codex_hooks(&self) -> Value {
        let mut server = self.command("").arg("app-server").stdin(Stdio::piped()).spawn().unwrap();
        let (mut replies, mut reply) = (BufReader::new(server.stdout.take().unwrap()).lines(), Value::Null);
        for request in [
            json!({ "id": 1, "method": "initialize", "params": { "clientInfo": { "name": "test", "version": "1" } } }),
            json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [self.workspace.root] } }),
        ] {
            server.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).await.unwrap();
            while reply["id"] != request["id"] {
                reply = serde_json::from_str(&replies.next_line().await.unwrap().unwrap()).unwrap();
            }
        }
        server.wait().await.unwrap();
        reply["result"]["data"][0]["hooks"].take()
    }

    /// The agent's program, in a folder of the project.
    pub fn command(&self, folder: &str) -> Command {
        let mut command = self.workspace.command(self.agent.program());
        command.envs(self.agent.variables(&self.model.url)).current_dir(self.workspace.root.join(folder));
        command.stdin(Stdio::null());
        command
    }

    pub async fn start(&self) -> Turn<'_> {
        self.start_in("").await
    }

    pub async fn start_in(&self, folder: &str) -> Turn<'_> {
        self.model.drive(self.command(folder).args(self.agent.arguments())).await
    }

    /// The model creates a file, which must then be there.
    pub async fn creates(&self, turn: &mut Turn<'_>, file: &str) {
        let told = turn.call(self.agent.create(&self.workspace.path(file))).await;
        assert!(self.workspace.has(file), "{file}: {told}");
    }

    pub async fn cannot_create(&self, turn: &mut Turn<'_>, file: &str, cause: &str) {
        assert_has(&turn.call(self.agent.create(&self.workspace.path(file))).await, cause);
        assert!(!self.workspace.has(file), "{file}");
    }
}
