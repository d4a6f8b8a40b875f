//! Sending the feed's milestones to webhooks: in order, at least once, signed.

mod cut;
mod message;
mod send;

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::Utc;
use reqwest::StatusCode;
use tokio::time::Instant;

use super::JobResult;
use crate::store::{Delivery, Outage, Recipient, Retry, Store, WebhookFormat};
use send::{SendError, send};

/// The least that Standard Webhooks recommends.
const SEND_TIMEOUT: Duration = Duration::from_secs(15);
/// Outlasts `SEND_TIMEOUT`, so that no other resolver sends the event meanwhile.
const LEASE: Duration = Duration::from_secs(20);
const LONGEST_BACK_OFF: Duration = Duration::from_mins(10);
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);

pub(super) async fn deliver_next(store: &Store, webhook: i64) -> Result<Option<JobResult>, Outage> {
    let Some(delivery) = store.lease_delivery(webhook, LEASE).await? else { return Ok(None) };
    let event = delivery.event.id;
    let failure = match deliver(&delivery).await {
        Ok(is_cut) => {
            return store.delivered(&delivery).await.map(|()| Some(JobResult::Delivered { webhook, event, is_cut }));
        }
        Err(failure) => failure,
    };
    let retry = retry(&delivery.to, &failure);
    store.not_delivered(&delivery, &failure.error, retry).await?;
    Ok(Some(JobResult::NotDelivered { webhook, event, error: failure.error, retry }))
}

/// Tells whether the message had to be cut to fit.
async fn deliver(delivery: &Delivery) -> Result<bool, SendError> {
    let (to, id, until) = (&delivery.to, message_id(delivery), Instant::now() + SEND_TIMEOUT);
    let whole = message::about(delivery);
    let mut sent = send(to, &id, &whole, until).await.map(|()| false);
    for limits in cut::STEPS {
        if sent.as_ref().is_err_and(|failure| failure.status == Some(StatusCode::PAYLOAD_TOO_LARGE))
            && let Some(shorter) = cut::shortened(&whole, limits)
        {
            sent = send(to, &id, &shorter, until).await.map(|()| true);
        }
    }
    sent
}

/// The same on every try. The times set it apart from another board's, and from that of an event which had the
/// same number before a restore.
fn message_id(Delivery { to, event, .. }: &Delivery) -> String {
    format!("msg_{}_{}_{}", to.created_at.timestamp_micros(), event.id, event.at.timestamp_micros())
}

fn retry(to: &Recipient, failure: &SendError) -> Retry {
    match (failure.status.map(|status| status.as_u16()), *to.format) {
        // Slack's mean a bad message, a ban, and a revoked address or a lost channel.
        (Some(410), _) | (Some(400 | 403 | 404), WebhookFormat::Slack) => Retry::WhenResumed,
        _ => {
            // Spread, so that a receiver that comes back does not hear from every board at once.
            let pause = back_off(to.failures).mul_f64(rand::random_range(1.0..1.1));
            Retry::After(pause.max(failure.retry_after.min(LONGEST_RETRY_AFTER)))
        }
    }
}

fn back_off(failures: i32) -> Duration {
    let mut pauses = ExponentialBuilder::new().with_max_delay(LONGEST_BACK_OFF).with_max_times(20).build();
    pauses.nth(failures.try_into().unwrap_or_default()).unwrap_or(LONGEST_BACK_OFF)
}

pub async fn send_test(to: &Recipient) -> Result<(), String> {
    let id = format!("msg_test_{}", Utc::now().timestamp_micros());
    send(to, &id, &message::test(*to.format), Instant::now() + SEND_TIMEOUT).await.map_err(|failure| failure.error)
}

/// A secret as receivers' libraries take it.
pub fn printable(secret: &[u8]) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(secret))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_pause_doubles_up_to_ten_minutes() {
        let pauses = [0, 1, 5, 9, 10, i32::MAX].map(|failures| super::back_off(failures).as_secs());
        assert_eq!(pauses, [1, 2, 32, 512, 600, 600]);
    }
}
