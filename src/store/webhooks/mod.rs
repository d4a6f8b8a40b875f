//! A webhook's cursor into the feed is its delivery job. None of this takes the board's lock.

mod delivery;

use sqlx::{PgExecutor, query, query_as, query_scalar};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};
use url::Url;

pub use delivery::{Delivery, Recipient, Retry};

use super::listener::JOBS;
use super::{Outage, Store, rows};
use crate::domain::{Event, Time};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum WebhookFormat {
    Json,
    Slack,
}

/// A webhook as admins see it.
pub struct Webhook {
    pub id: i64,
    url: String,
    pub format: String,
    pub pending: i64,
    pub failures: i32,
    pub last_error: Option<String>,
    pub next_try_at: Option<Time>,
    pub is_stopped: bool,
    pub skipped: Vec<i64>,
}

impl Webhook {
    /// As much of the address as is safe to show.
    pub fn address(&self) -> String {
        Url::parse(&self.url).map_or("(not valid)".into(), |url| format!("{}/…", url.origin().ascii_serialization()))
    }
}

pub(super) async fn all(db: impl PgExecutor<'_>) -> sqlx::Result<Vec<Webhook>> {
    let all = query_as!(
        Webhook,
        r#"SELECT id, url, format, failures, last_error, stopped_at IS NOT NULL AS "is_stopped!", skipped,
                  CASE WHEN failures > 0 AND stopped_at IS NULL THEN not_before END AS next_try_at,
                  (SELECT count(*) FROM webhook_event WHERE id > sent_through) AS "pending!"
           FROM webhook ORDER BY id"#
    );
    all.fetch_all(db).await
}

impl Store {
    pub async fn add_webhook(
        &self,
        url: &Url,
        format: WebhookFormat,
        panel_url: Option<&Url>,
        secret: &[u8],
    ) -> Result<i64, Outage> {
        let insert = || {
            query_scalar!(
                "INSERT INTO webhook (url, format, panel_url, secret, sent_through)
             VALUES ($1, $2, $3, $4, (SELECT coalesce(max(id), 0) FROM feed_event))
             ON CONFLICT (secret) DO UPDATE SET url = excluded.url RETURNING id",
                url.as_str(),
                <&str>::from(format),
                panel_url.map(Url::as_str),
                secret
            )
        };
        self.retry(|| insert().fetch_one(&self.writes)).await
    }

    /// If there was one, tells how many events it had yet to get.
    pub async fn remove_webhook(&self, id: i64) -> Result<Option<i64>, Outage> {
        let delete = || {
            query_scalar!(
                r#"DELETE FROM webhook WHERE id = $1
                   RETURNING (SELECT count(*) FROM webhook_event WHERE id > sent_through) AS "pending!""#,
                id
            )
        };
        self.retry(|| delete().fetch_optional(&self.writes)).await
    }

    pub async fn webhooks(&self) -> Result<Vec<Webhook>, Outage> {
        self.retry(|| all(&self.reads)).await
    }

    /// Passes over the webhook's next event, and returns it. A stopped webhook stays stopped.
    pub async fn skip_event(&self, webhook: i64) -> Result<Option<Event>, Outage> {
        let next = || {
            query_scalar!(
                "SELECT min(id) FROM webhook_event WHERE id > (SELECT sent_through FROM webhook WHERE id = $1)",
                webhook
            )
        };
        let Some(event) = self.retry(|| next().fetch_one(&self.reads)).await? else { return Ok(None) };
        // It names the event, so that sending this statement twice cannot skip two.
        let skip = || {
            query!(
                "UPDATE webhook SET sent_through = $2, skipped = skipped || $2::bigint, not_before = clock_timestamp(),
                    failures = CASE WHEN stopped_at IS NULL THEN 0 ELSE failures END,
                    last_error = CASE WHEN stopped_at IS NOT NULL THEN last_error END
                 WHERE id = $1 AND sent_through < $2",
                webhook,
                event
            )
        };
        self.retry(|| skip().execute(&self.writes)).await?;
        self.notify_resolvers().await?;
        Ok(self.retry(|| rows::events_after(&self.reads, event - 1, 1)).await?.pop())
    }

    /// Ends a stop or a back-off.
    pub async fn resume_webhook(&self, id: i64, new_url: Option<&Url>) -> Result<(), Outage> {
        // Without a failure, `not_before` is the lease of a delivery under way.
        let resume = || {
            query!(
                "UPDATE webhook SET url = coalesce($2, url), stopped_at = NULL, failures = 0, last_error = NULL,
                    not_before = CASE WHEN failures > 0 THEN clock_timestamp() ELSE not_before END
                 WHERE id = $1",
                id,
                new_url.map(Url::as_str)
            )
        };
        self.retry(|| resume().execute(&self.writes)).await?;
        self.notify_resolvers().await
    }

    /// For a job that comes with no event.
    async fn notify_resolvers(&self) -> Result<(), Outage> {
        let channel = self.channel().await;
        self.retry(|| query!("SELECT FROM pg_notify($1, $2)", channel, JOBS).execute(&self.writes)).await.map(drop)
    }
}
