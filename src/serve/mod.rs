//! `voter serve`: MCP, the panel and votes.

mod body;
mod http;
mod identity;
mod live;
mod mcp;
mod origin;
mod panel;
mod problem;
mod unsent;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use http::bind;
pub use identity::{Identity, WithVibe};

use crate::store::Store;
use live::Live;

const MAX_WAITING_CALLS: usize = 2_000;
const MAX_STREAMS: usize = 2_000;

pub const RESOLVER_ADVICE: &str =
    "Only the resolver rules on deadlines: an admin should start `voter resolve`, or run `voter resolve --once`.";

pub struct Config {
    pub identity: Identity,
    /// How long one `voter_await_decision` waits.
    pub await_for: Duration,
    pub token: Option<String>,
}

struct App {
    config: Config,
    store: Store,
    live: Live,
    waiting_calls: Semaphore,
    streams: Arc<Semaphore>,
    stop: CancellationToken,
}

/// Serves until `stop`. Until the store is prepared, all that needs it gets an outage.
pub async fn serve(listener: TcpListener, store: Store, config: Config, stop: CancellationToken) {
    let app = Arc::new(App {
        config,
        live: Live::follow(&store),
        store,
        waiting_calls: Semaphore::new(MAX_WAITING_CALLS),
        streams: Arc::new(Semaphore::new(MAX_STREAMS)),
        stop: stop.clone(),
    });
    let routes = Router::new()
        .route("/health", get(health))
        .merge(panel::routes())
        .route("/mcp", mcp::route(&app))
        .layer(middleware::from_fn(body::within_limits))
        .layer(middleware::map_response(unsent::within_limit))
        .with_state(app);
    http::serve(listener, routes, stop).await;
}

async fn health(State(app): State<Arc<App>>) -> Response {
    let Ok((board, now)) = app.live.board().await else {
        let away = json!({ "ok": false, "error": problem::OUTAGE });
        return (StatusCode::SERVICE_UNAVAILABLE, Json(away)).into_response();
    };
    let overdue = board.overdue(now);
    let mut health = json!({ "ok": true, "overdue": overdue });
    if overdue > 0 {
        health["advice"] = RESOLVER_ADVICE.into();
    }
    Json(health).into_response()
}
