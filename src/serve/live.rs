//! The board in memory. One task follows the feed; pages, streams and waiting calls hang off it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep, timeout};

use super::problem::{OUTAGE, Problem};
use crate::domain::{Board, Time};
use crate::store::{Feed, Outage, Store, Topic, Wake};

const PATIENCE: Duration = Duration::from_secs(5);
/// While the database is known to be away, nobody is kept waiting long for the same news.
const PATIENCE_WHILE_AWAY: Duration = Duration::from_secs(1);
const PATIENCE_FOR_HINT: Duration = Duration::from_millis(50);
const MAX_ASKS: usize = 4_096;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Pulse {
    /// The last one known. `None` until the database has first answered.
    pub version: Option<i64>,
    pub is_up: bool,
}

/// The database's clock, which is the one that deadlines go by.
#[derive(Clone, Copy)]
struct Clock {
    showed: Time,
    at: Instant,
}

#[derive(Clone)]
struct Snapshot {
    board: Arc<Board>,
    clock: Clock,
}

/// A wish for a read that starts after it was made.
struct Ask {
    wants_board: bool,
    answer: oneshot::Sender<Option<Snapshot>>,
}

pub struct Live {
    shared: Shared,
    asks: mpsc::Sender<Ask>,
}

#[derive(Clone, Default)]
struct Shared {
    /// `None` while it is out of date and nobody has asked for it.
    snapshot: watch::Sender<Option<Snapshot>>,
    pulse: watch::Sender<Pulse>,
    endings: watch::Sender<()>,
}

impl Live {
    pub fn follow(store: &Store) -> Self {
        let shared = Shared::default();
        let (asks, inbox) = mpsc::channel(MAX_ASKS);
        tokio::spawn(follow(store.feed(Topic::Changes), inbox, shared.clone()));
        Self { shared, asks }
    }

    /// The board, and the database's time.
    pub async fn board(&self) -> Result<(Arc<Board>, Time), Problem> {
        let known = self.shared.snapshot.borrow().clone();
        match known {
            Some(snapshot) => Ok(snapshot.opened()),
            None if self.shared.pulse.borrow().is_up => self.board_within(PATIENCE).await,
            None => self.board_within(PATIENCE_WHILE_AWAY).await,
        }
    }

    /// The board with a write in it. Given its version, this shares the read that its hint sets off.
    pub async fn board_after_write(&self, version: Option<i64>) -> Result<(Arc<Board>, Time), Problem> {
        let mut pulse = self.pulse();
        let heard = timeout(PATIENCE_FOR_HINT, pulse.wait_for(|pulse| pulse.version >= version));
        if version.is_some() && heard.await.is_ok() { self.board().await } else { self.board_within(PATIENCE).await }
    }

    /// Makes sure that whoever wrote will see their own write.
    pub async fn catch_up(&self) {
        self.ask(false, PATIENCE).await;
    }

    pub fn pulse(&self) -> watch::Receiver<Pulse> {
        self.shared.pulse.subscribe()
    }

    /// Changes whenever some vote may have ended, and not with every ballot.
    pub fn endings(&self) -> watch::Receiver<()> {
        self.shared.endings.subscribe()
    }

    async fn board_within(&self, patience: Duration) -> Result<(Arc<Board>, Time), Problem> {
        let snapshot = self.ask(true, patience).await;
        snapshot.map(Snapshot::opened).ok_or_else(|| Problem::unavailable(OUTAGE))
    }

    async fn ask(&self, wants_board: bool, patience: Duration) -> Option<Snapshot> {
        let (answer, answered) = oneshot::channel();
        let asked = async {
            self.asks.send(Ask { wants_board, answer }).await.ok()?;
            answered.await.ok()?
        };
        timeout(patience, asked).await.ok()?
    }
}

impl Snapshot {
    fn new(board: Arc<Board>, now: Time) -> Self {
        Self { board, clock: Clock { showed: now, at: Instant::now() } }
    }

    fn opened(self) -> (Arc<Board>, Time) {
        (self.board, self.clock.showed + self.clock.at.elapsed())
    }
}

async fn follow(mut feed: Feed, mut inbox: mpsc::Receiver<Ask>, shared: Shared) {
    let mut asks: Vec<Ask> = Vec::new();
    loop {
        let wants_board = asks.iter().any(|ask| ask.wants_board);
        let read = shared.read(&mut feed, wants_board).await;
        if read.is_err() {
            shared.snapshot.send_replace(None);
            shared.publish(|pulse| Pulse { is_up: false, ..pulse });
        }
        for ask in asks.drain(..) {
            let _ = ask.answer.send(shared.snapshot.borrow().clone());
        }
        if read.is_err() {
            // However many ask, a database in trouble gets ten attempts a second.
            sleep(Duration::from_millis(100)).await;
        }

        tokio::select! {
            biased;
            count = inbox.recv_many(&mut asks, MAX_ASKS) => if count == 0 { return },
            // Forgetting a quiet board also mends it after an edit by hand, which the feed never hears of.
            wake = feed.wait() => if wake == Wake::Timer { shared.snapshot.send_replace(None); },
        }
    }
}

impl Shared {
    async fn read(&self, feed: &mut Feed, wants_board: bool) -> Result<(), Outage> {
        let Pulse { version, is_up } = *self.pulse.borrow();
        let known = self.snapshot.borrow().clone();
        if let Some(since) = version.filter(|_| is_up && (known.is_some() || !wants_board)) {
            let news = feed.news(since).await?;
            let (version, now, may_end_a_vote) = (news.version, news.now, news.may_end_a_vote());
            let board = match known {
                Some(known) if version == since => Some(known.board),
                Some(known) => known.board.after(news).map(Arc::new),
                None => None,
            };
            if board.is_some() || !wants_board {
                self.update(version, board.map(|board| Snapshot::new(board, now)), may_end_a_vote);
                return Ok(());
            }
        }
        let (board, now) = feed.board().await?;
        self.update(board.version, Some(Snapshot::new(Arc::new(board), now)), true);
        Ok(())
    }

    fn update(&self, version: i64, snapshot: Option<Snapshot>, may_end_a_vote: bool) {
        self.snapshot.send_replace(snapshot);
        if may_end_a_vote {
            self.endings.send_replace(());
        }
        self.publish(|_| Pulse { version: Some(version), is_up: true });
    }

    fn publish(&self, next: impl FnOnce(Pulse) -> Pulse) {
        self.pulse.send_if_modified(|pulse| std::mem::replace(pulse, next(*pulse)) != *pulse);
    }
}
