//! How the vote on a proposal stands.

use std::sync::Arc;

use chrono::TimeDelta;

use super::{
    AwaitedApprovals, Choice, Policy, Principal, ProposalId, Roster, RuleChange, Rules, Status, Tally, Time, same_id,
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
    pub ballots: Vec<(Arc<str>, Choice)>,
}

impl ProposalState {
    pub fn tally(&self) -> Tally {
        self.ballots.iter().map(|(_, choice)| *choice).collect()
    }

    pub fn who(&self, choice: Choice) -> impl Iterator<Item = &str> {
        self.ballots.iter().filter(move |(_, cast)| *cast == choice).map(|(id, _)| &**id)
    }

    /// The end of `min_vote_seconds`, while that is still to come.
    pub fn held_until(&self, now: Time) -> Option<Time> {
        let end = self.opened_at + TimeDelta::seconds(self.rules.min_vote_seconds.into());
        (self.rules.min_vote_seconds > 0 && now < end).then_some(end)
    }

    pub fn extra_approvals(&self) -> i32 {
        self.rules.extra_approvals_for(&self.proposer)
    }

    /// How many pass it before the deadline, policies aside.
    pub fn required_approvals(&self) -> i32 {
        self.rules.required_approvals.saturating_add(self.extra_approvals())
    }

    /// Most proposals have no policy, and each card asks several times.
    fn approvers_for_policies(&self) -> Vec<&str> {
        if self.policies.is_empty() { Vec::new() } else { self.who(Choice::Approve).collect() }
    }

    /// Each with how many more approvals it needs.
    pub fn unmet_policies(&self) -> impl Iterator<Item = (&Policy, i32)> {
        let (approvers, extra) = (self.approvers_for_policies(), self.extra_approvals());
        let shortfalls = self.policies.iter().map(move |policy| (policy, policy.shortfall(&approvers, extra)));
        shortfalls.filter(|(_, shortfall)| *shortfall > 0)
    }

    /// What its policies still lack, and from whom.
    pub fn awaited(&self) -> Vec<AwaitedApprovals<'_>> {
        let approvers = self.approvers_for_policies();
        let barred = self.proposer.user().filter(|_| !self.rules.proposer_may_approve).map(|user| &**user);
        self.policies.iter().filter_map(|policy| policy.awaited(&approvers, barred, self.extra_approvals())).collect()
    }

    /// The same, for telling people: where only members vote, a reviewer who is none is not waited for.
    pub fn awaited_among(&self, roster: Option<&Roster>) -> Vec<AwaitedApprovals<'_>> {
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
