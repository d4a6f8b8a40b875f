//! All that a voter can do. Every post passes the same checks, in the same order.

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::json;

use super::board::{self, Form};
use super::command::{Action, Command, Done};
use super::fields::Fields;
use super::rejection::Rejection;
use super::token;
use super::view::{ProblemPage, RulesForm};
use super::viewer::Viewer;
use super::visit::Visit;
use crate::domain::UserId;
use crate::serve::problem::Problem;
use crate::serve::unsent::Fallback;

/// For when the write is committed, and an error would say that it was not.
const SAVED: Html<&str> = Html(r#"<p data-outcome="Saved.">Saved, but the board cannot be shown right now.</p>"#);

pub async fn submit(visit: Visit, action: Action, body: Bytes) -> Response {
    let (visit, action, body) = (&visit, &action, &*body);
    let (voter, fields) = match admit(visit, body).await {
        Ok(admitted) => admitted,
        Err(problem) => return turn_away(visit, &problem, body),
    };
    match answer(visit, action, voter, &fields).await {
        Ok(response) => response,
        Err(rejection) => refuse(visit, action, &fields, rejection).await,
    }
}

/// Refuses a post, and hands back what was typed.
pub fn turn_away(visit: &Visit, problem: &Problem, body: &[u8]) -> Response {
    let sent = Fields::from_body(&visit.headers, body).unwrap_or_default();
    ProblemPage::for_post(visit, problem, &sent, None).respond(visit)
}

/// The guard has checked its origin, as far as the head of a request can tell.
pub async fn admit<'a>(visit: &'a Visit, body: &[u8]) -> Result<(&'a UserId, Fields), Problem> {
    let (voter, fields) = (visit.caller.voter()?, Fields::from_body(&visit.headers, body)?);
    token::check(visit, voter, fields.get("token")).await?;
    Ok((voter, fields))
}

async fn answer(visit: &Visit, action: &Action, voter: &UserId, fields: &Fields) -> Result<Response, Rejection> {
    let (app, command) = (&*visit.app, Command::parse(&visit.app, action, voter, fields).await?);
    if visit.query == "check" {
        return Ok(Json(json!({ "outcome": command.stored_outcome(app, voter).await? })).into_response());
    }
    let done = match command.run(app, voter).await {
        // A voter who saw no reply sends it again, and the first one has ended the vote.
        Err(rejection) if visit.is_from_panel() && rejection.problem.status == StatusCode::CONFLICT => {
            Done { outcome: command.stored_outcome(app, voter).await?.ok_or(rejection)?, version: None }
        }
        Err(rejection) => {
            return Err(Rejection { may_be_stored: rejection.problem.status.is_server_error(), ..rejection });
        }
        Ok(done) => done,
    };
    if visit.is_navigation() {
        return Ok(visit.redirect(&command.page(fields)).await);
    }
    Ok(accept(visit, done).await)
}

async fn accept(visit: &Visit, Done { outcome, version }: Done) -> Response {
    let Ok(board) = visit.app.live.board_after_write(version).await else { return SAVED.into_response() };
    let Ok(drawn) = board::draw(visit.clone(), board, Form::Answer(outcome)).await else {
        return SAVED.into_response();
    };
    (Extension(Fallback(SAVED)), drawn).into_response()
}

/// With scripts off, the page that says why also hands back what was typed.
async fn refuse(visit: &Visit, action: &Action, fields: &Fields, mut rejection: Rejection) -> Response {
    let mut viewer = None;
    if matches!(action, Action::Settings)
        && let Ok(board) = visit.app.live.board().await
    {
        rejection.find_all_faults(&board.0.rules, fields);
        viewer = Some(Viewer::new(visit, board).await);
    }
    if visit.wants_json() {
        *rejection.problem = visit.worded(&rejection.problem);
        return (rejection.problem.status, Json(rejection)).into_response();
    }
    let form = viewer.as_ref().map(|viewer| RulesForm::refused(viewer.context(&visit.root), fields, &rejection));
    ProblemPage::for_post(visit, &rejection.problem, fields, form).respond(visit)
}
