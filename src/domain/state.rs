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
    pub is_erased: bool,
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
        match now {
            _ if now >= self.voting_ends_at => Err(Refusal::PastDeadline(self.id)),
            _ if now >= self.closes_at() => Err(Refusal::PastHold(self.id)),
            _ => Ok(()),
        }
    }

    /// When the clock ends the vote, with the ballots as they are. From then on they stand, however late the ruling.
    pub fn closes_at(&self) -> Time {
        self.passes_at().map_or(self.voting_ends_at, |at| at.min(self.voting_ends_at))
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

    /// Each with how many more approvals it needs.
    pub fn unmet_policies(&self) -> impl Iterator<Item = (&Policy, i32)> {
        let (approvers, extra): (Vec<_>, _) = (self.who(Choice::Approve).collect(), self.extra_approvals());
        let shortfalls = self.policies.iter().map(move |policy| (policy, policy.shortfall(&approvers, extra)));
        shortfalls.filter(|(_, shortfall)| *shortfall > 0)
    }

    /// What its policies still lack, and from whom.
    pub fn awaited(&self) -> Vec<Awaited<'_>> {
        let approvers: Vec<_> = self.who(Choice::Approve).collect();
        let barred = self.proposer.user().filter(|_| !self.rules.proposer_may_approve).map(|user| &**user);
        self.policies.iter().filter_map(|policy| policy.awaited(&approvers, barred, self.extra_approvals())).collect()
    }

    /// The same, for telling people: where only members vote, a reviewer who is none is not waited for.
    pub fn awaited_among(&self, roster: Option<&Roster>) -> Vec<Awaited<'_>> {
        let may_vote = |id: &&str| roster.is_none_or(|roster| roster.has_member(id));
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
        let unmet: Vec<_> = self.unmet_policies().collect();
        let for_policies = unmet.iter().map(|(_, shortfall)| *shortfall).max().unwrap_or_default();
        self.required_approvals() - self.tally().approvals > for_policies
            || self.held_until(now).is_some()
            || unmet.iter().any(|(policy, _)| policy.is_open_to(id))
    }

    /// `outcome` is `Applied` or `Failed`. Reporting the same outcome again is allowed.
    pub fn check_report(&self, principal: &Principal, outcome: Status) -> Result<(), Refusal> {
        authorize(principal, Action::WorkOn(self))?;
        // A record that is sent again would bring back what was taken out.
        if self.is_erased {
            return Err(Refusal::Erased(self.id));
        }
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
