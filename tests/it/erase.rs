//! `voter erase`.

use std::process::Stdio;

use axum::http::StatusCode;
use serde_json::json;
use tokio::process::Command;

use crate::git::repo::Repo;
use crate::support::*;

const SECRET: &str = "Sk7LiveKey";

/// The tables whose dump holds the secret: in any letter case, as text or as bytes, or packed as in a receipt.
async fn tables_with_secret(database: &Database) -> Vec<String> {
    let mut dump = Command::new("pg_dump");
    dump.args([database.url().split('?').next().unwrap(), "--schema", &database.name]);
    let dump = Finished::of(dump.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), "").await;
    let gzip = r"\\x1f8b08".to_owned();
    let signs = [SECRET.to_lowercase(), hex::encode(SECRET), hex::encode(SECRET.to_lowercase()), gzip];
    let dump = dump.succeeded().to_lowercase();
    let tables = dump.split("\ncopy ").filter(|table| signs.iter().any(|sign| table.contains(sign)));
    tables.map(|table| table.split(['.', ' ']).nth(1).unwrap().to_owned()).collect()
}

/// All that people and agents can read.
async fn assert_nothing_shows(board: &Board, ids: &[i64]) {
    let mut texts = Vec::new();
    for command in ["export", "export --events", "export --format csv", "status", "webhook list"] {
        texts.push(board.cli(command).await);
    }
    let pages = ids.iter().map(|id| format!("/ui/proposal/{id}"));
    for path in ["/ui", "/ui/history", "/ui/activity"].map(String::from).into_iter().chain(pages) {
        texts.push(board.voter("ada").get(&path).await.ok().text.clone());
    }
    for id in ids {
        let answer = board.agent().wait(*id).await;
        texts.extend([answer.text, answer.data.to_string()]);
        for route in ["patch", "recorded-patch"] {
            texts.push(board.stranger().get(&format!("/mcp/proposals/{id}/{route}")).await.text);
        }
    }
    for text in texts {
        assert_lacks(&text, SECRET);
    }
    assert_lacks(&board.stranger().get(&format!("/ui/history?q={SECRET}")).await.shown(".entries"), "#");
}

#[tokio::test]
async fn no_copy_of_a_secret_is_left_anywhere() {
    let (repo, receiver) = (Repo::start().await, StandIn::start().await);
    let (board, ada, agent) = (&repo.board, repo.board.voter("ada"), repo.board.agent());
    board.cli(&format!("webhook add {}", receiver.url)).await;
    receiver.follow(|heard| {
        Some(axum::response::IntoResponse::into_response((StatusCode::BAD_REQUEST, heard.body.clone())))
    });

    // A patch with a review, a receipt, and two records that differ from it.
    repo.sh(&format!("echo {SECRET} >> a.txt; echo {SECRET} > {SECRET}.env"));
    repo.voter(&format!("propose -m 'Use {SECRET}'")).await.succeeded();
    let on_line = json!({ "comment": SECRET, "path": "a.txt", "line": 41, "side": "new" });
    ada.post_json("/ui/proposal/1/comment", &on_line).await.ok();
    ada.comment(1, "abstain", &format!("Is {SECRET} real?")).await.ok();
    ada.comment(1, "approve", &format!("Fine, {SECRET}")).await.ok();
    repo.voter("receipt 1").await.succeeded();
    for name in ["first", "second"] {
        repo.commit(&format!("echo {SECRET} > {name}-{SECRET}"));
        let record = format!("record 1 -m '{name} {SECRET}'");
        repo.voter(&record).await.succeeded();
    }

    // Plans, in each other way that one can end.
    let plan = |n: i64| json!({ "prompt": format!("{n} {SECRET}"), "details": SECRET, "paths": [SECRET], "repository": SECRET });
    for (id, vote) in [(2, "approve"), (3, "approve"), (4, "reject"), (5, "abstain"), (6, "abstain"), (7, "approve")] {
        ada.comment(agent.propose_with(plan(id)).await, vote, SECRET).await.ok();
    }
    agent.call("get_receipt", json!({ "proposal_id": 7 })).await.ok();
    agent.fail(2, SECRET).await.ok();
    agent
        .call(
            "record_change",
            json!({ "proposal_id": 3, "summary": SECRET, "commit_sha": SECRET, "preview_url": SECRET }),
        )
        .await
        .ok();
    agent.call("withdraw_proposal", json!({ "proposal_id": 5, "reason": SECRET })).await.ok();
    board.try_cli("resolve --once").await;
    assert_has(&ada.get("/ui").await.text, SECRET);
    let tables = tables_with_secret(&board.database).await;
    for table in ["comment", "feed_event", "patch", "proposal", "proposal_search", "receipt", "vote"] {
        assert!(tables.iter().any(|found| found == table), "{table} is not among {tables:?}");
    }

    let ids: Vec<_> = (1..=7).collect();
    for id in &ids {
        board.cli(&format!("erase {id} --reason 'It held a key'")).await;
    }
    assert_eq!(tables_with_secret(&board.database).await, [""; 0]);
    assert_eq!(board.database.count("patch").await, 0);
    assert_nothing_shows(board, &ids).await;

    let before = receiver.heard().len();
    receiver.answer(StatusCode::OK);
    board.cli("webhook resume 1").await;
    board.cli("resolve --once").await;
    let pending = receiver.heard().split_off(before);
    assert!(pending.len() > 2 * ids.len(), "{}", pending.len());
    for heard in pending {
        assert_lacks(&heard.body, SECRET);
    }

    let endings = board
        .exported()
        .await
        .into_iter()
        .map(|it| format!("{} {} {}", it["status"], it["verdict"], it["ballots"][0]["vote"]));
    insta::assert_snapshot!(endings.collect::<Vec<_>>().join("\n"), @r#"
    "applied" "approved" "approve"
    "failed" "approved" "approve"
    "applied" "approved" "approve"
    "rejected" "rejected" "reject"
    "withdrawn" null "abstain"
    "withdrawn" null "abstain"
    "withdrawn" "approved" "approve"
    "#);
    assert_has(&ada.get("/ui/activity").await.text, "It held a key");
    assert_has(&ada.get("/ui/proposal/1").await.shown("#erased"), "erased");
}

#[tokio::test]
async fn what_is_erased_allows_nothing_and_does_not_come_back() {
    let board = Board::start().await;
    let agent = board.agent();
    let id = agent.propose_with(json!({ "prompt": SECRET, "paths": ["docs/"] })).await;
    board.voter("ada").vote(id, "approve").await.ok();
    agent.record(id, SECRET).await.ok();
    let open = agent.propose_with(json!({ "prompt": SECRET, "revises": board.agent().propose("First").await })).await;
    let erase = async |id| board.cli(&format!("erase '#{id}' --reason Key")).await;

    let (waited, printed) = tokio::join!(agent.wait(open), erase(open));
    waited.is("WITHDRAWN");
    assert_has(&printed, "is erased and withdrawn");
    assert_has(&printed, "Check #2.");
    erase(id).await;
    agent.record(id, SECRET).await.refused("erased");
    for path in ["docs/a.md", "src/a.rs"] {
        assert_eq!(agent.call("check_edit", json!({ "path": path })).await.ok().data["allowed"], false);
    }
    assert_eq!(tables_with_secret(&board.database).await, [""; 0]);
    board.try_cli("erase 9 --reason Key").await.failed(1, "no proposal #9");
    board.try_cli("erase 1 --reason ' '").await.failed(1, "reason");
}

#[tokio::test]
async fn a_patch_goes_with_the_last_proposal_that_has_it() {
    let repo = Repo::start().await;
    repo.sh(&format!("echo {SECRET} >> a.txt"));
    repo.board.voter("ada").vote(repo.propose("").await, "reject").await.ok();
    repo.propose("").await;
    assert_has(&repo.board.cli("erase 1 --reason Key").await, "Check #2.");
    assert_has(&repo.board.stranger().get("/ui/proposal/2").await.text, SECRET);
    assert_lacks(&repo.board.cli("erase 2 --reason Key").await, "Check");
    assert_eq!(tables_with_secret(&repo.board.database).await, [""; 0]);
}

#[tokio::test]
async fn a_damaged_proposal_can_be_erased() {
    let board = Board::start().await;
    board.database.end_voting(board.agent().propose(SECRET).await).await;
    board.database.execute("UPDATE proposal SET rules = '{}'").await;
    assert_has(&board.cli("erase 1 --reason Key").await, "is erased and withdrawn");
    assert_eq!(tables_with_secret(&board.database).await, [""; 0]);
}
