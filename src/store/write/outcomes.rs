//! What became of a proposal: applied, failed or withdrawn.

use sqlx::query;

use super::{DueVerdicts, Write};
use crate::domain::{Comparison, EventKind, Principal, ProposalId, Reason, Record, Status, SubmittedDiff};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store};

impl Store {
    /// Sent again, it updates what it is given and erases nothing. Where git found that the work differs, only git
    /// can replace that finding, which this then returns. Webhooks hear only of the first record.
    pub async fn record_change(
        &self,
        id: ProposalId,
        actor: &Principal,
        record: Record,
        diff: &SubmittedDiff,
        comparison: Option<Comparison>,
    ) -> Result<Option<Comparison>, Error> {
        let checked_by_git = diff.patch.is_some() && diff.mismatches.is_some();
        let record = Record { comparison: comparison.as_ref().map(Comparison::result), checked_by_git, ..record };
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::Proposal(id), actor, diff.patch.as_ref()).await?;
            let state = write.state_of(id).await?;
            state.check_report(actor, Status::Applied)?;
            write.membership.check_reporter(actor, &state)?;
            let old = query!("SELECT recorded_patch, differing_files, checked_by_git FROM proposal WHERE id = $1", id);
            let old = old.fetch_one(&mut *write.db).await?;
            let found = old.differing_files.filter(|files| old.checked_by_git && !checked_by_git && !files.is_empty());
            let digest = diff.patch.as_ref().map(|patch| &patch.digest);
            let update = query!(
                "UPDATE proposal SET status = 'applied', applied_summary = $2, commit_sha = coalesce($3, commit_sha),
                    preview_url = coalesce($4, preview_url), updated_at = $5, outcome_at = coalesce(outcome_at, $5),
                    recorded_patch = coalesce($6::bytea, recorded_patch),
                    differing_files = CASE WHEN $6::bytea IS NULL THEN differing_files ELSE $7 END,
                    checked_by_git = CASE WHEN $6 IS NULL THEN checked_by_git ELSE $8 END
                 WHERE id = $1 AND (status = 'approved' OR status = 'applied' AND (
                    (applied_summary, commit_sha, preview_url) IS DISTINCT FROM
                        ($2, coalesce($3, commit_sha), coalesce($4, preview_url))
                    OR $6::bytea IS NOT NULL AND (recorded_patch, differing_files, checked_by_git) IS DISTINCT FROM ($6, $7, $8)))",
                id,
                record.summary,
                record.commit_sha,
                record.preview_url,
                write.now,
                digest.filter(|_| found.is_none()),
                comparison.as_ref().map(|comparison| comparison.files.as_slice()),
                checked_by_git
            );
            if update.execute(&mut *write.db).await?.rows_affected() > 0 {
                if let Some(digest) = digest {
                    write.discard_patches(old.recorded_patch.into_iter().chain([digest.clone()])).await?;
                }
                let is_first = state.status == Status::Approved;
                let kind = if is_first { EventKind::ChangeApplied } else { EventKind::ChangeUpdated };
                write.emit_event(actor, Some(id), &kind(record));
                write.commit().await?;
            }
            Ok(found.map(|files| Comparison { files, is_from_git: true }).or(comparison))
        })
        .await
    }

    /// A repeat changes nothing.
    pub async fn report_failure(&self, id: ProposalId, actor: &Principal, reason: String) -> Result<(), Error> {
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::Proposal(id), actor, None).await?;
            let state = write.state_of(id).await?;
            state.check_report(actor, Status::Failed)?;
            write.membership.check_reporter(actor, &state)?;
            if state.status != Status::Failed {
                write
                    .set_outcome(actor, id, state.status, &EventKind::ChangeFailed(Reason { reason: Some(reason) }))
                    .await?;
                write.commit().await?;
            }
            Ok(())
        })
        .await
    }

    /// An agent's repeat changes nothing.
    pub async fn withdraw(&self, id: ProposalId, actor: &Principal, reason: Option<String>) -> Result<(), Error> {
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::Proposal(id), actor, None).await?;
            let state = write.state_of(id).await?;
            state.check_withdrawal(actor, write.now)?;
            if state.status != Status::Withdrawn {
                write.set_outcome(actor, id, state.status, &EventKind::ProposalWithdrawn(Reason { reason })).await?;
                write.commit().await?;
            }
            Ok(())
        })
        .await
    }
}

impl Write<'_> {
    /// Stores how a proposal ended, beside any verdict. It fails unless the proposal leaves the status `from`.
    pub(super) async fn set_outcome(
        &mut self,
        actor: &Principal,
        id: ProposalId,
        from: Status,
        how: &EventKind,
    ) -> sqlx::Result<()> {
        let update = query!(
            "UPDATE proposal SET status = $3, outcome_reason = $4, outcome_at = $5, updated_at = $5
             WHERE id = $1 AND status = $2 RETURNING id",
            id,
            <&str>::from(from),
            how.new_status().map(<&str>::from),
            how.note(),
            self.now
        );
        update.fetch_one(&mut *self.db).await?;
        if from == Status::Approved {
            // A statement of its own, to see a receipt that the one above waited for.
            let void = query!(
                "UPDATE board SET serial = serial + 1 WHERE EXISTS (SELECT FROM receipt WHERE proposal_id = $1)",
                id
            );
            void.execute(&mut *self.db).await?;
        }
        self.emit_event(actor, Some(id), how);
        Ok(())
    }
}
