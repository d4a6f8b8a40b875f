//! Opening a vote.

use chrono::TimeDelta;
use sqlx::types::{Json, Text};
use sqlx::{PgExecutor, query, query_scalar};

use super::{DueVerdicts, Write};
use crate::domain::{
    Action, Draft, EventKind, MAX_OPEN_PROPOSALS, Policy, Principal, ProposalId, Refusal, Rules, ShortId, Status, Time,
    authorize,
};
use crate::store::policies::{self, CurrentPolicies, Digest};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store, rows};

pub struct Proposed {
    pub id: ProposalId,
    pub suffix: ShortId,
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
    /// Matching takes too long to do under the lock. So it comes first, and again if what it rested on has changed.
    pub async fn propose(&self, actor: &Principal, mut draft: Draft) -> Result<Proposed, Error> {
        authorize(actor, Action::Propose)?;
        let (fingerprint, own_paths, revises) = (draft.fingerprint(), draft.paths.clone(), draft.revises);
        loop {
            (draft.paths, draft.supersedes) = (own_paths.clone(), None);
            let approval = self.retry(|| revised_approval(&self.reads, actor, revises)).await?;
            if let Some(id) = approval
                && let Some((_, info)) = self.proposal_infos(&[id]).await?.pop()
            {
                draft = draft.superseding(info)?;
            }
            let CurrentPolicies { digests, set } = self.current_policies().await?;
            let binding =
                set.binding(&draft).into_iter().map(|index| (digests[index].clone(), set.all()[index].clone()));
            let (draft, binding): (_, Vec<_>) = (&draft, binding.collect());
            let write = with_timeout(async {
                let due = revises.map_or(DueVerdicts::RuleChanges, DueVerdicts::Proposal);
                let mut write = self.begin_after_verdicts(due, actor, draft.diff.patch.as_ref()).await?;
                let is_outdated = revised_approval(&mut *write.db, actor, revises).await? != approval
                    || policies::current_digests(&mut write.db).await? != digests;
                if is_outdated { Ok(None) } else { write.propose(actor, draft, &fingerprint, &binding).await.map(Some) }
            });
            if let Some(proposed) = write.await? {
                return Ok(proposed);
            }
        }
    }
}

/// The actor's proposal that is revised or, unless that was approved, the one that it was to supersede.
async fn revised_approval(
    db: impl PgExecutor<'_>,
    actor: &Principal,
    id: Option<ProposalId>,
) -> sqlx::Result<Option<ProposalId>> {
    let Some(id) = id else { return Ok(None) };
    let find = query_scalar!(
        "SELECT CASE WHEN status IN ('approved', 'applied') THEN id ELSE supersedes END
         FROM proposal WHERE id = $1 AND proposer_key = $2",
        id,
        actor.key()
    );
    Ok(find.fetch_optional(db).await?.flatten())
}

impl Write<'_> {
    async fn propose(
        mut self,
        actor: &Principal,
        draft: &Draft,
        fingerprint: &[u8],
        binding: &[(Digest, Policy)],
    ) -> Result<Proposed, Error> {
        let mut own = None;
        if let Some(id) = draft.revises {
            let earlier = self.state_of(id).await?;
            authorize(actor, Action::WorkOn(&earlier))?;
            own = Some(earlier).filter(|earlier| earlier.is_from(actor));
        }
        let mut opened = self.open(actor, draft, fingerprint, binding, own.as_ref().map(|earlier| earlier.id)).await?;
        if !opened.is_new {
            return Ok(opened);
        }
        if let Some(earlier) = own.filter(|earlier| earlier.status == Status::Voting) {
            self.set_outcome(actor, earlier.id, earlier.status, &EventKind::revised_as(opened.id)).await?;
            opened.withdrew = Some(earlier.id);
        }
        self.commit().await?;
        Ok(opened)
    }

    /// The actor's own proposal that is `revised` does not count towards the limit.
    pub(super) async fn open(
        &mut self,
        actor: &Principal,
        draft: &Draft,
        fingerprint: &[u8],
        binding: &[(Digest, Policy)],
        revised: Option<ProposalId>,
    ) -> Result<Proposed, Error> {
        let (digests, policies): (Vec<_>, Vec<_>) = binding.iter().cloned().unzip();
        // Materialized, or the planner would walk all that this proposer has ever proposed.
        let open = query!(
            r#"WITH open AS MATERIALIZED (
                SELECT id, suffix, voting_ends_at, rules, proposer_key, fingerprint, policies
                FROM proposal WHERE status = 'voting')
               SELECT (SELECT count(*) FROM open WHERE id IS DISTINCT FROM $4) AS "count!",
                      (SELECT (id, suffix, voting_ends_at, rules) FROM open
                       WHERE fingerprint = $1 AND proposer_key = $2 AND voting_ends_at > $3
                           AND policies = $5
                       ORDER BY id LIMIT 1) AS "same: (ProposalId, Text<ShortId>, Time, Json<Rules>)""#,
            fingerprint,
            actor.key(),
            self.now,
            revised,
            &digests
        );
        let open = open.fetch_one(&mut *self.db).await?;
        let proposed = |id, suffix, voting_ends_at, rules, is_new| {
            let supersedes = draft.supersedes;
            Proposed { id, suffix, voting_ends_at, rules, policies, is_new, withdrew: None, supersedes }
        };
        if let Some((id, Text(suffix), voting_ends_at, Json(rules))) = open.same {
            return Ok(proposed(id, suffix, voting_ends_at, rules, false));
        }
        if open.count >= MAX_OPEN_PROPOSALS {
            return Err(Refusal::TooManyOpen.into());
        }

        let rules = rows::rules(&mut self.db).await?;
        let voting_ends_at = self.now + TimeDelta::seconds(rules.vote_window_seconds.into());
        let insert = query!(
            r#"INSERT INTO proposal (prompt, details, paths, revises, rule_changes, fingerprint,
                                   proposer, rules, voting_ends_at, created_at, updated_at, repository, proposed_patch,
                                   policies, hold_ends_at, proposer_kind, proposer_key, supersedes)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10, $11, $12, $13, $14, $15, $16, $17)
             RETURNING id, suffix AS "suffix: Text<ShortId>""#,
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
            draft.diff.repository,
            draft.diff.patch.as_ref().map(|patch| &patch.digest),
            &digests,
            (rules.min_vote_seconds > 0).then(|| self.now + TimeDelta::seconds(rules.min_vote_seconds.into())),
            actor.kind(),
            actor.key(),
            draft.supersedes
        );
        let row = insert.fetch_one(&mut *self.db).await?;
        self.emit_event(actor, Some(row.id), &EventKind::ProposalOpened { prompt: None });
        Ok(proposed(row.id, row.suffix.0, voting_ends_at, rules, true))
    }
}
