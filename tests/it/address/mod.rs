//! Database addresses as people paste them.

mod pgbouncer;
mod tls;

use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use crate::support::*;

/// `{user}`, `{password}` and `{port}` stand for the database's own.
fn address(database: &Database, pattern: &str) -> String {
    let pattern = pattern.replace("{user}", &database.name).replace("{password}", Database::PASSWORD);
    pattern.replace("{port}", &database.port.to_string())
}

fn usual(parameters: &str) -> String {
    format!("postgres://{{user}}:{{password}}@127.0.0.1:{{port}}/postgres?{parameters}")
}

async fn rules_at(database: &Database, pattern: &str, variables: &[(&str, &str)]) -> Finished {
    let mut command = database.command("rules");
    command.env("DATABASE_URL", address(database, pattern)).envs(variables.iter().copied());
    let ended = Finished::of(&mut command, "").await;
    assert_lacks(&ended.stderr, Database::PASSWORD);
    ended
}

#[tokio::test]
async fn every_spelling_of_an_address_works() {
    let folder = tempfile::TempDir::with_prefix_in("voter-socket", "/tmp").unwrap();
    std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    let socket = folder.path().to_str().unwrap();
    let postgres = Postgres::start(&format!("-c fsync=off -k {socket}"));
    let (database, nobody) = (postgres.provision().await, free_port());
    for pattern in [
        "host=127.0.0.1 port={port} user={user} password='{password}' dbname = postgres".to_owned(),
        "postgresql:///postgres?hostaddr=127.0.0.1&port={port}&user={user}&password={password}".to_owned(),
        format!("postgres://{{user}}:{{password}}@127.0.0.1:{nobody},127.0.0.1:{{port}}/postgres"),
        format!("postgres://{{user}}:{{password}}@/postgres?host={socket}&port={{port}}&sslmode=verify-full"),
        format!("postgres://{{user}}:{{password}}@{}:{{port}}/postgres", socket.replace('/', "%2F")),
        usual("target_session_attrs=primary&connect_timeout=10&SSLMode=Prefer"),
        usual("connect_timeout=-1"),
        usual("load_balance_hosts=random&options=-c%20work_mem%3D5MB&application_name=board"),
    ] {
        let ended = rules_at(&database, &pattern, &[]).await;
        assert_eq!((ended.code, ended.stderr.as_str()), (Some(0), ""), "{pattern}");
    }

    let (passfile, port) = (tempfile::NamedTempFile::new().unwrap(), database.port.to_string());
    std::fs::write(&passfile, address(&database, "127.0.0.1:{port}:postgres:{user}:{password}")).unwrap();
    let variables = [("PGHOST", "127.0.0.1"), ("PGPORT", &port), ("PGPASSFILE", passfile.path().to_str().unwrap())];
    rules_at(&database, "postgres://{user}@/postgres", &variables).await.succeeded();
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_or_warned_of_by_name() {
    let database = Postgres::shared().provision().await;
    for parameter in [
        "sslmod=require",
        "sslmode=required",
        "require_auth=scram-sha-256",
        "requirepeer=postgres",
        "gssencmode=require",
        "sslcrl=revoked.pem",
        "ssl_min_protocol_version=TLSv1.3",
        "service=board",
        "channel_binding=always",
        "target_session_attrs=standby",
        "connect_timeout=soon",
        "port=1,2",
        "hostaddr=localhost",
        "sslcert=missing.pem",
    ] {
        let keyword = parameter.split('=').next().unwrap();
        rules_at(&database, &usual(parameter), &[]).await.failed(1, &format!("`{keyword}`"));
    }
    rules_at(&database, &usual("ssl=true"), &[]).await.failed(1, "does not support TLS");
    for (variable, value, refusal) in [
        ("PGREQUIREAUTH", "md5", "PGREQUIREAUTH"),
        ("PGREQUIRESSL", "1", "PGREQUIRESSL"),
        ("PGSSLMODE", "required", "`sslmode`"),
        ("PGCHANNELBINDING", "require", "does not support TLS"),
        ("PGCONNECT_TIMEOUT", "soon", "`connect_timeout`"),
    ] {
        rules_at(&database, &usual(""), &[(variable, value)]).await.failed(1, refusal);
    }
    for password in ["a/{password}", "a?{password}=b"] {
        rules_at(&database, &format!("postgres://{{user}}:{password}@127.0.0.1/postgres"), &[]).await.failed(1, "%2F");
    }

    rules_at(&database, &usual("channel_binding=require"), &[]).await.failed(1, "does not support TLS");
    for unprotected in ["sslmode=disable", "host=/tmp"] {
        let parameters = format!("channel_binding=require&{unprotected}");
        rules_at(&database, &usual(&parameters), &[]).await.failed(1, "`channel_binding=require`");
    }

    let harmless = "keepalives=0&connection_limit=1&gssencmode=disable&ssl_min_protocol_version=TLSv1&sslcrl=";
    let warned = rules_at(&database, &usual(harmless), &[]).await;
    for keyword in ["`keepalives`", "`connection_limit`", "`gssencmode`", "`ssl_min_protocol_version`", "`sslcrl`"] {
        assert_has(&warned.stderr, keyword);
    }
    warned.succeeded();
}

#[tokio::test]
async fn of_several_hosts_the_writable_one_is_used_and_followed() {
    let (first, second) = (Postgres::start("-c fsync=off"), Postgres::start("-c fsync=off"));
    let database = first.provision().await;
    let twin = Database { port: second.port, ..database.clone() };
    let provision = include_str!("../../support/provision.sql").replace("{name}", &twin.name);
    twin.admin(&provision.replace("{password}", Database::PASSWORD)).await;
    rules_at(&twin, &usual(""), &[]).await.succeeded();
    let read_only = |value| format!("ALTER ROLE {} SET default_transaction_read_only = {value}", twin.name);
    twin.admin(&read_only("on")).await;

    let both = format!(
        "postgres://{{user}}:{{password}}@127.0.0.1:{},127.0.0.1:{{port}}/postgres?target_session_attrs=read-write",
        twin.port
    );
    let board = Board::on(database.clone(), &[("DATABASE_URL", &address(&database, &both))]).await;
    board.approved("Before").await;
    assert_eq!((database.count("proposal").await, twin.count("proposal").await), (1, 0));

    first.order("crash").await;
    twin.admin(&read_only("off")).await;
    let propose = async || !board.agent().call("propose_change", json!({ "prompt": "After" })).await.is_error;
    eventually("it has moved to the other host", propose).await;
    board.voter("ada").vote(1, "approve").await.ok();
    assert_eq!(twin.status(1).await, "approved");
}

/// A database of its own for the role, and its address.
async fn encoded_in(encoding: &str) -> (Database, String) {
    let database = Postgres::shared().provision().await;
    let name = &database.name;
    database
        .admin(&format!("CREATE DATABASE {name} OWNER {name} ENCODING {encoding} LOCALE 'C' TEMPLATE template0"))
        .await;
    let url = address(&database, "postgres://{user}:{password}@127.0.0.1:{port}/{user}");
    (database, url)
}

#[tokio::test]
async fn a_database_that_converts_nothing_holds_any_text() {
    let (database, url) = encoded_in("SQL_ASCII").await;
    let board = Board::on(database, &[("DATABASE_URL", &url)]).await;
    let id = board.agent().propose(&"改成蓝色 😀 ".repeat(1_000)).await;
    board.voter("ada").comment(id, "approve", "好").await.ok();
    assert_has(&board.agent().wait(id).await.is("APPROVED").text, "好");
    assert_has(&board.stranger().get("/ui/history?q=蓝色 😀").await.ok().text, "改成蓝色");
}

#[tokio::test]
async fn latin1_is_refused_for_a_new_board_and_an_old_one_still_opens() {
    let (database, url) = encoded_in("LATIN1").await;
    rules_at(&database, &url, &[]).await.failed(1, "createdb --encoding UTF8");

    let tables = format!(
        "CREATE SCHEMA {0}; SET search_path = {0}; {1}",
        database.name,
        include_str!("../../fixtures/node-0.1.sql").split("INSERT").next().unwrap()
    );
    PgConnection::connect(&url).await.unwrap().execute(AssertSqlSafe(tables)).await.unwrap();
    let board = Board::on(database, &[("DATABASE_URL", &url)]).await;
    board.serve.says("the database is in LATIN1").await;

    board.agent().call("propose_change", json!({ "prompt": "改成蓝色" })).await.refused("not in UTF-8");
    let (ada, id) = (board.voter("ada"), board.agent().propose(&"Café ".repeat(100)).await);
    ada.comment(id, "approve", "好").await.refused(422, "not in UTF-8");
    ada.comment(id, "approve", "Très bien").await.ok();
    board.agent().wait(id).await.is("APPROVED");
    for change in ["rule_changes_need_vote=true", "quorum=2"] {
        ada.post("/ui/settings", change).await.ok();
    }
}
