//! Tells open panels that the board has changed. Neither route causes a query while the board is awake.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use futures_util::{Stream, StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::domain::words;
use crate::serve::live::FeedStatus;
use crate::serve::problem::Problem;
use crate::serve::{App, MAX_STREAMS};

/// WithVibe's proxy keeps our side open after the browser has left.
const LIFETIME: Duration = Duration::from_mins(4);
/// A page that misses two of these stops saying that it is live.
const HEARTBEAT: Duration = Duration::from_secs(5);

pub async fn version(State(app): State<Arc<App>>) -> Result<Json<Value>, Problem> {
    let (read, known) = (app.live.settled_board().await, app.live.status().borrow().version);
    let version = read.map(|(board, _)| board.version).or_else(|problem| known.ok_or(problem))?;
    Ok(Json(json!({ "version": version })))
}

pub async fn stream(State(app): State<Arc<App>>) -> Result<impl IntoResponse, Problem> {
    let permit = app.streams.clone().try_acquire_owned().map_err(|_| {
        Problem::unavailable(format!("The limit of {} streams is reached.", words::grouped(MAX_STREAMS)))
    })?;
    let status = app.live.status();
    // Wakes the board. If that fails, the stream says so.
    let _ = app.live.board().await;
    let events = updates(status).take_until(app.stop.clone().cancelled_owned()).map(move |status| {
        let _held_by_the_stream = &permit;
        let data = json!({ "version": status.version, "up": status.is_up });
        Ok::<_, Infallible>(Event::default().data(data.to_string()))
    });
    Ok(([("cache-control", "no-cache, no-transform"), ("x-accel-buffering", "no")], Sse::new(events)))
}

/// The status now, at every change, and again after a silence.
fn updates(mut status: watch::Receiver<FeedStatus>) -> impl Stream<Item = FeedStatus> {
    status.mark_changed();
    let updates = stream::unfold(status, async |mut status| {
        timeout(HEARTBEAT, status.changed()).await.unwrap_or(Ok(())).ok()?;
        let latest = *status.borrow_and_update();
        Some((latest, status))
    });
    updates.take_until(sleep(LIFETIME))
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_idle_stream_is_never_silent_for_long_and_ends_after_four_minutes() {
        let (_board, status) = watch::channel(FeedStatus::default());
        let began = Instant::now();
        let seconds: Vec<_> = updates(status).map(|_| began.elapsed().as_secs()).collect().await;
        assert_eq!(seconds, (0..240).step_by(5).collect::<Vec<_>>());
        assert_eq!(began.elapsed().as_secs(), 240);
    }
}
