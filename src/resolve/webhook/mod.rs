//! Sending the feed's milestones to webhooks: in order, at least once, signed.

mod message;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use serde_json::Value;
use sha2::Sha256;

use super::Outcome;
use crate::domain::Time;
use crate::store::{Outage, Recipient, Store};
use crate::web_client;

const PATIENCE: Duration = Duration::from_secs(10);
/// Outlasts `PATIENCE`, so that no other resolver sends the event meanwhile.
const LEASE: Duration = Duration::from_secs(15);
const LONGEST_BACK_OFF: Duration = Duration::from_mins(10);
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);

pub struct NotTaken {
    pub error: String,
    retry_after: Duration,
}

pub(super) async fn deliver_next(store: &Store, webhook: i64) -> Result<Option<Outcome>, Outage> {
    let Some(delivery) = store.claim_delivery(webhook, LEASE).await? else { return Ok(None) };
    let (to, event) = (&delivery.to, delivery.event.id);
    // The same on every try, and unlike that of any other board which shares the receiver.
    let id = format!("msg_{}_{event}", to.created_at.timestamp_micros());
    let Err(NotTaken { error, retry_after }) = send(to, &id, &message::about(&delivery)).await else {
        store.delivered(&delivery).await?;
        return Ok(Some(Outcome::Delivered { webhook, event }));
    };
    let pause = back_off(to.failures).max(retry_after.min(LONGEST_RETRY_AFTER));
    store.not_delivered(&delivery, &error, pause).await?;
    Ok(Some(Outcome::NotDelivered { webhook, event, error, pause }))
}

pub async fn send_test(to: &Recipient) -> Result<(), NotTaken> {
    send(to, &format!("msg_test_{}", Utc::now().timestamp_micros()), &message::test(to.format)).await
}

/// A secret as receivers' libraries take it.
pub fn printable(secret: &[u8]) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(secret))
}

fn back_off(failures: u32) -> Duration {
    Duration::from_secs(2_u64.saturating_pow(failures)).min(LONGEST_BACK_OFF)
}

async fn send(to: &Recipient, id: &str, message: &Value) -> Result<(), NotTaken> {
    let (body, timestamp) = (message.to_string(), Utc::now().timestamp());
    let mut signer = Hmac::<Sha256>::new_from_slice(&to.secret).expect("HMAC takes a key of any length");
    signer.update(format!("{id}.{timestamp}.{body}").as_bytes());
    let signature = BASE64_STANDARD.encode(signer.finalize().into_bytes());

    let unreached = |error| NotTaken { error: web_client::cause(error), retry_after: Duration::ZERO };
    let client = web_client::builder(&to.url, PATIENCE).build().map_err(unreached)?;
    let request = client
        .post(to.url.clone())
        .header(CONTENT_TYPE, "application/json")
        .header("webhook-id", id)
        .header("webhook-timestamp", timestamp)
        .header("webhook-signature", format!("v1,{signature}"));
    let response = request.body(body).send().await.map_err(unreached)?;
    if response.status().is_success() {
        return Ok(());
    }
    let retry_after =
        response.headers().get(RETRY_AFTER).and_then(|value| pause_asked(value.to_str().ok()?, Utc::now()));
    let error = format!("it answered {}", response.status());
    Err(NotTaken { error, retry_after: retry_after.unwrap_or_default() })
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

    #[test]
    fn the_pause_doubles_up_to_ten_minutes() {
        let pauses = [0, 1, 5, 9, 10, u32::MAX].map(|failures| super::back_off(failures).as_secs());
        assert_eq!(pauses, [1, 2, 32, 512, 600, 600]);
    }
}
