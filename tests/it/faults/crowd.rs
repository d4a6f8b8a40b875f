//! Agents and voters, who write down all that they are told.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Instant;

use futures_util::future::join_all;
use rand::prelude::*;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::site::CI_TOKEN;
use crate::support::*;

pub struct Crowd {
    servers: [Browser; 2],
    database: Database,
    /// Those who stay: one changes the rules, all the others vote, and two have an agent. The third agent is CI's.
    members: Vec<Teammate>,
    records: RefCell<Records>,
}

/// A member, at each of the two servers.
struct Teammate {
    name: String,
    browsers: [Browser; 2],
    agents: [Agent; 2],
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
    /// Members whose removal the admin saw succeed.
    pub removed: Vec<String>,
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
    pub async fn join(servers: [Browser; 2], database: Database) -> Self {
        eventually("a server is up", async || servers[0].get("/health").await.status == 200).await;
        let mut crowd = Self { servers, database, members: Vec::new(), records: RefCell::default() };
        for index in 0..7 {
            crowd.members.push(crowd.enroll(format!("member-{index}")).await.expect("nothing is broken yet"));
        }
        crowd
    }

    pub fn into_records(self) -> Records {
        self.records.into_inner()
    }

    /// Ends after `calm`, once every agent has its verdict.
    pub async fn work(&self, seed: u64, calm: &CancellationToken) {
        let random = |index: u64| StdRng::seed_from_u64(seed ^ index);
        tokio::join!(
            join_all((0..3).map(|index| self.agent(index, calm))),
            join_all(self.members[1..].iter().zip(0..).map(|(member, index)| self.voter(member, random(index), calm))),
            self.rule_changer(random(6), calm),
            self.leavers(random(7), calm),
            self.policy_changer(random(8), calm),
        );
    }

    pub async fn makes_progress(&self) {
        let verdicts = || self.records.borrow().heard.len();
        let before = verdicts();
        eventually("more verdicts are heard", async || verdicts() >= before + 6).await;
    }

    async fn agent(&self, index: usize, calm: &CancellationToken) {
        let ci = self.servers.clone().map(|server| Agent(server.with("authorization", &format!("Bearer {CI_TOKEN}"))));
        let [first, second] = if index == 2 { &ci } else { &self.members[index].agents };
        let own = if index.is_multiple_of(2) { first } else { second };
        for turn in (0..u64::MAX).take_while(|_| !calm.is_cancelled()) {
            let opened = insist(own, "propose_change", json!({ "prompt": format!("Change {index}.{turn}"), "paths": [if turn % 2 == 0 { "src/" } else { "db/" }] })).await;
            let id = opened["proposal_id"].as_i64().unwrap();
            self.records.borrow_mut().opened.push((id, opened["rules"].clone()));

            let wait = |agent| insist(agent, "await_decision", json!({ "proposal_id": id }));
            let verdicts: [Value; 2] = tokio::join!(wait(first), wait(second)).into();
            if verdicts[0]["decision"] == "APPROVED" {
                insist(own, "record_change", json!({ "proposal_id": id, "summary": "Done" })).await;
                self.records.borrow_mut().recorded.push(id);
            }
            self.records.borrow_mut().heard.extend(verdicts);
        }
    }

    async fn voter(&self, member: &Teammate, mut random: StdRng, calm: &CancellationToken) {
        for turn in (0..u64::MAX).take_while(|_| !calm.is_cancelled()) {
            pause(random.random_range(0..30)).await;
            assert!(self.vote(member, turn, &mut random).await, "{} was turned away", member.name);
        }
    }

    /// One after another, members join, vote with no pause, and are removed in the middle of that.
    async fn leavers(&self, mut random: StdRng, calm: &CancellationToken) {
        for index in (0..u64::MAX).take_while(|_| !calm.is_cancelled()) {
            pause(300).await;
            let Some(leaver) = self.enroll(format!("leaver-{index}")).await else { continue };
            let (stay, is_leaving) = (random.random_range(50..300), Cell::new(false));
            let removal = async {
                pause(stay).await;
                is_leaving.set(true);
                let is_gone = async || {
                    let removal = self.admin(&format!("member remove {}", leaver.name)).await;
                    removal.code == Some(0) || removal.stderr.contains("is not a member")
                };
                eventually("the member is removed", is_gone).await;
                self.records.borrow_mut().removed.push(leaver.name.clone());
            };
            let voting = async {
                let (mut turn, began) = (0, Instant::now());
                while self.vote(&leaver, turn, &mut random).await {
                    assert!(began.elapsed() < PATIENCE, "{} is never turned away", leaver.name);
                    turn += 1;
                    pause(1).await;
                }
                assert!(is_leaving.get(), "{} was turned away too soon", leaver.name);
            };
            tokio::join!(removal, voting);
        }
    }

    /// Returns whether they were still let in.
    async fn vote(&self, member: &Teammate, turn: u64, random: &mut StdRng) -> bool {
        let Some(id) = self.pick(random) else { return member.browsers[0].get("/ui/version").await.status != 401 };
        let vote = *["approve", "approve", "reject", "reject", "abstain", "retract"].choose(random).unwrap();
        let comment = format!("{} {turn}", member.name);
        let reply = member.browsers.choose(random).unwrap().comment(id, vote, &comment).await;
        assert!(matches!(reply.status, 0 | 200 | 401 | 403 | 409 | 503), "{reply:?}");
        if matches!(reply.status, 0 | 200 | 503) {
            let sent = Sent { vote, comment, acknowledged: reply.status == 200 };
            self.records.borrow_mut().ballots.entry((id, member.name.clone())).or_default().push(sent);
        }
        !matches!(reply.status, 401 | 403) || reply.text.contains("do not let the proposer approve")
    }

    /// `None` if a fault got in the way.
    async fn enroll(&self, name: String) -> Option<Teammate> {
        let added = Some(self.admin(&format!("member add {name}")).await).filter(|added| added.code == Some(0))?;
        let Invitation { link, token } = Invitation::printed(&added.stdout);
        let cookie = Some(self.servers[0].post(&link, "").await).filter(|reply| reply.status == 303)?.session();
        let with = |header, value: &str| self.servers.clone().map(|server| server.with(header, value));
        let agents = with("authorization", &format!("Bearer {token}")).map(Agent);
        Some(Teammate { name, browsers: with("cookie", &cookie), agents })
    }

    /// As the superuser, since four processes may hold all of the role's connections.
    async fn admin(&self, arguments: &str) -> Finished {
        let url = format!("postgres://postgres:admin@127.0.0.1:{}/postgres", self.database.port);
        Finished::of(self.database.command(arguments).env("DATABASE_URL", url), "").await
    }

    /// One of the newest, so that ballots race each other. Some are neglected, and reach their deadline.
    fn pick(&self, random: &mut StdRng) -> Option<i64> {
        let (id, _) = *self.records.borrow().opened.iter().rev().take(3).choose(random)?;
        (id % 5 != 0 || random.random_ratio(1, 20)).then_some(id)
    }

    async fn policy_changer(&self, mut random: StdRng, calm: &CancellationToken) {
        let demands = [
            "--reviewer member-1 --reviewer MEMBER-2",
            "--approvals 3",
            "--approvals 2 --reviewer member-3 --reviewer member-4 --reviewer member-5",
        ];
        while !calm.is_cancelled() {
            let name = random.random_range(0..2);
            self.admin(&format!("policy remove policy-{name}")).await;
            self.admin(&format!("policy add policy-{name} --path db/ {}", demands.choose(&mut random).unwrap())).await;
            pause(600).await;
        }
    }

    async fn rule_changer(&self, mut random: StdRng, calm: &CancellationToken) {
        let admin = &self.members[0].browsers[0];
        while !calm.is_cancelled() {
            let [approvals, rejections, quorum] = [2..=4, 2..=4, 0..=3].map(|range| random.random_range(range));
            let (least, majority) = (u8::from(random.random_ratio(1, 4)), random.random_ratio(3, 4));
            let form = format!(
                "required_approvals={approvals}&required_rejections={rejections}&quorum={quorum}\
                 &min_vote_seconds={least}&vote_window_seconds={}&proposer_may_approve={}&majority_decides={majority}",
                least + 1,
                random.random_ratio(1, 3)
            );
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
