//! Agents and voters, who write down all that they are told.

use std::cell::RefCell;
use std::collections::HashMap;

use futures_util::future::join_all;
use rand::prelude::*;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::support::*;

pub struct Crowd {
    servers: [Browser; 2],
    records: RefCell<Records>,
}

#[derive(Default)]
pub struct Records {
    /// Each proposal, with the rules that its agent was told.
    pub opened: Vec<(i64, Value)>,
    /// By proposal and voter, in the order sent. Those that were clearly refused are left out.
    pub ballots: HashMap<(i64, String), Vec<Sent>>,
    /// The `structuredContent` of each verdict.
    pub heard: Vec<Value>,
    pub recorded: Vec<i64>,
}

#[derive(Debug)]
pub struct Sent {
    pub vote: &'static str,
    /// No two are alike.
    pub comment: String,
    /// If not, it may or may not have been stored.
    pub acknowledged: bool,
}

impl Crowd {
    pub fn new(servers: [Browser; 2]) -> Self {
        Self { servers, records: RefCell::default() }
    }

    pub fn into_records(self) -> Records {
        self.records.into_inner()
    }

    /// Ends after `calm`, once every agent has its verdict.
    pub async fn work(&self, seed: u64, calm: &CancellationToken) {
        let random = |index: u64| StdRng::seed_from_u64(seed ^ index);
        tokio::join!(
            join_all((0..3).map(|index| self.agent(index, calm))),
            join_all((0..6).map(|index| self.voter(format!("voter-{index}"), random(index), calm))),
            self.rule_changer(random(6), calm),
        );
    }

    pub async fn makes_progress(&self) {
        let verdicts = || self.records.borrow().heard.len();
        let before = verdicts();
        eventually("more verdicts are heard", async || verdicts() >= before + 6).await;
    }

    async fn agent(&self, index: usize, calm: &CancellationToken) {
        let [first, second] = self.servers.clone().map(Agent);
        let own = if index.is_multiple_of(2) { &first } else { &second };
        for turn in (0..u64::MAX).take_while(|_| !calm.is_cancelled()) {
            let opened = insist(own, "propose_change", json!({ "prompt": format!("Change {index}.{turn}") })).await;
            let id = opened["proposal_id"].as_i64().unwrap();
            self.records.borrow_mut().opened.push((id, opened["rules"].clone()));

            let wait = |agent| insist(agent, "await_decision", json!({ "proposal_id": id }));
            let verdicts: [Value; 2] = tokio::join!(wait(&first), wait(&second)).into();
            if verdicts[0]["decision"] == "APPROVED" {
                insist(own, "record_change", json!({ "proposal_id": id, "summary": "Done" })).await;
                self.records.borrow_mut().recorded.push(id);
            }
            self.records.borrow_mut().heard.extend(verdicts);
        }
    }

    async fn voter(&self, name: String, mut random: StdRng, calm: &CancellationToken) {
        let browsers = self.servers.clone().map(|server| server.with("x-withvibe-user-id", &name));
        for turn in (0..u64::MAX).take_while(|_| !calm.is_cancelled()) {
            pause(random.random_range(0..30)).await;
            let Some(id) = self.pick(&mut random) else { continue };
            let vote = *["approve", "approve", "reject", "reject", "abstain", "retract"].choose(&mut random).unwrap();
            let comment = format!("{name} {turn}");
            let reply = browsers.choose(&mut random).unwrap().comment(id, vote, &comment).await;
            assert!(matches!(reply.status, 0 | 200 | 409 | 503), "{reply:?}");
            if reply.status != 409 {
                let sent = Sent { vote, comment, acknowledged: reply.status == 200 };
                self.records.borrow_mut().ballots.entry((id, name.clone())).or_default().push(sent);
            }
        }
    }

    /// One of the newest, so that ballots race each other. Some are neglected, and reach their deadline.
    fn pick(&self, random: &mut StdRng) -> Option<i64> {
        let (id, _) = *self.records.borrow().opened.iter().rev().take(3).choose(random)?;
        (id % 5 != 0 || random.random_ratio(1, 20)).then_some(id)
    }

    async fn rule_changer(&self, mut random: StdRng, calm: &CancellationToken) {
        let admin = self.servers[0].clone().with("x-withvibe-user-id", "ada");
        while !calm.is_cancelled() {
            let [approvals, rejections, quorum] = [2..=4, 2..=4, 0..=3].map(|range| random.random_range(range));
            let form = format!("required_approvals={approvals}&required_rejections={rejections}&quorum={quorum}");
            admin.post("/ui/settings", &form).await;
            pause(400).await;
        }
    }
}

/// Calls again after an outage or `STILL_VOTING`, as an agent is told to.
async fn insist(agent: &Agent, tool: &str, arguments: Value) -> Value {
    let mut data = Value::Null;
    let answered = async || {
        let answer = agent.call(tool, arguments.clone()).await;
        data = answer.data;
        !answer.is_error && data["decision"] != "STILL_VOTING"
    };
    eventually(&format!("{tool} {arguments} is answered"), answered).await;
    data
}
