//! The database goes away, or a process freezes, while the board is in use.

use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::json;
use sqlx::Executor;

use crate::support::*;

#[tokio::test]
async fn the_board_outlives_a_crash_of_postgres() {
    let postgres = Postgres::start("");
    let board = Board::on(postgres.provision().await, &[]).await;
    let _resolver = board.resolver().await;
    let (agent, ada) = (board.agent(), board.voter("ada"));
    let (voted_on, approved) = (agent.propose("Voted on").await, board.approved("Approved").await);
    board.set_rules("--vote-window-seconds 2").await;
    let left_alone = agent.propose("Left alone").await;

    let outage = async {
        pause(200).await;
        postgres.order("crash").await;
        eventually("it is unhealthy", async || ada.get("/health").await.status == 503).await;
        ada.vote(voted_on, "reject").await.refused(503, "cannot reach its database");
        ada.get("/ui").await.refused(503, "cannot reach its database");
        agent.wait(approved).await.refused("This is no verdict");
        let check = agent.call("check_edit", json!({})).await;
        assert_has(&check.ok().text, r#""permissionDecision":"deny""#);

        postgres.order("start").await;
        eventually("it is healthy", async || ada.get("/health").await.status == 200).await;
        ada.vote(voted_on, "approve").await.ok();
    };
    let (first, second, ()) = tokio::join!(agent.wait(voted_on), agent.wait(left_alone), outage);
    first.is("APPROVED");
    second.is("EXPIRED");
    assert_lacks(&board.serve.output(), Database::PASSWORD);
}

#[tokio::test]
async fn a_frozen_server_loses_the_lock() {
    let frozen = Board::start().await;
    let other = Board::on(frozen.database.clone(), &[]).await;
    let id = frozen.agent().propose("Rename").await;
    let sessions = format!("pg_stat_activity WHERE usename = '{}'", frozen.database.name);
    let there_is = async |state| other.database.count(&format!("{sessions} AND {state}")).await == 1;

    let mut holder = other.database.connect_as_admin().await;
    holder.execute("BEGIN; LOCK TABLE vote").await.unwrap();
    let takeover = async {
        eventually("the vote has the board's lock", async || there_is("wait_event_type = 'Lock'").await).await;
        frozen.serve.signal(Signal::STOP);
        holder.execute("COMMIT").await.unwrap();
        other.voter("bo").vote(id, "approve").await.ok();
        frozen.serve.signal(Signal::CONT);
    };
    let ada = frozen.voter("ada");
    assert_eq!(tokio::join!(ada.vote(id, "reject"), takeover).0.status, 503);
    frozen.agent().wait(id).await.is("APPROVED");
}

#[tokio::test]
async fn a_forged_notification_changes_nothing() {
    let board = Board::with(&[("VOTER_AWAIT_SECONDS", "1")]).await;
    let agent = board.agent();
    let digest = "encode(substr(sha256(convert_to('voter ' || current_schema(), 'UTF8')), 1, 8), 'hex')";
    let channel: String = board.database.value(&format!("'voter_changes_' || {digest}")).await;
    let mut listener = sqlx::postgres::PgListener::connect(&board.database.url()).await.unwrap();
    listener.listen(&channel).await.unwrap();
    let id = agent.propose("Rename").await;
    // The board's own notification comes on this channel, so the forgery goes where the board listens.
    tokio::time::timeout(PATIENCE, listener.recv()).await.unwrap().unwrap();

    let forgery = format!("SELECT pg_sleep(0.2), pg_notify('{channel}', 'approved')");
    tokio::join!(agent.wait(id), board.database.admin(&forgery)).0.is("STILL_VOTING");
    assert_eq!(listener.recv().await.unwrap().payload(), "approved");
    assert_eq!(board.database.status(id).await, "voting");
}

#[tokio::test]
async fn waiting_calls_hold_no_connection_and_an_idle_board_keeps_two() {
    let board = Board::start().await;
    let _resolver = board.resolver().await;
    let agent = board.agent();
    let id = agent.propose("Rename").await;
    let _stream = board.stranger().stream().await;
    let idle_then_vote = async {
        eventually("two connections are left", async || board.database.connections().await == 2).await;
        board.voter("ada").vote(id, "approve").await.ok();
    };
    for answer in tokio::join!(join_all((0..50).map(|_| agent.wait(id))), idle_then_vote).0 {
        answer.is("APPROVED");
    }
}
