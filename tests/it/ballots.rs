//! Ballots that wait for the lock together, and so share a transaction.

use futures_util::future::join_all;
use sqlx::Executor;

use crate::support::{Board, eventually, pause};

/// Sends these approvals while the lock is held, and returns the status of each.
async fn approve_together(board: &Board, ballots: &[(&str, i64)]) -> Vec<u16> {
    let waiting = format!("pg_stat_activity WHERE usename = '{}' AND wait_event_type = 'Lock'", board.database.name);
    let mut holder = board.database.connect_as_admin().await;
    holder.execute("BEGIN; SELECT FROM settings FOR UPDATE").await.unwrap();
    let release = async {
        eventually("a vote waits", async || board.database.count(&waiting).await == 1).await;
        pause(700).await;
        holder.execute("COMMIT").await.unwrap();
    };
    let votes = join_all(ballots.iter().map(async |(voter, id)| board.voter(voter).vote(*id, "approve").await.status));
    tokio::join!(votes, release).0
}

#[tokio::test]
async fn none_counts_after_the_one_that_decides() {
    let board = Board::ruled_by("--required-approvals 4").await;
    let id = board.agent().propose("Rename").await;
    let mut statuses = approve_together(&board, &["a", "b", "c", "d", "e", "f"].map(|voter| (voter, id))).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 200, 200, 200, 409, 409]);
    assert_eq!(board.database.count("vote").await, 4);
    assert_eq!(board.database.value::<usize>("SELECT count(DISTINCT xmin::text) FROM vote").await, 1);
    assert_eq!((&*board.database.status(id).await, board.database.verdict_events(id).await), ("approved", 1));
}

#[tokio::test]
async fn one_person_counts_once() {
    let board = Board::ruled_by("--required-approvals 2").await;
    let (id, other) = (board.agent().propose("Rename").await, board.agent().propose("Move").await);
    let ballots = [("ada", id), ("ADA", id), ("ada", other), ("Ada", id)];
    assert_eq!(approve_together(&board, &ballots).await, [200; 4]);
    assert_eq!(board.database.count("vote").await, 2);
    assert_eq!(board.database.count("feed_event WHERE kind = 'vote_cast'").await, 2);
    assert_eq!(board.database.count("proposal WHERE status = 'voting'").await, 2);
}

#[tokio::test]
async fn one_that_fails_takes_no_other_along() {
    let board = Board::ruled_by("--required-approvals 5").await;
    let (id, damaged) = (board.agent().propose("Rename").await, board.agent().propose("Move").await);
    board.database.execute("ALTER TABLE vote ADD CHECK (voter <> 'refused')").await;
    board.database.execute(&format!("UPDATE proposal SET rules = '{{}}' WHERE id = {damaged}")).await;
    let ballots = [("a", id), ("b", 99), ("refused", id), ("c", id), ("d", damaged), ("e", id), ("f", id)];
    let statuses = approve_together(&board, &ballots).await;
    assert_eq!(statuses, [200, 404, 503, 200, 500, 200, 200]);
    assert_eq!(board.database.value::<String>("SELECT string_agg(voter, '' ORDER BY voter) FROM vote").await, "acef");
    assert_eq!(board.database.status(id).await, "voting");
}
