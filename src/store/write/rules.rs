//! Changing the rules.

use serde_json::{Map, json};
use sqlx::query;
use sqlx::types::Json;

use super::Write;
use crate::domain::{ADMIN, Draft, EventKind, ProposalId, RuleChange, RuleEdit, Rules, Status};
use crate::store::{Error, Outage, Store};

impl Store {
    /// A voter's change. Returns the proposal that it became, if the rules want a vote on it.
    pub async fn request_rules(&self, voter: &str, edits: &[RuleEdit]) -> Result<Option<ProposalId>, Error> {
        let mut write = self.begin().await?;
        let changes = write.rules.changes(edits)?;
        if changes.is_empty() {
            return Ok(None);
        }
        let proposal = if write.rules.rule_changes_need_vote {
            Some(write.open(voter, &Draft::to_change_rules(changes), None).await?.id)
        } else {
            write.set_rules(&changes, voter, None).await?;
            None
        };
        write.commit().await?;
        Ok(proposal)
    }

    /// An admin's change, which needs no vote. Returns the rules after it.
    pub async fn impose_rules(&self, edits: &[RuleEdit]) -> Result<Rules, Error> {
        let mut write = self.begin().await?;
        let changes = write.rules.changes(edits)?;
        if changes.is_empty() {
            return Ok(write.rules);
        }
        write.set_rules(&changes, ADMIN, None).await?;
        // A voter's id can be `admin` too.
        for event in &mut write.events {
            event.detail["by_admin"] = true.into();
        }
        let rules = write.rules;
        write.commit().await?;
        Ok(rules)
    }
}

impl Write<'_> {
    /// Also withdraws every open change of rules, which was drafted against the old ones.
    pub(super) async fn set_rules(
        &mut self,
        changes: &[RuleChange],
        actor: &str,
        decided_in: Option<ProposalId>,
    ) -> Result<(), Outage> {
        // An open proposal lacks rules only if the Node plugin has run on these tables again.
        const SQL: &str = "
            WITH frozen AS (UPDATE proposal SET rules = $3 WHERE status = 'voting' AND rules IS NULL)
            UPDATE settings s SET updated_at = $2,
                (vote_window_seconds, required_approvals, required_rejections, quorum,
                 proposer_may_approve, rule_changes_need_vote) = (
                    SELECT vote_window_seconds, required_approvals, required_rejections, quorum,
                           proposer_may_approve, rule_changes_need_vote
                    FROM jsonb_populate_record(s, $1))
            WHERE id = 1
            RETURNING json_build_array(to_json(s),
                ARRAY(SELECT id FROM proposal WHERE status = 'voting' AND rule_changes <> '[]' ORDER BY id))";
        let values: Map<_, _> = changes.iter().map(|change| (change.rule.name().into(), json!(change.new))).collect();
        let statement = query(SQL).bind(Json(values)).bind(self.now).bind(Json(self.rules));
        let outdated: Vec<ProposalId>;
        (self.rules, outdated) = self.lease.fetch(statement).await?;

        self.tell(EventKind::SettingsChanged, decided_in, actor, json!({ "changes": changes }));
        for id in outdated {
            let reason = Some("the rules changed while it was open");
            self.conclude(id, Status::Voting, Status::Withdrawn, actor, reason).await?;
        }
        Ok(())
    }
}
