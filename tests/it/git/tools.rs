//! Patches and repositories in the MCP tools.

use serde_json::{Value, json};

use crate::support::*;

const PATCH: &str = "diff --git a/a[1].md b/a[1].md\n--- a/a[1].md\n+++ b/a[1].md\n@@ -1 +1 @@\n-old\r\n+new \r\n\
                     diff --git a/old.rs b/src/new.rs\nsimilarity index 100%\nrename from old.rs\nrename to src/new.rs\n";

async fn approved(board: &Board, arguments: Value) -> i64 {
    let id = board.agent().propose_with(arguments).await;
    board.voter("ada").vote(id, "approve").await.ok();
    id
}

async fn allows(board: &Board, arguments: Value) -> bool {
    board.agent().call("check_edit", arguments).await.ok().text == "{}"
}

#[tokio::test]
async fn a_patch_is_kept_byte_for_byte_and_covers_exactly_its_files() {
    let board = Board::start().await;
    let id = approved(&board, json!({ "prompt": "Rename", "patch": PATCH })).await;
    let kept = board.stranger().get(&format!("/mcp/proposals/{id}/patch")).await;
    assert_eq!((kept.text.as_str(), kept.header("x-content-type-options")), (PATCH, "nosniff"));
    for (path, is_covered) in [
        ("a[1].md", true),
        ("old.rs", true),
        ("src/new.rs", true),
        ("a1.md", false),
        ("sub/old.rs", false),
        ("old.rs/a", false),
    ] {
        assert_eq!(allows(&board, json!({ "path": path })).await, is_covered, "{path}");
    }
    let approval = board.agent().wait(id).await;
    assert_has(&approval.text, "src/new.rs");
    assert_has(&approval.text, &format!("Its receipt: .voter/approvals/{id}-"));
}

#[tokio::test]
async fn another_patch_or_repository_is_another_proposal_with_its_own_suffix() {
    let board = Board::start().await;
    let agent = board.agent();
    let propose = async |patch: &str, repository| {
        agent.propose_with(json!({ "prompt": "Rename", "patch": patch, "repository": repository })).await
    };
    let ids = [
        propose(PATCH, "shop").await,
        propose(PATCH, " shop ").await,
        propose(PATCH, "blog").await,
        propose(&PATCH.replace("new ", "new"), "shop").await,
        propose(" ", "shop").await,
    ];
    assert_eq!(ids, [1, 1, 2, 3, 4]);
    assert_eq!(board.database.count("(SELECT DISTINCT suffix FROM proposal) AS own").await, 4);
}

#[tokio::test]
async fn what_is_no_diff_or_leaves_its_paths_is_refused() {
    let board = Board::start().await;
    for (arguments, cause) in [
        (json!({ "patch": "Make it blue" }), "patch is no diff"),
        (
            json!({ "patch": format!("{PATCH}--- a/b\n+++ b/b\n@@ -1 +1 @@\n-a\n+b\n") }),
            "no diff as git prints it: line",
        ),
        (json!({ "patch": PATCH, "paths": ["*.md", "src/"] }), "old.rs"),
        (json!({ "repository": "../shop" }), "repository"),
    ] {
        let mut arguments = arguments;
        arguments["prompt"] = "Rename".into();
        board.agent().call("propose_change", arguments).await.refused(cause);
    }
    assert_eq!(board.database.count("proposal").await, 0);
}

#[tokio::test]
async fn an_approval_for_one_repository_covers_nothing_in_another() {
    let board = Board::start().await;
    approved(&board, json!({ "prompt": "Docs", "paths": ["./docs/"], "repository": "shop" })).await;
    for (arguments, is_covered) in [
        (json!({ "path": "/code/a/docs/a.md", "root": "/code/a", "repository": "shop" }), true),
        (json!({ "path": "/code/a/docs/a.md", "root": "/code/a", "repository": "blog" }), false),
        (json!({ "path": "/code/a/shop/docs/a.md", "root": "/code/a", "repository": "blog" }), false),
        (json!({ "path": "/workspace/shop/docs/a.md", "root": "/workspace" }), true),
        (json!({ "path": "/workspace/blog/docs/a.md", "root": "/workspace" }), false),
        (json!({ "path": "/workspace/docs/a.md", "root": "/workspace" }), false),
        (json!({ "path": "/code/shop/docs/a.md", "root": "/code/shop" }), true),
        (
            json!({ "path": "/code/a/docs/a.md", "root": "/code/a/docs", "repository": "shop", "repository_root": "/code/a" }),
            true,
        ),
        (json!({ "path": "b/docs/a.md", "root": "/code", "repository": "Shop", "repository_root": "/code/b" }), true),
        (json!({ "path": "docs/a.md", "root": "/code", "repository": "shop", "repository_root": "/code/b" }), false),
        (json!({ "path": "/code/shop/docs/a.md" }), false),
        (json!({ "repository": "blog" }), false),
        (json!({}), true),
    ] {
        assert_eq!(allows(&board, arguments.clone()).await, is_covered, "{arguments}");
    }
}

#[tokio::test]
async fn a_record_may_carry_its_diff_and_a_later_one_without_keeps_the_mark() {
    let board = Board::start().await;
    let id = approved(&board, json!({ "prompt": "Rename", "patch": PATCH })).await;
    let record = async |patch: &str| {
        board.agent().call("record_change", json!({ "proposal_id": id, "summary": "Done", "patch": patch })).await
    };
    record("Done, honestly").await.refused("patch is no diff");
    assert_has(&record(PATCH).await.ok().text, "as approved");
    assert_has(&record(&PATCH.replace("new ", "new")).await.ok().text, "a[1].md");
    board.agent().record(id, "Reworded").await.ok();
    assert_eq!(board.exported().await[0]["comparison"], json!({ "result": "differs", "files": ["a[1].md"] }));
}
