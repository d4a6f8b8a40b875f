//! Opening a vote.

use chrono::TimeDelta;
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use super::Write;
use crate::domain::gate::Listing;
use crate::domain::{
    Action, Draft, EventKind, MAX_OPEN_PROPOSALS, Policy, PolicySet, Principal, ProposalId, Refusal, Rules, Status,
    Time, authorize, text,
};
use crate::store::pool::with_timeout;
use crate::store::{Error, Outage, Store, rows};

pub struct Proposed {
    pub id: ProposalId,
    pub voting_ends_at: Time,
    pub rules: Rules,
    pub policies: Vec<Policy>,
    /// False if the same proposer already had the same content open.
    pub is_new: bool,
    /// The open vote that it revises, which is now withdrawn.
    pub withdrew: Option<ProposalId>,
    /// The approval that stands until it passes.
    pub supersedes: Option<ProposalId>,
}

impl Store {
    pub async fn propose(&self, actor: &Principal, mut draft: Draft) -> Result<Proposed, Error> {
        authorize(actor, Action::Propose)?;
        let fingerprint = draft.fingerprint();
        if let Some(approval) = self.revised_approval(actor, draft.revises).await? {
            draft = draft.superseding(approval)?;
        }
        let draft = &draft;
        // Matching a large patch takes too long to do under the lock.
        let policies = PolicySet::from(self.policies().await?);
        let binding = policies.binding(draft);
        let write = || {
            with_timeout(async {
                let (mut write, revised) = match draft.revises {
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
                let own = revised.filter(|earlier| earlier.is_from(actor));
                let mut opened =
                    write.open(actor, draft, &fingerprint, &binding, own.as_ref().map(|earlier| earlier.id)).await?;
                if !opened.is_new {
                    return Ok(opened);
                }
                if let Some(earlier) = own.filter(|earlier| earlier.status == Status::Voting) {
                    write.conclude(actor, earlier.id, earlier.status, &EventKind::revised_as(opened.id)).await?;
                    opened.withdrew = Some(earlier.id);
                }
                write.commit().await?;
                Ok(opened)
            })
        };
        self.with_patch(draft.change.patch.as_ref(), write).await
    }

    /// The actor's proposal that is revised or, unless that was approved, the one that it was to supersede.
    async fn revised_approval(&self, actor: &Principal, id: Option<ProposalId>) -> Result<Option<Listing>, Outage> {
        let Some(id) = id else { return Ok(None) };
        let find = || {
            query_scalar!(
                "SELECT CASE WHEN status IN ('approved', 'applied') THEN id ELSE supersedes END
                 FROM proposal WHERE id = $1 AND proposer_key = $2",
                id,
                actor.key()
            )
        };
        let found = self.retry(|| find().fetch_optional(&self.reads)).await?.flatten();
        Ok(self.listings(found.as_slice()).await?.pop().map(|(_, listing)| listing))
    }
}

impl Write<'_> {
    /// The actor's own proposal that is `revised` does not count towards the limit.
    pub(super) async fn open(
        &mut self,
        actor: &Principal,
        draft: &Draft,
        fingerprint: &[u8],
        policies: &[Policy],
        revised: Option<ProposalId>,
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
            revised,
            Json(policies) as _
        );
        let open = open.fetch_one(&mut *self.db).await?;
        let proposed = |id, voting_ends_at, rules, is_new| {
            let (policies, supersedes) = (policies.to_vec(), draft.supersedes);
            Proposed { id, voting_ends_at, rules, policies, is_new, withdrew: None, supersedes }
        };
        if let Some((id, voting_ends_at, Json(rules))) = open.same {
            return Ok(proposed(id, voting_ends_at, rules, false));
        }
        if open.count >= MAX_OPEN_PROPOSALS {
            return Err(Refusal::TooManyOpen.into());
        }

        let rules = rows::rules(&mut self.db).await?;
        let voting_ends_at = self.now + TimeDelta::seconds(rules.vote_window_seconds.into());
        let insert = query_scalar!(
            "INSERT INTO proposal (prompt, details, paths, revises, rule_changes, fingerprint,
                                   proposer, rules, voting_ends_at, created_at, updated_at, repository, proposed_patch,
                                   policies, hold_ends_at, proposer_kind, proposer_key, supersedes)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10, $11, $12, $13, $14, $15, $16, $17) RETURNING id",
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
            actor.key(),
            draft.supersedes
        );
        let id = insert.fetch_one(&mut *self.db).await?;
        let prompt = Some(self.store.with_storable_signs(&text::clip(&draft.prompt, 200)));
        self.emit_event(actor, Some(id), &EventKind::ProposalOpened { prompt });
        Ok(proposed(id, voting_ends_at, rules, true))
    }
}
