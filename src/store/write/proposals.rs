//! Opening a vote.

use chrono::TimeDelta;
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use super::Write;
use crate::domain::{
    Action, Draft, EventKind, MAX_OPEN_PROPOSALS, Policy, PolicySet, Principal, ProposalId, Reason, Refusal, Rules,
    Status, Time, authorize, text,
};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store, rows};

pub struct Proposed {
    pub id: ProposalId,
    pub voting_ends_at: Time,
    pub rules: Rules,
    pub policies: Vec<Policy>,
    /// False if the same proposer already had the same content open.
    pub is_new: bool,
    /// The proposal that it revises, if that is now withdrawn because of it.
    pub withdrew: Option<ProposalId>,
}

impl Store {
    pub async fn propose(&self, actor: &Principal, draft: &Draft) -> Result<Proposed, Error> {
        authorize(actor, Action::Propose)?;
        let fingerprint = draft.fingerprint();
        // Matching a large patch takes too long to do under the lock.
        let policies = PolicySet::from(self.policies().await?);
        let binding = policies.binding(draft);
        let write = || {
            with_timeout(async {
                let (mut write, replaced) = match draft.revises {
                    Some(id) => {
                        let (write, earlier) = self.begin_on(id, actor).await?;
                        authorize(actor, Action::WorkOn(&earlier))?;
                        (write, Some(earlier))
                    }
                    None => (self.begin_as(actor).await?, None),
                };
                let current = rows::policies(&mut *write.db).await?;
                let binding =
                    if current == policies.all() { binding.clone() } else { PolicySet::from(current).binding(draft) };
                let replaced =
                    replaced.filter(|earlier| earlier.is_from(actor) && earlier.status.may_become(Status::Withdrawn));
                let mut opened = write
                    .open(actor, draft, &fingerprint, &binding, replaced.as_ref().map(|earlier| earlier.id))
                    .await?;
                if !opened.is_new {
                    return Ok(opened);
                }
                if let Some(earlier) = replaced {
                    let how =
                        EventKind::ProposalWithdrawn(Reason { reason: Some(format!("revised as #{}", opened.id)) });
                    write.conclude(actor, earlier.id, earlier.status, &how).await?;
                    opened.withdrew = Some(earlier.id);
                }
                write.commit().await?;
                Ok(opened)
            })
        };
        self.with_patch(draft.change.patch.as_ref(), write).await
    }
}

impl Write<'_> {
    /// The proposal that it `replaces` does not count towards the limit.
    pub(super) async fn open(
        &mut self,
        actor: &Principal,
        draft: &Draft,
        fingerprint: &[u8],
        policies: &[Policy],
        replaces: Option<ProposalId>,
    ) -> Result<Proposed, Error> {
        // Materialized, or the planner would walk all that this proposer has ever proposed.
        let open = query!(
            r#"WITH open AS MATERIALIZED (
                SELECT id, voting_ends_at, rules, proposer_key, fingerprint, policies FROM proposal WHERE status = 'voting')
               SELECT (SELECT count(*) FROM open WHERE id IS DISTINCT FROM $4) AS "count!",
                      (SELECT (id, voting_ends_at, rules) FROM open
                       WHERE fingerprint = $1 AND proposer_key = $2 AND voting_ends_at > $3
                           AND policies = $5
                       ORDER BY id LIMIT 1) AS "same: (ProposalId, Time, Json<Rules>)""#,
            fingerprint,
            actor.key(),
            self.now,
            replaces,
            Json(policies) as _
        );
        let open = open.fetch_one(&mut *self.db).await?;
        if let Some((id, voting_ends_at, Json(rules))) = open.same {
            return Ok(Proposed {
                id,
                voting_ends_at,
                rules,
                policies: policies.to_vec(),
                is_new: false,
                withdrew: None,
            });
        }
        if open.count >= MAX_OPEN_PROPOSALS {
            return Err(Refusal::TooManyOpen.into());
        }

        let rules = rows::rules(&mut self.db).await?;
        let voting_ends_at = self.now + TimeDelta::seconds(rules.vote_window_seconds.into());
        let insert = query_scalar!(
            "INSERT INTO proposal (prompt, details, paths, revises, rule_changes, fingerprint,
                                   proposer, rules, voting_ends_at, created_at, updated_at, repository, proposed_patch,
                                   policies, hold_ends_at, proposer_kind, proposer_key)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10, $11, $12, $13, $14, $15, $16) RETURNING id",
            draft.prompt,
            draft.details,
            &draft.paths,
            draft.revises,
            Json(&draft.rule_changes) as _,
            fingerprint,
            actor.id(),
            Json(rules) as _,
            voting_ends_at,
            self.now,
            draft.change.repository,
            draft.change.patch.as_ref().map(|patch| &patch.digest),
            Json(policies) as _,
            (rules.min_vote_seconds > 0).then(|| self.now + TimeDelta::seconds(rules.min_vote_seconds.into())),
            actor.kind(),
            actor.key()
        );
        let id = insert.fetch_one(&mut *self.db).await?;
        let prompt = Some(self.store.with_storable_signs(&text::clip(&draft.prompt, 200)));
        self.emit_event(actor, Some(id), &EventKind::ProposalOpened { prompt });
        Ok(Proposed { id, voting_ends_at, rules, policies: policies.to_vec(), is_new: true, withdrew: None })
    }
}
