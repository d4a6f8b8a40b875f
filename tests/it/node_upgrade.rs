//! Boards that the Node plugin 0.1 left behind.

use serde_json::{Value, json};

use crate::support::*;

async fn old_database() -> Database {
    let database = Postgres::shared().provision().await;
    database.execute(include_str!("../fixtures/node-0.1.sql")).await;
    database
}

#[tokio::test]
async fn every_stored_value_stays_as_it_was() {
    let database = old_database().await;
    let dump = "SELECT jsonb_build_object(
        'settings', ARRAY(SELECT settings FROM settings), 'proposal', ARRAY(SELECT proposal FROM proposal),
        'vote', ARRAY(SELECT vote.*::vote FROM vote), 'feed_event', ARRAY(SELECT feed_event FROM feed_event))";
    let before: Value = database.value(dump).await;
    let _board = Board::on(database.clone(), &[]).await;
    assert!(database.value::<bool>(&format!("SELECT ({dump}) @> $json${before}$json$")).await);
}

#[tokio::test]
async fn every_odd_row_opens_and_shows() {
    let board = Board::on(old_database().await, &[]).await;
    let page = async |path: &str| board.voter("ada").get(path).await;
    assert_eq!(page("/ui").await.ok().all(".activity li").len(), 9);
    assert_eq!(page("/ui/history").await.ok().all(".entries li").len(), 7);
    assert_has(&page("/ui/proposal/1").await.shown(".ballot"), "rejected after voting had closed; not counted");
    assert_has(&page("/ui/proposal/1").await.shown("#record"), "see staging");
    assert_eq!(page("/ui/proposal/2").await.shown(".prompt"), "(blank)");
    assert_eq!(page("/ui/proposal/3").await.shown(".prompt").len(), 299_999, "all but its last space");
    assert_has(&page("/ui/proposal/4").await.shown("#overview"), "The build broke");

    let agent = board.agent();
    assert_has(&agent.wait(1).await.is("APPLIED").text, "1 approval, 0 rejections");
    assert_eq!(agent.wait(4).await.is("FAILED").data["verdict"], Value::Null);
    let overwritten = agent.wait(5).await.data;
    assert_eq!([&overwritten["verdict"], &overwritten["reason"]], ["rejected", "enough rejections"]);
    assert_eq!(board.exported().await.len(), 7);
    assert_eq!(board.cli("export --events --format csv").await.lines().count(), 10);
}

#[tokio::test]
async fn unfinished_proposals_carry_on_under_the_boards_rules() {
    let board = Board::on(old_database().await, &[]).await;
    // The inherited window and rejections are out of range, and bind no other change.
    board.voter("ada").post("/ui/settings", "required_approvals=9&required_rejections=5000").await.ok();
    assert_has(&board.cli("resolve --once").await, "#6 approved: majority");
    board.voter("ada").vote(7, "approve").await.ok();
    assert_eq!(board.agent().wait(7).await.is("APPROVED").data["reason"], "reached 2 of 2 approvals");
    board.agent().record(3, "Done").await.ok();
    assert_eq!(board.agent().propose_with(json!({ "prompt": "New", "revises": 2 })).await, 8);
}

#[tokio::test]
async fn the_node_plugin_can_still_write_to_the_tables() {
    let board = Board::on(old_database().await, &[]).await;
    let writes = "INSERT INTO proposal (prompt, proposer, voting_ends_at) VALUES ('Went back', 'ai', now() + '1 hour');
                  INSERT INTO vote (proposal_id, voter, vote) VALUES (8, 'guest-1', 'approve')";
    board.database.execute(writes).await;
    board.voter("ada").vote(8, "approve").await.ok();
    board.agent().wait(8).await.is("APPROVED");
}

#[tokio::test]
async fn what_the_node_plugin_decides_after_a_rollback_reads_whole() {
    let board = Board::on(old_database().await, &[]).await;
    let writes = "
        UPDATE proposal SET status = 'rejected', decision_reason = 'enough rejections', resolved_at = now() WHERE id = 7;
        INSERT INTO vote (proposal_id, voter, vote, at) VALUES (7, 'guest-9', 'approve', now() + '2 hours');
        UPDATE proposal SET status = 'failed', decision_reason = 'It broke', updated_at = now() WHERE id IN (1, 3);
        INSERT INTO proposal (prompt, status, voting_ends_at, decision_reason) VALUES ('New', 'expired', now(), 'no votes')";
    board.database.execute(writes).await;
    let all = board.exported().await;
    let ending = |id: usize| ["verdict", "decision_reason", "outcome_reason"].map(|field| all[id - 1][field].as_str());
    assert_eq!(ending(7), [Some("rejected"), Some("enough rejections"), None]);
    assert_eq!(all[6]["ballots"][1]["counted"], false);
    assert_eq!([ending(1), ending(3)], [[Some("approved"), Some("enough approvals"), Some("It broke")]; 2]);
    assert_eq!(ending(8), [Some("expired"), Some("no votes"), None]);
}
