//! A board that starts, waits, and wakes.
//!
//! It idles until the connections that no waiting call needs have closed, so the first vote pays for a new one.

use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use futures_util::future::join_all;
use serde_json::json;

use crate::fleet;
use crate::release::Release;
use crate::report::Target::AtMost;
use crate::report::{Floor, milliseconds_since, warm};
use crate::site::{Site, memory};
use crate::support::{Browser, Database, Postgres, Process, free_port, pause};

/// Long enough for every connection to close.
const IDLE_SECONDS: u64 = 11;

pub async fn start(postgres: &Postgres, floor: Floor) {
    let first_start = async || {
        let (database, port) =
            (Database { program: Release::Current.program(), ..postgres.provision().await }, free_port());
        let probe = Browser::new(&format!("http://127.0.0.1:{port}"));
        let began = Instant::now();
        let _run = Process::spawn(database.command(&format!("run --port {port}")).env_remove("VOTER_IDENTITY"));
        while probe.get("/health").await.status != 200 {
            pause(2).await;
        }
        [milliseconds_since(began)]
    };
    let [time] = warm(first_start).await;
    floor.report("first start to healthy, on an empty schema", time, "ms", AtMost(200.0));
}

pub async fn all(postgres: &Postgres, floor: Floor) {
    let (site, old) = (Site::with_past(postgres, 10_000).await, Site::of(Release::Baseline, postgres, 10_000).await);
    site.ada.get("/ui").await.ok();
    old.ada.get("/ui").await.ok();
    pause(IDLE_SECONDS * 1_000).await;
    floor.compare("connections", [site.connections().await, old.connections().await], "", AtMost(0.0));
    floor.compare("memory", [site.memory(), old.memory()], "MiB", AtMost(12.0));
    let further = [
        further_board(Release::Current, postgres, &site).await,
        further_board(Release::Baseline, postgres, &old).await,
    ];
    floor.compare("  of each further board", further, "MiB", AtMost(3.0));
    drop(old);
    floor.report("SQL statements a minute; 50 wait and 50 watch", statements(&site).await, "", AtMost(8.0));

    let [vote, deadline] = warm(async || wake(&site).await).await;
    floor.report("first vote after idling → waiting call returns", vote, "ms", AtMost(25.0));
    floor.report("deadline after idling → waiting call returns", deadline, "ms", AtMost(8.0));
}

/// What each of twenty more boards adds to the memory of all. Each has a member, and a vote open.
async fn further_board(release: Release, postgres: &Postgres, first: &Site) -> f64 {
    const BOARDS: u8 = 20;
    let (alone, mut boards) = (first.memory(), Vec::new());
    for _ in 0..BOARDS {
        boards.push(fleet::start(release, postgres).await.0);
    }
    pause(IDLE_SECONDS * 1_000).await;
    (first.memory() + boards.iter().map(memory).sum::<f64>() - alone) / f64::from(BOARDS)
}

async fn statements(site: &Site) -> f64 {
    let database = &site.board.database;
    database.admin("CREATE EXTENSION pg_stat_statements").await;
    let calls = format!("SELECT sum(calls) FROM pg_stat_statements WHERE userid = '{}'::regrole", database.name);
    let _streams = join_all((0..50).map(|_| site.ada.stream())).await;
    site.ada.get("/ui").await.ok();
    pause(5_000).await;
    let before: f64 = database.value(&calls).await;

    let wait = async |index: u64| {
        // Spread out, so that they cannot all share one read.
        pause(index * 300).await;
        loop {
            site.agent.wait(site.open[0]).await.is("STILL_VOTING");
        }
    };
    let _ = tokio::time::timeout(Duration::from_mins(1), join_all((0..50).map(wait))).await;
    database.value::<f64>(&calls).await - before
}

async fn wake(site: &Site) -> [f64; 2] {
    site.board.set_rules("--vote-window-seconds 600").await;
    let voted_on = site.agent.propose("Show order totals with tax.").await;
    site.board.set_rules(&format!("--vote-window-seconds {IDLE_SECONDS}")).await;
    let left = site.agent.call("propose_change", json!({ "prompt": "Left to expire." })).await.data;
    let deadline: DateTime<Utc> = left["voting_ends_at"].as_str().unwrap().parse().unwrap();

    let expiry = async {
        site.agent.wait(left["proposal_id"].as_i64().unwrap()).await.is("EXPIRED");
        (Utc::now() - deadline).as_seconds_f64() * 1_000.0
    };
    tokio::join!(site.time_verdict(voted_on, IDLE_SECONDS * 1_000 + 300), expiry).into()
}
