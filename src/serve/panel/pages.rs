//! The pages, and the parts of them that the script fetches again.

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{Redirect, Response};

use super::board::{self, Layout};
use super::fields::Fields;
use super::request::{PanelRequest, html};
use super::review;
use super::view::{ActivityPage, HistoryPage, PoliciesPage, ProblemPage};
use super::viewer::Viewer;
use crate::domain::{Refusal, ValueError, parse_id, text};
use crate::serve::App;
use crate::serve::problem::Problem;
use crate::store::Search;

/// WithVibe opens its mount with no final slash, and puts its prefix only on a redirect that starts with one.
pub async fn start(State(app): State<std::sync::Arc<App>>) -> Redirect {
    Redirect::to(if app.config.is_in_withvibe { "/ui" } else { "ui" })
}

pub enum PageRoute {
    Proposal(String),
    ProposalUpdate(String),
    Diff((String, String)),
    Receipt(String),
    History,
    Activity,
    Policies,
}

pub async fn missing(request: PanelRequest) -> Response {
    refuse(&request, &Problem::new(StatusCode::NOT_FOUND, "There is no such page."))
}

pub async fn board(request: PanelRequest, layout: Layout) -> Response {
    let drawn = async { board::draw(request.clone(), request.app.live.settled_board().await?, layout).await };
    drawn.await.unwrap_or_else(|problem| refuse(&request, &problem))
}

pub async fn show(request: PanelRequest, page: PageRoute) -> Response {
    render(&request, page).await.unwrap_or_else(|problem| refuse(&request, &problem))
}

async fn render(request: &PanelRequest, page: PageRoute) -> Result<Response, Problem> {
    let viewer = Viewer::of(request).await?;
    match page {
        PageRoute::Proposal(id) => review::page(&viewer, &id).await,
        PageRoute::ProposalUpdate(id) => review::fragment(&viewer, &id).await,
        PageRoute::Diff((id, section)) => review::diff(&viewer, &id, &section).await,
        PageRoute::Receipt(id) => review::receipt(&viewer, &id).await,
        PageRoute::History => search(&viewer).await,
        PageRoute::Activity => browse(&viewer).await,
        PageRoute::Policies => Ok(html(&PoliciesPage { root: &request.root, context: viewer.context(&request.root) })),
    }
}

async fn search(viewer: &Viewer<'_>) -> Result<Response, Problem> {
    let PanelRequest { app, query, root, .. } = viewer.request;
    let fields = Fields::from_form(query.as_bytes())?;
    let differs = fields.get("status").is_some_and(|status| status.eq_ignore_ascii_case("differs"));
    let status = fields.get("status").filter(|status| !differs && !status.eq_ignore_ascii_case("all")).map(|status| {
        let statuses = "voting, approved, rejected, expired, applied, failed, withdrawn or differs";
        status.parse().map_err(|_| ValueError::Expected(statuses).in_field("status"))
    });
    let proposer = text::Field { name: "proposer", ..text::USER_ID }.optional(fields.get("proposer"))?;
    let search = Search {
        text: text::SEARCH.optional(fields.get("q"))?.unwrap_or_default(),
        proposer: proposer.as_deref().map(text::one_line),
        status: status.transpose()?,
        differs,
        before: before(&fields)?,
    };
    let found = app.store.history(&search).await?;
    Ok(html(&HistoryPage::new(viewer.context(root), &search, &found)))
}

async fn browse(viewer: &Viewer<'_>) -> Result<Response, Problem> {
    let PanelRequest { app, query, root, .. } = viewer.request;
    let fields = Fields::from_form(query.as_bytes())?;
    let only_rules = match fields.get("only") {
        Some(only) if !only.eq_ignore_ascii_case("rules") => Err(ValueError::Expected("rules").in_field("only"))?,
        only => only.is_some(),
    };
    let found = app.store.activity(before(&fields)?, only_rules).await?;
    Ok(html(&ActivityPage::new(viewer.context(root), only_rules, &found)))
}

fn before(fields: &Fields) -> Result<Option<i64>, Refusal> {
    fields
        .get("before")
        .map(|id| parse_id(id).ok_or_else(|| ValueError::Expected("a number").in_field("before")))
        .transpose()
}

pub fn refuse(request: &PanelRequest, problem: &Problem) -> Response {
    ProblemPage::for_page(request, problem).respond(request)
}
