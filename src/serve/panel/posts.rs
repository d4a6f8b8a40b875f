//! All that a voter can do. Every post passes the same checks, in the same order.

use axum::Extension;
use axum::body::Bytes;
use axum::extract::Path;
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::fields::Fields;
use super::view::{BoardView, Context, ProblemPage, RulesForm};
use super::visit::{Visit, html, proposal_id};
use crate::domain::{Choice, Refusal, Withdrawer, text};
use crate::serve::problem::Problem;
use crate::serve::unsent::Fallback;
use crate::serve::{App, Identity, origin};

/// For when the write is committed, and an error would say that it was not.
const SAVED: Html<&str> = Html("<p>Saved, but the board cannot be shown right now.</p>");

enum Action {
    Vote(String),
    Withdraw(String),
    Settings,
    Name,
}

pub async fn vote(Path(id): Path<String>, visit: Visit, body: Bytes) -> Response {
    submit(&visit, &Action::Vote(id), &body).await
}

pub async fn withdraw(Path(id): Path<String>, visit: Visit, body: Bytes) -> Response {
    submit(&visit, &Action::Withdraw(id), &body).await
}

pub async fn settings(visit: Visit, body: Bytes) -> Response {
    submit(&visit, &Action::Settings, &body).await
}

pub async fn name(visit: Visit, body: Bytes) -> Response {
    submit(&visit, &Action::Name, &body).await
}

async fn submit(visit: &Visit, action: &Action, body: &[u8]) -> Response {
    if !origin::is_own(&visit.headers) {
        let problem = Problem::forbidden("This came from a page of another origin. Use the panel itself.");
        return visit.refuse(&ProblemPage::for_post(&visit.root, &problem, &Fields::default(), None));
    }
    let fields = Fields::from_body(&visit.headers, body);
    let done = async {
        let voter = visit.app.config.identity.voter(&visit.headers).await?;
        let version = perform(&visit.app, action, &voter, fields.as_ref().map_err(Problem::clone)?).await?;
        Ok((voter, version))
    };
    match done.await {
        Ok((voter, version)) => accept(visit, voter, version).await,
        Err(problem) => refuse(visit, action, &problem, &fields.unwrap_or_default()).await,
    }
}

/// Returns the board's new version, where that is known.
async fn perform(app: &App, action: &Action, voter: &str, fields: &Fields) -> Result<Option<i64>, Problem> {
    match action {
        Action::Vote(id) => {
            let id = proposal_id(id)?;
            let comment = text::COMMENT.optional(fields.get("comment"))?;
            return Ok(app.store.vote(id, voter, choice(fields.get("vote"))?, comment.as_deref()).await?);
        }
        Action::Withdraw(id) => {
            let reason = text::REASON.optional(fields.get("reason"))?;
            app.store.withdraw(proposal_id(id)?, Withdrawer::Voter(voter), reason.as_deref()).await?;
        }
        Action::Settings => drop(app.store.request_rules(voter, &fields.rule_edits()?).await?),
        Action::Name if matches!(app.config.identity, Identity::Open) => {
            app.store.set_name(voter, &text::display_name(fields.get("name").unwrap_or_default())?).await?;
        }
        Action::Name => {
            return Err(Problem::forbidden("Only guests choose a name. Yours comes from your sign-in."));
        }
    }
    Ok(None)
}

/// `None` retracts.
fn choice(vote: Option<&str>) -> Result<Option<Choice>, Refusal> {
    match vote.unwrap_or_default() {
        vote if vote.eq_ignore_ascii_case("retract") => Ok(None),
        vote => vote
            .parse()
            .map(Some)
            .map_err(|_| Refusal::bad_value("vote", "must be approve, reject, abstain or retract")),
    }
}

async fn accept(visit: &Visit, voter: String, version: Option<i64>) -> Response {
    let App { live, config, .. } = &*visit.app;
    if visit.is_navigation() {
        live.catch_up().await;
        return Redirect::to("/ui").into_response();
    }
    match live.board_after_write(version).await {
        Ok((board, now)) => {
            let context = Context { root: "", now, board: &board, identity: &config.identity, voter: &Ok(voter) };
            (Extension(Fallback(SAVED)), html(&BoardView { context })).into_response()
        }
        Err(_) => SAVED.into_response(),
    }
}

/// With scripts off, the page that says why also hands back what was typed.
async fn refuse(visit: &Visit, action: &Action, problem: &Problem, fields: &Fields) -> Response {
    let mut form = None;
    if matches!(action, Action::Settings) && visit.is_navigation() {
        let board = visit.app.live.board().await.ok();
        form = board.map(|(board, _)| RulesForm::refused(&visit.root, board.rules, fields, problem));
    }
    visit.refuse(&ProblemPage::for_post(&visit.root, problem, fields, form))
}
