//! What the resolver does, and what happens without one.

use futures_util::future::join_all;
use sqlx::Executor;

use crate::support::*;

#[tokio::test]
async fn a_deadline_is_ruled_on_though_nobody_waits() {
    let board = Board::ruled_by("--vote-window-seconds 1").await;
    let _resolver = board.resolver().await;
    let id = board.agent().propose("Unseen").await;
    eventually("it expires", async || board.database.status(id).await == "expired").await;
    assert_eq!(board.database.count("proposal WHERE resolved_at >= voting_ends_at").await, 1);
}

#[tokio::test]
async fn the_resolver_wakes_a_waiting_call() {
    let board = Board::start().await;
    let _resolver = board.resolver().await;
    board.agent().propose("Later").await;
    board.set_rules("--vote-window-seconds 1").await;
    let id = board.agent().propose("Sooner").await;
    board.agent().wait(id).await.is("EXPIRED");
}

#[tokio::test]
async fn the_majority_wins_and_a_tie_or_no_quorum_expires() {
    let board = Board::ruled_by("--required-approvals 5 --required-rejections 5 --quorum 2").await;
    let ballots =
        ["approve abstain", "reject reject approve", "approve reject", "abstain abstain", "approve", "reject"];
    for votes in ballots {
        let id = board.agent().propose(votes).await;
        for (n, vote) in votes.split(' ').enumerate() {
            board.voter(&format!("voter-{n}")).vote(id, vote).await.ok();
        }
        board.database.end_voting(id).await;
    }
    board.agent().propose("Not due").await;

    insta::assert_snapshot!(board.cli("resolve --once").await, @r"
    #1 approved: majority at the deadline, 1 for and 0 against
    #2 rejected: majority at the deadline, 1 for and 2 against
    #3 expired: tied at the deadline, 1 each
    #4 expired: nobody approved or rejected by the deadline
    #5 expired: no quorum at the deadline, 1 of 2 ballots
    #6 expired: no quorum at the deadline, 1 of 2 ballots
    Ruled on 6 proposals; delivered 0 webhook events.
    ");
    assert_eq!(board.cli("resolve --once").await, "Ruled on 0 proposals; delivered 0 webhook events.\n");
}

#[tokio::test]
async fn with_no_resolver_ballots_close_and_everything_says_so() {
    let board = Board::ruled_by("--vote-window-seconds 1").await;
    let id = board.agent().propose("Overdue").await;
    eventually("it is overdue", async || board.stranger().get("/health").await.ok().json()["overdue"] == 1).await;

    board.voter("ada").vote(id, "approve").await.refused(409, "deadline");
    let (waiting, page) = (board.agent().wait(id).await, board.stranger().get("/ui").await);
    let (health, status) = (board.stranger().get("/health").await, board.cli("status").await);
    for said in [&waiting.is("STILL_VOTING").text, &page.shown(".card"), &health.text, &status] {
        assert_has(said, "voter resolve --once");
    }
    assert_eq!(board.database.status(id).await, "voting");

    board.cli("resolve --once").await;
    board.agent().wait(id).await.is("EXPIRED");
    assert_eq!(board.stranger().get("/health").await.text, r#"{"ok":true,"overdue":0}"#);
}

#[tokio::test]
async fn a_vote_that_waits_for_the_lock_until_past_the_deadline_is_late() {
    let board = Board::start().await;
    let id = board.agent().propose("Close call").await;
    let mut holder = board.database.connect_as_admin().await;
    holder.execute("BEGIN; SELECT FROM settings FOR UPDATE").await.unwrap();

    let deadline_passes = async {
        let waiting =
            format!("pg_stat_activity WHERE wait_event_type = 'Lock' AND usename = '{}'", board.database.name);
        eventually("the vote waits", async || board.database.count(&waiting).await == 1).await;
        holder.execute("UPDATE proposal SET voting_ends_at = clock_timestamp(); COMMIT").await.unwrap();
    };
    let ada = board.voter("ada");
    tokio::join!(ada.vote(id, "approve"), deadline_passes).0.refused(409, "deadline");
}

#[tokio::test]
async fn a_vote_racing_its_deadline_yields_one_verdict() {
    let board = Board::ruled_by("--vote-window-seconds 1").await;
    let _resolvers = (board.resolver().await, board.resolver().await);
    let race = async |n: u64| {
        pause(n * 20).await;
        let id = board.agent().propose(&format!("Race {n}")).await;
        pause(950 + n * 3).await;
        (id, board.voter("ada").vote(id, "approve").await.status)
    };
    for (id, status) in join_all((0..25).map(race)).await {
        eventually("it is decided", async || board.database.status(id).await != "voting").await;
        let outcome = (status, board.database.status(id).await);
        assert!(matches!((outcome.0, &*outcome.1), (200, "approved") | (409, "expired")), "{outcome:?}");
        assert_eq!(board.database.verdict_events(id).await, 1);
    }
}

#[tokio::test]
async fn resolvers_share_a_backlog_and_one_bad_row_holds_up_no_other() {
    let board = Board::start().await;
    let backlog = "
        INSERT INTO proposal (prompt, voting_ends_at, rules) VALUES ('Damaged', now() - interval '1 day', '{}');
        INSERT INTO proposal (prompt, voting_ends_at, rules)
        SELECT 'Overdue', now(), to_jsonb(settings) FROM settings, generate_series(1, 300)";
    board.database.execute(backlog).await;

    let (_resolver, once) = tokio::join!(board.resolver(), board.try_cli("resolve --once"));
    assert_eq!(once.code, Some(1));
    assert_has(&once.stdout, "#1 not ruled on");
    assert_eq!(board.database.count("proposal WHERE status = 'expired'").await, 300);
    assert_eq!(board.database.count("feed_event WHERE kind = 'proposal_expired'").await, 300);
}
