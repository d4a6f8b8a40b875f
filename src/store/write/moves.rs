//! The moves of a proposal's life. Each statement names the status that it leaves, so that not
//! even a fault in the locking could overwrite a verdict.

use serde_json::{Value, json};
use sqlx::query;
use sqlx::types::Json;

use super::Write;
use crate::domain::{EventKind, ProposalId, Ruling, Standing, Status, TEAM, Tally, Verdict};
use crate::store::Outage;

impl Write<'_> {
    /// Stores the verdict. An approved change of rules is applied with it.
    pub(super) async fn decide(&mut self, standing: &Standing, ruling: &Ruling) -> Result<(), Outage> {
        const SQL: &str = "
            UPDATE proposal SET status = $2, decision_reason = $3, resolved_at = $4, updated_at = $4, rules = $5
            WHERE id = $1 AND status = 'voting' RETURNING to_json(id)";
        let Ruling { verdict, reason, tally: Tally { approvals, rejections, abstentions } } = ruling;
        let (id, status) = (standing.id, Status::from(*verdict));
        let statement = query(SQL).bind(id).bind(<&str>::from(status)).bind(reason).bind(self.now);
        self.lease.fetch::<ProposalId>(statement.bind(Json(standing.rules))).await?;
        let detail =
            json!({ "reason": reason, "approvals": approvals, "rejections": rejections, "abstentions": abstentions });
        self.tell(EventKind::reaching(status), Some(id), TEAM, detail);

        if *verdict == Verdict::Approved && standing.changes_rules() {
            self.conclude(id, Status::Approved, Status::Applied, TEAM, None).await?;
            self.set_rules(&standing.rule_changes, TEAM, Some(id)).await?;
        }
        Ok(())
    }

    /// Stores how a proposal ended, beside any verdict.
    pub(super) async fn conclude(
        &mut self,
        id: ProposalId,
        from: Status,
        to: Status,
        actor: &str,
        reason: Option<&str>,
    ) -> Result<(), Outage> {
        // An approval needs its time, or a withdrawn one could not be told from a withdrawn vote.
        const SQL: &str = "
            UPDATE proposal SET status = $3, outcome_reason = $4, outcome_at = $5, updated_at = $5,
                resolved_at = coalesce(resolved_at, CASE WHEN status = 'approved' THEN updated_at END)
            WHERE id = $1 AND status = $2 RETURNING to_json(id)";
        let statement = query(SQL).bind(id).bind(<&str>::from(from)).bind(<&str>::from(to));
        self.lease.fetch::<ProposalId>(statement.bind(reason).bind(self.now)).await?;
        let detail = reason.map_or(Value::Null, |reason| json!({ "reason": reason }));
        self.tell(EventKind::reaching(to), Some(id), actor, detail);
        Ok(())
    }
}
