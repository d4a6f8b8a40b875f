//! `voter_check_edit`.

use serde_json::{Value, json};

use crate::support::*;

/// The reason for a denial, or `allowed`.
async fn check(agent: &Agent, arguments: Value) -> String {
    let answer = agent.call("check_edit", arguments).await;
    if answer.ok().text == "{}" {
        return "allowed".to_owned();
    }
    let reason = answer.data["next_step"].as_str().unwrap();
    let denial =
        json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
    assert_eq!(serde_json::from_str::<Value>(&answer.text).unwrap(), json!({ "hookSpecificOutput": denial }));
    reason.to_owned()
}

async fn approving(paths: &[&str]) -> Board {
    let board = Board::start().await;
    let id = board.agent().propose_with(json!({ "prompt": "Change", "paths": paths })).await;
    board.voter("ada").vote(id, "approve").await.ok();
    board
}

#[tokio::test]
async fn only_a_standing_approval_of_ones_own_allows_an_edit() {
    let board = Board::start().await;
    let (agent, ada) = (board.agent(), board.voter("ada"));
    let expect = async |agent: &Agent, cause: &str, next: &str| {
        for arguments in [json!({ "path": "/work/a.rs", "root": "/work" }), json!({})] {
            let reason = check(agent, arguments).await;
            assert_has(&reason, cause);
            assert_has(&reason, next);
        }
    };
    let propose = "Call voter_propose_change";
    expect(&agent, "No approval", propose).await;
    agent.propose("One").await;
    expect(&agent, "still being voted on", "voter_await_decision with proposal_id 1").await;
    ada.vote(1, "reject").await.ok();
    expect(&agent, "rejected", propose).await;

    board.approved("Two").await;
    expect(&agent, "allowed", "").await;
    expect(&board.agent_of("bo"), "No approval", propose).await;
    agent.record(2, "Done").await.ok();
    expect(&agent, "applied", propose).await;
    agent.withdraw(board.approved("Three").await).await.ok();
    expect(&agent, "withdrawn", propose).await;
}

#[tokio::test]
async fn paths_are_the_scope_of_an_approval() {
    let board = approving(&["src/", "!src/keys.rs"]).await;
    let agent = board.agent();
    for (path, root, expected) in [
        ("/work/src/a.rs", "/work", "allowed"),
        (" src/ui/../a.rs ", "/work/", "allowed"),
        (r"C:\work\src\a.rs", r"c:\work", "allowed"),
        ("/work/README.md", "/work", "No approval"),
        ("/work/src/keys.rs", "/work", "No approval"),
        ("/work/src/../README.md", "/work", "No approval"),
        (r"/work/src\..\README.md", "/work", "No approval"),
        ("/work/src/../../etc/src/a.rs", "/work", "outside the project"),
        ("/workshop/src/a.rs", "/work", "outside the project"),
        (r"D:\work\src\a.rs", r"C:\work", "outside the project"),
        ("../src/a.rs", "", "outside the project"),
        ("/work/src/a.rs", "", "no root was given"),
        ("/etc/src/a.rs", ".", "no root was given"),
    ] {
        let reason = check(&agent, json!({ "path": path, "root": root })).await;
        assert!(reason.contains(expected), "{path}: {reason}");
    }
}

#[tokio::test]
async fn the_hooks_own_settings_must_be_named() {
    let (everything, named) = (approving(&[]).await, approving(&[".claude/settings*.json", ".mcp.json"]).await);
    for path in [".claude/settings.json", ".claude/settings.local.json", "src/../.mcp.json"] {
        let edit = json!({ "path": format!("/work/{path}"), "root": "/work" });
        assert_has(&check(&everything.agent(), edit.clone()).await, "configures this gate");
        assert_eq!(check(&named.agent(), edit).await, "allowed");
    }
}

#[tokio::test]
async fn bad_arguments_are_a_denial_and_never_an_error() {
    let board = approving(&[]).await;
    let long = "a".repeat(5_000);
    for arguments in [
        json!({ "path": 7 }),
        json!({ "file_path": "a" }),
        json!({ "path": "a\0" }),
        json!({ "path": long }),
        json!([]),
        json!("a.rs"),
    ] {
        assert_has(&check(&board.agent(), arguments).await, "could not be checked");
    }
}

#[tokio::test]
async fn a_database_that_hangs_is_a_denial() {
    let board = approving(&[]).await;
    let mut holder = board.database.connect_as_admin().await;
    sqlx::Executor::execute(&mut holder, "BEGIN; LOCK TABLE proposal").await.unwrap();
    assert_has(&check(&board.agent(), json!({})).await, "cannot reach its database");
}

#[tokio::test]
async fn an_edit_of_unknown_files_passes_only_without_paths() {
    let unknown = json!({ "unknown_files": true });
    assert_has(&check(&approving(&["**"]).await.agent(), unknown.clone()).await, "cannot tell which files");
    assert_eq!(check(&approving(&[]).await.agent(), unknown).await, "allowed");
}

#[tokio::test]
async fn a_scope_that_an_earlier_release_took_and_this_one_would_not_covers_nothing() {
    let board = approving(&["**"]).await;
    let (agent, edit) = (board.agent(), json!({ "path": "a.rs" }));
    assert_eq!(check(&agent, edit.clone()).await, "allowed");
    board.database.execute("UPDATE proposal SET paths = ARRAY['**', '!secrets/', '!!*']").await;
    assert_has(&check(&agent, edit).await, "No approval");
    agent.call("propose_change", json!({ "prompt": "a", "paths": ["**", "!!*"] })).await.refused("\"!!*\"");
}

#[tokio::test]
async fn the_oldest_of_two_thousand_wide_approvals_is_found() {
    let board = approving(&["/first.rs"]).await;
    let approvals = "INSERT INTO proposal (prompt, status, voting_ends_at, paths)
        SELECT 'Wide', 'approved', now(), ARRAY(SELECT 'src/' || n || '/*' || m FROM generate_series(1, 100) m)
        FROM generate_series(1, 2000) n";
    board.database.execute(approvals).await;
    let agent = board.agent();
    // An unoptimised build may need several checks to read them all.
    eventually("it is allowed", async || {
        let answer = check(&agent, json!({ "path": "first.rs" })).await;
        assert!(answer == "allowed" || answer.contains("2001 standing approvals"), "{answer}");
        answer == "allowed"
    })
    .await;
}
