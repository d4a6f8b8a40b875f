//! One signed request, and what its receiver answered.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use serde_json::Value;
use sha2::Sha256;
use tokio::time::Instant;
use url::{Position, Url};

use crate::domain::{Time, text};
use crate::store::Recipient;
use crate::web_client;

const REASON_BYTES: usize = 4_096;
const REASON_CHARACTERS: usize = 200;
/// A shorter piece of an address is a word like `hooks`, and no secret.
const SHORTEST_SECRET: usize = 6;

pub struct SendError {
    pub error: String,
    /// `None` if there was no answer.
    pub status: Option<StatusCode>,
    pub retry_after: Duration,
}

pub async fn send(to: &Recipient, id: &str, message: &Value, until: Instant) -> Result<(), SendError> {
    let (body, timestamp) = (message.to_string(), Utc::now().timestamp());
    let mut signer = Hmac::<Sha256>::new_from_slice(&to.secret).expect("HMAC takes a key of any length");
    signer.update(format!("{id}.{timestamp}.{body}").as_bytes());
    let signature = BASE64_STANDARD.encode(signer.finalize().into_bytes());

    let unreached = |error| SendError { error: web_client::cause(error), status: None, retry_after: Duration::ZERO };
    let client = web_client::builder(&to.url, until - Instant::now()).build().map_err(unreached)?;
    let request = client
        .post(to.url.0.clone())
        .header(CONTENT_TYPE, "application/json")
        .header("webhook-id", id)
        .header("webhook-timestamp", timestamp)
        .header("webhook-signature", format!("v1,{signature}"));
    let response = request.body(body).send().await.map_err(unreached)?;
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    let retry_after =
        response.headers().get(RETRY_AFTER).and_then(|value| pause_asked(value.to_str().ok()?, Utc::now()));
    let error = match without_secrets(&beginning_of(response).await, &to.url).trim() {
        "" => format!("it answered {status}"),
        reason => format!("it answered {status}: {}", text::headline(reason, REASON_CHARACTERS)),
    };
    Err(SendError { error, status: Some(status), retry_after: retry_after.unwrap_or_default() })
}

async fn beginning_of(mut response: Response) -> String {
    let mut bytes = Vec::new();
    while bytes.len() < REASON_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        bytes.extend_from_slice(&chunk);
    }
    text::one_line(&String::from_utf8_lossy(&bytes))
}

/// An error page often repeats the address that was asked for.
fn without_secrets(reason: &str, url: &Url) -> String {
    let pieces = url[Position::BeforePath..].split(['/', '?', '&', '=']).chain([url.username()]).chain(url.password());
    let secrets = pieces.filter(|piece| piece.len() >= SHORTEST_SECRET);
    secrets.fold(reason.to_owned(), |reason, secret| {
        reason.replace(secret, "***").replace(&*percent_encoding::percent_decode_str(secret).decode_utf8_lossy(), "***")
    })
}

/// `Retry-After` holds seconds or a date.
fn pause_asked(value: &str, now: Time) -> Option<Duration> {
    let until_date = || (DateTime::parse_from_rfc2822(value).ok()?.to_utc() - now).to_std().ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_receiver_may_ask_for_seconds_or_a_date() {
        let now = "2026-12-25T10:00:00Z".parse().unwrap();
        let pauses = ["7", "Fri, 25 Dec 2026 10:02:00 GMT", "soon"].map(|value| super::pause_asked(value, now));
        assert_eq!(pauses.map(|pause| pause.map(|pause| pause.as_secs())), [Some(7), Some(120), None]);
    }
}
