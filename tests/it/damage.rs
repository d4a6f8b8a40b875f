//! The tables refuse what Voter could not read. A row that it still cannot read, or rule on, stops nothing else.

use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Executor};

use crate::support::*;

/// Each is followed by a proposal's id.
const BAD_EDITS: [&str; 6] = [
    "proposal SET voting_ends_at = 'infinity' WHERE id",
    "proposal SET voting_ends_at = '-infinity' WHERE id",
    "proposal SET status = 'lost' WHERE id",
    "proposal SET rules = '[]' WHERE id",
    "proposal SET status = 'approved', paths = '{NULL}' WHERE id",
    "vote SET vote = 'maybe' WHERE proposal_id",
];

/// From before the constraints, with one proposal for each bad edit.
async fn damaged_database() -> Database {
    let database = Postgres::shared().provision().await;
    database.migrate_to(9).await;
    let rows = "INSERT INTO proposal (prompt, proposer, voting_ends_at) SELECT 'Broken', 'Bo', now() + '1 hour' FROM generate_series(1, 6);
                INSERT INTO vote (proposal_id, voter, vote) SELECT id, 'Cy', 'abstain' FROM proposal;
                INSERT INTO feed_event (kind, at, detail) VALUES ('vote_cast', 'infinity', NULL), ('vote_cast', now(), '[1e999]');
                INSERT INTO webhook (url, format, secret, sent_through) VALUES ('nowhere', 'json', 'a', 0)";
    database.execute(rows).await;
    for (id, edit) in (1..).zip(BAD_EDITS) {
        database.execute(&format!("UPDATE {edit} = {id}")).await;
    }
    database
}

#[tokio::test]
async fn a_bad_edit_is_refused_also_beside_rows_that_were_bad_before() {
    let board = Board::on(damaged_database().await, &[]).await;
    let id = board.agent().propose("Sound").await;
    board.cli("member add bo").await;
    board.voter("ada").vote(id, "abstain").await.ok();
    board.cli("webhook add http://127.0.0.1:1/").await;
    let others = [
        "proposal SET rules = NULL",
        "feed_event SET at = 'infinity'",
        "member SET added_at = 'infinity'",
        "credential SET created_at = 'infinity'",
        "webhook SET url = 'nowhere'",
    ];
    let mut db = board.database.connect_as_admin().await;
    for edit in BAD_EDITS.map(|edit| format!("{edit} = {id}")).into_iter().chain(others.map(String::from)) {
        let refusal = db.execute(AssertSqlSafe(format!("UPDATE {edit}"))).await.unwrap_err();
        assert_has(&refusal.to_string(), "violates check constraint");
    }
}

#[tokio::test]
async fn damaged_rows_are_named_to_the_admin_and_the_rest_carry_on() {
    let board = Board::on(damaged_database().await, &[]).await;
    let (agent, ada, _resolver) = (board.agent(), board.voter("ada"), board.resolver().await);
    assert_eq!(board.agent_of("bo").call("check_edit", json!({ "path": "a" })).await.data["allowed"], false);
    agent.wait(board.approved("Sound").await).await.is("APPROVED");
    board.set_rules("--vote-window-seconds 1").await;
    agent.wait(agent.propose("Unseen").await).await.is("EXPIRED");
    for page in ["/ui", "/ui/history", "/ui/activity"] {
        assert_has(&ada.get(page).await.ok().text, "Sound");
    }
    assert_has(&board.cli("export --events").await, r#""damaged":true"#);
    assert_has(&board.cli("webhook list").await, "stopped: its address or format is not valid");

    let (status, export) = (board.cli("status").await, board.try_cli("export").await);
    let ready = ada.get("/health/ready").await;
    assert_eq!((export.code, export.stdout.lines().count()), (Some(1), 2));
    assert_has(&export.stderr, "#1, #2, #3, #4, #5, #6");
    for id in 1..=6 {
        assert_has(&status, &format!("Proposal #{id} is damaged"));
        assert_has(&ready.ok().text, &format!("Proposal #{id} is damaged"));
        agent.wait(id).await.refused("damaged");
        ada.get(&format!("/ui/proposal/{id}")).await.refused(500, "damaged");
    }
    ada.vote(1, "approve").await.refused(500, "damaged");

    board.cli("erase 3 --reason Key").await;
    board.database.execute("UPDATE proposal SET voting_ends_at = now() + '1 hour' WHERE id = 1").await;
    ada.vote(1, "approve").await.ok();
    eventually("it counts as mended", async || !ada.get("/health/ready").await.text.contains("#1 is damaged")).await;
}

#[tokio::test]
async fn a_page_of_damaged_proposals_ends_no_export_and_holds_up_no_webhook() {
    let (board, receiver) = (Board::start().await, StandIn::start().await);
    board.cli(&format!("webhook add {}", receiver.url)).await;
    board.agent().propose("Broken").await;
    let more = "UPDATE proposal SET rules = '{}';
                INSERT INTO proposal (prompt, voting_ends_at, rules) SELECT 'Broken', now() + '1 hour', '{}' FROM generate_series(2, 60)";
    board.database.execute(more).await;
    board.agent().propose("Sound").await;
    let export = board.try_cli("export").await;
    assert_eq!((export.code, export.stdout.lines().count()), (Some(1), 1));
    board.cli("resolve --once").await;
    let prompts: Vec<_> = receiver.heard().iter().map(|it| it.json()["data"]["proposal"]["prompt"].clone()).collect();
    assert_eq!(prompts, [Value::Null, json!("Sound")]);
}

#[tokio::test]
async fn a_deadline_that_cannot_be_ruled_on_is_tried_less_and_less_and_shown() {
    let board = Board::start().await;
    let id = board.agent().propose("Stuck").await;
    board.database.execute("ALTER TABLE proposal ADD CONSTRAINT frozen CHECK (status = 'voting')").await;
    board.database.end_voting(id).await;
    let (began, resolver) = (std::time::Instant::now(), board.resolver().await);
    eventually("it has tried four times", async || resolver.output().matches("#1 not ruled on").count() >= 4).await;
    assert!(began.elapsed().as_secs() >= 2 + 4 + 8);

    let status = board.try_cli("status --check").await;
    assert_eq!(status.code, Some(1));
    for part in ["Problems: 1", "The deadline of #1 cannot be ruled on; it was tried 4 times", "\"frozen\""] {
        assert_has(&status.stdout, part);
    }
    assert_lacks(&board.stranger().get("/health/ready").await.ok().text, "frozen");

    board.database.execute("ALTER TABLE proposal DROP CONSTRAINT frozen").await;
    board.cli("resolve --once").await;
    assert_has(&board.cli("status --check").await, "Problems: 0");
}
