//! The pages that anyone may read.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::Response;

use super::fields::Fields;
use super::view::{BoardPage, BoardView, Context, HistoryPage, ProblemPage, ProposalPage};
use super::visit::{Visit, html, proposal_id};
use crate::domain::{Refusal, parse_id, text};
use crate::serve::identity::Reader;
use crate::serve::problem::Problem;
use crate::store::Search;

enum Page {
    Board,
    Fragment,
    Proposal(String),
}

pub async fn board(visit: Visit) -> Response {
    show(&visit, &Page::Board).await
}

pub async fn fragment(visit: Visit) -> Response {
    show(&visit, &Page::Fragment).await
}

pub async fn proposal(Path(id): Path<String>, visit: Visit) -> Response {
    show(&visit, &Page::Proposal(id)).await
}

pub async fn history(visit: Visit) -> Response {
    search(&visit).await.unwrap_or_else(|problem| refuse(&visit, &problem))
}

pub async fn missing(visit: Visit) -> Response {
    refuse(&visit, &Problem::new(StatusCode::NOT_FOUND, "There is no such page."))
}

async fn show(visit: &Visit, page: &Page) -> Response {
    let Reader { voter, cookie } = visit.app.config.identity.reader(&visit.headers).await;
    let mut response = render(visit, page, &voter).await.unwrap_or_else(|problem| refuse(visit, &problem));
    response.headers_mut().extend(cookie.map(|cookie| (header::SET_COOKIE, cookie)));
    response
}

async fn render(visit: &Visit, page: &Page, voter: &Result<String, Problem>) -> Result<Response, Problem> {
    let (board, now) = visit.app.live.board().await?;
    let context = Context { root: "", now, board: &board, identity: &visit.app.config.identity, voter };
    Ok(match page {
        Page::Board => html(&BoardPage::new(BoardView { context })),
        Page::Fragment => html(&BoardView { context }),
        Page::Proposal(id) => {
            let whole = visit.app.store.proposal(proposal_id(id)?).await?;
            html(&ProposalPage::new(Context { root: &visit.root, ..context }, &whole))
        }
    })
}

async fn search(visit: &Visit) -> Result<Response, Problem> {
    let fields = Fields::from_form(visit.query.as_bytes())?;
    let status = fields.get("status").filter(|status| !status.eq_ignore_ascii_case("all")).map(|status| {
        let statuses = "must be voting, approved, rejected, expired, applied, failed or withdrawn";
        status.parse().map_err(|_| Refusal::bad_value("status", statuses))
    });
    let before = fields
        .get("before")
        .map(|id| parse_id(id).ok_or_else(|| Refusal::bad_value("before", "must be a proposal's number")));
    let search = Search {
        text: text::SEARCH.optional(fields.get("q"))?.unwrap_or_default(),
        status: status.transpose()?,
        before: before.transpose()?,
    };
    let found = visit.app.store.history(&search, HistoryPage::SIZE + 1).await?;
    Ok(html(&HistoryPage::new(&visit.root, &search, &found)))
}

fn refuse(visit: &Visit, problem: &Problem) -> Response {
    visit.refuse(&ProblemPage::for_page(&visit.root, problem))
}
