//! Measures `voter run` against its targets. `docs/performance.md` has the latest figures.
//!
//! A release build runs on loopback. PostgreSQL is the benchmark's own, with `fsync` on and 100 connections, and each
//! board has the role and schema that WithVibe would give it. Unless a part says otherwise, a board has 10,000 past
//! proposals and 10 open ones. It is for members, but for those of `sweep`, `limits` and most of `git`.
//!
//! A time or a rate is the median of five runs, after one that warms up. Connections, statements and the memory in
//! `speed` and `idle` are read once. Memory is the proportional set size of `run`, `serve` and `resolve` together.

#![allow(clippy::disallowed_macros, reason = "printing is its job")]

mod bulk;
mod fleet;
mod hook;
mod idle;
mod limits;
mod patches;
mod release;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../it/git/repo.rs"]
mod repo;
mod report;
mod review;
mod site;
mod speed;
mod stdio;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../it/support/mod.rs"]
mod support;

use std::time::Duration;

use support::Postgres;

const PARTS: [&str; 12] =
    ["start", "speed", "stdio", "idle", "crowd", "sweep", "export", "hook", "git", "review", "limits", "fleet"];
const TIME_LIMIT: Duration = Duration::from_mins(40);

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let asked: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let Some(unknown) = asked.iter().find(|part| !PARTS.contains(&part.as_str())) {
        eprintln!("There is no part {unknown:?}. Choose from: {}", PARTS.join(", "));
        std::process::exit(2);
    }
    let postgres = Postgres::start("-c fsync=on -c shared_preload_libraries=pg_stat_statements");
    let measure = async {
        for part in PARTS.into_iter().filter(|part| asked.is_empty() || asked.iter().any(|name| name == part)) {
            let floor = report::Floor::measure(&postgres, part).await;
            match part {
                "start" => idle::start(&postgres, floor).await,
                "speed" => speed::all(&postgres, floor).await,
                "stdio" => stdio::all(&postgres, floor).await,
                "idle" => idle::all(&postgres, floor).await,
                "crowd" => bulk::crowd(&postgres, floor).await,
                "sweep" => bulk::sweep(&postgres, floor).await,
                "hook" => hook::all(&postgres, floor).await,
                "git" => patches::all(&postgres, floor).await,
                "review" => review::all(&postgres, floor).await,
                "limits" => limits::all(&postgres, floor).await,
                "fleet" => fleet::all(&postgres, floor).await,
                _ => bulk::export(&postgres, floor).await,
            }
        }
    };
    tokio::time::timeout(TIME_LIMIT, Box::pin(measure)).await.expect("the benchmark ran out of time");
}
