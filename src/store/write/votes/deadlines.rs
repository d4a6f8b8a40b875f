//! Ruling on proposals whose time has come, many to a transaction.

use sqlx::query;

use super::Write;
use crate::domain::{Principal, ProposalId, Ruling, Verdict};
use crate::store::pool::with_timeout;
use crate::store::write::subjects::Subject;
use crate::store::{Outage, Store};

impl Store {
    /// Rules in turn on those whose deadline or least voting time has passed. One that cannot be ruled on holds up no other.
    /// It leaves out any for which there was nothing to do.
    pub async fn rule_on_deadlines(&self, ids: &[ProposalId]) -> Vec<(ProposalId, Result<Ruling, Outage>)> {
        let (mut results, mut batches) = (Vec::new(), vec![ids]);
        while let Some(batch) = batches.pop() {
            let ruled = match self.lock().await {
                Ok(db) => with_timeout(async { Ok(self.rule_on_batch(db, batch).await?) }).await,
                // No proposal is at fault, so smaller batches would fare no better.
                Err(outage) => {
                    batches.push(batch);
                    results.extend(batches.concat().into_iter().map(|id| (id, Err(outage.clone()))));
                    break;
                }
            };
            match (ruled, batch) {
                (Ok(rulings), _) => results.extend(rulings.into_iter().map(|(id, ruling)| (id, Ok(ruling)))),
                (Err(outage), [id]) => results.push((*id, Err(outage))),
                (Err(_), _) => batches.extend(batch.chunks(batch.len().div_ceil(2)).rev()),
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
        let Some((mut write, subjects)) = Write::on(self, db, &asked).await? else {
            return Ok(Vec::new());
        };
        let (mut rulings, mut still_open) = (Vec::new(), Vec::new());
        for Subject { state, .. } in subjects {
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
