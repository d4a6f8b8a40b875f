//! Taking out all that people and agents wrote in a proposal. A test searches a whole dump for what this would miss.
//!
//! PostgreSQL's own files keep the old rows until it reuses their space.

use sqlx::{query, query_scalar};

use super::{DueVerdicts, Write};
use crate::domain::{EventKind, Principal, Proposal, ProposalId, Reason, Refusal, Status};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store};

pub struct Erasure {
    pub was_withdrawn: bool,
    /// Its other rounds, and proposals with the same patch, where they are not erased too. Each has its own copy.
    pub related: Vec<ProposalId>,
}

impl Store {
    /// Its number, its ballots' choices and its verdict stay. A repeat takes out what was written since.
    pub async fn erase(&self, id: ProposalId, reason: String) -> Result<Erasure, Error> {
        // No index has all of a proposal's events, so they are looked for before the lock is taken.
        let events = || {
            query!(
                r#"SELECT coalesce(max(id), 0) AS "version!", ARRAY(SELECT id FROM feed_event WHERE proposal_id = $1) AS "ids!"
                   FROM feed_event"#,
                id
            )
        };
        let events = self.retry(|| events().fetch_one(&self.reads)).await?;
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::Proposal(id), &Principal::Admin, None).await?;
            // No more is read of it, so that one that cannot be read can be erased too.
            let status =
                query_scalar!("SELECT status FROM proposal WHERE id = $1", id).fetch_optional(&mut *write.db).await?;
            let status = status.ok_or(Refusal::NotFound(id))?.parse::<Status>().ok();
            let related = write.related(id).await?;
            write.erase_rows(id).await?;
            write.erase_events(id, &events.ids, events.version).await?;
            let withdrawable = status.filter(|status| status.may_become(Status::Withdrawn));
            if let Some(status) = withdrawable {
                let how = EventKind::ProposalWithdrawn(Reason { reason: Some("it was erased".into()) });
                write.set_outcome(&Principal::Admin, id, status, &how).await?;
            }
            write.emit_event(&Principal::Admin, Some(id), &EventKind::ProposalErased(Reason { reason: Some(reason) }));
            write.commit().await?;
            Ok(Erasure { was_withdrawn: withdrawable.is_some(), related })
        })
        .await
    }
}

impl Write<'_> {
    async fn related(&mut self, id: ProposalId) -> sqlx::Result<Vec<ProposalId>> {
        let ids = query_scalar!(
            "WITH RECURSIVE round (id) AS (
                SELECT $1::bigint
                UNION SELECT other FROM round, LATERAL (
                    SELECT revises FROM proposal WHERE id = round.id
                    UNION ALL SELECT id FROM proposal WHERE revises = round.id) linked (other)
             ), own (digest) AS (SELECT unnest(ARRAY[proposed_patch, recorded_patch]) FROM proposal WHERE id = $1)
             SELECT id FROM proposal WHERE id <> $1 AND erased_at IS NULL AND id = ANY (ARRAY(
                SELECT id FROM round
                UNION ALL SELECT id FROM own JOIN proposal ON proposed_patch = digest
                UNION ALL SELECT id FROM own JOIN proposal ON recorded_patch = digest))
             ORDER BY id",
            id
        );
        ids.fetch_all(&mut *self.db).await
    }

    async fn erase_rows(&mut self, id: ProposalId) -> sqlx::Result<()> {
        // The fingerprint is a digest, from which a short secret could be guessed.
        let proposal = query!(
            "UPDATE proposal SET prompt = $2, details = NULL, paths = '{}', repository = NULL, fingerprint = NULL,
                applied_summary = NULL, commit_sha = NULL, preview_url = NULL, outcome_reason = NULL,
                proposed_patch = NULL, recorded_patch = NULL, differing_files = NULL,
                erased_at = $3
             FROM (SELECT proposed_patch, recorded_patch FROM proposal WHERE id = $1) earlier
             WHERE id = $1 RETURNING earlier.proposed_patch, earlier.recorded_patch",
            id,
            Proposal::ERASED,
            self.now
        );
        let old = proposal.fetch_one(&mut *self.db).await?;
        self.discard_patches(old.proposed_patch.into_iter().chain(old.recorded_patch)).await?;
        // A statement of its own, to see a receipt that the first waited for. That row stays, as it makes one void.
        // A database's or a receiver's complaint may quote what it was given.
        let rest = query!(
            "WITH comments AS (DELETE FROM comment WHERE proposal_id = $1),
             reasons AS (UPDATE vote SET comment = NULL, edited_at = NULL WHERE proposal_id = $1),
             rulings AS (DELETE FROM failed_ruling WHERE proposal_id = $1),
             webhooks AS (UPDATE webhook SET last_error = split_part(last_error, ': ', 1) WHERE last_error LIKE 'it answered %')
             UPDATE receipt SET body = '', packed_patch = NULL, repository_key = gen_random_uuid() WHERE proposal_id = $1",
            id
        );
        rest.execute(&mut *self.db).await.map(drop)
    }

    /// It names the fields to keep, so that a later one is erased unless somebody decides otherwise.
    async fn erase_events(&mut self, id: ProposalId, known: &[i64], version: i64) -> sqlx::Result<()> {
        let erase = query!(
            "UPDATE feed_event SET detail = CASE WHEN jsonb_typeof(detail) = 'object' THEN (
                SELECT jsonb_object_agg(key, value) FROM jsonb_each(detail)
                WHERE key IN ('vote', 'approvals', 'rejections', 'abstentions', 'comment_id', 'comparison',
                              'checked_by_git', 'by_admin', 'changes')
                    OR key = 'reason' AND kind IN ('proposal_approved', 'proposal_rejected', 'proposal_expired',
                                                   'vote_retracted', 'proposal_erased')) END
             WHERE (id = ANY ($2) OR id > $3) AND proposal_id + 0 = $1",
            id,
            known,
            version
        );
        erase.execute(&mut *self.db).await.map(drop)
    }
}
