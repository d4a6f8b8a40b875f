//! `voter hook --watch` at the end of a turn.

use serde_json::json;

use super::approve;
use crate::support::*;

#[tokio::test]
async fn it_holds_once_for_a_change_that_stands() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    workspace.write("src/a.txt", "mine\n");
    let session = workspace.session(&board.url, "--watch");
    session.shell("echo more >> src/a.txt; touch b").await.failed(2, "no approval");
    session.shell("echo mine > src/a.txt").await.is_silent();
    session.shell("git add b; git commit -qm B").await.is_silent();
    session.call("Stop", &json!({ "stop_hook_active": true })).await.is_silent();
    workspace.session(&board.url, "--watch").stop().await.is_silent();
    session.stop().await.failed(2, r#"changes to "b". "#);
    session.stop().await.is_silent();

    session.shell("touch c").await.failed(2, "no approval");
    session.stop().await.failed(2, r#"changes to "b", "c". "#);
    assert_eq!(board.database.count("feed_event WHERE kind = 'unapproved_change'").await, 2);
}

#[tokio::test]
async fn a_change_that_was_undone_or_approved_since_does_not_hold() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    session.shell("echo two > src/a.txt; git commit -qam Two; touch b").await.failed(2, "no approval");
    assert!(workspace.has("b"), "the watch undoes nothing");
    session.shell("git revert --no-edit HEAD").await.is_silent();
    let id = approve(&board, &board.agent(), &["/b"]).await;
    board.agent().record(id, "Made it").await.ok();
    session.stop().await.is_silent();
}

#[tokio::test]
async fn only_an_approval_that_was_used_must_be_recorded() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    approve(&board, &board.agent(), &["/docs/"]).await;
    let id = approve(&board, &board.agent(), &["/src/"]).await;
    session.stop().await.is_silent();
    session.edit("src/a.txt").await.is_silent();
    session.stop().await.failed(2, &format!("proposal #{id} is not recorded"));
    session.stop().await.is_silent();
}

#[tokio::test]
async fn an_approval_need_not_be_recorded_while_its_revision_is_open() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    approve(&board, &board.agent(), &["/src/"]).await;
    session.edit("src/a.txt").await.is_silent();
    board.agent().propose_with(json!({ "prompt": "More", "paths": ["/docs/"], "revises": 1 })).await;
    session.stop().await.is_silent();
    board.voter("ada").vote(2, "reject").await.ok();
    session.stop().await.failed(2, "proposal #1 is not recorded");
}

#[tokio::test]
async fn with_the_board_down_it_says_so_and_never_loops() {
    let workspace = Workspace::new().await;
    let session = workspace.session(&format!("http://127.0.0.1:{}", free_port()), "--watch");
    session.shell("touch b").await.failed(2, r#"changed "b". That could not be checked (cannot reach Voter"#);
    session.stop().await.failed(2, "could not confirm");
    session.stop().await.is_silent();
}

#[tokio::test]
async fn a_command_that_never_ended_does_not_revive_a_spent_approval() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    let id = approve(&board, &board.agent(), &["/src/"]).await;
    let refused = json!({ "tool_name": "Bash", "tool_use_id": "refused", "turn_id": "1" });
    session.call("PreToolUse", &refused).await.is_silent();
    board.agent().record(id, "Made it").await.ok();
    session.shell("touch src/b").await.failed(2, "no approval");
    session.call("Stop", &json!({ "turn_id": "1" })).await.failed(2, r#"changes to "src/b". "#);
}
