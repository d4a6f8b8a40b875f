//! A machine, and its team's board.

use std::ops::Deref;
use std::rc::Rc;

use serde_json::json;

use crate::dialect::Agent;
use crate::machine::Machine;
use crate::model::Turn;
use crate::support::{Board, Browser, assert_has};

const TOKEN: &str = "open-sesame";

pub struct Site {
    pub board: Rc<Board>,
    pub machine: Machine,
}

impl Deref for Site {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl Site {
    /// A board for one, with no token and no names.
    pub async fn bare(agent: Agent) -> Self {
        Self::on(Board::start().await, agent).await
    }

    /// A team's board, and a project that knows nothing of it yet.
    pub async fn for_team(agent: Agent) -> Self {
        let mut site =
            Self::on(Board::with(&[("VOTER_IDENTITY", "header"), ("VOTER_TOKEN", TOKEN)]).await, agent).await;
        site.machine.workspace.variables.extend([("VOTER_TOKEN", TOKEN.into()), ("VOTER_USER", "ada".into())]);
        site
    }

    pub async fn set_up(agent: Agent) -> Self {
        Self::bare(agent).await.initialised().await
    }

    pub async fn initialised(self) -> Self {
        self.workspace.run(&format!("voter init --agent {} --url {}/mcp", self.agent, self.board.url)).await;
        self.trust().await;
        self
    }

    /// Somebody else's agent, with a home of its own, in the same clone.
    pub async fn joined_by(&self, agent: Agent, user: &str) -> Self {
        let mut site = Self::on(self.board.clone(), agent).await;
        site.machine.workspace.root.clone_from(&self.workspace.root);
        site.machine.workspace.variables.push(("VOTER_USER", user.into()));
        site.workspace.run(&format!("voter init --agent {agent} --url {}", site.board.url)).await;
        site.trust().await;
        site
    }

    pub async fn on(board: impl Into<Rc<Board>>, agent: Agent) -> Self {
        Self { board: board.into(), machine: Machine::new(agent).await }
    }

    /// Runs the shell block of a page of the docs that holds `part`, against this board.
    pub async fn follow_docs(&self, page: &str, part: &str) -> String {
        let url = format!("{}/mcp", self.board.url);
        let recipe = code_block(page, part).replace("https://voter.example.com/mcp", &url).replace('…', TOKEN);
        self.workspace.run(&recipe.replace("--agent claude", &format!("--agent {}", self.agent))).await
    }

    pub fn teammate(&self) -> Browser {
        self.board.voter("grace").with("x-forwarded-user", "grace")
    }

    /// The model proposes `paths` as proposal `id`, and hears it approved.
    pub async fn get_approved(&self, turn: &mut Turn<'_>, id: i64, paths: &[&str]) {
        let proposal = json!({ "prompt": format!("Change {id}"), "paths": paths });
        assert_has(&turn.call(self.agent.voter("propose_change", proposal)).await, "voter_await_decision");
        self.teammate().vote(id, "approve").await.ok();
        assert_has(&turn.call(self.agent.voter("await_decision", json!({ "proposal_id": id }))).await, "APPROVED");
    }

    pub async fn record(&self, turn: &mut Turn<'_>, id: i64) {
        turn.call(self.agent.voter("record_change", json!({ "proposal_id": id, "summary": "Made it" }))).await;
        assert_eq!(self.board.database.status(id).await, "applied");
    }
}

pub fn code_block(page: &str, part: &str) -> String {
    let page = std::fs::read_to_string(format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let block = page.split("```").skip(1).step_by(2).find(|block| block.contains(part));
    block.unwrap_or_else(|| panic!("no block has {part:?}")).split_once('\n').unwrap().1.to_owned()
}
