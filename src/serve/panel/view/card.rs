//! A proposal with its text, its ballots and whatever the viewer can do about it.

use askama::Template;

use super::Context;
use super::text::{Details, Moment, Shown};
use crate::domain::{
    AGENT, Ballot, Choice, Proposal, Rule, RuleValue, Standing, Status, Verdict, Withdrawer, same_id, words,
};

#[derive(Template)]
#[template(path = "card.html")]
pub struct Card<'a> {
    context: Context<'a>,
    proposal: &'a Proposal,
    standing: Standing,
    mine: Option<&'a Ballot>,
    holds_details: bool,
    /// On its own page, with its details open.
    is_whole: bool,
}

impl<'a> Card<'a> {
    pub fn listed(context: Context<'a>, proposal: &'a Proposal, holds_details: bool) -> Self {
        let is_mine = |ballot: &&Ballot| context.voter_id().is_some_and(|id| same_id(id, &ballot.voter.id));
        let mine = proposal.counted_ballots().find(is_mine);
        Self {
            context,
            proposal,
            standing: proposal.standing(context.board.rules),
            mine,
            holds_details,
            is_whole: false,
        }
    }

    pub fn whole(context: Context<'a>, proposal: &'a Proposal) -> Self {
        Self { is_whole: true, ..Self::listed(context, proposal, true) }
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
        self.context.voter_id().is_some_and(|id| self.standing.bars_approval_by(id))
    }

    fn proposer_rule(&self) -> Option<&'static str> {
        (!self.standing.rules.proposer_may_approve).then(|| match self.standing.proposer.as_str() {
            AGENT => "The proposer may not approve, but Voter does not know who asked, so this binds nobody.",
            _ if self.may_not_approve() => "You asked for this, so you cannot approve it.",
            _ => "The proposer cannot approve this.",
        })
    }

    fn may_withdraw(&self) -> bool {
        let allowed = |id| self.standing.check_withdrawal(Withdrawer::Voter(id), self.context.now).is_ok();
        self.context.voter_id().is_some_and(allowed)
    }

    /// What the deadline would bring, and why.
    fn outlook(&self) -> String {
        let Standing { rules, tally, .. } = self.standing;
        match self.standing.outlook().verdict {
            Verdict::Approved => "passes by majority".to_owned(),
            Verdict::Rejected => "is rejected by majority".to_owned(),
            Verdict::Expired if tally.ballots() < rules.quorum => {
                format!(
                    "expires, with {} of the {} that a quorum needs",
                    tally.ballots(),
                    words::count(rules.quorum, "ballot")
                )
            }
            Verdict::Expired if tally.approvals > tally.rejections => {
                "expires: a majority cannot change the rules".to_owned()
            }
            Verdict::Expired if tally.approvals > 0 => "expires as a tie".to_owned(),
            Verdict::Expired => "expires".to_owned(),
        }
    }
}
