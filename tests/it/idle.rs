//! An idle board holds no connection, and loses nothing by that.

use futures_util::future::join_all;
use sqlx::{Connection, PgConnection};

use crate::support::*;

async fn falls_asleep(board: &Board) {
    eventually("no connection is left", async || board.database.connections().await == 0).await;
}

#[tokio::test]
async fn a_sleeping_board_rules_on_its_deadline_and_sends_the_webhook() {
    let (board, receiver) = (Board::supervised(Postgres::shared().provision().await).await, StandIn::start().await);
    board.cli(&format!("webhook add {}", receiver.url)).await;
    board.set_rules("--vote-window-seconds 22").await;
    let id = board.agent().propose("Left alone").await;
    board.voter("ada").vote(id, "abstain").await.ok();
    falls_asleep(&board).await;
    assert_eq!((board.database.status(id).await.as_str(), receiver.heard().len()), ("voting", 1));

    assert_eq!(receiver.hears(2).await[1].json()["type"], "proposal.expired");
    // Sooner than the slow poll could have found it.
    assert_eq!(board.database.count("proposal WHERE resolved_at < voting_ends_at + '10 s'").await, 1);
    falls_asleep(&board).await;
}

#[tokio::test]
async fn the_next_request_sees_what_was_done_meanwhile_and_health_checks_keep_nobody_awake() {
    let board = Board::supervised(Postgres::shared().provision().await).await;
    let ada = board.voter("ada");
    assert_eq!(ada.get("/ui/version").await.json()["version"], 0);
    let slept_between_checks = async || {
        ada.get("/health").await.ok();
        pause(500).await;
        board.database.connections().await == 0
    };
    eventually("it sleeps between health checks", slept_between_checks).await;

    board.set_rules("--required-approvals 7").await;
    assert_eq!(ada.get("/ui/version").await.json()["version"], 1);
    assert_has(&ada.get("/ui").await.shown("#meaning"), "7 approvals");
}

#[tokio::test]
async fn a_stream_wakes_the_board_and_keeps_it_awake_until_it_closes() {
    let board = Board::supervised(Postgres::shared().provision().await).await;
    falls_asleep(&board).await;
    let mut stream = board.stranger().stream().await;
    let mut next = async || String::from_utf8(stream.chunk().await.unwrap().unwrap().into()).unwrap();
    assert_has(&next().await, r#""version":0"#);
    pause(9_000).await;
    board.set_rules("--quorum 2").await;
    while !next().await.contains(r#""version":1"#) {}
    drop(stream);
    falls_asleep(&board).await;
}

#[tokio::test]
async fn a_deadline_set_by_another_server_is_picked_up_once_the_board_is_looked_at() {
    let board = Board::supervised(Postgres::shared().provision().await).await;
    let other = Board::on(board.database.clone(), &[]).await;
    other.set_rules("--vote-window-seconds 1").await;
    falls_asleep(&board).await;
    let id = other.agent().propose("From outside").await;
    board.agent().wait(id).await.is("EXPIRED");
    assert_eq!(board.database.count("proposal WHERE resolved_at < voting_ends_at + '10 s'").await, 1);
}

#[tokio::test]
async fn when_connections_run_out_requests_say_so_and_the_board_recovers() {
    let board = Board::supervised(Postgres::shared().provision().await).await;
    let (ada, id) = (board.voter("ada"), board.agent().propose("Rename").await);
    falls_asleep(&board).await;
    let mut held = Vec::new();
    eventually("every connection is taken", async || {
        held.extend(PgConnection::connect(&board.database.url()).await);
        held.len() == 10
    })
    .await;
    for reply in <[Reply; 2]>::from(tokio::join!(ada.vote(id, "approve"), ada.get("/ui"))) {
        reply.refused(503, "no connection to spare");
    }
    drop(held);
    ada.vote(id, "approve").await.ok();
    board.agent().wait(id).await.is("APPROVED");
}

#[tokio::test]
async fn memory_comes_back_after_a_crowd() {
    let board = Board::start().await;
    let (agent, id) = (board.agent(), board.agent().propose("Rename").await);
    board.voter("ada").get("/ui").await.ok();
    let heap = || kibibytes(board.serve.pid(), "status", "RssAnon").unwrap();
    let idle = heap();
    let vote = async {
        eventually("the crowd is there", async || heap() > idle * 5).await;
        board.voter("ada").vote(id, "approve").await.ok();
    };
    tokio::join!(join_all((0..600).map(|_| agent.wait(id))), vote);
    drop(agent);
    eventually("the memory is back", async || heap() < idle * 2).await;
}
