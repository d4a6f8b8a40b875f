//! Ballots and deadlines: the two ways to a verdict.

mod ballots;
mod deadlines;
mod queue;

pub use ballots::Vote;
pub use deadlines::DueVerdicts;
pub use queue::BallotQueue;
use sqlx::query;

use super::Write;
use super::transaction::NewVerdict;
use crate::domain::{EventKind, Principal, ProposalState, Record, Ruling, Status, Verdict};

impl Write<'_> {
    /// Stores the verdict. With an approval, a change of rules is applied, and a revision ends what it supersedes.
    async fn decide(&mut self, state: &ProposalState, ruling: Ruling) -> sqlx::Result<()> {
        let (id, verdict) = (state.id, ruling.verdict);
        self.verdicts.push(NewVerdict { id, status: verdict.into(), reason: ruling.reason.clone() });
        self.emit_event(&Principal::Team, Some(id), &EventKind::ruled(ruling));
        if let Some(earlier) = state.supersedes.filter(|_| verdict == Verdict::Approved) {
            let stands = query!("SELECT id FROM proposal WHERE id = $1 AND status = 'approved'", earlier);
            if stands.fetch_optional(&mut *self.db).await?.is_some() {
                // Before the verdict is written, so that its receipt asks for the board's file that voids the old one.
                self.set_outcome(&Principal::Team, earlier, Status::Approved, &EventKind::revised_as(id)).await?;
            }
        }
        if verdict == Verdict::Approved && state.changes_rules() {
            self.flush().await?;
            self.set_outcome(&Principal::Team, id, Status::Approved, &EventKind::ChangeApplied(Record::default()))
                .await?;
            self.set_rules(&Principal::Team, &state.rule_changes, Some(id)).await?;
        }
        Ok(())
    }
}
