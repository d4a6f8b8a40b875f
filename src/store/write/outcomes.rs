//! What became of a proposal: applied, failed or withdrawn.

use sqlx::query;

use super::Write;
use crate::domain::{Change, Comparison, EventKind, PatchRole, Principal, ProposalId, Reason, Record, Status};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store};

impl Store {
    /// Sent again, it updates what it is given and erases nothing. Only the first record ties its commits.
    pub async fn record_change(
        &self,
        id: ProposalId,
        actor: &Principal,
        record: Record,
        change: &Change,
        comparison: Option<&Comparison>,
    ) -> Result<(), Error> {
        let record = Record { comparison: comparison.map(Comparison::mark), ..record };
        let digest = change.patch.as_ref().map(|patch| &patch.digest);
        let write = || {
            with_timeout(async {
                let (mut write, state) = self.begin_on(id, actor).await?;
                state.check_report(actor, Status::Applied)?;
                write.standing.check_report(actor, &state)?;
                // The commit that an earlier release recorded keeps its tie, though `commit_sha` changes.
                let update = query!(
                    "WITH kept AS (INSERT INTO proposal_commit SELECT * FROM commit_tie
                               WHERE proposal_id = $1 AND role = 'recorded' ON CONFLICT DO NOTHING)
                 UPDATE proposal SET status = 'applied', applied_summary = $2, commit_sha = coalesce($3, commit_sha),
                    preview_url = coalesce($4, preview_url), updated_at = $5, outcome_at = coalesce(outcome_at, $5),
                    recorded_patch = coalesce($6, recorded_patch), differing_files = coalesce($7, differing_files),
                    predates_trailers = coalesce(predates_trailers, status = 'applied')
                 WHERE id = $1 AND (status = 'approved' OR status = 'applied'
                    AND (applied_summary, commit_sha, preview_url, recorded_patch, differing_files) IS DISTINCT FROM
                        ($2, coalesce($3, commit_sha), coalesce($4, preview_url),
                         coalesce($6, recorded_patch), coalesce($7, differing_files)))
                 RETURNING (SELECT recorded_patch FROM proposal WHERE id = $1 AND recorded_patch <> $6) AS replaced",
                    id,
                    record.summary,
                    record.commit_sha,
                    record.preview_url,
                    write.now,
                    digest,
                    comparison.map(|comparison| comparison.files.as_slice())
                );
                let Some(updated) = update.fetch_optional(&mut *write.db).await? else { return Ok(None) };
                let is_first = state.status == Status::Approved;
                if is_first {
                    write.tie_commits(id, PatchRole::Recorded, &change.commits).await?;
                }
                let kind = if is_first { EventKind::ChangeApplied } else { EventKind::ChangeUpdated };
                write.emit_event(actor, Some(id), &kind(record));
                write.commit().await?;
                Ok(updated.replaced)
            })
        };
        if let Some(replaced) = self.with_patch(change.patch.as_ref(), write).await? {
            self.discard_patch(&replaced).await;
        }
        Ok(())
    }

    /// A repeat changes nothing.
    pub async fn report_failure(&self, id: ProposalId, actor: &Principal, reason: String) -> Result<(), Error> {
        with_timeout(async {
            let (mut write, state) = self.begin_on(id, actor).await?;
            state.check_report(actor, Status::Failed)?;
            write.standing.check_report(actor, &state)?;
            if state.status != Status::Failed {
                write
                    .conclude(actor, id, state.status, &EventKind::ChangeFailed(Reason { reason: Some(reason) }))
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
            let (mut write, state) = self.begin_on(id, actor).await?;
            state.check_withdrawal(actor, write.now)?;
            if state.status != Status::Withdrawn {
                write.conclude(actor, id, state.status, &EventKind::ProposalWithdrawn(Reason { reason })).await?;
                write.commit().await?;
            }
            Ok(())
        })
        .await
    }
}

impl Write<'_> {
    /// Stores how a proposal ended, beside any verdict. It fails unless the proposal leaves the status `from`.
    pub(super) async fn conclude(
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
            how.milestone().map(<&str>::from),
            how.note(),
            self.now
        );
        update.fetch_one(&mut *self.db).await?;
        self.emit_event(actor, Some(id), how);
        Ok(())
    }
}
