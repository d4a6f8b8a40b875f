//! Changing the rules.

use sqlx::query_scalar;
use sqlx::types::Json;

use super::{DueVerdicts, Write};
use crate::domain::{
    Action, Draft, EventKind, Principal, ProposalId, Reason, RuleChange, RuleEdit, Rules, Status, authorize,
};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store, rows};

impl Store {
    /// A voter's change. Returns what it changes, and the proposal that it became if the rules want a vote on it.
    pub async fn request_rules(
        &self,
        voter: &Principal,
        edits: &[RuleEdit],
    ) -> Result<(Vec<RuleChange>, Option<ProposalId>), Error> {
        authorize(voter, Action::RequestRules)?;
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::RuleChanges, voter, None).await?;
            let rules = rows::rules(&mut write.db).await?;
            let changes = rules.changes(edits)?;
            if changes.is_empty() {
                return Ok((changes, None));
            }
            let proposal = if rules.rule_changes_need_vote {
                let mut draft = Draft::to_change_rules(changes.clone());
                draft.prompt = self.with_ascii_signs(&draft.prompt);
                Some(write.open(voter, &draft, &draft.fingerprint(), &[], None).await?.id)
            } else {
                write.set_rules(voter, &changes, None).await?;
                None
            };
            write.commit().await?;
            Ok((changes, proposal))
        })
        .await
    }

    /// A change that needs no vote. Returns the rules after it.
    pub async fn force_rules(&self, admin: &Principal, edits: &[RuleEdit]) -> Result<Rules, Error> {
        authorize(admin, Action::ForceRules)?;
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::RuleChanges, admin, None).await?;
            let rules = rows::rules(&mut write.db).await?;
            let changes = rules.changes(edits)?;
            if !changes.is_empty() {
                write.set_rules(admin, &changes, None).await?;
                write.commit().await?;
            }
            Ok(rules.with(&changes))
        })
        .await
    }
}

impl Write<'_> {
    /// Also withdraws every open change of rules, which was drafted against the old ones.
    pub(super) async fn set_rules(
        &mut self,
        actor: &Principal,
        changes: &[RuleChange],
        decided_in: Option<ProposalId>,
    ) -> sqlx::Result<()> {
        let rules = rows::rules(&mut self.db).await?.with(changes);
        let outdated = query_scalar!(
            "WITH changed AS (
                UPDATE settings SET updated_at = $1, vote_window_seconds = new.vote_window_seconds,
                    required_approvals = new.required_approvals, required_rejections = new.required_rejections,
                    quorum = new.quorum, proposer_may_approve = new.proposer_may_approve,
                    rule_changes_need_vote = new.rule_changes_need_vote, min_vote_seconds = new.min_vote_seconds,
                    approval_valid_seconds = new.approval_valid_seconds, majority_decides = new.majority_decides
                FROM jsonb_populate_record(NULL::settings, $2) new)
             SELECT id FROM proposal WHERE status = 'voting' AND rule_changes <> '[]' ORDER BY id + 0",
            self.now,
            Json(rules) as _
        );
        let outdated = outdated.fetch_all(&mut *self.db).await?;
        self.emit_event(actor, decided_in, &EventKind::SettingsChanged { changes: changes.to_vec() });
        let how = EventKind::ProposalWithdrawn(Reason { reason: Some("the rules changed while it was open".into()) });
        for id in outdated {
            self.set_outcome(actor, id, Status::Voting, &how).await?;
        }
        Ok(())
    }
}
