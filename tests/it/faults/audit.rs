//! Holds what is stored against what the crowd was told. It uses none of the program's code.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, TimeDelta, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::crowd::{Records, Sent};
use super::removals;
use crate::support::Database;

#[derive(Debug, Deserialize)]
struct Stored {
    id: i64,
    proposer: String,
    proposer_kind: String,
    status: String,
    rules: Value,
    paths: Vec<String>,
    #[serde(rename = "definitions")]
    policies: Vec<Policy>,
    created_at: DateTime<Utc>,
    voting_ends_at: DateTime<Utc>,
    resolved_at: DateTime<Utc>,
    ballots: Vec<Ballot>,
    /// In the feed's order.
    events: Vec<Event>,
}

#[derive(Debug, Deserialize)]
struct Ballot {
    voter: String,
    vote: String,
    comment: String,
    at: DateTime<Utc>,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Policy {
    name: String,
    approvals: usize,
    reviewers: Vec<String>,
}

#[derive(Debug, Deserialize)]
struct Event {
    id: i64,
    at: DateTime<Utc>,
    actor: String,
    kind: String,
    detail: Value,
}

pub async fn check(database: &Database, records: &Records) {
    let stored: Vec<Stored> = database
        .value(
            "SELECT json_agg(r) FROM (SELECT *,
                ARRAY(SELECT body FROM unnest(policies) WITH ORDINALITY AS bound (digest, place)
                      JOIN policy_definition USING (digest) ORDER BY place) AS definitions,
                ARRAY(SELECT v FROM vote v WHERE proposal_id = p.id) AS ballots,
                ARRAY(SELECT e FROM feed_event e WHERE proposal_id = p.id ORDER BY id) AS events
             FROM proposal p) r",
        )
        .await;
    let changes: Vec<Event> =
        database.value("ARRAY(SELECT e FROM feed_event e WHERE kind ~ '^policy_' ORDER BY id)").await;
    for proposal in &stored {
        proposal.check_policies(&changes);
        proposal.check_verdict();
    }
    let by_id: HashMap<_, _> = stored.iter().map(|proposal| (proposal.id, proposal)).collect();

    for (id, rules) in &records.opened {
        assert_eq!(&by_id[id].rules, rules, "the rules of #{id} moved");
    }
    let cut_short = removals::check(database, records).await;
    for (key @ (id, voter), sent) in &records.ballots {
        by_id[id].check_ballots(voter, sent, cut_short.contains(key));
    }
    for ballot in stored.iter().flat_map(|proposal| proposal.ballots.iter().map(|ballot| (proposal.id, &ballot.voter)))
    {
        assert!(records.ballots.contains_key(&(ballot.0, ballot.1.clone())), "{ballot:?} was refused, yet is stored");
    }
    assert_eq!(records.heard.len(), 2 * records.opened.len());
    for heard in &records.heard {
        let proposal = by_id[&heard["proposal_id"].as_i64().unwrap()];
        let [approvals, rejections, abstentions] = proposal.tally();
        let tally = json!({ "approvals": approvals, "rejections": rejections, "abstentions": abstentions });
        assert_eq!((&heard["verdict"], &heard["tally"]), (&json!(proposal.verdict()), &tally), "{proposal:?}");
    }
    for id in &records.recorded {
        assert_eq!(by_id[id].status, "applied");
    }

    let by_deadline = stored.iter().filter(|proposal| proposal.resolved_at >= proposal.voting_ends_at).count();
    let acknowledged = records.ballots.values().flatten().filter(|sent| sent.acknowledged).count();
    println!("{} proposals, {by_deadline} ruled on at the deadline; {acknowledged} acknowledged ballots", stored.len());
    assert!(0 < by_deadline && by_deadline < stored.len(), "one way to a verdict was never taken");
    let bound = stored.iter().filter(|proposal| !proposal.policies.is_empty()).count();
    let held = stored.iter().filter(|proposal| proposal.rules["min_vote_seconds"] != 0).count();
    let raised = stored.iter().filter(|proposal| proposal.extra_approvals() > 0).count();
    println!("{bound} were bound by a policy, {held} had a least voting time, and {raised} needed one approval more");
    assert!(bound > 0 && held > 0 && raised > 0);
}

impl Stored {
    fn verdict(&self) -> &str {
        if self.status == "applied" { "approved" } else { &self.status }
    }

    fn tally(&self) -> [u64; 3] {
        ["approve", "reject", "abstain"].map(|vote| self.ballots.iter().filter(|it| it.vote == vote).count() as u64)
    }

    /// What CI brings may be a voter's own work.
    fn extra_approvals(&self) -> usize {
        (self.proposer_kind == "ci" && self.rules["proposer_may_approve"] == false).into()
    }

    /// The verdict that these ballots call for at that time.
    fn due(&self, ballots: &HashMap<&str, &str>, now: DateTime<Utc>) -> Option<&'static str> {
        let count = |vote: &str, among: &[String]| {
            let is_among = |voter: &str| among.is_empty() || among.iter().any(|id| id.eq_ignore_ascii_case(voter));
            ballots.iter().filter(|(voter, cast)| **cast == vote && is_among(voter)).count()
        };
        let rule = |name: &str| usize::deserialize(&self.rules[name]).unwrap();
        let (approvals, rejections) = (count("approve", &[]), count("reject", &[]));
        let is_vetoed = self.policies.iter().any(|it| !it.reviewers.is_empty() && count("reject", &it.reviewers) > 0);
        let extra = self.extra_approvals();
        let are_met =
            self.policies.iter().all(|policy| count("approve", &policy.reviewers) >= policy.approvals + extra);
        let is_held = now < self.created_at + TimeDelta::seconds(self.rules["min_vote_seconds"].as_i64().unwrap());
        Some(match approvals.cmp(&rejections) {
            _ if is_vetoed || rejections >= rule("required_rejections") => "rejected",
            _ if are_met && !is_held && approvals >= rule("required_approvals") + extra => "approved",
            _ if now < self.voting_ends_at => return None,
            _ if self.rules["majority_decides"] == false || ballots.len() < rule("quorum") => "expired",
            Ordering::Greater if are_met && approvals > rejections + extra => "approved",
            Ordering::Less => "rejected",
            _ => "expired",
        })
    }

    /// It has the policies that the feed shows for the moment at which it opened.
    fn check_policies(&self, changes: &[Event]) {
        let mut current = BTreeMap::new();
        for change in changes.iter().filter(|change| change.id < self.events[0].id && self.paths == ["db/"]) {
            let policy = Policy::deserialize(&change.detail).unwrap();
            current.remove(&policy.name);
            current.extend((change.kind == "policy_added").then(|| (policy.name.clone(), policy)));
        }
        assert!(self.policies.iter().eq(current.values()), "{current:?} did not bind {self:?}");
    }

    fn check_verdict(&self) {
        let mut ballots = HashMap::new();
        for event in self.events.iter().filter(|event| event.kind.starts_with("vote_")) {
            // However late the resolver was, nothing gets ahead of the clock's verdict.
            assert_eq!(self.due(&ballots, event.at), None, "{event:?} came after the end of {self:?}");
            ballots.remove(event.actor.as_str());
            ballots.extend(event.detail["vote"].as_str().map(|vote| (event.actor.as_str(), vote)));
            let could_decide = event.at < self.resolved_at;
            assert!(!could_decide || self.due(&ballots, event.at).is_none(), "{event:?} should have decided {self:?}");
        }
        assert_eq!(ballots, self.ballots.iter().map(|ballot| (&*ballot.voter, &*ballot.vote)).collect(), "{self:?}");
        let due = self.verdict();
        assert_eq!(Some(due), self.due(&ballots, self.resolved_at), "{self:?}");

        let is_self_approved = ballots.get(self.proposer.as_str()) == Some(&"approve");
        assert!(!is_self_approved || self.rules["proposer_may_approve"] == true, "{self:?}");

        let kinds = self.events.iter().map(|event| event.kind.as_str()).filter(|kind| *kind != "change_applied");
        let ending: Vec<_> =
            kinds.skip(1).skip_while(|kind| kind.starts_with("vote_") || *kind == "comment_added").collect();
        assert_eq!(ending, [format!("proposal_{due}")], "one verdict must end the feed: {self:?}");
        let in_time = |ballot: &Ballot| ballot.at < self.voting_ends_at && ballot.at <= self.resolved_at;
        assert!(self.ballots.iter().all(in_time), "a ballot is late: {self:?}");
    }

    fn check_ballots(&self, voter: &str, sent: &[Sent], was_removed_while_open: bool) {
        for Sent { comment, .. } in sent.iter().filter(|sent| sent.acknowledged) {
            let is_in_feed = self.events.iter().any(|event| event.detail["comment"] == *comment);
            assert!(is_in_feed, "{comment:?} was acknowledged, and is lost: {self:?}");
        }
        let stored = self.ballots.iter().find(|ballot| ballot.voter == voter);
        let left_it = |sent: &Sent| match stored {
            Some(ballot) => (&*ballot.vote, &ballot.comment) == (sent.vote, &sent.comment),
            None => sent.vote == "retract",
        };
        let is_explained = match sent.iter().rposition(|sent| sent.acknowledged) {
            _ if was_removed_while_open => stored.is_none(),
            Some(last) => sent[last..].iter().any(left_it),
            None => stored.is_none() || sent.iter().any(left_it),
        };
        assert!(is_explained, "{voter} sent {sent:?}: {self:?}");
    }
}
