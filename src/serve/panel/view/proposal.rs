//! A proposal's own page.

use askama::Template;

use super::activity::Activity;
use super::card::Card;
use super::remarks::Remarks;
use super::text::{Moment, Shown};
use super::{Context, Section};
use crate::domain::{Event, Mark, Proposal, ProposalId, ReceiptName, Status, text};
use crate::serve::panel::assets::REVISION;
use crate::store::ProposalDetail;

/// What is sent once, with the page.
pub struct Review {
    /// The proposal that it revises.
    pub earlier: Option<Proposal>,
    pub drawn: Vec<(Section, String)>,
    pub receipts: String,
}

#[derive(Template)]
#[template(path = "receipts.html")]
pub struct ReceiptsView {
    pub name: ReceiptName,
    /// One for each repository, or why there is none.
    pub signed: Result<Vec<String>, String>,
}

#[derive(Template)]
#[template(path = "proposal_page.html")]
pub struct ProposalPage<'a> {
    root: &'a str,
    view: ProposalView<'a>,
}

#[derive(Template)]
#[template(path = "proposal.html")]
pub struct ProposalView<'a> {
    context: Context<'a>,
    proposal: &'a Proposal,
    revised_by: &'a [ProposalId],
    outcomes: &'a [Event],
    /// Absent from an update.
    review: Option<&'a Review>,
    is_pinned: bool,
}

#[derive(Template)]
#[template(path = "diff_page.html")]
pub struct DiffPage<'a> {
    root: &'a str,
    is_dark: bool,
    id: ProposalId,
    title: String,
    html: &'a str,
}

impl<'a> ProposalPage<'a> {
    pub fn new(view: ProposalView<'a>) -> Self {
        Self { root: view.context.root, view }
    }
}

impl<'a> ProposalView<'a> {
    pub fn new(context: Context<'a>, detail: &'a ProposalDetail, review: &'a Review) -> Self {
        Self { review: Some(review), ..Self::update(context, detail, false) }
    }

    pub fn update(context: Context<'a>, detail: &'a ProposalDetail, is_pinned: bool) -> Self {
        let ProposalDetail { proposal, revised_by, outcomes } = detail;
        Self { context, proposal, revised_by, outcomes, review: None, is_pinned }
    }

    fn card(&self) -> Card<'a> {
        let mut card = Card::whole(self.context, self.proposal, self.is_pinned);
        if self.review.is_none() {
            card.leave_out_details();
        }
        card
    }

    fn earlier(&self) -> Option<&'a Proposal> {
        self.review?.earlier.as_ref()
    }

    /// The page keeps a section as it was drawn until this changes, as it does with each new record.
    fn edition(&self, section: Section) -> usize {
        if matches!(section, Section::Departure | Section::Recorded) { self.outcomes.len() } else { 0 }
    }

    fn drawn(&self, section: Section) -> Option<&'a str> {
        self.review?.drawn.iter().find(|(drawn, _)| *drawn == section).map(|(_, html)| &**html)
    }
}

impl<'a> DiffPage<'a> {
    pub fn new(context: Context<'a>, proposal: &Proposal, title: String, html: &'a str) -> Self {
        Self { root: context.root, is_dark: context.is_in_withvibe(), id: proposal.id, title, html }
    }
}
