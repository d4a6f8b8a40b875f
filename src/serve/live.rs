//! The board in memory. One task follows the feed; pages, streams and waiting calls hang off it.
//!
//! With nobody asking, waiting or watching, the task sleeps: it forgets the board and gives its connection back.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep, timeout};

use super::problem::{OUTAGE, Problem};
use crate::domain::{Board, Time};
use crate::store::{Listener, Store};

const READ_TIMEOUT: Duration = Duration::from_secs(5);
/// While the database is known to be away, nobody is kept waiting long for the same news.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(1);
const NOTIFICATION_TIMEOUT: Duration = Duration::from_millis(50);
/// It falls asleep after one to two of these.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// Reading the board afresh mends it after an edit by hand, which the feed never hears of.
const MAX_AGE: Duration = Duration::from_mins(10);
/// Reading more open proposals than this would hold up a verdict, so such a board is read afresh only as it wakes.
const MAX_REREAD: usize = 50;
const MAX_REQUESTS: usize = 4_096;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FeedStatus {
    /// The last one known. `None` while asleep, and until the database has answered.
    pub version: Option<i64>,
    pub is_up: bool,
}

#[derive(Clone)]
struct CachedBoard {
    board: Arc<Board>,
    /// What the database's clock, which deadlines go by, showed at that instant.
    clock: (Time, Instant),
    loaded_at: Instant,
}

/// Answered once a read that started after it has ended.
type ReadWaiter = oneshot::Sender<()>;

pub struct LiveBoard {
    shared: Arc<Shared>,
    requests: mpsc::Sender<ReadWaiter>,
}

#[derive(Default)]
struct Shared {
    /// What the last read gave. `None` while asleep.
    latest: watch::Sender<Option<Result<CachedBoard, Problem>>>,
    status: watch::Sender<FeedStatus>,
    wakeups: watch::Sender<()>,
    is_reading: watch::Sender<bool>,
    was_used: AtomicBool,
}

impl LiveBoard {
    pub fn follow(store: &Store) -> Self {
        let shared = Arc::<Shared>::default();
        let (requests, inbox) = mpsc::channel(MAX_REQUESTS);
        tokio::spawn(shared.clone().run(store.clone(), inbox));
        Self { shared, requests }
    }

    /// The board, and the database's time.
    pub async fn board(&self) -> Result<(Arc<Board>, Time), Problem> {
        self.shared.was_used.store(true, Ordering::Relaxed);
        self.peek().await
    }

    /// Like [`LiveBoard::board`], but after any read that is under way, which may be bringing what a command has just written.
    pub async fn settled_board(&self) -> Result<(Arc<Board>, Time), Problem> {
        let mut is_reading = self.shared.is_reading.subscribe();
        if *is_reading.borrow_and_update() && self.in_memory().is_some() {
            let _ = timeout(OUTAGE_TIMEOUT, is_reading.changed()).await;
        }
        self.board().await
    }

    /// `None` while asleep, and in an outage.
    pub fn in_memory(&self) -> Option<(Arc<Board>, Time)> {
        self.shared.current()?.ok()
    }

    /// Like [`LiveBoard::board`], but it does not keep the board awake. For health checks.
    pub async fn peek(&self) -> Result<(Arc<Board>, Time), Problem> {
        match self.shared.current() {
            Some(Ok(current)) => Ok(current),
            _ => self.read().await,
        }
    }

    /// The board with a write in it. Given its version, this shares the read that its notification sets off.
    pub async fn board_after_write(&self, version: Option<i64>) -> Result<(Arc<Board>, Time), Problem> {
        self.shared.was_used.store(true, Ordering::Relaxed);
        let mut status = self.status();
        let will_hear = version.is_some() && status.borrow().version.is_some();
        let heard = timeout(NOTIFICATION_TIMEOUT, status.wait_for(|status| status.version >= version));
        let board = if will_hear && heard.await.is_ok() { self.peek().await } else { self.read().await };
        // An agent that waits for this verdict is answered before the voter's board is drawn.
        tokio::task::yield_now().await;
        board
    }

    /// Whether anybody but a health check has asked lately, or is waiting or watching.
    pub fn is_in_use(&self) -> bool {
        self.shared.was_used.load(Ordering::Relaxed) || self.shared.has_subscribers()
    }

    /// Runs a write with the board awake, so that the resolver hears of it even if the caller hangs up as it commits.
    pub async fn write<T, E>(&self, write: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        let _keeps_it_awake = self.status();
        if self.in_memory().is_none() {
            let _ = self.requests.try_send(oneshot::channel().0);
        }
        self.shared.was_used.store(true, Ordering::Relaxed);
        let written = write.await?;
        self.catch_up().await;
        Ok(written)
    }

    /// Makes sure that whoever wrote will see their own write.
    pub async fn catch_up(&self) {
        let _ = self.board_after_write(None).await;
    }

    /// Holding this keeps the board awake. Call [`LiveBoard::board`] to wake it.
    pub fn status(&self) -> watch::Receiver<FeedStatus> {
        self.shared.status.subscribe()
    }

    /// Changes whenever some vote may have ended, and not with every ballot. It keeps the board awake too.
    pub fn wakeups(&self) -> watch::Receiver<()> {
        self.shared.wakeups.subscribe()
    }

    async fn read(&self) -> Result<(Arc<Board>, Time), Problem> {
        let limit = if self.shared.status.borrow().is_up { READ_TIMEOUT } else { OUTAGE_TIMEOUT };
        let (request, done) = oneshot::channel();
        let is_done = timeout(limit, async { self.requests.send(request).await.is_ok() && done.await.is_ok() });
        let is_done = is_done.await == Ok(true);
        let latest = self.shared.current().filter(|latest| is_done || latest.is_err());
        latest.unwrap_or_else(|| Err(Problem::unavailable(OUTAGE)))
    }
}

impl Shared {
    async fn run(self: Arc<Self>, store: Store, mut inbox: mpsc::Receiver<ReadWaiter>) {
        store.prepared().await;
        let mut listener = Listener::new(&store);
        loop {
            self.latest.send_replace(None);
            self.publish(|_| FeedStatus { version: None, is_up: true });
            let Some(request) = inbox.recv().await else { return };
            self.follow(&mut listener, &mut inbox, vec![request]).await;
            listener.disconnect();
        }
    }

    /// Returns when it is time to sleep.
    async fn follow(
        &self,
        listener: &mut Listener,
        inbox: &mut mpsc::Receiver<ReadWaiter>,
        mut requests: Vec<ReadWaiter>,
    ) {
        let mut idle = pin!(async {
            // Long enough for those who woke it to take their answer.
            sleep(NOTIFICATION_TIMEOUT).await;
            while self.was_used.swap(false, Ordering::Relaxed) || self.has_subscribers() {
                sleep(IDLE_TIMEOUT).await;
            }
        });
        loop {
            self.is_reading.send_replace(true);
            let read = self.refresh(listener).await;
            self.is_reading.send_replace(false);
            if let Err(problem) = &read {
                self.latest.send_replace(Some(Err(problem.clone())));
                self.publish(|status| FeedStatus { is_up: false, ..status });
            }
            requests.drain(..).for_each(|request| _ = request.send(()));
            if read.is_err() {
                // However many ask, a database in trouble gets ten attempts a second.
                sleep(Duration::from_millis(100)).await;
            }
            tokio::select! {
                biased;
                count = inbox.recv_many(&mut requests, MAX_REQUESTS) => if count == 0 { return },
                () = &mut idle => return,
                () = listener.wait(false) => {}
            }
        }
    }

    async fn refresh(&self, listener: &mut Listener) -> Result<(), Problem> {
        let is_kept = |known: &CachedBoard| known.loaded_at.elapsed() < MAX_AGE || known.board.open.len() > MAX_REREAD;
        let known = self.latest.borrow().clone().and_then(Result::ok).filter(is_kept);
        let (mut kept, mut may_end_a_wait) = (None, true);
        if let Some(CachedBoard { board, loaded_at, .. }) = known.clone() {
            let update = listener.update(board.version).await.map_err(|outage| Problem::of_outage(&outage))?;
            let clock = (update.now, Instant::now());
            may_end_a_wait = update.may_end_a_wait();
            let board = if update.version == board.version { Some(board) } else { board.after(update).map(Arc::new) };
            kept = board.map(|board| CachedBoard { board, clock, loaded_at });
        }
        let cached = if let Some(kept) = kept {
            kept
        } else {
            let (known, loaded_at) = known.map(|known| (known.board, known.loaded_at)).unzip();
            let (board, now) = listener.board(known).await.map_err(|outage| Problem::of_outage(&outage))?;
            may_end_a_wait = true;
            CachedBoard {
                board: Arc::new(board),
                clock: (now, Instant::now()),
                loaded_at: loaded_at.unwrap_or_else(Instant::now),
            }
        };
        let version = Some(cached.board.version);
        self.latest.send_replace(Some(Ok(cached)));
        if may_end_a_wait {
            self.wakeups.send_replace(());
        }
        self.publish(|_| FeedStatus { version, is_up: true });
        Ok(())
    }

    fn has_subscribers(&self) -> bool {
        self.status.receiver_count() + self.wakeups.receiver_count() > 0
    }

    fn current(&self) -> Option<Result<(Arc<Board>, Time), Problem>> {
        let latest = self.latest.borrow().clone()?;
        Some(latest.map(|CachedBoard { board, clock: (showed, at), .. }| (board, showed + at.elapsed())))
    }

    fn publish(&self, next: impl FnOnce(FeedStatus) -> FeedStatus) {
        self.status.send_if_modified(|status| std::mem::replace(status, next(*status)) != *status);
    }
}
