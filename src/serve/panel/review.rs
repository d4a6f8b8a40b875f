//! A proposal's page, and its diffs.

use std::iter::repeat;

use axum::http::StatusCode;
use axum::response::Response;

use super::fields::Fields;
use super::request::{html, proposal_id};
use super::view::{DiffPage, Part, ProposalPage, ProposalView, ReceiptsView, Review, Section, SectionData};
use super::viewer::{Viewer, pinned_cards};
use crate::domain::{Proposal, Refusal, ValueError};
use crate::serve::App;
use crate::serve::problem::Problem;
use crate::serve::receipts::Signer;
use crate::store::Store;

const MAX_UNFOLDED_FILES: usize = 200;
/// From a proposal's page up to the mount.
const ROOT: &str = "../../";

pub async fn page(viewer: &Viewer<'_>, id: &str) -> Result<Response, Problem> {
    let store = &viewer.request.app.store;
    let chain = store.chain(proposal_id(id)?).await?;
    let (proposal, mut drawn) = (chain.proposal(), Vec::new());
    for section in Section::of(proposal) {
        drawn.push((section, draw(store, proposal, section, ROOT, Part::Whole).await?));
    }
    let review = Review { drawn, receipts: receipts(&viewer.request.app, proposal).await? };
    Ok(html(&ProposalPage::new(ProposalView::new(viewer.context(ROOT), &chain, &review))))
}

/// Without the plan and the diffs, which the page has already.
pub async fn fragment(viewer: &Viewer<'_>, id: &str) -> Result<Response, Problem> {
    let chain = viewer.request.app.store.chain(proposal_id(id)?).await?;
    let is_pinned = pinned_cards(viewer.request).contains(&chain.proposal().id);
    Ok(html(&ProposalView::update(viewer.context(ROOT), &chain, is_pinned)))
}

/// One section, or some of its files, each from some row on.
pub async fn diff(viewer: &Viewer<'_>, id: &str, section: &str) -> Result<Response, Problem> {
    let (store, root) = (&viewer.request.app.store, &viewer.request.root);
    let fields = Fields::from_form(viewer.request.query.as_bytes())?;
    let numbers = |name| -> Result<Vec<usize>, _> {
        let listed = fields.get(name).into_iter().flat_map(|list| list.split(',')).take(MAX_UNFOLDED_FILES);
        listed
            .map(|number| number.trim().parse().map_err(|_| ValueError::Expected("a number").in_field(name)))
            .collect()
    };
    let starts: Vec<_> = numbers("file")?.into_iter().zip(numbers("from")?.into_iter().chain(repeat(0))).collect();
    let part = if starts.is_empty() { Part::Whole } else { Part::Rows(starts) };

    let proposal = store.proposal(proposal_id(id)?).await?;
    let section = Section::of(&proposal).into_iter().find(|known| known.name() == section).ok_or_else(missing)?;
    let drawn = draw(store, &proposal, section, root, part).await?;
    Ok(html(&DiffPage::new(viewer.context(root), &proposal, section.title(&proposal), &drawn)))
}

pub async fn receipt(viewer: &Viewer<'_>, id: &str) -> Result<Response, Problem> {
    let app = &viewer.request.app;
    let proposal = app.store.proposal(proposal_id(id)?).await?;
    let drawn = receipts(app, &proposal).await?;
    Ok(html(&DiffPage::new(viewer.context(&viewer.request.root), &proposal, "Its receipt".to_owned(), &drawn)))
}

/// Whoever sees a signature can copy it, so to show a receipt is to hand it out.
async fn receipts(app: &App, proposal: &Proposal) -> Result<String, Problem> {
    let signed = match proposal.receipt_serial(chrono::Utc::now()) {
        Err(cause) => Err(Refusal::NoReceipt(proposal.id, cause).to_string()),
        Ok(_) if proposal.repository.is_none() => Ok(Signer::of(app).await?.issued(proposal.id).await?),
        // A board that takes no writes, say, still shows the rest of the page.
        Ok(_) => match Signer::of(app).await?.issue(proposal, None).await {
            Ok(issued) => Ok(vec![issued.file.content]),
            Err(problem) => Err(problem.message),
        },
    };
    Ok(ReceiptsView { name: proposal.receipt_name(), signed }.to_string())
}

async fn draw(store: &Store, proposal: &Proposal, section: Section, root: &str, part: Part) -> Result<String, Problem> {
    let earlier = match proposal.revises.filter(|_| section == Section::Revision) {
        Some(id) => Some(store.proposal(id).await?),
        None => None,
    };
    let mut data = SectionData::new(section, root, proposal, earlier.as_ref());
    for (name, id, role) in section.sources(proposal, earlier.as_ref()) {
        data.patches.push((name, store.patch(id, role).await?.unwrap_or_default()));
    }
    data.draw(&part).ok_or_else(missing)
}

fn missing() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "This proposal has no such diff.")
}
