//! A webhook's cursor into the feed is its delivery job. None of this takes the board's lock.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sqlx::query;
use strum::{Display, EnumString, IntoStaticStr, VariantNames};
use url::Url;

use super::{Outage, Store};
use crate::domain::{Event, Proposal, Time};

#[derive(Debug, Clone, Copy, Serialize, Deserialize, Display, EnumString, IntoStaticStr, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Format {
    Json,
    Slack,
}

/// What it takes to send to a webhook. Its address and secret are credentials, so it has no `Debug`.
#[derive(Deserialize)]
pub struct Recipient {
    pub id: i64,
    pub url: Url,
    pub format: Format,
    pub panel_url: Option<Url>,
    #[serde(with = "hex")]
    pub secret: Vec<u8>,
    pub failures: u32,
    pub created_at: Time,
}

/// A webhook as admins see it.
#[derive(Serialize, Deserialize)]
pub struct Webhook {
    pub id: i64,
    #[serde(rename(serialize = "address"), serialize_with = "serialize_origin")]
    pub url: Url,
    pub format: Format,
    pub pending: i64,
    pub failures: i64,
    pub last_error: Option<String>,
    pub next_try_at: Option<Time>,
}

/// An event that is ours to send until `lease`.
#[derive(Deserialize)]
pub struct Delivery {
    pub to: Recipient,
    pub event: Event,
    /// Absent if an admin has deleted it.
    pub proposal: Option<Proposal>,
    lease: Time,
}

impl Webhook {
    /// As much of the address as is safe to show.
    pub fn address(&self) -> String {
        origin(&self.url)
    }
}

fn origin(url: &Url) -> String {
    format!("{}/…", url.origin().ascii_serialization())
}

fn serialize_origin<S: serde::Serializer>(url: &Url, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&origin(url))
}

macro_rules! recipient {
    () => {
        "(SELECT to_json(r) FROM (SELECT w.id, w.url, w.format, w.panel_url,
            encode(w.secret, 'hex') AS secret, w.failures, w.created_at) r)"
    };
}

impl Store {
    pub async fn add_webhook(
        &self,
        url: &Url,
        format: Format,
        panel_url: Option<&Url>,
        secret: &[u8],
    ) -> Result<i64, Outage> {
        const SQL: &str = "
            INSERT INTO webhook (url, format, panel_url, secret, sent_through)
            VALUES ($1, $2, $3, $4, (SELECT coalesce(max(id), 0) FROM feed_event))
            ON CONFLICT (secret) DO UPDATE SET url = excluded.url
            RETURNING to_json(id)";
        let panel_url = panel_url.map(Url::as_str);
        let statement = || query(SQL).bind(url.as_str()).bind(<&str>::from(format)).bind(panel_url).bind(secret);
        self.writes.fetch(statement).await
    }

    /// Tells whether there was one.
    pub async fn remove_webhook(&self, id: i64) -> Result<bool, Outage> {
        let statement = || query("DELETE FROM webhook WHERE id = $1 RETURNING to_json(id)").bind(id);
        Ok(self.writes.fetch::<Option<i64>>(statement).await?.is_some())
    }

    pub async fn webhooks(&self) -> Result<Vec<Webhook>, Outage> {
        const SQL: &str = concat! {
            "SELECT to_json(ARRAY(SELECT to_json(r) FROM (
                SELECT id, url, format, failures, last_error,
                       CASE WHEN failures > 0 THEN not_before END AS next_try_at,
                       (SELECT count(*)", unsent!(), ") AS pending
                FROM webhook w ORDER BY id) r))"
        };
        self.reads.fetch(|| query(SQL)).await
    }

    pub async fn recipient(&self, id: i64) -> Result<Option<Recipient>, Outage> {
        const SQL: &str = concat! {"SELECT ", recipient!(), " FROM webhook w WHERE id = $1"};
        self.reads.fetch(|| query(SQL).bind(id)).await
    }

    /// The webhook's next event, unless it has none, is backing off, or is leased to another resolver.
    pub async fn claim_delivery(&self, webhook: i64, lease: Duration) -> Result<Option<Delivery>, Outage> {
        const SQL: &str = concat! {
            "UPDATE webhook w SET not_before = clock_timestamp() + make_interval(secs => $2)
             WHERE id = $1 AND not_before <= clock_timestamp() AND (SELECT min(e.id)", unsent!(), ") IS NOT NULL
             RETURNING (
                SELECT json_build_object('to', ", recipient!(), ", 'lease', w.not_before, 'event', ", event!(), ",
                    'proposal', (SELECT ", proposal!(whole), " FROM proposal p WHERE p.id = e.proposal_id))
                ", unsent!(), " ORDER BY e.id LIMIT 1)"
        };
        self.writes.fetch(|| query(SQL).bind(webhook).bind(lease.as_secs_f64())).await
    }

    /// Moves the cursor on. Does nothing if another resolver has taken over the lease.
    pub async fn delivered(&self, delivery: &Delivery) -> Result<(), Outage> {
        const SQL: &str = "
            UPDATE webhook SET sent_through = $3, failures = 0, last_error = NULL, not_before = clock_timestamp()
            WHERE id = $1 AND not_before = $2";
        let Delivery { to, lease, event, .. } = delivery;
        self.writes.fetch(|| query(SQL).bind(to.id).bind(lease).bind(event.id)).await
    }

    pub async fn not_delivered(&self, delivery: &Delivery, error: &str, pause: Duration) -> Result<(), Outage> {
        const SQL: &str = "
            UPDATE webhook
            SET failures = failures + 1, last_error = $3, not_before = clock_timestamp() + make_interval(secs => $4)
            WHERE id = $1 AND not_before = $2";
        let Delivery { to, lease, .. } = delivery;
        self.writes.fetch(|| query(SQL).bind(to.id).bind(lease).bind(error).bind(pause.as_secs_f64())).await
    }
}
