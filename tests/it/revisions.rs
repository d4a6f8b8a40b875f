//! A revision of an approval, which stands until the revision passes.

use serde_json::json;

use crate::support::*;

async fn revise(board: &Board, earlier: i64, paths: &[&str]) -> Answer {
    board.agent().call("propose_change", json!({ "prompt": "More", "paths": paths, "revises": earlier })).await
}

async fn with_approval(board: Board) -> Board {
    board.agent().propose_with(json!({ "prompt": "First", "paths": ["/src/", "/old.txt"] })).await;
    board.voter("ada").vote(1, "approve").await.ok();
    board
}

async fn statuses(board: &Board) -> String {
    board.database.value("SELECT string_agg(status, ' ' ORDER BY id) FROM proposal").await
}

#[tokio::test]
async fn the_approval_outlives_a_rejection_and_ends_when_a_revision_passes() {
    let board = with_approval(Board::start().await).await;
    assert_has(&revise(&board, 1, &["/src/", "/docs/"]).await.ok().text, "The approval of #1 stands until it passes");
    let card = board.voter("ada").get("/ui").await.shown("#proposal-2 .scope");
    assert_has(&card, "Only in /old.txt /src/ /docs/");
    assert_has(&card, "Wider. It adds /docs/");
    board.voter("ada").comment(2, "reject", "Just the first part").await.ok();
    assert_has(&board.agent().wait(2).await.is("REJECTED").text, "did not end the approval of #1");
    assert_eq!(board.agent().call("check_edit", json!({ "path": "src/a" })).await.data["proposal_id"], 1);

    // A revision of a revision takes over what that one was to end.
    revise(&board, 2, &["/src/", "/a"]).await.ok();
    let told = revise(&board, 3, &["/src/", "/b"]).await;
    assert_eq!((&told.data["withdrew"], &told.data["supersedes"]), (&json!(3), &json!(1)));
    assert_eq!(statuses(&board).await, "approved rejected withdrawn voting");
    board.voter("ada").vote(4, "approve").await.ok();
    assert_eq!(statuses(&board).await, "withdrawn rejected withdrawn approved");
    assert_has(&board.agent().wait(1).await.is("WITHDRAWN").text, "revised as #4");
}

#[tokio::test]
async fn a_revision_ends_nothing_that_is_recorded_or_is_anothers() {
    let board = with_approval(Board::start().await).await;
    let others = board.agent_of("bo").propose_with(json!({ "prompt": "Mine", "revises": 1 })).await;
    board.voter("ada").vote(others, "approve").await.ok();
    revise(&board, 1, &["/docs/"]).await.ok();
    board.agent().record(1, "Done").await.ok();
    board.voter("ada").vote(3, "approve").await.ok();
    assert_eq!(statuses(&board).await, "applied approved approved");
}

#[tokio::test]
async fn two_revisions_that_pass_at_the_deadline_end_it_once() {
    let board = with_approval(Board::start().await).await;
    board.set_rules("--required-approvals 2 --vote-window-seconds 3").await;
    for path in ["/a", "/b"] {
        let id = revise(&board, 1, &[path]).await.data["proposal_id"].as_i64().unwrap();
        board.voter("ada").vote(id, "approve").await.ok();
    }
    let _resolver = board.resolver().await;
    board.agent().wait(3).await.is("APPROVED");
    assert_eq!(statuses(&board).await, "withdrawn approved approved");
    assert_eq!(board.database.count("feed_event WHERE kind = 'proposal_withdrawn'").await, 1);
}
