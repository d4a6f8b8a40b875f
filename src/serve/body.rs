//! Reads the body of each request that the guard has let in before its handler runs, within limits of size, time and memory.
//!
//! tower's limit counts requests, not bytes. With 16 places, 16 stalled uploads kept a small post out; with
//! places for all waiting calls, 500 stalled uploads held 521 MiB.

use std::future::ready;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::identity::Caller;
use super::problem::Problem;

const MIB: usize = 1024 * 1024;
/// A client that writes only ASCII takes six bytes for each `\u` escape. It counts as two, so that what fits in
/// UTF-8 fits that way too.
const ESCAPE_REBATE: usize = 4;
pub const MAX_BYTES: usize = 3 * MIB;

/// Bodies up to this size are always taken, so that a flood of large ones cannot stop a vote.
pub const SMALL: usize = 16 * 1024;
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

struct BodyLimits {
    bytes: usize,
    /// Before any rebate.
    sent_bytes: usize,
    time: Duration,
    /// The bytes that all bodies past `SMALL` may hold together.
    room: Semaphore,
}

static USUAL: BodyLimits = BodyLimits {
    bytes: MIB,
    sent_bytes: MAX_BYTES,
    time: Duration::from_secs(10),
    room: Semaphore::const_new(16 * MIB),
};
/// For the largest patch in base64, and its commits.
static PATCHES: BodyLimits = BodyLimits {
    bytes: 12 * MIB,
    sent_bytes: 12 * MIB,
    time: Duration::from_mins(1),
    room: Semaphore::const_new(48 * MIB),
};

/// For the routes that anyone may use, so that they take no room from those who are known.
static STRANGERS: BodyLimits =
    BodyLimits { bytes: MIB, sent_bytes: MIB, time: Duration::from_secs(10), room: Semaphore::const_new(4 * MIB) };

/// Drops a body as it arrives, for a while. A client that is cut off while it sends never sees why it was refused.
pub fn discard(body: Body) {
    if !body.is_end_stream() {
        tokio::spawn(timeout(
            DISCARD_TIMEOUT,
            body.into_data_stream().take_while(|chunk| ready(chunk.is_ok())).count(),
        ));
    }
}

pub async fn within_limits(request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let limits = match parts.extensions.get() {
        Some(Caller { principal: Ok(_), .. }) if parts.uri.path().starts_with("/mcp/proposals") => &PATCHES,
        Some(Caller { principal: Ok(_), .. }) => &USUAL,
        _ => &STRANGERS,
    };
    let declared = body.size_hint().lower();
    let mut chunks = body.into_data_stream();
    let problem = match timeout(limits.time, read(&mut chunks, declared, limits)).await {
        Ok(Ok((bytes, _room))) => {
            return next.run(Request::from_parts(parts, Body::from(bytes))).await;
        }
        Ok(Err(problem)) => problem,
        Err(_) => Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("The request took more than {} seconds to arrive.", limits.time.as_secs()),
        ),
    };
    discard(Body::from_stream(chunks));
    problem.into_response()
}

async fn read(
    chunks: &mut BodyDataStream,
    declared: u64,
    limits: &'static BodyLimits,
) -> Result<(Vec<u8>, Vec<SemaphorePermit<'static>>), Problem> {
    let too_large = || {
        Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("The request is larger than the limit of {} MiB.", limits.bytes / MIB),
        )
    };
    if declared > limits.sent_bytes as u64 {
        return Err(too_large());
    }
    let (mut bytes, mut room) = (Vec::new(), Vec::new());
    let (mut escapes, mut searched) = (0, 0);
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "The request was cut off."))?;
        if bytes.len() + chunk.len() > limits.sent_bytes {
            return Err(too_large());
        }
        if bytes.len() + chunk.len() > SMALL {
            let taken = limits.room.try_acquire_many(chunk.len().try_into().unwrap_or(u32::MAX));
            room.push(
                taken.map_err(|_| Problem::unavailable("Too many large requests are arriving at once. Try again."))?,
            );
        }
        bytes.extend_from_slice(&chunk);
        if bytes.len() > limits.bytes {
            escapes += bytes[searched..].windows(2).filter(|pair| pair == br"\u").count();
            searched = bytes.len() - 1;
            if bytes.len() > limits.bytes + escapes * ESCAPE_REBATE {
                return Err(too_large());
            }
        }
    }
    Ok((bytes, room))
}
