//! One person's several conversations, and what a denial names.

use serde_json::json;

use super::approve;
use crate::support::*;

/// The session proposes `paths`, as far as its hook can tell.
async fn propose(board: &Board, session: &Session<'_>, prompt: &str, paths: &[&str]) -> i64 {
    let told = board.agent().call("propose_change", json!({ "prompt": prompt, "paths": paths })).await;
    let call = json!({ "tool_name": "mcp__voter__voter_propose_change", "tool_response": told.data.to_string() });
    session.call("PostToolUse", &call).await.is_silent();
    told.data["proposal_id"].as_i64().unwrap()
}

async fn hear(session: &Session<'_>, id: i64) {
    let call = json!({ "tool_name": "voter-voter_await_decision", "tool_input": { "proposal_id": format!("#{id}") } });
    session.call("PostToolUse", &call).await.is_silent();
}

#[tokio::test]
async fn an_approval_is_for_those_that_proposed_it_or_heard_it_approved_in_any_clone() {
    let (board, here, there) = (Board::start().await, Workspace::new().await, Workspace::new().await);
    let [first, second] = [(); 2].map(|()| here.session(&board.url, "--watch"));
    let third = there.session(&board.url, "--watch");
    let id = propose(&board, &first, "First", &["/src/"]).await;
    hear(&third, id).await;
    board.voter("ada").vote(id, "approve").await.ok();
    first.edit("src/a.txt").await.is_silent();
    for other in [&second, &third] {
        other.edit("src/a.txt").await.failed(2, "belongs to another conversation");
    }

    let own = propose(&board, &second, "Second", &["/src/"]).await;
    board.voter("ada").vote(own, "reject").await.ok();
    let denial = second.edit("src/a.txt").await;
    denial.failed(2, "#2, was rejected");
    assert_lacks(&denial.stderr, "#1");
    first.shell("echo two > src/a.txt").await.is_silent();
    second.shell("echo three > src/a.txt").await.failed(2, r#"covers: "src/a.txt". "#);
    assert_lacks(&second.stop().await.stderr, "#1");
    first.stop().await.failed(2, "proposal #1 is not recorded");

    hear(&third, id).await;
    third.edit("src/a.txt").await.is_silent();
    let untaken = approve(&board, &board.agent(), &["/docs/"]).await;
    for any in [&first, &second, &third] {
        any.edit("docs/a").await.is_silent();
    }
    // Nobody else's agent can take it from them.
    hear(&here.session(&board.url, "--watch --user bo"), untaken).await;
    first.edit("docs/a").await.is_silent();
}

#[tokio::test]
async fn ones_commit_does_not_spend_the_others_receipt() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    workspace.run(&format!("voter init --agent claude --url {}; git add .; git commit -qm Gate", board.url)).await;
    let [first, second] = [(); 2].map(|()| workspace.session(&board.url, "--watch"));
    for (session, file) in [(&first, "src/a.txt"), (&second, "README.md")] {
        board.voter("ada").vote(propose(&board, session, file, &[file]).await, "approve").await.ok();
        session.shell(&format!("echo two > {file}")).await.is_silent();
    }
    for (session, file) in [(&second, "README.md"), (&first, "src/a.txt")] {
        let text = format!("git add {file}; git commit -qm Work");
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": text } });
        session.call("PreToolUse", &call).await.is_silent();
        workspace.run(&text).await;
        session.call("PostToolUse", &call).await.is_silent();
        assert_eq!(workspace.run("voter verify HEAD~..HEAD").await.matches("a plan").count(), 1);
    }
}

#[tokio::test]
async fn a_proposal_made_in_the_shell_is_that_conversations() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let [first, second] = [(); 2].map(|()| workspace.session(&board.url, ""));
    let command = format!("echo two > src/a.txt; voter propose --url {} -m 'Fix #7'", board.url);
    let output = json!({ "stdout": workspace.run(&command).await });
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_response": output });
    first.call("PostToolUse", &call).await.is_silent();
    board.voter("ada").vote(1, "approve").await.ok();
    first.edit("src/a.txt").await.is_silent();
    second.edit("src/a.txt").await.failed(2, "another conversation");
}

#[tokio::test]
async fn a_denial_names_only_a_proposal_that_has_the_file() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    approve(&board, &board.agent(), &["/docs/"]).await;
    propose(&board, &session, "Open", &["/src/"]).await;
    let rejected = propose(&board, &session, "Rejected", &["/keys"]).await;
    board.voter("ada").vote(rejected, "reject").await.ok();
    for (file, named) in [("README.md", vec![]), ("src/a.txt", vec!["#2"]), ("keys", vec!["#3"])] {
        let denial = session.edit(file).await;
        let found: Vec<_> = ["#1", "#2", "#3"].into_iter().filter(|id| denial.stderr.contains(id)).collect();
        assert_eq!((denial.code, found), (Some(2), named), "{denial:?}");
    }
}
