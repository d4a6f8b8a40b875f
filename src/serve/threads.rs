//! The server's own thread takes votes and carries every socket. A request whose cost its caller chooses gets another
//! thread for all of its work, so a route is safe for votes unless [`ThreadGroup::of`] names it as one that stays.

use std::cell::Cell;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::body::SMALL;
use super::identity::Caller;
use super::problem::Problem;

const LONGEST_WAIT: Duration = Duration::from_secs(8);
/// So much text takes a few milliseconds to draw at worst, and mostly less than a change of threads.
const LIGHT_BYTES: usize = 32 * 1024;

thread_local! {
    static IS_IN_A_GROUP: Cell<bool> = const { Cell::new(false) };
}

/// Each has threads of its own, so that a crowd in one holds up no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadGroup {
    /// The server's own thread.
    Votes,
    /// A vote that brings a review along.
    Reviews,
    /// A long board, or a long proposal's state, as the answer to a post.
    Answers,
    /// The answer to a waiting call, if that takes a query or is long.
    Verdicts,
    /// Each may hold two patches of 8 MiB.
    Pages,
    Agents,
    Strangers,
}

impl ThreadGroup {
    /// `self`, if this much text is worth a thread.
    pub fn if_heavy(self, bytes: usize) -> Self {
        if bytes > LIGHT_BYTES { self } else { Self::Votes }
    }

    fn of(request: &Request) -> Self {
        let path = request.uri().path();
        let is_known = matches!(request.extensions().get(), Some(Caller { principal: Ok(_), .. }));
        match path {
            // These choose for themselves, by the tool and by the size of the board.
            "/mcp" | "/mcp/" | "/ui" | "/ui/app" => Self::Votes,
            _ if is_known && path.starts_with("/mcp/") => Self::Agents,
            _ if request.body().size_hint().lower() > SMALL as u64 => {
                if is_known {
                    Self::Reviews
                } else {
                    Self::Strangers
                }
            }
            _ if !request.method().is_safe() => Self::Votes,
            "/" | "/ui/version" | "/ui/events" => Self::Votes,
            _ if ["/health", "/ui/assets/", "/ui/join/"].iter().any(|start| path.starts_with(start)) => Self::Votes,
            _ => Self::Pages,
        }
    }

    fn threads(self) -> Option<&'static Semaphore> {
        static REVIEWS: Semaphore = Semaphore::const_new(4);
        static ANSWERS: Semaphore = Semaphore::const_new(4);
        static VERDICTS: Semaphore = Semaphore::const_new(4);
        static PAGES: Semaphore = Semaphore::const_new(3);
        static AGENTS: Semaphore = Semaphore::const_new(12);
        static STRANGERS: Semaphore = Semaphore::const_new(1);
        match self {
            Self::Votes => None,
            Self::Reviews => Some(&REVIEWS),
            Self::Answers => Some(&ANSWERS),
            Self::Verdicts => Some(&VERDICTS),
            Self::Pages => Some(&PAGES),
            Self::Agents => Some(&AGENTS),
            Self::Strangers => Some(&STRANGERS),
        }
    }

    /// Where cores are short, votes come first. Agents yield less, as they may hold the board's lock.
    fn niceness(self) -> i32 {
        match self {
            Self::Votes | Self::Reviews | Self::Answers | Self::Verdicts => 0,
            Self::Agents => 5,
            Self::Pages | Self::Strangers => 10,
        }
    }

    /// Work that has a thread already keeps it. Dropping this ends the work where it next waits, and a panic is a 500.
    pub async fn run<T: Send + 'static>(self, work: impl Future<Output = T> + Send + 'static) -> Result<T, Problem> {
        let Some(threads) = self.threads().filter(|_| !IS_IN_A_GROUP.get()) else {
            return AssertUnwindSafe(work).catch_unwind().await.map_err(|_| panicked());
        };
        let busy = || Problem::unavailable("Too many large requests are being worked on at once. Try again.");
        let thread = timeout(LONGEST_WAIT, threads.acquire()).await.map_err(|_| busy())?;
        let (runtime, abandoned) = (Handle::current(), CancellationToken::new());
        let _abandons_when_dropped = abandoned.clone().drop_guard();
        let (sender, done) = oneshot::channel();
        // A new one each time, since a thread cannot take back the priority that it gave up.
        let spawned = std::thread::Builder::new().spawn(move || {
            let _held_until_done = thread;
            IS_IN_A_GROUP.set(true);
            // Only on Linux is this the thread's own.
            if cfg!(target_os = "linux") {
                let _ = rustix::process::nice(self.niceness());
            }
            let _ = sender.send(runtime.block_on(abandoned.run_until_cancelled(work)));
        });
        spawned.map_err(|_| busy())?;
        done.await.ok().flatten().ok_or_else(panicked)
    }
}

/// The panic's own words are in the log by then.
fn panicked() -> Problem {
    Problem::new(
        StatusCode::INTERNAL_SERVER_ERROR,
        "Voter met a bug of its own. An admin can find it in the server's log.",
    )
}

pub async fn assign(request: Request, next: Next) -> Response {
    ThreadGroup::of(&request).run(next.run(request)).await.into_response()
}

/// For the layers that come before a request has its thread.
pub async fn catch_panic(request: Request, next: Next) -> Response {
    ThreadGroup::Votes.run(next.run(request)).await.into_response()
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Barrier};

    use axum::routing::get;
    use axum::{Router, middleware};
    use tokio::net::TcpListener;
    use tokio::sync::Notify;

    use super::*;
    use crate::web_client;

    /// Returns a function that gives the status of a request.
    async fn serve(routes: Router) -> impl AsyncFn(&str, &str) -> u16 {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url: url::Url = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        tokio::spawn(axum::serve(listener, routes.layer(middleware::from_fn(assign))).into_future());
        let client = web_client::builder(&url, Duration::from_secs(50)).build().unwrap();
        async move |method, path| {
            client.request(method.parse().unwrap(), url.join(path).unwrap()).send().await.unwrap().status().as_u16()
        }
    }

    #[tokio::test]
    async fn a_panic_is_a_500_on_any_thread_and_costs_no_place() {
        let fail = async || -> () { panic!("a bug") };
        let status = serve(Router::new().fallback(get(fail).post(fail))).await;
        for _ in 0..5 {
            assert_eq!([status("GET", "/page").await, status("POST", "/vote").await], [500, 500]);
        }
    }

    #[tokio::test]
    async fn a_vote_is_taken_while_a_route_that_nobody_thought_of_computes() {
        let (began, end) = (Arc::new(Notify::new()), Arc::new(Barrier::new(2)));
        let (has_begun, may_end) = (began.clone(), end.clone());
        let compute = async move || {
            has_begun.notify_one();
            may_end.wait();
        };
        let status = serve(Router::new().fallback(get(compute).post(async || ()))).await;
        let vote = async {
            began.notified().await;
            let voted = status("POST", "/vote").await;
            end.wait();
            voted
        };
        assert_eq!(tokio::join!(status("GET", "/new"), vote), (200, 200));
    }
}
