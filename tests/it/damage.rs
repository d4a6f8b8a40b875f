//! One row that cannot be read, or ruled on, stops nothing else.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_damaged_proposal_is_shown_as_such_and_the_rest_carry_on() {
    let (board, receiver) = (Board::start().await, StandIn::start().await);
    board.cli(&format!("webhook add {}", receiver.url)).await;
    let damage = [
        "proposal SET voting_ends_at = 'infinity' WHERE id",
        "proposal SET voting_ends_at = '-infinity' WHERE id",
        "proposal SET status = 'lost' WHERE id",
        "proposal SET rules = '[]' WHERE id",
        "proposal SET status = 'approved', paths = '{NULL}' WHERE id",
        "vote SET vote = 'maybe' WHERE proposal_id",
    ];
    let (agent, ada) = (board.agent(), board.voter("ada"));
    for (n, update) in damage.iter().enumerate() {
        let id = agent.propose(&format!("Broken {n}")).await;
        ada.vote(id, "abstain").await.ok();
        board.database.execute(&format!("UPDATE {update} = {id}")).await;
    }
    // A server that runs keeps what it had read.
    let board = Board::on(board.database.clone(), &[]).await;
    let (agent, ada) = (board.agent(), board.voter("ada"));
    let _resolver = board.resolver().await;
    agent.call("check_edit", json!({ "path": "a" })).await.ok();
    let sound = board.approved("Sound").await;
    agent.wait(sound).await.is("APPROVED");
    assert_eq!(agent.call("check_edit", json!({ "path": "a" })).await.data["proposal_id"], sound);
    board.set_rules("--vote-window-seconds 1").await;
    agent.wait(agent.propose("Unseen").await).await.is("EXPIRED");
    assert_eq!(receiver.hears(10).await[0].json()["data"]["proposal"], Value::Null);

    let (page, status, export) = (ada.get("/ui").await, board.cli("status").await, board.try_cli("export").await);
    let history = ada.get("/ui/history").await;
    assert_has(&history.ok().text, "Sound");
    assert_eq!((export.code, export.stdout.lines().count()), (Some(1), 2));
    for id in 1..=6 {
        assert_has(&page.ok().shown("#damaged"), &format!("#{id}"));
        assert_has(&history.shown("#damaged"), &format!("#{id}"));
        assert_has(&status, &format!("Proposal #{id} is damaged"));
        assert_has(&export.stderr, &format!("#{id}"));
        agent.wait(id).await.refused("damaged");
        ada.get(&format!("/ui/proposal/{id}")).await.refused(500, "damaged");
    }
    ada.vote(1, "approve").await.refused(500, "damaged");
    ada.get("/health/ready").await.ok();

    board.database.execute("UPDATE proposal SET voting_ends_at = now() + '1 hour' WHERE id = 1").await;
    ada.vote(1, "approve").await.ok();
    assert_lacks(&ada.get("/ui").await.shown("#damaged"), "#1");
}

#[tokio::test]
async fn a_damaged_event_or_webhook_stops_nothing_else() {
    let (board, receiver) = (Board::start().await, StandIn::start().await);
    for _ in 0..2 {
        board.cli(&format!("webhook add {}", receiver.url)).await;
    }
    board.approved("Rename").await;
    let damage =
        "UPDATE feed_event SET at = 'infinity' WHERE id = 1; UPDATE feed_event SET detail = '[1e999]' WHERE id = 3;
                  UPDATE webhook SET url = 'nowhere' WHERE id = 1";
    board.database.execute(damage).await;

    let reopened = Board::on(board.database.clone(), &[]).await;
    reopened.stranger().get("/ui").await.ok();
    reopened.stranger().get("/ui/proposal/1").await.ok();
    let events = board.cli("export --events").await;
    let marks: Vec<_> = events.lines().map(|line| line.contains(r#""damaged":true"#)).collect();
    assert_eq!(marks, [true, false, true]);
    assert_has(&board.try_cli("resolve --once").await.stdout, "delivered 2 webhook events");
    assert_has(&board.cli("webhook list").await, "(damaged)  2 pending  stopped: a row is damaged");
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

#[tokio::test]
async fn a_damaged_credential_locks_out_only_its_holder_and_opens_nothing() {
    let board = Board::for_members().await;
    let (ada, bo) = (board.member("ada").await, board.member("bo").await);
    let damage = "UPDATE credential SET created_at = 'infinity' WHERE member = 'ada'";
    board.database.execute(damage).await;
    bo.browser.vote(bo.agent.propose("Rename").await, "approve").await.ok();
    board.set_rules("--quorum 2").await;
    eventually("she is locked out", async || ada.browser.get("/ui").await.status == 401).await;
    bo.browser.get("/ui").await.ok();

    board.database.execute("UPDATE member SET added_at = 'infinity'").await;
    assert_has(&board.cli("member list").await, "ada");
    let reopened = Board::on(board.database.clone(), &[MEMBERS]).await;
    assert_eq!(reopened.stranger().get("/ui").await.status, 401);
}
