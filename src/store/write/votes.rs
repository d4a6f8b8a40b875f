//! Ballots and deadlines: the two ways to a verdict.

use serde_json::{Value, json};

use super::{Subject, closing};
use crate::domain::{Choice, EventKind, ProposalId, Ruling};
use crate::store::{Error, Outage, Store};

impl Store {
    /// Casts, changes or (with no choice) retracts a ballot, and settles a threshold that it reaches.
    /// Returns the board's new version, unless the ballot was the same already.
    pub async fn vote(
        &self,
        id: ProposalId,
        voter: &str,
        choice: Option<Choice>,
        comment: Option<&str>,
    ) -> Result<Option<i64>, Error> {
        const CAST: &str = closing!(
            "ballot AS (
                INSERT INTO vote (proposal_id, voter, vote, comment, at) VALUES ($4, $5, $6, $7, $2)
                ON CONFLICT (proposal_id, voter) DO UPDATE SET vote = $6, comment = $7, at = $2),"
        );
        const RETRACT: &str = closing!("ballot AS (DELETE FROM vote WHERE proposal_id = $4 AND voter = $5),");

        let (mut write, Subject { standing, ballot }) = self.begin_on(id, Some(voter)).await?;
        let old = ballot.as_ref().map(|ballot| (ballot.vote, ballot.comment.as_deref()));
        let ruling = standing.cast(voter, old.map(|old| old.0), choice, write.now)?;
        if old == choice.map(|choice| (choice, comment)) && ruling.is_none() {
            return Ok(None);
        }

        let voter = ballot.as_ref().map_or(voter, |ballot| &ballot.voter);
        let (kind, detail) = match choice {
            Some(vote) => (EventKind::VoteCast, json!({ "vote": vote, "comment": comment })),
            None => (EventKind::VoteRetracted, Value::Null),
        };
        write.tell(kind, Some(id), voter, detail);
        if let Some(ruling) = ruling {
            write.decide(&standing, &ruling).await?;
        }
        // Written with the events, which saves the commonest write a round trip.
        let closing = match choice {
            Some(vote) => write.closing(CAST).bind(id).bind(voter).bind(<&str>::from(vote)).bind(comment),
            None => write.closing(RETRACT).bind(id).bind(voter),
        };
        Ok(write.commit_with(closing).await?)
    }

    /// Rules on a proposal whose deadline has passed. `None` if there was nothing to do.
    pub async fn rule_on_deadline(&self, id: ProposalId) -> Result<Option<Ruling>, Outage> {
        let (mut write, Some(Subject { standing, .. })) = self.begin_with(Some(id), None).await? else {
            return Ok(None);
        };
        let Some(ruling) = standing.overdue_ruling(write.now) else { return Ok(None) };
        write.decide(&standing, &ruling).await?;
        write.commit().await?;
        Ok(Some(ruling))
    }
}
