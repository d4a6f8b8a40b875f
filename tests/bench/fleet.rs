//! Many boards on one PostgreSQL with its stock 100 connections. Each has one open proposal, and the part runs once.

use std::cell::Cell;
use std::time::Instant;

use futures_util::future::join_all;

use crate::release::Release;
use crate::report::Target::{self, AtMost};
use crate::report::{Floor, median, milliseconds_since};
use crate::support::{Board, Member, Postgres, pause};

const BOARDS: usize = 500;
const BUSY: usize = 20;
/// Started at a time. A board holds a connection or two for its first seconds.
const WAVE: usize = 10;

pub async fn all(postgres: &Postgres, floor: Floor) {
    let admin = postgres.provision().await;
    assert_eq!(admin.value::<String>("current_setting('max_connections')").await, "100");
    let connections =
        async || admin.value::<f64>("SELECT count(*) FROM pg_stat_activity WHERE usename ~ '^plg_'").await;

    let mut boards = Vec::new();
    while boards.len() < BOARDS {
        while connections().await > 50.0 {
            pause(200).await;
        }
        boards.extend(join_all((0..WAVE).map(|_| start(Release::Current, postgres))).await);
    }
    pause(15_000).await;
    // Over more than one round of the resolvers' slow poll.
    let mut samples = Vec::new();
    for _ in 0..700 {
        samples.push(connections().await);
        pause(100).await;
    }
    floor.report("connections of 500 idle boards, median", median(samples.clone()), "", AtMost(0.0));
    floor.report("  at peak", samples.into_iter().fold(0.0, f64::max), "", Target::None);

    let (peak, is_over) = (Cell::new(0.0_f64), Cell::new(false));
    let watch = async {
        while !is_over.get() {
            peak.set(peak.get().max(connections().await));
            pause(20).await;
        }
    };
    let vote = async {
        let times = join_all(boards.iter().step_by(BOARDS / BUSY).map(|(_, member)| ten_verdicts(member))).await;
        is_over.set(true);
        times.concat()
    };
    let (times, ()) = tokio::join!(vote, watch);
    floor.report("20 of them voting at once: vote → call returns", median(times), "ms", Target::None);
    floor.report("  connections at peak, with nothing refused", peak.get(), "", AtMost(97.0));
}

/// With one member, and a vote open.
pub async fn start(release: Release, postgres: &Postgres) -> (Board, Member) {
    let board = release.start(postgres).await;
    board.set_rules("--vote-window-seconds 86400").await;
    let member = board.member("ada").await;
    member.agent.propose("Left open.").await;
    (board, member)
}

/// Any refusal fails the run.
async fn ten_verdicts(Member { agent, browser: ada, .. }: &Member) -> Vec<f64> {
    let mut times = Vec::new();
    for n in 0..10 {
        let id = agent.propose(&format!("Show order totals with tax on page {n}.")).await;
        let sent = Instant::now();
        let (decision, vote) = tokio::join!(agent.wait(id), ada.vote(id, "approve"));
        times.push(milliseconds_since(sent));
        vote.ok();
        decision.is("APPROVED");
        agent.record(id, "Totals include tax.").await.ok();
    }
    times
}
