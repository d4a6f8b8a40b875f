//! A patch is stored with the proposal that has it, or not at all.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sqlx::Executor;
use tokio_util::task::AbortOnDropHandle;

use crate::support::*;

fn proposal(line: usize, revises: Option<i64>) -> Value {
    let patch = format!("diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+{line}\n");
    json!({ "prompt": "Change", "revises": revises, "repository": "shop", "patch_base64": BASE64_STANDARD.encode(patch) })
}

#[tokio::test]
async fn an_upload_that_is_cut_off_leaves_nothing() {
    let board = Board::start().await;
    let mut holder = board.database.connect_as_admin().await;
    holder.execute("BEGIN; SELECT FROM settings FOR UPDATE").await.unwrap();
    let client = board.stranger();
    let upload = tokio::spawn(async move { client.post_json("/mcp/proposals", &proposal(1, None)).await });
    let upload = AbortOnDropHandle::new(upload);
    let waiting = format!("pg_stat_activity WHERE usename = '{}' AND wait_event_type = 'Lock'", board.database.name);
    eventually("it has sent its patch", async || board.database.count(&waiting).await > 0).await;
    drop(upload);
    pause(300).await;
    drop(holder);

    board.stranger().post_json("/mcp/proposals", &proposal(2, None)).await.ok();
    assert_eq!(board.database.count("patch").await, board.database.count("proposal").await);
}

#[tokio::test]
async fn a_proposal_is_not_harmed_by_a_refused_one_with_its_patch() {
    let board = Board::start().await;
    let send = async |body| board.stranger().post_json("/mcp/proposals", &body).await.status;
    for line in 0..20 {
        assert_eq!(tokio::join!(send(proposal(line, Some(999))), send(proposal(line, None))), (404, 200));
    }
    assert_eq!(send(proposal(20, Some(999))).await, 404);
    assert_eq!(board.database.count("patch").await, 20);
}
