//! Reads every request's body before its handler runs, within limits of size, time and memory.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::problem::Problem;

pub const MAX_BYTES: usize = 1024 * 1024;
const PATIENCE: Duration = Duration::from_secs(10);

/// Bodies up to this size are always taken, so that a flood of large ones cannot stop a vote.
const SMALL: usize = 16 * 1024;
/// The bytes that all larger bodies may hold together.
static ROOM: Semaphore = Semaphore::const_new(16 * MAX_BYTES);

pub async fn within_limits(request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let declared = body.size_hint().lower();
    let mut chunks = body.into_data_stream();
    let problem = match timeout(PATIENCE, read(&mut chunks, declared)).await {
        Ok(Ok((bytes, _room))) => {
            return next.run(Request::from_parts(parts, Body::from(bytes))).await;
        }
        Ok(Err(problem)) => problem,
        Err(_) => Problem::new(StatusCode::REQUEST_TIMEOUT, "The request took more than 10 seconds to arrive."),
    };
    // A client that is cut off while it sends never sees the reason.
    let discard = async { while let Some(Ok(_)) = chunks.next().await {} };
    let _ = timeout(Duration::from_secs(1), discard).await;
    problem.into_response()
}

async fn read(chunks: &mut BodyDataStream, declared: u64) -> Result<(Vec<u8>, Vec<SemaphorePermit<'static>>), Problem> {
    let too_large = || Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "The request is larger than the limit of 1 MiB.");
    if declared > MAX_BYTES as u64 {
        return Err(too_large());
    }
    let (mut bytes, mut room) = (Vec::new(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "The request was cut off."))?;
        if bytes.len() + chunk.len() > MAX_BYTES {
            return Err(too_large());
        }
        if bytes.len() + chunk.len() > SMALL {
            let taken = ROOM.try_acquire_many(chunk.len().try_into().unwrap_or(u32::MAX));
            room.push(
                taken.map_err(|_| Problem::unavailable("Too many large requests are arriving at once. Try again."))?,
            );
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok((bytes, room))
}
