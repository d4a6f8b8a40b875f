//! Leasing a webhook's next event, and noting what came of it.

use std::time::Duration;

use sqlx::types::Text;
use sqlx::{query, query_as};
use url::Url;

use super::WebhookFormat;
use crate::domain::{Event, Proposal, Time};
use crate::store::rows::{self, Verbosity};
use crate::store::{Outage, Store};

/// What it takes to send to a webhook. Its address and secret are credentials, so it has no `Debug`.
pub struct Recipient {
    pub id: i64,
    pub url: Text<Url>,
    pub format: Text<WebhookFormat>,
    pub panel_url: Option<Text<Url>>,
    pub secret: Vec<u8>,
    pub failures: i32,
    pub created_at: Time,
}

/// An event that is ours to send until `lease`.
pub struct Delivery {
    pub to: Recipient,
    pub event: Event,
    /// Absent if an admin has deleted it.
    pub proposal: Option<Proposal>,
    lease: Time,
}

#[derive(Clone, Copy)]
pub enum Retry {
    After(Duration),
    WhenResumed,
}

impl Store {
    pub async fn recipient(&self, id: i64) -> Result<Option<Recipient>, Outage> {
        let one = || {
            query_as!(
                Recipient,
                r#"SELECT id, url AS "url: _", format AS "format: _", panel_url AS "panel_url: _",
                          secret, failures, created_at
                   FROM webhook WHERE id = $1"#,
                id
            )
        };
        self.retry(|| one().fetch_optional(&self.reads)).await
    }

    /// The webhook's next event, unless it has none, is stopped or backing off, or is leased to another resolver.
    pub async fn lease_delivery(&self, webhook: i64, lease: Duration) -> Result<Option<Delivery>, Outage> {
        let leased = || {
            query!(
                r#"UPDATE webhook SET not_before = clock_timestamp() + make_interval(secs => $2)
               WHERE id = $1 AND stopped_at IS NULL AND not_before <= clock_timestamp()
                   AND sent_through < (SELECT max(id) FROM webhook_event)
               RETURNING not_before, (SELECT min(id) FROM webhook_event WHERE id > sent_through) AS "event!""#,
                webhook,
                lease.as_secs_f64()
            )
        };
        let Some(leased) = self.retry(|| leased().fetch_optional(&self.writes)).await? else { return Ok(None) };
        let to = self.recipient(webhook).await?;
        let event = self.retry(|| rows::events_after(&self.reads, leased.event - 1, 1)).await?.pop();
        let Some((to, event)) = to.zip(event) else { return Ok(None) };
        let proposal = self.proposals(event.proposal_id.as_slice(), Verbosity::Full).await?.pop();
        Ok(Some(Delivery { to, event, proposal, lease: leased.not_before }))
    }

    /// Moves the cursor on. Does nothing if another resolver has taken over the lease.
    pub async fn delivered(&self, Delivery { to, lease, event, .. }: &Delivery) -> Result<(), Outage> {
        let update = || {
            query!(
                "UPDATE webhook SET sent_through = $3, failures = 0, last_error = NULL, not_before = clock_timestamp()
                 WHERE id = $1 AND not_before = $2",
                to.id,
                lease,
                event.id
            )
        };
        self.retry(|| update().execute(&self.writes)).await.map(drop)
    }

    pub async fn not_delivered(&self, delivery: &Delivery, error: &str, retry: Retry) -> Result<(), Outage> {
        let error = self.storable(error);
        let pause = if let Retry::After(pause) = retry { Some(pause.as_secs_f64()) } else { None };
        let update = || {
            query!(
                "UPDATE webhook SET failures = failures + 1, last_error = $3,
                    not_before = clock_timestamp() + make_interval(secs => coalesce($4::float8, 0)),
                    stopped_at = CASE WHEN $4 IS NULL THEN clock_timestamp() END
                 WHERE id = $1 AND not_before = $2",
                delivery.to.id,
                delivery.lease,
                error,
                pause
            )
        };
        self.retry(|| update().execute(&self.writes)).await.map(drop)
    }
}
