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
    let reasons = async |columns: &str| {
        database
            .value::<Vec<Option<String>>>(&format!("ARRAY(SELECT coalesce({columns}) FROM proposal ORDER BY id)"))
            .await
    };
    let old_reasons = reasons("decision_reason").await;
    let dump = "SELECT jsonb_build_object(
        'settings', ARRAY(SELECT settings FROM settings),
        'proposal', ARRAY(SELECT to_jsonb(proposal) - 'decision_reason' FROM proposal),
        'vote', ARRAY(SELECT vote.*::vote FROM vote), 'feed_event', ARRAY(SELECT feed_event FROM feed_event))";
    let before: Value = database.value(dump).await;
    let _board = Board::on(database.clone(), &[]).await;
    assert!(database.value::<bool>(&format!("SELECT ({dump}) @> $json${before}$json$")).await);
    assert_eq!(reasons("outcome_reason, verdict_reason").await, old_reasons);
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
async fn what_the_node_plugin_wrote_after_going_back_from_0_3_reads_whole() {
    let database = old_database().await;
    database.migrate_to(9).await;
    let writes = "
        UPDATE proposal SET status = 'rejected', decision_reason = 'enough rejections', resolved_at = now() WHERE id = 7;
        UPDATE proposal SET status = 'failed', decision_reason = 'It broke', updated_at = now() WHERE id IN (1, 3);
        INSERT INTO proposal (prompt, proposer, voting_ends_at) VALUES ('Went back', 'ai', now() + '1 hour');
        INSERT INTO vote (proposal_id, voter, vote) VALUES (8, 'guest-1', 'approve')";
    database.execute(writes).await;
    let board = Board::on(database, &[]).await;
    let all = board.exported().await;
    let ending = |id: usize| ["verdict", "decision_reason", "outcome_reason"].map(|field| all[id - 1][field].as_str());
    assert_eq!(ending(7), [Some("rejected"), Some("enough rejections"), None]);
    assert_eq!([ending(1), ending(3)], [[Some("approved"), Some("enough approvals"), Some("It broke")]; 2]);
    board.voter("ada").vote(8, "approve").await.ok();
    assert_eq!(board.agent().wait(8).await.is("APPROVED").data["reason"], "reached 2 of 2 approvals");
}
