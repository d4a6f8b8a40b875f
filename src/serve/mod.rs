//! `voter serve`: MCP, the panel and votes.

mod approvals;
mod body;
mod fair_queue;
mod guard;
mod health;
mod http;
mod identity;
mod live;
mod mcp;
mod origin;
mod panel;
mod problem;
mod receipts;
mod threads;
mod unsent;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::{Router, middleware};
use moka::future::Cache;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use health::HealthProblem;
pub use http::{bind, trim_soon};
pub use identity::{Identity, WithVibe};

use crate::domain::{Secret, SecretHash};
use crate::receipt::SigningKey;
use crate::store::Store;
use fair_queue::FairQueue;
use live::LiveBoard;

const MAX_WAITING_CALLS: usize = 2_000;
const MAX_STREAMS: usize = 2_000;
/// Room for every waiting call and stream, and as many again.
const MAX_CONNECTIONS: u16 = 8_000;
const MAX_METRICS_CONNECTIONS: usize = 100;

pub const RESOLVER_ADVICE: &str = "Only the resolver rules on deadlines: an admin should run `voter status`, which says why it has not, \
     or `voter resolve --once`.";

pub struct ServeConfig {
    pub identity: Identity,
    /// Behind WithVibe's proxy, whoever may vote.
    pub is_in_withvibe: bool,
    /// How long one `voter_await_decision` waits.
    pub await_for: Duration,
    pub token: Option<Secret>,
    /// In place of the one in the database.
    pub signing_key: Option<SigningKey>,
}

struct App {
    config: ServeConfig,
    store: Store,
    live: LiveBoard,
    readiness: health::ReadinessCache,
    approvals: approvals::Approvals,
    waiting_calls: Semaphore,
    seen_comments: mcp::SeenComments,
    streams: Arc<Semaphore>,
    /// They use the database one at a time, so that no member queues behind more than one of them.
    strangers: FairQueue,
    /// Sessions whose use was stored since the board in memory was read.
    touched: Cache<SecretHash, ()>,
    code_attempts: panel::CodeAttempts,
    fragments: panel::FragmentCache,
    /// The one that it listens on.
    address: Option<SocketAddr>,
    stop: CancellationToken,
}

/// Serves until `stop`. Until the store is prepared, all that needs it gets an outage.
pub async fn serve(
    listener: TcpListener,
    metrics: Option<TcpListener>,
    store: Store,
    config: ServeConfig,
    stop: CancellationToken,
) {
    let store = store.for_members(config.identity.is_for_members()).in_workspace(config.is_in_withvibe);
    let app = Arc::new(App {
        config,
        live: LiveBoard::follow(&store),
        readiness: health::ReadinessCache::default(),
        approvals: approvals::Approvals::new(store.clone()),
        store,
        waiting_calls: Semaphore::new(MAX_WAITING_CALLS),
        seen_comments: mcp::SeenComments::default(),
        streams: Arc::new(Semaphore::new(MAX_STREAMS)),
        strangers: FairQueue::new(1),
        touched: Cache::builder().time_to_live(Duration::from_hours(1)).build(),
        code_attempts: panel::CodeAttempts::default(),
        fragments: panel::FragmentCache::default(),
        address: listener.local_addr().ok(),
        stop: stop.clone(),
    });
    if let Some(listener) = metrics {
        tokio::spawn(http::serve(
            listener,
            health::metrics::routes(app.clone()),
            MAX_METRICS_CONNECTIONS,
            stop.clone(),
        ));
    }
    let routes = Router::new()
        .merge(health::routes())
        .merge(panel::routes())
        .merge(mcp::routes(&app))
        .layer(middleware::from_fn(threads::assign))
        .layer(middleware::from_fn(body::within_limits))
        .layer(middleware::map_response(unsent::within_limit))
        .layer(middleware::from_fn_with_state(app.clone(), guard::admit))
        // The last layer is the first to see a request.
        .layer(middleware::from_fn(threads::catch_panic))
        .with_state(app);
    http::serve(listener, routes, http::make_room_for(MAX_CONNECTIONS), stop).await;
}
