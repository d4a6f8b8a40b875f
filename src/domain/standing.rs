//! What may happen to a proposal next.

use chrono::TimeDelta;
use serde::Deserialize;

use super::{AGENT, Choice, ProposalId, Refusal, RuleChange, Rules, Ruling, Status, Tally, Time, same_id};

/// How long an approval stands before any voter may withdraw it.
const ABANDONED_AFTER: TimeDelta = TimeDelta::hours(1);

/// All that decides a proposal's next move, and none of its text.
#[derive(Debug, Clone, Deserialize)]
pub struct Standing {
    pub id: ProposalId,
    pub status: Status,
    pub proposer: String,
    pub rules: Rules,
    pub rule_changes: Vec<RuleChange>,
    pub voting_ends_at: Time,
    pub resolved_at: Option<Time>,
    pub tally: Tally,
}

#[derive(Debug, Clone, Copy)]
pub enum Withdrawer<'a> {
    /// An MCP client, with the id that it proposes under.
    Agent(&'a str),
    Voter(&'a str),
}

impl<'a> Withdrawer<'a> {
    pub fn id(self) -> &'a str {
        let (Self::Agent(id) | Self::Voter(id)) = self;
        id
    }
}

impl Standing {
    /// Takes a person's ballot from `old` to `new`, and returns the verdict if that settles it.
    pub fn cast(
        &self,
        voter: &str,
        old: Option<Choice>,
        new: Option<Choice>,
        now: Time,
    ) -> Result<Option<Ruling>, Refusal> {
        if self.status != Status::Voting {
            return Err(self.conflict("Voting is closed."));
        }
        if now >= self.voting_ends_at {
            let id = self.id;
            return Err(Refusal::Conflict(format!("The deadline of proposal #{id} has passed. Voting is closed.")));
        }
        if new == Some(Choice::Approve) && self.bars_approval_by(voter) {
            let why = "You asked for this change, and its rules do not let the proposer approve.";
            return Err(Refusal::NotAllowed(why.into()));
        }
        Ok(Ruling::by_threshold(&self.rules, self.tally.changed(old, new)))
    }

    pub fn bars_approval_by(&self, voter: &str) -> bool {
        !self.rules.proposer_may_approve && self.proposer != AGENT && self.is_from(voter)
    }

    pub fn is_from(&self, person: &str) -> bool {
        same_id(&self.proposer, person)
    }

    /// What the deadline would decide with the ballots as they are.
    pub fn outlook(&self) -> Ruling {
        // Ballots inherited from the Node plugin may be past a threshold already.
        Ruling::by_threshold(&self.rules, self.tally)
            .unwrap_or_else(|| Ruling::at_deadline(&self.rules, self.tally, self.changes_rules()))
    }

    /// The deadline's verdict, if it is due and there is none yet.
    pub fn overdue_ruling(&self, now: Time) -> Option<Ruling> {
        (self.status == Status::Voting && now >= self.voting_ends_at).then(|| self.outlook())
    }

    /// Checks that the agent may report `outcome`, which is `Applied` or `Failed`.
    /// Reporting the same outcome again is allowed.
    pub fn check_report(&self, outcome: Status) -> Result<(), Refusal> {
        self.check_is_work()?;
        if self.status == outcome || self.status.may_become(outcome) {
            return Ok(());
        }
        Err(self.conflict(&format!("Only an approved proposal can be marked {outcome}.")))
    }

    pub fn check_withdrawal(&self, by: Withdrawer, now: Time) -> Result<(), Refusal> {
        if let Withdrawer::Agent(_) = by {
            self.check_is_work()?;
            // An agent whose reply was lost sends the call again.
            if self.status == Status::Withdrawn && self.is_from(by.id()) {
                return Ok(());
            }
        }
        if !self.status.may_become(Status::Withdrawn) {
            return Err(self.conflict("Only a voting or approved proposal can be withdrawn."));
        }
        let refusal = match by {
            _ if self.is_from(by.id()) => return Ok(()),
            Withdrawer::Voter(_) if self.abandoned_at().is_some_and(|at| now >= at) => {
                return Ok(());
            }
            Withdrawer::Voter(_) => ", until it has stood approved for an hour",
            Withdrawer::Agent(_) => "",
        };
        Err(Refusal::NotAllowed(format!("Only its proposer can withdraw proposal #{}{refusal}.", self.id)))
    }

    /// From when any voter may withdraw it.
    pub fn abandoned_at(&self) -> Option<Time> {
        let approved_at = self.resolved_at.unwrap_or(self.voting_ends_at);
        (self.status == Status::Approved).then(|| approved_at + ABANDONED_AFTER)
    }

    pub fn check_is_work(&self) -> Result<(), Refusal> {
        if self.changes_rules() {
            return Err(Refusal::NotAllowed(format!(
                "Proposal #{} is the team's vote on its own rules, and no work for an agent.",
                self.id
            )));
        }
        Ok(())
    }

    pub fn changes_rules(&self) -> bool {
        !self.rule_changes.is_empty()
    }

    fn conflict(&self, consequence: &str) -> Refusal {
        Refusal::Conflict(format!("Proposal #{} {}. {consequence}", self.id, self.status.predicate()))
    }
}

#[cfg(test)]
mod tests;
