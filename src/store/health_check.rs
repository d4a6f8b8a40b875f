//! The facts behind `voter status`, the readiness route and the metrics.

use std::time::Duration;

use sqlx::types::Text;
use sqlx::{Connection, Executor, PgConnection, query, query_as};

use super::schedule::HEARTBEAT_EXPIRY;
use super::{Outage, OutageKind, Store, Webhook, webhooks};
use crate::domain::{ProposalId, Verdict};

/// A working resolver is never this late.
const LATE: Duration = Duration::from_secs(10);

/// A write that fits into a page of a table says nothing of the disk, so this spills a small temporary file.
const USE_THE_DISK: &str = "SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 5000)";
/// Waits longer than a frozen process can keep the lock. The id is its own, so as not to use up a number.
const TRY_A_WRITE: &str = "SET LOCAL lock_timeout = '3s'; SELECT FROM settings WHERE id = 1 FOR UPDATE;
    INSERT INTO feed_event (id, kind) VALUES (-1, 'checkup')";

pub struct HealthCheck {
    /// Why a write would fail now.
    pub write_failure: Option<Outage>,
    pub has_resolver: bool,
    pub open: i64,
    pub overdue: i64,
    /// Those long overdue, though no ruling on them has failed.
    pub neglected: i64,
    pub failed_rulings: Vec<FailedRuling>,
    /// Each with the cause. They are those that this process has read, so read the board first.
    pub damaged: Vec<(ProposalId, String)>,
    pub webhooks: Vec<Webhook>,
}

pub struct FailedRuling {
    pub proposal_id: ProposalId,
    pub failures: i32,
    pub error: String,
}

pub struct TimedVerdict {
    pub event: i64,
    pub verdict: Text<Verdict>,
    /// Since its proposal opened.
    pub seconds: f64,
}

impl Store {
    /// Uses the connection that votes use, so that it meets what they would.
    pub async fn health_check(&self) -> Result<HealthCheck, Outage> {
        let health_check = self.retry(|| async { health_check(&mut *self.writes.acquire().await?).await }).await?;
        Ok(HealthCheck { damaged: self.damaged().await?, ..health_check })
    }

    /// The next few, oldest first. None means the end.
    pub async fn verdicts_after(&self, event: i64) -> Result<Vec<TimedVerdict>, Outage> {
        let verdicts = || {
            query_as!(
                TimedVerdict,
                r#"SELECT id AS event, substr(kind, 10) AS "verdict!: _",
                          coalesce((SELECT extract(epoch FROM at - created_at)::float8 FROM proposal
                                    WHERE proposal.id = proposal_id AND isfinite(created_at)), 0)
                              AS "seconds!"
                   FROM feed_event
                   WHERE id > $1 AND kind IN ('proposal_approved', 'proposal_rejected', 'proposal_expired')
                   ORDER BY id LIMIT 1000"#,
                event
            )
        };
        self.retry(|| verdicts().fetch_all(&self.writes)).await
    }

    /// Keeps, for admins, the failures that lie with a proposal rather than with the database.
    pub async fn note_failed_rulings(&self, failures: &[(ProposalId, &Outage)]) -> Result<(), Outage> {
        let lasting = failures.iter().filter(|(_, outage)| outage.is_permanent());
        let (ids, errors): (Vec<_>, Vec<_>) = lasting.map(|(id, outage)| (*id, self.storable(outage.cause()))).unzip();
        if ids.is_empty() {
            return Ok(());
        }
        let note = || {
            query!(
                "INSERT INTO failed_ruling (proposal_id, error, failures) SELECT *, 1 FROM unnest($1::bigint[], $2::text[])
                 ON CONFLICT (proposal_id) DO UPDATE SET error = excluded.error, failures = failed_ruling.failures + 1",
                &ids,
                &errors
            )
        };
        self.retry(|| note().execute(&self.writes)).await.map(drop)
    }
}

async fn health_check(db: &mut PgConnection) -> sqlx::Result<HealthCheck> {
    // A limit on temporary files, for one, is no fault.
    let disk = dry_run(db, USE_THE_DISK).await?.filter(|outage| outage.kind() == OutageKind::DiskFull);
    let write_failure = if disk.is_some() { disk } else { dry_run(db, TRY_A_WRITE).await? };
    let facts = query!(
        r#"SELECT count(*) AS "open!", count(*) FILTER (WHERE voting_ends_at <= now()) AS "overdue!",
                count(*) FILTER (WHERE least(voting_ends_at, hold_ends_at) < now() - make_interval(secs => $1) AND f.error IS NULL)
                    AS "neglected!",
                array_agg((id, f.failures, f.error) ORDER BY id) FILTER (WHERE f.error IS NOT NULL)
                    AS "failed: Vec<(ProposalId, i32, String)>",
                EXISTS (SELECT FROM resolver WHERE seen_at > now() - make_interval(secs => $2)
                        AND (backend IS NULL OR EXISTS (SELECT FROM pg_stat_get_activity(backend)))) AS "has_resolver!"
           FROM proposal LEFT JOIN failed_ruling f ON f.proposal_id = id WHERE status = 'voting'"#,
        LATE.as_secs_f64(),
        HEARTBEAT_EXPIRY.as_secs_f64()
    );
    let facts = facts.fetch_one(&mut *db).await?;
    let failed = facts.failed.into_iter().flatten();
    Ok(HealthCheck {
        write_failure,
        has_resolver: facts.has_resolver,
        open: facts.open,
        overdue: facts.overdue,
        neglected: facts.neglected,
        failed_rulings: failed
            .map(|(proposal_id, failures, error)| FailedRuling { proposal_id, failures, error })
            .collect(),
        damaged: Vec::new(),
        webhooks: webhooks::all(db).await?,
    })
}

/// Runs statements and undoes them. Returns the database's objection, if it has one.
async fn dry_run(db: &mut PgConnection, statements: &'static str) -> sqlx::Result<Option<Outage>> {
    let mut transaction = db.begin().await?;
    let result = transaction.execute(statements).await;
    transaction.rollback().await?;
    Ok(result.err().map(Outage::from))
}
