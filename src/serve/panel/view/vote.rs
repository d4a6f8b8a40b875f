//! How the vote on a proposal stands, and what the viewer can do about it. A card and the proposal's page share this.

use super::Context;
use crate::domain::{
    AwaitedApprovals, Ballot, Choice, Policy, Principal, Proposal, ProposalState, Rule, RuleValue, Status, Time,
    UserId, Verdict, words,
};

pub struct VoteView<'a> {
    context: Context<'a>,
    proposal: &'a Proposal,
    pub state: ProposalState,
    pub mine: Option<&'a Ballot>,
    /// Its place on the board.
    pub rank: u8,
    policies_awaited: usize,
}

impl<'a> VoteView<'a> {
    pub fn new(context: Context<'a>, proposal: &'a Proposal) -> Self {
        let (state, mine) = (proposal.state(), context.my_ballot(proposal));
        let rank = u8::from(!context.awaits_vote(&state)) + u8::from(proposal.status != Status::Voting);
        let policies_awaited = state.unmet_policies().count();
        Self { context, proposal, state, mine, rank, policies_awaited }
    }

    fn awaited(&self) -> Vec<AwaitedApprovals<'_>> {
        let members_only = self.is_voting() && self.context.is_for_members();
        self.state.awaited_among(members_only.then_some(&self.context.board.roster))
    }

    /// Each policy that binds it, with what that still lacks.
    pub fn policies(&self) -> Vec<(&'a str, Option<String>)> {
        let mut awaited = self.awaited().into_iter().peekable();
        let lack = |policy: &'a Policy| {
            let lack = awaited.next_if(|awaited| awaited.policy == policy.name);
            (policy.name.as_str(), lack.map(|lack| lack.describe(&self.context.board.names)))
        };
        self.proposal.policies.iter().map(lack).collect()
    }

    /// A policy's reviewers are too few, so it cannot pass.
    fn is_blocked(&self) -> bool {
        self.awaited().iter().any(|awaited| !awaited.can_be_met())
    }

    /// "Of" is said only where that many more would pass it.
    pub fn approvals(&self) -> String {
        let (given, required) = (self.state.tally().approvals, self.state.required_approvals());
        if self.is_voting() && given < required && self.policies_awaited() == 0 {
            format!("{given} of {}", words::count(required, "approval"))
        } else {
            words::count(given, "approval")
        }
    }

    pub fn rejections(&self) -> Option<String> {
        let (given, required) = (self.state.tally().rejections, self.state.rules.required_rejections);
        let of = || format!("{given} of {}", words::count(required, "rejection"));
        (given > 0).then(|| if self.is_voting() { of() } else { words::count(given, "rejection") })
    }

    pub fn policies_awaited(&self) -> usize {
        self.policies_awaited
    }

    /// When something will next happen by itself, and whether that is its passing.
    pub fn countdown(&self) -> (Time, bool) {
        let passes_at = self.state.passes_at().filter(|_| !self.is_overdue());
        passes_at.map_or((self.state.closes_at(), false), |at| (at, true))
    }

    /// For where no script counts down.
    pub fn time_left(&self) -> String {
        let (end, passes) = self.countdown();
        let seconds = (end - self.context.now).num_seconds().max(0);
        let left = words::duration(if seconds < 60 { seconds } else { seconds - seconds % 60 });
        match (self.is_overdue(), passes) {
            (true, _) => "Voting closed".to_owned(),
            (false, true) => format!("Passes in {left}"),
            (false, false) => format!("{left} left"),
        }
    }

    /// For a screen reader, whenever it changes.
    pub fn announcement(&self) -> String {
        let Proposal { id, status, comments, comments_left_out, .. } = self.proposal;
        let count = comments.len() + comments_left_out;
        let comments = (count > 0).then(|| format!(", {}", words::grouped_count(count, "comment")));
        format!("Proposal {id} {}: {}{}.", status.as_phrase(), self.state.tally(), comments.unwrap_or_default())
    }

    /// Not `disabled`, which would take the focus from whoever has just pressed it.
    pub fn closed(&self) -> &'static str {
        if self.is_voting() && !self.is_overdue() && self.context.may_act() { "" } else { r#" aria-disabled="true""# }
    }

    pub fn is_voting(&self) -> bool {
        self.proposal.status == Status::Voting
    }

    pub fn is_overdue(&self) -> bool {
        self.proposal.is_overdue(self.context.now)
    }

    pub fn asks_for_long_window(&self) -> bool {
        self.proposal.rule_changes.iter().any(|change| match (change.rule, change.new) {
            (Rule::VoteWindowSeconds, RuleValue::Number(seconds)) => self.context.outlives_a_turn(seconds),
            _ => false,
        })
    }

    pub fn chose(&self, choice: Choice) -> bool {
        self.mine.is_some_and(|mine| mine.vote == choice)
    }

    pub fn may_not_approve(&self) -> bool {
        self.context.may_not_approve(&self.state)
    }

    pub fn proposer_rule(&self) -> Option<&'static str> {
        (!self.state.rules.proposer_may_approve).then(|| match self.state.proposer {
            Principal::Ci => words::EXTRA_APPROVAL,
            Principal::AnonymousAgent => {
                "The proposer may not approve, but Voter does not know who asked, so this binds nobody."
            }
            _ if self.may_not_approve() => "You asked for this, so you cannot approve it.",
            _ if self.context.is_open() => {
                "The proposer should not approve this, but voters here are unverified, so that rests on trust."
            }
            _ => "The proposer cannot approve this.",
        })
    }

    pub fn may_withdraw(&self) -> bool {
        let allowed =
            |id: &UserId| self.state.check_withdrawal(&Principal::Person(id.clone()), self.context.now).is_ok();
        self.context.voter_id().is_some_and(allowed)
    }

    /// What the deadline would bring, and why.
    pub fn forecast(&self) -> String {
        let (rules, tally) = (self.state.rules, self.state.tally());
        match self.state.forecast().verdict {
            Verdict::Approved if tally.approvals >= self.state.required_approvals() => "passes".to_owned(),
            Verdict::Approved => "passes by majority".to_owned(),
            Verdict::Rejected => "is rejected by majority".to_owned(),
            Verdict::Expired if self.is_blocked() => "expires: too few of a policy’s reviewers can vote".to_owned(),
            Verdict::Expired if self.policies_awaited() > 0 => "expires, with a policy not met".to_owned(),
            Verdict::Expired if !rules.majority_decides => "expires, short of its approvals".to_owned(),
            Verdict::Expired if tally.ballots() < rules.quorum => {
                format!(
                    "expires, with {} of the {} that a quorum needs",
                    tally.ballots(),
                    words::count(rules.quorum, "ballot")
                )
            }
            Verdict::Expired if tally.approvals > tally.rejections && self.state.changes_rules() => {
                "expires: a majority cannot change the rules".to_owned()
            }
            Verdict::Expired if tally.approvals > tally.rejections => "expires, one approval short".to_owned(),
            Verdict::Expired if tally.approvals > 0 => "expires as a tie".to_owned(),
            Verdict::Expired => "expires".to_owned(),
        }
    }
}
