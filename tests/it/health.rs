//! The readiness route, `voter status --check` and the metrics.

use axum::http::StatusCode;
use rustix::process::Signal;
use serde_json::Value;
use sqlx::{Connection, Executor, PgConnection};

use crate::support::*;

fn causes(report: &Value) -> Vec<&str> {
    report["problems"].as_array().unwrap().iter().map(|problem| problem["cause"].as_str().unwrap()).collect()
}

async fn comes_to_report(board: &Board, status: u16, expected: &[&str]) {
    eventually(&format!("it reports {expected:?}"), async || {
        let reply = board.stranger().get("/health/ready").await;
        reply.status == status && causes(&reply.json()) == expected
    })
    .await;
}

/// The route and the command give the same causes.
async fn both_report(board: &Board, status: u16, expected: &[&str]) {
    comes_to_report(board, status, expected).await;
    let checked = board.try_cli("status --check --json").await;
    assert_eq!(causes(&checked.stdout.parse().unwrap()), expected);
    assert_eq!(checked.code, Some((!expected.is_empty()).into()));
}

async fn end_sessions(database: &Database) {
    let sessions = format!("pg_stat_activity WHERE usename = '{}'", database.name);
    database.admin(&format!("SELECT pg_terminate_backend(pid, 5000) FROM {sessions}")).await;
}

#[tokio::test]
async fn a_resolver_is_missed_when_it_is_gone_and_blamed_when_it_is_stuck() {
    let board = Board::start().await;
    both_report(&board, 503, &["no_resolver"]).await;
    board.stranger().get("/health").await.ok();
    let resolver = board.resolver().await;
    both_report(&board, 200, &[]).await;
    end_sessions(&board.database).await;
    pause(1_100).await;
    both_report(&board, 200, &[]).await;

    resolver.signal(Signal::STOP);
    board.agent().propose("Late").await;
    board.database.execute("UPDATE proposal SET voting_ends_at = now() - interval '1 min'").await;
    both_report(&board, 503, &["resolver_stuck"]).await;
    assert_lacks(&board.cli("status").await, "Start `voter resolve`");
    resolver.signal(Signal::KILL);
    both_report(&board, 503, &["no_resolver"]).await;
}

#[tokio::test]
async fn whatever_fails_every_write_is_named() {
    let board = Board::start().await;
    let (database, _resolver) = (&board.database, board.resolver().await);
    both_report(&board, 200, &[]).await;

    let full = "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
                CREATE TRIGGER no_room BEFORE INSERT ON feed_event EXECUTE FUNCTION no_room()";
    database.execute(full).await;
    both_report(&board, 503, &["disk_full"]).await;
    board.voter("ada").post("/ui/settings", "quorum=2").await.refused(503, "takes no writes");
    database
        .execute(&format!("DROP FUNCTION no_room CASCADE; REVOKE INSERT ON feed_event FROM {}", database.name))
        .await;
    both_report(&board, 503, &["database_error"]).await;
    database.execute(&format!("GRANT INSERT ON feed_event TO {}", database.name)).await;

    let mut holder = database.connect_as_admin().await;
    holder.execute("BEGIN; SELECT FROM settings FOR UPDATE").await.unwrap();
    both_report(&board, 503, &["locked"]).await;
    holder.close().await.unwrap();

    for (value, status, expected) in [("on", 503, &["read_only"][..]), ("off", 200, &[])] {
        database.admin(&format!("ALTER ROLE {} SET default_transaction_read_only = {value}", database.name)).await;
        end_sessions(database).await;
        both_report(&board, status, expected).await;
    }
    assert_eq!(board.agent().propose("First").await, 1);
    assert_eq!(database.count("feed_event").await, 1);
}

#[tokio::test]
async fn a_database_that_is_full_of_clients_or_away_is_named() {
    let postgres = Postgres::start("-c fsync=off");
    let board = Board::on(postgres.provision().await, &[]).await;
    let mut held = Vec::new();
    eventually("every connection is taken", async || {
        held.extend(PgConnection::connect(&board.database.url()).await);
        held.len() == 10
    })
    .await;
    comes_to_report(&board, 503, &["no_connections"]).await;
    board.try_cli("status --check").await.failed(1, "CONNECTION LIMIT");

    postgres.order("crash").await;
    comes_to_report(&board, 503, &["database_unreachable"]).await;
    board.try_cli("status --check").await.failed(1, "Check that PostgreSQL is running");
}

#[tokio::test]
async fn a_sleeping_board_is_ready_and_probes_leave_it_asleep() {
    let (database, metrics) = (Postgres::shared().provision().await, format!("127.0.0.1:{}", free_port()));
    let serve = Process::spawn(database.command("run").env("VOTER_METRICS_ADDRESS", &metrics));
    let mut board = Board { url: serve.url().await, serve, database };
    eventually("the resolver has started too", async || board.database.count("resolver").await == 1).await;
    eventually("no connection is left", async || board.database.connections().await == 0).await;
    eventually("it sleeps right after a probe", async || {
        board.stranger().get("/health/ready").await.ok();
        assert_has(&Browser::new(&format!("http://{metrics}")).get("/metrics").await.text, "voter_ready 1");
        pause(1_100).await;
        board.database.connections().await == 0
    })
    .await;

    board.serve.signal(Signal::TERM);
    board.serve.exit_code().await;
    assert_has(&board.cli("status").await, "No resolver is running");
}

#[tokio::test]
async fn metrics_count_the_whole_board_on_a_port_of_their_own() {
    let (plain, receiver) = (Board::start().await, StandIn::start().await);
    plain.cli(&format!("webhook add {}", receiver.url)).await;
    receiver.answer(StatusCode::GONE);
    plain.approved("Before this server started").await;
    let expired = plain.agent().propose("Unseen").await;
    plain.database.execute("UPDATE proposal SET created_at = created_at - interval '100 s'").await;
    plain.database.end_voting(expired).await;
    plain.cli("resolve --once").await;
    plain.database.end_voting(plain.agent().propose("Overdue").await).await;

    let address = format!("127.0.0.1:{}", free_port());
    let board = Board::on(plain.database.clone(), &[("VOTER_METRICS_ADDRESS", &address)]).await;
    let scraper = Browser::new(&format!("http://{address}"));
    scraper.get("/metrics").await.ok();
    board.approved("After").await;
    pause(1_100).await;
    let metrics = scraper.get("/metrics").await.text;
    for line in [
        r#"voter_verdicts_total{verdict="approved"} 2"#,
        r#"voter_verdicts_total{verdict="rejected"} 0"#,
        r#"voter_verdicts_total{verdict="expired"} 1"#,
        r#"voter_time_to_verdict_seconds_bucket{le="60.0"} 1"#,
        r#"voter_time_to_verdict_seconds_bucket{le="300.0"} 3"#,
        "voter_open_votes 1",
        "voter_overdue_votes 1",
        r#"voter_webhook_backlog{webhook="1"} 7"#,
        r#"voter_problems{cause="webhook_stopped"} 1"#,
        r#"voter_problems{cause="disk_full"} 0"#,
        "voter_ready 0",
    ] {
        assert_has(&metrics, &format!("\n{line}\n"));
    }
    assert_eq!((board.stranger().get("/metrics").await.status, scraper.get("/ui").await.status), (404, 404));

    let _resolver = board.resolver().await;
    both_report(&board, 200, &["webhook_stopped"]).await;
}
