//! The door for the commands beside the agent. It carries what a tool call cannot: 8 MiB, bytes that are not UTF-8,
//! and batches.

mod json;
mod login;
mod proposals;
mod watch;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};

use crate::domain::PatchRole;
use crate::serve::App;

pub fn all() -> Router<Arc<App>> {
    let patch = |role| get(move |call, id| proposals::patch(call, id, role));
    Router::new()
        .route("/mcp/proposals", post(proposals::propose))
        .route("/mcp/proposals/{id}/record", post(proposals::record))
        .route("/mcp/proposals/{id}/patch", patch(PatchRole::Proposed))
        .route("/mcp/proposals/{id}/recorded-patch", patch(PatchRole::Recorded))
        .route("/mcp/proposals/{id}/receipt", post(proposals::receipt))
        .route("/mcp/board", get(proposals::board_file))
        .route("/mcp/lookup", post(proposals::lookup))
        .route("/mcp/proposals/{id}/runs", post(watch::add_run))
        .route("/mcp/caller", get(watch::caller))
        .route("/mcp/coverage", post(watch::coverage))
        .route("/mcp/unapproved-changes", post(watch::report))
        .route("/mcp/login", post(login::start))
        .route("/mcp/login/poll", post(login::poll))
        .route("/mcp/logout", post(login::log_out))
        .route("/register", post(login::refuse_oauth))
        // `body::within_limits` has already bounded it.
        .layer(DefaultBodyLimit::disable())
}
