//! The JSON and CSV that other programs rely on.

use chrono::{DateTime, Utc};
use serde_json::json;

use crate::support::*;

/// Byte for byte, but for times and the suffix that is each proposal's own.
fn redact(text: &str) -> String {
    let redact_part = |part: &str| {
        let value = part.trim_end_matches(['"', ',']);
        let varies = value.parse::<DateTime<Utc>>().is_ok() || value.starts_with(".voter/approvals/");
        if varies { part.replace(value, "…") } else { part.to_owned() }
    };
    text.split_inclusive(['"', ',']).map(redact_part).collect()
}

#[tokio::test]
async fn every_kind_of_event_proposal_and_payload_keeps_its_shape() {
    let (board, receiver) = (Board::start().await, StandIn::start().await);
    board.cli(&format!("webhook add {} --panel-url https://example.com/ui", receiver.url)).await;
    let (agent, ada, bo) = (board.agent_of("ada"), board.voter("ada"), board.voter("bo"));
    ada.post("/ui/name", "name=Ada").await.ok();
    ada.post("/ui/name", "name=Ada+L").await.ok();

    agent.propose_with(json!({ "prompt": "Applied", "details": "+new", "paths": ["src"] })).await;
    for vote in ["abstain", "retract"] {
        bo.vote(1, vote).await.ok();
    }
    bo.comment(1, "approve", "Yes").await.ok();
    agent.record(1, "First").await.ok();
    let record = json!({ "proposal_id": 1, "summary": "Second", "commit_sha": "abc1234", "preview_url": "a" });
    agent.call("record_change", record).await.ok();
    bo.vote(agent.propose_with(json!({ "prompt": "Rejected", "revises": 1 })).await, "reject").await.ok();
    board.agent().fail(board.approved("Failed").await, "It broke").await.ok();
    agent.withdraw(agent.propose("Withdrawn").await).await.ok();
    board.database.end_voting(agent.propose("Expired").await).await;
    board.cli("resolve --once").await;
    board.set_rules("--rule-changes-need-vote true").await;
    ada.post("/ui/settings", "quorum=2").await.ok();
    bo.vote(6, "approve").await.ok();
    ada.post("/ui/settings", "quorum=3").await.ok();
    board.set_rules("--quorum 1").await;
    agent.propose("Open").await;

    insta::assert_snapshot!("proposals", redact(&board.cli("export").await));
    insta::assert_snapshot!("events", redact(&board.cli("export --events").await));
    insta::assert_snapshot!("status", redact(&board.cli("status --json").await));
    insta::assert_snapshot!("proposals_csv", redact(&board.cli("export --format csv").await));
    insta::assert_snapshot!("events_csv", redact(&board.cli("export --format csv --events").await));
    let payloads: Vec<_> = receiver.heard().iter().map(|heard| redact(&heard.body)).collect();
    insta::assert_snapshot!("payloads", payloads.join("\n"));
}
