//! Reaching the database for the first time.

use futures_util::future::join_all;
use sqlx::Executor;

use crate::support::*;

/// No test may reach for WithVibe's real address.
async fn in_withvibe(database: &Database, command: &str) -> (Process, StandIn) {
    let api = StandIn::start().await;
    (
        Process::spawn(
            database
                .command(command)
                .env_remove("VOTER_IDENTITY")
                .env("ENV_ID", "env-1")
                .env("VOTER_WITHVIBE_URL", &api.url),
        ),
        api,
    )
}

async fn with_another_password() -> Database {
    let database = Postgres::shared().provision().await;
    database.admin(&format!("ALTER ROLE {} PASSWORD 'another'", database.name)).await;
    database
}

#[tokio::test]
async fn run_waits_for_a_database_that_is_not_up_yet() {
    let postgres = Postgres::start("");
    let (database, port) = (postgres.provision().await, free_port());
    postgres.order("crash").await;
    let run = Process::spawn(database.command("run").env("PORT", port.to_string()));
    let probe = Browser::new(&format!("http://127.0.0.1:{port}"));
    eventually("it says that it is unhealthy", async || probe.get("/health").await.status == 503).await;
    run.says("trying again").await;

    postgres.order("start").await;
    run.url().await;
    eventually("it is healthy", async || probe.get("/health").await.status == 200).await;
}

#[tokio::test]
async fn a_wrong_password_ends_every_command_with_its_cause() {
    let database = with_another_password().await;
    for (command, code) in [("run", 78), ("serve", 78), ("resolve", 78), ("resolve --once", 1), ("status", 1)] {
        let ended = Finished::of(&mut database.command(command), "").await;
        ended.failed(code, "password authentication failed");
        assert_lacks(&ended.stderr, Database::PASSWORD);
    }
}

#[tokio::test]
async fn in_withvibe_a_refused_password_is_retried() {
    let database = with_another_password().await;
    let (run, _api) = in_withvibe(&database, "run").await;
    run.says("password authentication failed").await;
    database.admin(&format!("ALTER ROLE {} PASSWORD '{}'", database.name, Database::PASSWORD)).await;
    Browser::new(&run.url().await).get("/health").await.ok();
}

#[tokio::test]
async fn in_withvibe_a_refused_password_is_given_up_on_after_thirty_seconds() {
    let began = std::time::Instant::now();
    let (mut serve, _api) = in_withvibe(&with_another_password().await, "serve").await;
    assert_eq!(serve.exit_code().await, Some(78));
    assert!(began.elapsed().as_secs() >= 30);
}

#[tokio::test]
async fn a_taken_port_ends_run() {
    let board = Board::start().await;
    let port = board.url.rsplit(':').next().unwrap();
    Finished::of(board.database.command("run").env("PORT", port), "").await.failed(78, "set PORT");
}

#[tokio::test]
async fn a_schema_from_a_newer_release_is_refused() {
    let board = Board::start().await;
    board.database.execute("INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)").await;
    board.try_cli("status").await.failed(1, "newer release");
    board.try_cli("run").await.failed(78, "newer release");
}

#[tokio::test]
async fn a_missing_schema_is_created_where_that_is_allowed() {
    let database = Postgres::shared().provision().await;
    let schema = format!("Team \"{}\"", &database.name[50..]);
    let status = async || Finished::of(database.command("status").env("PGSCHEMA", &schema), "").await;
    status().await.failed(1, "check PGSCHEMA");
    database.admin(&format!("GRANT CREATE ON DATABASE postgres TO {}", database.name)).await;
    assert_has(&status().await.succeeded(), "Open proposals: 0");
    assert_eq!(database.count(&format!("pg_tables WHERE schemaname = '{schema}' AND tablename = 'vote'")).await, 1);
}

#[tokio::test]
async fn commands_that_start_together_migrate_once_and_a_stuck_board_holds_up_no_other() {
    let (stuck, database) = (Board::start().await.database, Postgres::shared().provision().await);
    stuck.execute("DELETE FROM _sqlx_migrations WHERE version >= 2").await;
    let mut holder = stuck.connect_as_admin().await;
    holder.execute("BEGIN; LOCK TABLE settings").await.unwrap();
    let _migrating = Process::spawn(&mut stuck.command("status"));
    let waiting = format!("pg_stat_activity WHERE wait_event_type = 'Lock' AND usename = '{}'", stuck.name);
    eventually("its migration is stuck", async || stuck.count(&waiting).await == 1).await;

    for finished in join_all((0..8).map(async |_| Finished::of(&mut database.command("rules"), "").await)).await {
        assert_has(&finished.succeeded(), "required_approvals");
    }
    assert_eq!(stuck.count(&waiting).await, 1);
}

#[tokio::test]
async fn twenty_boards_start_at_once_on_a_server_with_a_hundred_connections() {
    // An unoptimised build would spend its seconds of patience on a hundred SCRAM hashes.
    let postgres = Postgres::start("-c max_connections=100 -c fsync=off -c password_encryption=md5");
    let databases = join_all((0..20).map(|_| postgres.provision())).await;
    let runs: Vec<_> = databases.iter().map(|database| Process::spawn(&mut database.command("run"))).collect();
    let work = runs.iter().map(async |run| {
        let ada = Browser::new(&run.url().await).with("x-withvibe-user-id", "ada");
        let agent = Agent(ada.clone());
        assert_eq!(agent.propose("First").await, 1);
        ada.vote(1, "approve").await.ok();
        agent.wait(1).await.is("APPROVED");
    });
    join_all(work).await;
}
