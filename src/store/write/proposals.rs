//! Opening a vote.

use chrono::TimeDelta;
use serde::Deserialize;
use serde_json::json;
use sqlx::query;
use sqlx::types::Json;

use super::Write;
use crate::domain::{Draft, EventKind, MAX_OPEN_PROPOSALS, ProposalId, Refusal, Rules, Status, Time, text};
use crate::store::{Error, Store};

#[derive(Deserialize)]
pub struct Proposed {
    pub id: ProposalId,
    pub voting_ends_at: Time,
    pub rules: Rules,
    /// False if the same proposer already had the same content open.
    #[serde(default)]
    pub is_new: bool,
    /// The proposal that it revises, if that is now withdrawn because of it.
    pub withdrew: Option<ProposalId>,
}

impl Store {
    pub async fn propose(&self, proposer: &str, draft: &Draft) -> Result<Proposed, Error> {
        let (mut write, earlier) = self.begin_with(draft.revises, None).await?;
        let earlier = match draft.revises {
            Some(id) => Some(earlier.ok_or(Refusal::NotFound(id))?.standing),
            None => None,
        };
        earlier.iter().try_for_each(crate::domain::Standing::check_is_work)?;
        let replaced =
            earlier.filter(|earlier| earlier.is_from(proposer) && earlier.status.may_become(Status::Withdrawn));

        let mut opened = write.open(proposer, draft, replaced.as_ref().map(|earlier| earlier.id)).await?;
        if !opened.is_new {
            return Ok(opened);
        }
        if let Some(earlier) = replaced {
            let reason = format!("revised as #{}", opened.id);
            write.conclude(earlier.id, earlier.status, Status::Withdrawn, proposer, Some(&reason)).await?;
            opened.withdrew = Some(earlier.id);
        }
        write.commit().await?;
        Ok(opened)
    }
}

impl Write<'_> {
    /// The proposal that it `replaces` does not count towards the limit.
    pub(super) async fn open(
        &mut self,
        proposer: &str,
        draft: &Draft,
        replaces: Option<ProposalId>,
    ) -> Result<Proposed, Error> {
        const LOOK: &str = "
            WITH open AS MATERIALIZED (
                SELECT id, voting_ends_at, rules, proposer, fingerprint FROM proposal WHERE status = 'voting')
            SELECT json_build_array(
                (SELECT count(*) FROM open WHERE id IS DISTINCT FROM $4),
                (SELECT json_build_object('id', id, 'voting_ends_at', voting_ends_at, 'rules', rules) FROM open
                 WHERE fingerprint = $1 AND lower(coalesce(proposer, 'ai')) = lower($2) AND voting_ends_at > $3
                 ORDER BY id LIMIT 1))";
        const INSERT: &str = "
            INSERT INTO proposal (prompt, details, paths, revises, rule_changes, fingerprint,
                                  proposer, rules, voting_ends_at, created_at, updated_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10) RETURNING to_json(id)";

        let Self { now, rules, .. } = *self;
        let fingerprint = draft.fingerprint();
        let look = query(LOOK).bind(&fingerprint).bind(proposer).bind(now).bind(replaces);
        let (open, same): (i64, Option<Proposed>) = self.lease.fetch(look).await?;
        if let Some(same) = same {
            return Ok(same);
        }
        if open >= MAX_OPEN_PROPOSALS {
            return Err(Refusal::Conflict(format!(
                "The board has reached its limit of {MAX_OPEN_PROPOSALS} open proposals. \
                 Wait for some to be decided, or withdraw one."
            ))
            .into());
        }

        let voting_ends_at = now + TimeDelta::seconds(rules.vote_window_seconds.into());
        let insert = query(INSERT)
            .bind(&draft.prompt)
            .bind(&draft.details)
            .bind(&draft.paths)
            .bind(draft.revises)
            .bind(Json(&draft.rule_changes))
            .bind(&fingerprint)
            .bind(proposer)
            .bind(Json(rules))
            .bind(voting_ends_at)
            .bind(now);
        let id = self.lease.fetch(insert).await?;
        self.tell(EventKind::ProposalOpened, Some(id), proposer, json!({ "prompt": text::clip(&draft.prompt, 200) }));
        Ok(Proposed { id, voting_ends_at, rules, is_new: true, withdrew: None })
    }
}
