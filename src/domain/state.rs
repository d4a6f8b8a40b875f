//! What may happen to a proposal next.

use std::sync::Arc;

use chrono::TimeDelta;

use super::{
    Action, Awaited, Choice, Policy, Principal, ProposalId, Refusal, Roster, RuleChange, Rules, Ruling, Status, Tally,
    Time, Verdict, authorize, same_id,
};

/// How long an approval stands before any voter may withdraw it.
const ABANDONED_AFTER: TimeDelta = TimeDelta::hours(1);

/// All that decides a proposal's next move, and none of its text.
#[derive(Debug, Clone)]
pub struct ProposalState {
    pub id: ProposalId,
    pub status: Status,
    pub proposer: Principal,
    pub rules: Rules,
    /// The approval that ends if it passes.
    pub supersedes: Option<ProposalId>,
    pub rule_changes: Vec<RuleChange>,
    pub policies: Arc<[Policy]>,
    pub opened_at: Time,
    pub voting_ends_at: Time,
    pub resolved_at: Option<Time>,
    /// Those that count, each with its voter's id.
    pub ballots: Vec<(String, Choice)>,
}

impl ProposalState {
    /// Replaces a person's ballot, which is kept under `id`, and returns the verdict if that settles it.
    pub fn cast(
        &mut self,
        voter: &Principal,
        id: &str,
        new: Option<Choice>,
        now: Time,
    ) -> Result<Option<Ruling>, Refusal> {
        self.check_open(now)?;
        authorize(voter, Action::Vote(self, new))?;
        self.ballots.retain(|(other, _)| other != id);
        self.ballots.extend(new.map(|choice| (id.to_owned(), choice)));
        Ok(Ruling::of(self, now))
    }

    pub fn check_open(&self, now: Time) -> Result<(), Refusal> {
        if self.status != Status::Voting {
            return Err(Refusal::VotingClosed(self.id, self.status));
        }
        if now >= self.voting_ends_at { Err(Refusal::PastDeadline(self.id)) } else { Ok(()) }
    }

    /// What the deadline would decide with the ballots as they are.
    pub fn outlook(&self) -> Ruling {
        Ruling::of(self, self.voting_ends_at).expect("the deadline always gives a verdict")
    }

    /// The verdict that the passing of time has brought, if there is none yet.
    pub fn due_ruling(&self, now: Time) -> Option<Ruling> {
        Ruling::of(self, now).filter(|_| self.status == Status::Voting)
    }

    pub fn tally(&self) -> Tally {
        self.ballots.iter().map(|(_, choice)| *choice).collect()
    }

    pub fn who(&self, choice: Choice) -> impl Iterator<Item = &str> {
        self.ballots.iter().filter(move |(_, cast)| *cast == choice).map(|(id, _)| id.as_str())
    }

    /// The end of `min_vote_seconds`, while that is still to come.
    pub fn held_until(&self, now: Time) -> Option<Time> {
        let end = self.opened_at + TimeDelta::seconds(self.rules.min_vote_seconds.into());
        (self.rules.min_vote_seconds > 0 && now < end).then_some(end)
    }

    /// When the ballots as they are pass it, if only `min_vote_seconds` has held it back.
    pub fn passes_at(&self) -> Option<Time> {
        let passes = |end: &Time| self.due_ruling(*end).is_some_and(|ruling| ruling.verdict == Verdict::Approved);
        self.held_until(self.opened_at).filter(passes)
    }

    pub fn extra_approvals(&self) -> i32 {
        self.rules.extra_approvals_for(&self.proposer)
    }

    /// How many pass it before the deadline, policies aside.
    pub fn required_approvals(&self) -> i32 {
        self.rules.required_approvals.saturating_add(self.extra_approvals())
    }

    /// What its policies still lack.
    pub fn awaited(&self) -> Vec<Awaited<'_>> {
        let approvers: Vec<_> = self.who(Choice::Approve).collect();
        let barred = self.proposer.user().filter(|_| !self.rules.proposer_may_approve).map(|user| &**user);
        self.policies.iter().filter_map(|policy| policy.awaited(&approvers, barred, self.extra_approvals())).collect()
    }

    /// The same, for telling people: where only members vote, a reviewer who is none is not waited for.
    pub fn awaited_among(&self, roster: Option<&Roster>) -> Vec<Awaited<'_>> {
        let may_vote = |id: &&str| roster.is_none_or(|roster| roster.members.iter().any(|it| same_id(&it.id, id)));
        let mut awaited = self.awaited();
        awaited.iter_mut().flat_map(|it| &mut it.reviewers).for_each(|reviewers| reviewers.retain(may_vote));
        awaited
    }

    /// Whether the vote needs this person: a policy wants them, or the board wants more than the policies will
    /// bring, or it is held open for their objection.
    pub fn needs(&self, id: &str, now: Time) -> bool {
        if self.ballots.iter().any(|(voter, _)| same_id(voter, id)) {
            return false;
        }
        let awaited = self.awaited();
        let for_policies = awaited.iter().map(|awaited| awaited.approvals).max().unwrap_or_default();
        awaited.iter().any(|awaited| awaited.is_open_to(id))
            || self.required_approvals() - self.tally().approvals > for_policies
            || self.held_until(now).is_some()
    }

    /// `outcome` is `Applied` or `Failed`. Reporting the same outcome again is allowed.
    pub fn check_report(&self, principal: &Principal, outcome: Status) -> Result<(), Refusal> {
        authorize(principal, Action::WorkOn(self))?;
        let is_due = self.status == outcome || self.status.may_become(outcome);
        if is_due { Ok(()) } else { Err(Refusal::NotApproved { id: self.id, status: self.status, outcome }) }
    }

    pub fn check_withdrawal(&self, principal: &Principal, now: Time) -> Result<(), Refusal> {
        // An agent whose reply was lost sends the call again.
        let is_repeat = self.status == Status::Withdrawn && principal.is_agent() && self.is_from(principal);
        if !is_repeat && !self.status.may_become(Status::Withdrawn) {
            return Err(Refusal::NotWithdrawable(self.id, self.status));
        }
        authorize(principal, Action::Withdraw(self, now))
    }

    pub fn is_from(&self, principal: &Principal) -> bool {
        self.proposer.is_for_same_user(principal)
    }

    pub fn is_abandoned(&self, now: Time) -> bool {
        self.status == Status::Approved && now >= self.resolved_at.unwrap_or(self.voting_ends_at) + ABANDONED_AFTER
    }

    pub fn changes_rules(&self) -> bool {
        !self.rule_changes.is_empty()
    }
}

#[cfg(test)]
mod tests;
