//! A board in constant use.
//!
//! A verdict run times 200 proposals, one after another. A rate run lasts two seconds on 16 connections: twenty voters
//! change their ballots, and the run fails unless each one was written.
//!
//! A verdict costs six round trips to PostgreSQL, and most of its time goes to processes waking in turn. A stream of
//! votes shares transactions, so its cost is drawing the board for each reply.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::release::Release;
use crate::report::Target::{AtLeast, AtMost};
use crate::report::{Floor, RUNS, median, milliseconds_since, percentile, warm};
use crate::site::Site;
use crate::support::{Postgres, pause};

const CONNECTIONS: usize = 16;
const RUN: Duration = Duration::from_secs(2);

pub async fn all(postgres: &Postgres, floor: Floor) {
    let (site, large) = (Site::with_past(postgres, 10_000).await, Site::with_past(postgres, 100_000).await);
    let old = Site::of(Release::Baseline, postgres, 10_000).await;

    // In turns, so that a slow spell of the machine does not fall on one board alone.
    let [typical, slow, old_typical, old_slow] = warm(async || {
        let ([typical, slow], [old_typical, old_slow]) = (verdicts(&site).await, verdicts(&old).await);
        [typical, slow, old_typical, old_slow]
    })
    .await;
    floor.compare("vote sent → waiting call returns, median", [typical, old_typical], "ms", AtMost(floor.commits(6.0)));
    floor.compare("  p99", [slow, old_slow], "ms", AtMost(floor.commits(60.0)));

    let [small, big, before] = warm(async || [votes(&site).await, votes(&large).await, votes(&old).await]).await;
    floor.compare("votes, each answered with the board", [small, before], "/s", AtLeast(before));
    floor.report("  at 100,000 past proposals", big, "/s", AtLeast(0.8 * small));
    let team = Site::with_past(postgres, 10_000).await.with_policies().await;
    let [bound] = warm(async || [votes(&team).await]).await;
    // A fifth more than the 3.6 C that a vote cost in release 0.2, at its best.
    floor.report("  under 100 policies", bound, "/s", AtLeast(1_000.0 / floor.commits(3.6 * 1.2)));
    drop(team);
    let [small, big, before] = warm(async || [pages(&site).await, pages(&large).await, pages(&old).await]).await;
    floor.compare("GET /ui", [small, before], "/s", AtLeast(1.4 * before));
    floor.report("  at 100,000 past proposals", big, "/s", AtLeast(0.8 * small));
    drop(old);

    let [search] = warm(async || [search_in_vain(&large).await]).await;
    floor.report("history search at 100,000, with no match", search, "ms", AtMost(200.0));
    large.board.database.execute(include_str!("../fixtures/plans.sql")).await;
    large.board.database.admin("VACUUM FULL ANALYZE").await;
    large.board.database.admin("CHECKPOINT").await;
    let [search] = warm(async || [search_in_vain(&large).await]).await;
    floor.report("  with details and paths on each", search, "ms", AtMost(200.0));
    // While it runs, the two boards share the program's pages, and PSS would halve them.
    drop(large);
    floor.report("connections at peak", peak_connections(&site).await, "", AtMost(5.0));
    floor.report("memory after load", site.memory(), "MiB", AtMost(40.0));
}

async fn verdicts(site: &Site) -> [f64; 2] {
    let times = site.time_verdicts(&json!({ "prompt": "Show order totals with tax." }), 200, 5).await;
    [median(times.clone()), percentile(times, 99)]
}

/// Requests a second. Each is told its turn.
async fn rate(request: impl AsyncFn(usize)) -> f64 {
    let (began, turns) = (Instant::now(), Cell::new(0_u32));
    let connection = async |_| {
        while began.elapsed() < RUN {
            request(turns.replace(turns.get() + 1) as usize).await;
        }
    };
    join_all((0..CONNECTIONS).map(connection)).await;
    f64::from(turns.get()) / began.elapsed().as_secs_f64()
}

pub async fn votes(site: &Site) -> f64 {
    let database = &site.board.database;
    let ballots = async || database.count("feed_event WHERE kind = 'vote_cast'").await;
    // A ballot that changes nothing is not written, so each run starts from other ones.
    database.execute(&format!("UPDATE vote SET vote = 'abstain' WHERE proposal_id >= {}", site.open[0])).await;
    let (before, sent) = (ballots().await, Cell::new(0));
    let anyone = site.board.stranger();
    let vote = async |turn: usize| {
        let (voter, round) = (&site.voters[turn % site.voters.len()], turn / site.voters.len());
        let (id, vote) = (site.open[round % 10], ["vote=approve", "vote=reject"][round / 10 % 2]);
        let request = anyone.request(Method::POST, &format!("/ui/proposal/{id}/vote"));
        let request = request.header("content-type", "application/x-www-form-urlencoded").body(vote);
        read_board(request.header("cookie", voter)).await;
        sent.set(sent.get() + 1);
    };
    let rate = rate(vote).await;
    assert_eq!(ballots().await - before, sent.get(), "every vote must be a real change");
    rate
}

pub async fn pages(site: &Site) -> f64 {
    rate(async |_| read_board(site.ada.request(Method::GET, "/ui")).await).await
}

/// Does not decode it, since the client shares the processors.
async fn read_board(request: reqwest::RequestBuilder) {
    let mut response = request.send().await.unwrap().error_for_status().unwrap();
    let mut length = 0;
    while let Some(chunk) = response.chunk().await.unwrap() {
        length += chunk.len();
    }
    assert!(length > 10_000, "that was no board");
}

async fn search_in_vain(site: &Site) -> f64 {
    let began = Instant::now();
    let reply = site.ada.get("/ui/history?q=unheard+of").await;
    let time = milliseconds_since(began);
    assert!(reply.ok().text.contains("No proposal matches"));
    time
}

/// With votes, searches and deadlines all at once.
async fn peak_connections(site: &Site) -> f64 {
    site.board.set_rules("--vote-window-seconds 1").await;
    let watch = async {
        let mut peak = 0.0_f64;
        for n in 0..RUNS * 4 {
            site.agent.propose(&format!("Left to expire {n}")).await;
            search_in_vain(site).await;
            peak = peak.max(site.connections().await);
            pause(50).await;
        }
        peak
    };
    tokio::join!(votes(site), watch).1
}
