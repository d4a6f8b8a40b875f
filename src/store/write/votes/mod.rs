//! Ballots and deadlines: the two ways to a verdict.

mod ballots;
mod deadlines;
mod queue;

pub use queue::BallotQueue;

use super::Write;
use super::transaction::NewVerdict;
use crate::domain::{EventKind, Principal, ProposalState, Record, Ruling, Status, Verdict};

impl Write<'_> {
    /// Stores the verdict. An approved change of rules is applied with it.
    async fn decide(&mut self, state: &ProposalState, ruling: Ruling) -> sqlx::Result<()> {
        let (id, verdict) = (state.id, ruling.verdict);
        self.verdicts.push(NewVerdict {
            id,
            status: verdict.into(),
            reason: ruling.reason.clone(),
            rules: state.rules,
        });
        self.emit_event(&Principal::Team, Some(id), &EventKind::ruled(ruling));
        if verdict == Verdict::Approved && state.changes_rules() {
            self.flush().await?;
            self.conclude(&Principal::Team, id, Status::Approved, &EventKind::ChangeApplied(Record::default())).await?;
            self.set_rules(&Principal::Team, &state.rule_changes, Some(id)).await?;
        }
        Ok(())
    }
}
