//! Ruling on proposals whose time has come, many to a transaction.

use sqlx::query;

use super::Write;
use crate::domain::{CheckedPatch, Principal, ProposalId, Ruling, Verdict};
use crate::store::pool::with_timeout;
use crate::store::write::locked::LockedProposal;
use crate::store::{Error, Outage, Store};

/// The votes whose verdict a write could change, or be changed by. Changes of rules are always among them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DueVerdicts {
    RuleChanges,
    /// That proposal, and any revision that would supersede it.
    Proposal(ProposalId),
    All,
}

impl Write<'_> {
    /// `None` if the clock has brought such a verdict, or the board finds that it was restored. That is then seen to, and
    /// this write is undone. A proposal that cannot be ruled on goes into `unruled`, so that it stops no write for good.
    pub(super) async fn rule_on_due_first(
        mut self,
        due: DueVerdicts,
        unruled: &mut Vec<ProposalId>,
    ) -> Result<Option<Self>, Outage> {
        // One role may be shown less of the origin than another.
        let behind = query!(
            r#"SELECT NOT (starts_with(origin, here) OR starts_with(here, origin)) AS "is_restored!", ARRAY(
                   SELECT id FROM proposal WHERE status = 'voting' AND least(voting_ends_at, hold_ends_at) <= $1
                       AND (rule_changes <> '[]' OR $2 IN (id + 0, supersedes + 0) OR $3) AND id <> ALL ($4)) AS "ids!"
               FROM board, board_origin() here"#,
            self.now,
            if let DueVerdicts::Proposal(id) = due { Some(id) } else { None },
            due == DueVerdicts::All,
            &**unruled
        );
        let behind = behind.fetch_one(&mut *self.db).await?;
        if !behind.is_restored && behind.ids.is_empty() {
            return Ok(Some(self));
        }
        self.db.rollback().await?;
        // An agent may still be waiting for a number that was given out after the backup.
        if behind.is_restored {
            let next = self.store.skip_numbers(Store::SKIPPED_NUMBERS).await?;
            tracing::info!("this board was restored or moved, so its proposals go on from #{next}");
            return Ok(None);
        }
        for (id, ruling) in self.store.rule_on_deadlines(&behind.ids).await {
            match ruling {
                Ok(_) => {}
                Err(outage) if outage.is_permanent() => unruled.push(id),
                Err(outage) => return Err(outage),
            }
        }
        Ok(None)
    }
}

impl Store {
    /// Like [`Store::begin_as`], for a write that must not get ahead of verdicts that are `due`, however late the
    /// resolver is. It rules on those first. The `patch` is stored with the write.
    pub(in crate::store::write) async fn begin_after_verdicts(
        &self,
        due: DueVerdicts,
        actor: &Principal,
        patch: Option<&CheckedPatch>,
    ) -> Result<Write<'_>, Error> {
        let mut unruled = Vec::new();
        loop {
            let db = if let Some(patch) = patch { self.lock_with(patch).await? } else { self.lock().await? };
            if let Some(write) = Write::by(self, db, actor).await?.rule_on_due_first(due, &mut unruled).await? {
                return Ok(write);
            }
        }
    }

    /// Rules in turn on those whose deadline or least voting time has passed. One that cannot be ruled on holds up no other.
    /// It leaves out any for which there was nothing to do.
    pub async fn rule_on_deadlines(&self, ids: &[ProposalId]) -> Vec<(ProposalId, Result<Ruling, Outage>)> {
        let (mut results, mut batches) = (Vec::new(), vec![ids]);
        while let Some(batch) = batches.pop() {
            let ruled = match self.lock().await {
                Ok(db) => with_timeout(async { Ok(self.rule_on_batch(db, batch).await?) }).await,
                // No proposal is at fault, so one by one they would fare no better.
                Err(outage) => {
                    batches.push(batch);
                    results.extend(batches.concat().into_iter().map(|id| (id, Err(outage.clone()))));
                    break;
                }
            };
            match (ruled, batch) {
                (Ok(rulings), _) => results.extend(rulings.into_iter().map(|(id, ruling)| (id, Ok(ruling)))),
                (Err(outage), [id]) => results.push((*id, Err(outage))),
                (Err(_), _) => batches.extend(batch.chunks(1).rev()),
            }
        }
        results
    }

    async fn rule_on_batch(
        &self,
        db: sqlx::PgTransaction<'static>,
        ids: &[ProposalId],
    ) -> sqlx::Result<Vec<(ProposalId, Ruling)>> {
        let asked: Vec<_> = ids.iter().map(|id| (*id, &Principal::Team)).collect();
        let Some((mut write, mut locked)) = Write::on(self, db, &asked).await? else {
            return Ok(Vec::new());
        };
        // One verdict may end other votes, so they come in the order in which they closed.
        locked.sort_by_key(|proposal| proposal.state.closes_at());
        let (mut rulings, mut still_open) = (Vec::new(), Vec::new());
        for LockedProposal { state, .. } in locked {
            let Some(ruling) = state.due_ruling(write.now) else {
                still_open.push(state.id);
                continue;
            };
            let changes_rules = state.changes_rules() && ruling.verdict == Verdict::Approved;
            write.decide(&state, ruling.clone()).await?;
            rulings.push((state.id, ruling));
            // That may have withdrawn some of the rest. They are still due, and come again.
            if changes_rules {
                break;
            }
        }
        if !still_open.is_empty() {
            // From now on the ballot that is enough passes it.
            query!(
                "UPDATE proposal SET hold_ends_at = NULL WHERE id = ANY ($1) AND hold_ends_at <= $2",
                &still_open,
                write.now
            )
            .execute(&mut *write.db)
            .await?;
        }
        if rulings.is_empty() {
            write.db.commit().await?;
        } else {
            write.commit().await?;
        }
        Ok(rulings)
    }
}
