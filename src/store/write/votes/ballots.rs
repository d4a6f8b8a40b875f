//! Casting ballots, many to a transaction.

use std::collections::{HashMap, HashSet};

use sqlx::{PgTransaction, query};

use super::{DueVerdicts, Write};
use crate::domain::{Choice, EventKind, NewComment, Principal, ProposalId, ProposalState, Reason, Refusal, Ruling};
use crate::store::write::locked::{LockedProposal, StoredBallot};
use crate::store::{Error, Outage, Store};

#[derive(Clone)]
pub struct Vote {
    pub id: ProposalId,
    pub actor: Principal,
    /// `None` retracts.
    pub choice: Option<Choice>,
    /// With none, the same choice keeps the reason that it had. One that is replaced stays as a comment.
    pub reason: Option<String>,
    /// The review that goes with it.
    pub comments: Vec<NewComment>,
}

enum CastResult {
    Unchanged,
    Counted,
    Decisive(Ruling),
}

impl Store {
    /// Answers the first of these, and as many more as may share its transaction: with the board's new version if
    /// the ballot changed anything. It stops at a verdict, and before a voter's second ballot on a proposal.
    pub(super) async fn cast_ballots(
        &self,
        mut db: PgTransaction<'static>,
        votes: &[&Vote],
    ) -> Result<Vec<Result<Option<i64>, Refusal>>, Outage> {
        let asked: Vec<_> = votes.iter().map(|vote| (vote.id, &vote.actor)).collect();
        let mut unruled = Vec::new();
        let (mut write, locked) = loop {
            let Some((write, locked)) = Write::on(self, db, &asked).await? else {
                return Ok(votes.iter().map(|vote| Err(Refusal::NotFound(vote.id))).collect());
            };
            if !locked.iter().any(|proposal| proposal.state.changes_rules()) {
                break (write, locked);
            }
            match write.rule_on_due_first(DueVerdicts::RuleChanges, &mut unruled).await? {
                Some(write) => break (write, locked),
                None => db = self.lock().await?,
            }
        };
        let mut locked = locked.into_iter().peekable();
        let (mut states, mut seen, mut changes) = (HashMap::new(), HashSet::new(), Vec::new());
        for vote in votes {
            let Some(LockedProposal { state, membership, own_ballot }) =
                locked.next_if(|proposal| proposal.state.id == vote.id)
            else {
                changes.push(Err(Refusal::NotFound(vote.id)));
                continue;
            };
            if !seen.insert((vote.id, vote.actor.key())) {
                break;
            }
            if let Err(refusal) = membership.admit(&vote.actor) {
                changes.push(Err(refusal));
                continue;
            }
            let state = states.entry(vote.id).or_insert(state);
            match write.cast(state, vote, own_ballot).await {
                Ok(CastResult::Unchanged) => changes.push(Ok(false)),
                Ok(CastResult::Counted) => changes.push(Ok(true)),
                Ok(CastResult::Decisive(ruling)) => {
                    write.decide(state, ruling).await?;
                    changes.push(Ok(true));
                    break;
                }
                Err(Error::Refused(refusal)) => changes.push(Err(refusal)),
                Err(Error::Outage(outage)) => return Err(outage),
            }
        }
        let version = if changes.iter().flatten().any(|is_new| *is_new) { write.commit().await? } else { None };
        Ok(changes.into_iter().map(|change| change.map(|is_new| version.filter(|_| is_new))).collect())
    }
}

impl Write<'_> {
    /// A refusal leaves the write and the state as they were.
    async fn cast(
        &mut self,
        state: &mut ProposalState,
        vote: &Vote,
        old: Option<StoredBallot>,
    ) -> Result<CastResult, Error> {
        let Vote { id, ref actor, choice, ref reason, ref comments } = *vote;
        // In the spelling of their first ballot.
        let voter = old.as_ref().map_or(actor.id(), |old| &old.voter).to_owned();
        let mut has_commented = false;
        if !comments.is_empty() {
            // On a copy first, as either may be refused.
            state.clone().cast(actor, &voter, choice, self.now)?;
            has_commented = self.add_comments(id, actor, comments).await?;
        }
        let ruling = state.cast(actor, &voter, choice, self.now)?;
        let kept = old.as_ref().filter(|old| Some(old.vote) == choice).and_then(|old| old.comment.clone());
        let comment = choice.and(reason.clone()).or(kept);
        if let Some(old) = old.as_ref().filter(|old| old.comment.is_some() && old.comment != comment) {
            self.keep_reason(old).await?;
        }
        let new = choice.map(|vote| StoredBallot {
            proposal_id: id,
            voter: voter.clone(),
            voter_key: actor.key(),
            vote,
            comment: comment.clone(),
        });
        if new == old && ruling.is_none() {
            return Ok(if has_commented { CastResult::Counted } else { CastResult::Unchanged });
        }
        let kind = if let Some(ballot) = new {
            self.ballots.push(ballot);
            EventKind::VoteCast { vote: choice, comment }
        } else {
            query!("DELETE FROM vote WHERE proposal_id = $1 AND voter = $2", id, voter).execute(&mut *self.db).await?;
            EventKind::VoteRetracted(Reason { reason: None })
        };
        self.emit_event(&Principal::Person(voter.into()), Some(id), &kind);
        Ok(ruling.map_or(CastResult::Counted, CastResult::Decisive))
    }
}
