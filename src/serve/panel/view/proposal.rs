//! A proposal's own page.

use askama::Template;

use super::context::Avatar;
use super::diff::RenderBudget;
use super::markdown::{Markdown, Title};
use super::scope::{self, ScopeView};
use super::text::{Escaped, Message, Prose, Timestamp};
use super::timeline::Timeline;
use super::vote::VoteView;
use super::{Context, Section};
use crate::domain::{Choice, ComparisonResult, Proposal, ProposalId, ReceiptName, Status, text, words};
use crate::serve::panel::assets::REVISION;
use crate::store::RevisionChain;

/// What is sent once, with the page.
pub struct Review {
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
    context: Context<'a>,
    view: ProposalView<'a>,
}

#[derive(Template)]
#[template(path = "proposal.html")]
pub struct ProposalView<'a> {
    context: Context<'a>,
    proposal: &'a Proposal,
    chain: &'a RevisionChain,
    vote: VoteView<'a>,
    timeline: Timeline<'a>,
    /// Absent from an update.
    review: Option<&'a Review>,
    /// It keeps its buttons when its vote is over, so that nothing moves under the reader.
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
        Self { root: view.context.root, context: view.context, view }
    }
}

impl<'a> ProposalView<'a> {
    pub fn new(context: Context<'a>, chain: &'a RevisionChain, review: &'a Review) -> Self {
        Self { review: Some(review), ..Self::update(context, chain, false) }
    }

    pub fn update(context: Context<'a>, chain: &'a RevisionChain, is_pinned: bool) -> Self {
        let proposal = chain.proposal();
        let (vote, timeline) = (VoteView::new(context, proposal), Timeline::of_page(context, chain));
        Self { context, proposal, chain, vote, timeline, review: None, is_pinned }
    }

    fn outcome_count(&self) -> usize {
        self.chain.outcomes.iter().filter(|event| event.proposal_id == Some(self.proposal.id)).count()
    }

    /// The page keeps a section as it was drawn until this changes, as it does with each new record.
    fn section_version(&self, section: Section) -> usize {
        if matches!(section, Section::Departure | Section::Recorded) { self.outcome_count() } else { 0 }
    }

    /// Its summary, or why it ended, where the timeline lacks that: the Node plugin's feed does not have it all.
    fn untold_outcome(&self) -> Option<&'a str> {
        let note = self.proposal.outcome_reason.as_deref().or(self.proposal.applied_summary.as_deref())?;
        self.chain.outcomes.iter().all(|event| event.kind.note() != Some(note)).then_some(note)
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
