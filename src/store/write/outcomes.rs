//! What became of a proposal: applied, failed or withdrawn.

use serde_json::json;
use sqlx::query;

use super::Subject;
use crate::domain::{EventKind, ProposalId, Record, Status, Withdrawer};
use crate::store::{Error, Store};

impl Store {
    /// Sent again, it updates what it is given and erases nothing.
    pub async fn record_change(&self, id: ProposalId, actor: &str, record: &Record) -> Result<(), Error> {
        const SQL: &str = "
            UPDATE proposal SET status = 'applied', applied_summary = $2,
                commit_sha = coalesce($3, commit_sha), preview_url = coalesce($4, preview_url), updated_at = $5,
                outcome_at = CASE status WHEN 'applied' THEN coalesce(outcome_at, updated_at) ELSE $5 END
            WHERE id = $1 AND (status = 'approved' OR status = 'applied'
                AND (applied_summary, commit_sha, preview_url)
                    IS DISTINCT FROM ($2, coalesce($3, commit_sha), coalesce($4, preview_url)))
            RETURNING to_json(id)";
        let (mut write, Subject { standing, .. }) = self.begin_on(id, None).await?;
        standing.check_report(Status::Applied)?;

        let Record { summary, commit_sha, preview_url } = record;
        let statement = query(SQL).bind(id).bind(summary).bind(commit_sha).bind(preview_url).bind(write.now);
        if write.lease.fetch::<Option<ProposalId>>(statement).await?.is_none() {
            return Ok(());
        }
        let is_first = standing.status == Status::Approved;
        let kind = if is_first { EventKind::ChangeApplied } else { EventKind::ChangeUpdated };
        write.tell(kind, Some(id), actor, json!(record));
        Ok(write.commit().await?)
    }

    /// A repeat changes nothing.
    pub async fn report_failure(&self, id: ProposalId, actor: &str, reason: &str) -> Result<(), Error> {
        let (mut write, Subject { standing, .. }) = self.begin_on(id, None).await?;
        standing.check_report(Status::Failed)?;
        if standing.status == Status::Failed {
            return Ok(());
        }
        write.conclude(id, standing.status, Status::Failed, actor, Some(reason)).await?;
        Ok(write.commit().await?)
    }

    /// An agent's repeat changes nothing.
    pub async fn withdraw(&self, id: ProposalId, by: Withdrawer<'_>, reason: Option<&str>) -> Result<(), Error> {
        let (mut write, Subject { standing, .. }) = self.begin_on(id, None).await?;
        standing.check_withdrawal(by, write.now)?;
        if standing.status == Status::Withdrawn {
            return Ok(());
        }
        write.conclude(id, standing.status, Status::Withdrawn, by.id(), reason).await?;
        Ok(write.commit().await?)
    }
}
