//! An open proposal on the board. It never shows part of a plan: what does not fit is on the proposal's page.

use askama::Template;

use super::Context;
use super::context::Avatar;
use super::diff::RenderBudget;
use super::markdown::{Markdown, Title};
use super::scope::{self, ScopeView};
use super::text::{Escaped, Message};
use super::timeline::Timeline;
use super::vote::VoteView;
use crate::domain::{Choice, Proposal, ProposalId, words};

#[derive(Template)]
#[template(path = "card.html")]
pub struct Card<'a> {
    context: Context<'a>,
    proposal: &'a Proposal,
    pub vote: VoteView<'a>,
    is_expanded: bool,
    holds_details: bool,
    pub has_body: bool,
}

impl<'a> Card<'a> {
    pub fn new(context: Context<'a>, proposal: &'a Proposal, is_expanded: bool) -> Self {
        let (vote, holds_details) = (VoteView::new(context, proposal), !proposal.details_are_cut);
        Self { context, proposal, vote, is_expanded, holds_details, has_body: true }
    }

    pub fn leave_out_details(&mut self) {
        self.holds_details = false;
    }

    pub fn weight(&self) -> usize {
        let left_out = self.proposal.details.as_ref().filter(|_| !self.holds_details);
        self.proposal.weight() - left_out.map_or(0, String::len)
    }

    fn title(&self) -> Title<'a> {
        if self.has_body { Title::of(&self.proposal.prompt) } else { Title::short(&self.proposal.prompt) }
    }

    /// What follows its title.
    fn description(&self) -> Option<Markdown<'a>> {
        let rest = Title::rest(&self.proposal.prompt).filter(|_| !self.proposal.prompt_is_cut)?;
        Some(Markdown(rest, RenderBudget::CARD))
    }

    fn revision(&self) -> Option<ProposalId> {
        self.context.board.listed().filter(|other| other.revises == Some(self.proposal.id)).map(|other| other.id).max()
    }
}
