//! Tells open panels that the board has changed. Neither route touches the database.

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
use crate::serve::live::Pulse;
use crate::serve::problem::Problem;
use crate::serve::{App, MAX_STREAMS};

/// WithVibe's proxy keeps our side open after the browser has left.
const LIFETIME: Duration = Duration::from_mins(4);
/// A hop may cut a stream that is silent for 30 s.
const HEARTBEAT: Duration = Duration::from_secs(20);

pub async fn version(State(app): State<Arc<App>>) -> Result<Json<Value>, Problem> {
    let known = app.live.pulse().borrow().version;
    let version = match known {
        Some(version) => version,
        None => app.live.board().await?.0.version,
    };
    Ok(Json(json!({ "version": version })))
}

pub async fn stream(State(app): State<Arc<App>>) -> Result<impl IntoResponse, Problem> {
    let place = app.streams.clone().try_acquire_owned().map_err(|_| {
        Problem::unavailable(format!("The limit of {} streams is reached.", words::grouped(MAX_STREAMS)))
    })?;
    let events = beats(app.live.pulse()).take_until(app.stop.clone().cancelled_owned()).map(move |pulse| {
        let _held_by_the_stream = &place;
        let data = json!({ "version": pulse.version, "up": pulse.is_up });
        Ok::<_, Infallible>(Event::default().data(data.to_string()))
    });
    Ok(([("cache-control", "no-cache, no-transform"), ("x-accel-buffering", "no")], Sse::new(events)))
}

/// The pulse now, at every change, and again after a silence.
fn beats(mut pulse: watch::Receiver<Pulse>) -> impl Stream<Item = Pulse> {
    pulse.mark_changed();
    let beats = stream::unfold(pulse, async |mut pulse| {
        timeout(HEARTBEAT, pulse.changed()).await.unwrap_or(Ok(())).ok()?;
        let latest = *pulse.borrow_and_update();
        Some((latest, pulse))
    });
    beats.take_until(sleep(LIFETIME))
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_idle_stream_is_never_silent_for_long_and_ends_after_four_minutes() {
        let (_board, pulse) = watch::channel(Pulse::default());
        let began = Instant::now();
        let seconds: Vec<_> = beats(pulse).map(|_| began.elapsed().as_secs()).collect().await;
        assert_eq!(seconds, (0..240).step_by(20).collect::<Vec<_>>());
        assert_eq!(began.elapsed().as_secs(), 240);
    }
}
