//! Backing up and restoring, by the commands in the manual.

use std::collections::HashSet;
use std::path::Path;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;
use tokio::process::Command;

use crate::support::*;

/// Its block of commands that starts so.
fn manual(start: &str) -> &'static str {
    let mut blocks = include_str!("../../docs/operations.md").split("```sh\n").skip(1);
    blocks.find(|block| block.starts_with(start)).unwrap().split("```").next().unwrap()
}

async fn follow_the_manual(start: &str, database: &Database, folder: &Path) -> String {
    run(manual(start), database, folder).await
}

async fn run(block: &str, database: &Database, folder: &Path) -> String {
    let voter = Path::new(PROGRAM).parent().unwrap().display();
    let mut shell = Command::new("sh");
    shell.args(["-ec", block]).current_dir(folder).env("PATH", format!("{voter}:{}", std::env::var("PATH").unwrap()));
    shell.env("DATABASE_URL", database.url().split('?').next().unwrap()).env("PGSCHEMA", &database.name);
    Finished::of(shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), "").await.succeeded()
}

async fn empty(database: &Database) {
    database.admin(&format!("DROP SCHEMA {0} CASCADE; CREATE SCHEMA {0} AUTHORIZATION {0}", database.name)).await;
}

/// A board with one proposal in its backup and one that came after, emptied, and a receiver that heard of both.
async fn after_a_loss(folder: &Path) -> (Database, StandIn) {
    let (board, receiver) = (Board::start().await, StandIn::start().await);
    board.cli(&format!("webhook add {}", receiver.url)).await;
    board.approved("Kept").await;
    follow_the_manual("pg_dump \"$DATABASE_URL\"", &board.database, folder).await;
    board.agent().propose("Lost").await;
    board.cli("resolve --once").await;
    drop(board.serve);
    empty(&board.database).await;
    (board.database, receiver)
}

#[tokio::test]
async fn a_restored_board_gives_no_number_out_again() {
    let folder = tempfile::tempdir().unwrap();
    let (database, receiver) = after_a_loss(folder.path()).await;
    assert_has(&follow_the_manual("pg_restore --dbname \"$DATABASE_URL\"", &database, folder.path()).await, "#1002");

    let board = Board::on(database, &[]).await;
    assert_eq!(board.approved("New").await, 1002);
    board.agent().wait(1).await.is("APPROVED");
    assert!(board.agent().wait(2).await.is_error);
    board.cli("resolve --once").await;
    let events: HashSet<_> =
        receiver.heard().iter().map(|heard| heard.json()["data"]["event"]["id"].as_i64()).collect();
    assert_eq!(events.len(), 5);
}

#[tokio::test]
async fn webhook_ids_tell_repeats_from_news_though_the_numbers_were_not_moved_on() {
    let folder = tempfile::tempdir().unwrap();
    let (database, receiver) = after_a_loss(folder.path()).await;
    follow_the_manual("pg_restore --dbname \"$DATABASE_URL\"", &database, folder.path()).await;
    database.execute("SELECT setval('proposal_id_seq', 1), setval('feed_event_id_seq', 3)").await;

    let board = Board::on(database, &[]).await;
    assert_eq!(board.agent().propose("New").await, 2);
    board.cli("resolve --once").await;
    let heard = receiver.heard();
    let (before, after) = heard.split_at(3);
    let is_repeat = |(old, new): (&Heard, &Heard)| old.header("webhook-id") == new.header("webhook-id");
    assert_eq!(before.iter().zip(after).map(is_repeat).collect::<Vec<_>>(), [true, true, false]);
}

#[tokio::test]
async fn a_board_finds_out_that_it_was_restored_though_nobody_told_it() {
    let folder = tempfile::tempdir().unwrap();
    let (database, _receiver) = after_a_loss(folder.path()).await;
    let restore = manual("pg_restore --dbname \"$DATABASE_URL\"").replace("voter restored", "");
    run(&restore, &database, folder.path()).await;

    let board = Board::on(database.clone(), &[]).await;
    assert_eq!(board.approved("New").await, 1002);
    board.agent().wait(2).await.refused("no proposal #2");
    assert_eq!(Board::on(database, &[]).await.agent().propose("Next").await, 1003);
}

/// Loses all proposals as a snapshot of the disk would, which leaves no trace. #1 is then another, and approved.
pub async fn turn_back(board: Board) -> Board {
    let Board { database, mut serve, url } = board;
    serve.signal(Signal::KILL);
    serve.exit_code().await;
    database.execute("TRUNCATE proposal, feed_event RESTART IDENTITY CASCADE").await;
    assert_eq!(Board::on(database.clone(), &[]).await.approved("Another").await, 1);
    Board::on(database, &[("PORT", url.rsplit(':').next().unwrap())]).await
}

#[tokio::test]
async fn a_command_that_waits_takes_no_other_proposals_verdict() {
    let (board, machine) = (Board::with(&[("PORT", &free_port().to_string())]).await, Workspace::new().await);
    machine.write("b", "new");
    let mut waiting =
        Process::spawn(machine.command("voter").args(["propose", "-m", "B", "--wait", "--url", &board.url]));
    waiting.says("Waiting for the team").await;
    let _board = turn_back(board).await;
    assert_eq!(waiting.exit_code().await, Some(2));
    assert_has(&waiting.output(), "another has its number");
}

#[tokio::test]
async fn an_agent_that_follows_the_next_step_takes_no_other_proposals_verdict() {
    let board = Board::with(&[("PORT", &free_port().to_string())]).await;
    let opened = board.agent().call("propose_change", json!({ "prompt": "Lost" })).await;
    let uid = opened.data["uid"].as_str().unwrap();
    assert_has(&opened.text, &format!("proposal_id 1 and uid \"{uid}\""));
    let arguments = json!({ "proposal_id": 1, "uid": format!(" {} ", uid.to_uppercase()) });
    board.voter("ada").vote(1, "reject").await.ok();
    board.agent().call("await_decision", arguments.clone()).await.is("REJECTED");
    turn_back(board).await.agent().call("await_decision", arguments).await.refused("another has its number");
}
