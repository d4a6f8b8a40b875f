//! Holds what is stored against what the crowd was told. It uses none of the program's code.

use std::cmp::Ordering;
use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::crowd::{Records, Sent};
use crate::support::Database;

#[derive(Debug, Deserialize)]
struct Stored {
    id: i64,
    status: String,
    rules: Value,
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

#[derive(Debug, Deserialize)]
struct Event {
    kind: String,
    detail: Value,
}

pub async fn check(database: &Database, records: &Records) {
    let stored: Vec<Stored> = database
        .value(
            "SELECT json_agg(r) FROM (SELECT *,
                ARRAY(SELECT v FROM vote v WHERE proposal_id = p.id) AS ballots,
                ARRAY(SELECT e FROM feed_event e WHERE proposal_id = p.id ORDER BY id) AS events
             FROM proposal p) r",
        )
        .await;
    stored.iter().for_each(Stored::check_verdict);
    let by_id: HashMap<_, _> = stored.iter().map(|proposal| (proposal.id, proposal)).collect();

    for (id, rules) in &records.opened {
        assert_eq!(&by_id[id].rules, rules, "the rules of #{id} moved");
    }
    for ((id, voter), sent) in &records.ballots {
        by_id[id].check_ballots(voter, sent);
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
}

impl Stored {
    fn verdict(&self) -> &str {
        if self.status == "applied" { "approved" } else { &self.status }
    }

    fn tally(&self) -> [u64; 3] {
        ["approve", "reject", "abstain"].map(|vote| self.ballots.iter().filter(|it| it.vote == vote).count() as u64)
    }

    fn check_verdict(&self) {
        let [approvals, rejections, abstentions] = self.tally();
        let rule = |name: &str| self.rules[name].as_u64().unwrap();
        let reached = (approvals.cmp(&rule("required_approvals")), rejections.cmp(&rule("required_rejections")));
        let due = match (self.resolved_at < self.voting_ends_at, reached) {
            (true, (Ordering::Equal, Ordering::Less)) => "approved",
            (true, (Ordering::Less, Ordering::Equal)) => "rejected",
            (false, (Ordering::Less, Ordering::Less)) => match approvals.cmp(&rejections) {
                _ if approvals + rejections + abstentions < rule("quorum") => "expired",
                Ordering::Greater => "approved",
                Ordering::Less => "rejected",
                Ordering::Equal => "expired",
            },
            _ => panic!("it was not decided when a threshold was reached: {self:?}"),
        };
        assert_eq!(self.verdict(), due, "{self:?}");

        let kinds = self.events.iter().map(|event| event.kind.as_str()).filter(|kind| *kind != "change_applied");
        let ending: Vec<_> = kinds.skip(1).skip_while(|kind| kind.starts_with("vote_")).collect();
        assert_eq!(ending, [format!("proposal_{due}")], "one verdict must end the feed: {self:?}");
        let in_time = |ballot: &Ballot| ballot.at < self.voting_ends_at && ballot.at <= self.resolved_at;
        assert!(self.ballots.iter().all(in_time), "a ballot is late: {self:?}");
    }

    fn check_ballots(&self, voter: &str, sent: &[Sent]) {
        for Sent { comment, .. } in sent.iter().filter(|sent| sent.acknowledged && sent.vote != "retract") {
            let is_in_feed = self.events.iter().any(|event| event.detail["comment"] == *comment);
            assert!(is_in_feed, "{comment:?} was acknowledged, and is lost: {self:?}");
        }
        let stored = self.ballots.iter().find(|ballot| ballot.voter == voter);
        let left_it = |sent: &Sent| match stored {
            Some(ballot) => (&*ballot.vote, &ballot.comment) == (sent.vote, &sent.comment),
            None => sent.vote == "retract",
        };
        let is_explained = match sent.iter().rposition(|sent| sent.acknowledged) {
            Some(last) => sent[last..].iter().any(left_it),
            None => stored.is_none() || sent.iter().any(left_it),
        };
        assert!(is_explained, "{voter} sent {sent:?}: {self:?}");
    }
}
