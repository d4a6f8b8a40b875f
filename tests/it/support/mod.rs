//! Real servers and real clients, shared by the tests and the benchmark.

mod board;
mod clients;
mod members;
mod postgres;
mod process;
mod release;
mod stand_in;
mod stdio;
mod workspace;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

pub use board::Board;
pub use clients::{Agent, Answer, Browser, Reply};
pub use members::{Invitation, MEMBERS, Member};
pub use postgres::{Database, Postgres};
pub use process::{Finished, PROGRAM, Process, kibibytes, voter, voter_at};
pub use release::PublishedRelease;
pub use stand_in::{Heard, StandIn};
pub use stdio::StdioServer;
pub use workspace::{Session, Workspace};

/// Only a broken test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(50);

#[track_caller]
pub fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) -> impl Future<Output = ()> {
    let caller = std::panic::Location::caller();
    async move {
        let began = Instant::now();
        while !holds().await {
            assert!(began.elapsed() < PATIENCE, "{caller}: it never came to be that {what}");
            pause(20).await;
        }
    }
}

pub async fn pause(milliseconds: u64) {
    tokio::time::sleep(Duration::from_millis(milliseconds)).await;
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

/// A loopback port that nothing listens on and no other test was given, below those that the system hands out.
pub fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(rand::random_range(10_000..20_000)));
    let is_free = |port: &u16| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok();
    std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed)).find(is_free).unwrap()
}
