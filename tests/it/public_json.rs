//! The JSON that other programs rely on.

use serde_json::json;

use crate::support::*;

/// Byte for byte, but for times and the suffix that is each proposal's own.
fn steady(json: &str) -> String {
    let is_time = |part: &str| part.parse::<chrono::DateTime<chrono::Utc>>().is_ok();
    let is_receipt = |part: &str| part.starts_with(".voter/approvals/");
    let parts = json.split('"').map(|part| if is_time(part) || is_receipt(part) { "…" } else { part });
    parts.collect::<Vec<_>>().join("\"")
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

    insta::assert_snapshot!("proposals", steady(&board.cli("export").await));
    insta::assert_snapshot!("events", steady(&board.cli("export --events").await));
    insta::assert_snapshot!("status", steady(&board.cli("status --json").await));
    let header =
        async |flags| board.cli(&format!("export --format csv {flags}")).await.lines().next().unwrap()[3..].to_owned();
    insta::assert_snapshot!("columns", [header("").await, header("--events").await].join("\n"));
    let payloads: Vec<_> = receiver.heard().iter().map(|heard| steady(&heard.body)).collect();
    insta::assert_snapshot!("payloads", payloads.join("\n"));
}
