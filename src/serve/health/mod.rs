//! Whether the board is alive, whether it works, and its metrics. Asking does not keep an idle board awake.

pub mod metrics;
mod problems;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use moka::future::Cache;
use serde_json::json;

pub use problems::{HealthProblem, ProblemCause};

use super::{App, RESOLVER_ADVICE, problem};
use crate::store::HealthCheck;

/// A health check takes the board's lock, and anyone may ask for one. All who ask within a second share it.
pub struct ReadinessCache(Cache<(), Arc<Readiness>>);

struct Readiness {
    /// `None` if the database could not be asked.
    health_check: Option<HealthCheck>,
    problems: Vec<HealthProblem>,
}

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/health", get(health)).route("/health/ready", get(ready))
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

async fn ready(State(app): State<Arc<App>>) -> Response {
    let readiness = Readiness::latest(&app).await;
    let status = if readiness.is_ready() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(json!({ "ready": readiness.is_ready(), "problems": readiness.problems }))).into_response()
}

impl Default for ReadinessCache {
    fn default() -> Self {
        Self(Cache::builder().time_to_live(Duration::from_secs(1)).build())
    }
}

impl Readiness {
    async fn latest(app: &App) -> Arc<Self> {
        app.readiness.0.get_with((), Box::pin(async { Arc::new(Self::new(app).await) })).await
    }

    async fn new(app: &App) -> Self {
        let health_check = async {
            if app.live.peek().await.is_err() {
                // Read again, to learn why.
                app.store.board().await?;
            }
            app.store.health_check().await
        };
        let health_check = health_check.await;
        hang_up_if_idle(app).await;
        let problems =
            health_check.as_ref().map_or_else(|outage| vec![HealthProblem::of_outage(outage)], HealthProblem::all);
        Self { health_check: health_check.ok(), problems }
    }

    fn is_ready(&self) -> bool {
        !self.problems.iter().any(|problem| problem.cause.stops_the_board())
    }
}

/// Else a probe every few seconds would keep the connection for ever.
async fn hang_up_if_idle(app: &App) {
    if !app.live.is_in_use() {
        app.store.disconnect().await;
    }
}
