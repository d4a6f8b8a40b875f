//! Whether the board is alive, whether it works, and its metrics. Asking does not keep an idle board awake.

mod findings;
pub mod metrics;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use moka::future::Cache;
use serde_json::json;

pub use findings::{Cause, Finding};

use super::{App, RESOLVER_ADVICE, problem};
use crate::store::Checkup;

/// A checkup takes the board's lock, and anyone may ask for one. All who ask within a second share it.
pub struct Reports(Cache<(), Arc<Report>>);

struct Report {
    /// `None` if the database could not be asked.
    checkup: Option<Checkup>,
    findings: Vec<Finding>,
}

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/health", get(health)).route("/health/ready", get(readiness))
}

async fn health(State(app): State<Arc<App>>) -> Response {
    let Ok((board, now)) = app.live.peek().await else {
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

async fn readiness(State(app): State<Arc<App>>) -> Response {
    let report = Report::latest(&app).await;
    let status = if report.is_ready() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(json!({ "ready": report.is_ready(), "problems": report.findings }))).into_response()
}

impl Default for Reports {
    fn default() -> Self {
        Self(Cache::builder().time_to_live(Duration::from_secs(1)).build())
    }
}

impl Report {
    async fn latest(app: &App) -> Arc<Self> {
        app.reports.0.get_with((), Box::pin(async { Arc::new(Self::new(app).await) })).await
    }

    async fn new(app: &App) -> Self {
        let checkup = async {
            if app.live.peek().await.is_err() {
                // Read again, to learn why.
                app.store.board().await?;
            }
            app.store.checkup().await
        };
        let checkup = checkup.await;
        hang_up_if_idle(app).await;
        let findings = checkup.as_ref().map_or_else(|outage| vec![Finding::of_outage(outage)], Finding::all);
        Self { checkup: checkup.ok(), findings }
    }

    fn is_ready(&self) -> bool {
        !self.findings.iter().any(|finding| finding.cause.stops_the_board())
    }
}

/// Else a probe every few seconds would keep the connection for ever.
async fn hang_up_if_idle(app: &App) {
    if !app.live.is_in_use() {
        app.store.disconnect().await;
    }
}
