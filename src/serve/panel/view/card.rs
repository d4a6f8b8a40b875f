//! A proposal with its text, its ballots and whatever the viewer can do about it.

use askama::Template;

use super::Context;
use super::diff::{Budget, Counts};
use super::plan::Plan;
use super::remarks::Remarks;
use super::text::{Moment, Prose, Shown};
use crate::domain::{
    Ballot, Choice, Policy, Principal, Proposal, ProposalState, Rule, RuleValue, Status, UserId, Verdict, words,
};

#[derive(Template)]
#[template(path = "card.html")]
pub struct Card<'a> {
    context: Context<'a>,
    proposal: &'a Proposal,
    state: ProposalState,
    mine: Option<&'a Ballot>,
    /// Its place on the board.
    pub rank: u8,
    holds_details: bool,
    /// On its own page, with its details open.
    is_whole: bool,
    /// It keeps its form when its vote is over, since somebody may be typing there.
    is_pinned: bool,
}

impl<'a> Card<'a> {
    pub fn listed(context: Context<'a>, proposal: &'a Proposal) -> Self {
        let (state, mine) = (proposal.state(context.board.rules), context.my_ballot(proposal));
        let rank = u8::from(!context.awaits_vote(&state)) + u8::from(proposal.status != Status::Voting);
        Self { context, proposal, state, mine, rank, holds_details: true, is_whole: false, is_pinned: true }
    }

    pub fn whole(context: Context<'a>, proposal: &'a Proposal, is_pinned: bool) -> Self {
        Self { is_whole: true, is_pinned, ..Self::listed(context, proposal) }
    }

    pub fn leave_out_details(&mut self) {
        self.holds_details = false;
    }

    fn plan(&self, details: &'a str) -> Plan<'a> {
        Plan(details, if self.is_whole { Budget::PAGE } else { Budget::CARD })
    }

    /// Whether the approval that it supersedes lacks this path.
    fn is_new(&self, path: &String) -> bool {
        self.proposal.supersedes.as_ref().is_some_and(|earlier| !earlier.paths.contains(path))
    }

    /// Its files, and its lines.
    fn patch_size(&self) -> Option<(String, Counts)> {
        let patch = self.proposal.patch.as_ref()?;
        let [files, added, removed] =
            [patch.file_count, patch.added, patch.removed].map(|count| count.try_into().unwrap_or_default());
        Some((words::grouped_count(files, "file"), Counts { added, removed }))
    }

    fn remarks(&self) -> Remarks<'a> {
        Remarks::new(self.context, self.proposal, !self.is_whole)
    }

    /// For a screen reader, whenever it changes.
    fn announcement(&self) -> String {
        let Proposal { id, status, comments, .. } = self.proposal;
        let comments = (!comments.is_empty()).then(|| format!(", {}", words::grouped_count(comments.len(), "comment")));
        format!("Proposal {id} {}: {}{}.", status.predicate(), self.state.tally(), comments.unwrap_or_default())
    }

    /// Not `disabled`, which would take the focus from whoever has just pressed it.
    fn closed(&self) -> &'static str {
        if self.is_voting() && !self.is_overdue() { "" } else { r#" aria-disabled="true""# }
    }

    fn is_voting(&self) -> bool {
        self.proposal.status == Status::Voting
    }

    fn is_overdue(&self) -> bool {
        self.proposal.is_overdue(self.context.now)
    }

    fn time_left(&self) -> String {
        let seconds = (self.proposal.voting_ends_at - self.context.now).num_seconds();
        let whole_minutes = if seconds < 60 { seconds } else { seconds - seconds % 60 };
        if self.is_overdue() { "Voting closed".to_owned() } else { format!("{} left", words::duration(whole_minutes)) }
    }

    fn asks_for_long_window(&self) -> bool {
        self.proposal.rule_changes.iter().any(|change| match (change.rule, change.new) {
            (Rule::VoteWindowSeconds, RuleValue::Number(seconds)) => self.context.outlives_a_turn(seconds),
            _ => false,
        })
    }

    fn chose(&self, choice: Choice) -> bool {
        self.mine.is_some_and(|mine| mine.vote == choice)
    }

    fn my_comment(&self) -> &str {
        self.mine.and_then(|mine| mine.comment.as_deref()).unwrap_or_default()
    }

    fn may_not_approve(&self) -> bool {
        self.context.may_not_approve(&self.state)
    }

    fn proposer_rule(&self) -> Option<&'static str> {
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

    fn may_withdraw(&self) -> bool {
        let allowed =
            |id: &UserId| self.state.check_withdrawal(&Principal::Person(id.clone()), self.context.now).is_ok();
        self.context.voter_id().is_some_and(allowed)
    }

    /// Each policy that binds it, with what that still lacks.
    fn policies(&self) -> Vec<(&'a str, Option<String>)> {
        let mut awaited = self.state.awaited().into_iter().peekable();
        let lack = |policy: &'a Policy| {
            let lack = awaited.next_if(|awaited| awaited.policy == policy.name);
            (policy.name.as_str(), lack.map(|lack| lack.demand(&self.context.board.names)))
        };
        self.proposal.policies.iter().map(lack).collect()
    }

    /// What the deadline would bring, and why.
    fn outlook(&self) -> String {
        let (rules, tally) = (self.state.rules, self.state.tally());
        match self.state.outlook().verdict {
            Verdict::Approved if tally.approvals >= self.state.required_approvals() => "passes".to_owned(),
            Verdict::Approved => "passes by majority".to_owned(),
            Verdict::Rejected => "is rejected by majority".to_owned(),
            Verdict::Expired if !self.state.awaited().is_empty() => "expires, with a policy not met".to_owned(),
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
