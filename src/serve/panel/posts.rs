//! All that a voter can do. Every post passes the same checks, in the same order.

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::json;

use super::board::{self, Layout};
use super::command::{CommandResult, PanelCommand, PostRoute};
use super::fields::Fields;
use super::form_error::FormError;
use super::request::PanelRequest;
use super::token;
use super::view::{ProblemPage, RulesForm};
use super::viewer::Viewer;
use crate::domain::UserId;
use crate::serve::problem::Problem;
use crate::serve::unsent::Fallback;

/// For when the write is committed, and an error would say that it was not.
const SAVED: Html<&str> = Html(r#"<p data-outcome="Saved.">Saved, but the board cannot be shown right now.</p>"#);

pub async fn submit(request: PanelRequest, route: PostRoute, body: Bytes) -> Response {
    let (request, route, body) = (&request, &route, &*body);
    let (voter, fields) = match admit(request, body).await {
        Ok(admitted) => admitted,
        Err(problem) => return refuse_post(request, &problem, body),
    };
    match answer(request, route, voter, &fields).await {
        Ok(response) => response,
        Err(form_error) => refuse(request, route, &fields, form_error).await,
    }
}

/// Refuses a post, and hands back what was typed.
pub fn refuse_post(request: &PanelRequest, problem: &Problem, body: &[u8]) -> Response {
    let sent = Fields::from_body(&request.headers, body).unwrap_or_default();
    ProblemPage::for_post(request, problem, &sent, None).respond(request)
}

/// The guard has checked its origin, as far as the head of a request can tell.
pub async fn admit<'a>(request: &'a PanelRequest, body: &[u8]) -> Result<(&'a UserId, Fields), Problem> {
    let (voter, fields) = (request.caller.voter()?, Fields::from_body(&request.headers, body)?);
    token::check(request, voter, fields.get("token")).await?;
    Ok((voter, fields))
}

async fn answer(
    request: &PanelRequest,
    route: &PostRoute,
    voter: &UserId,
    fields: &Fields,
) -> Result<Response, FormError> {
    let (app, command) = (&*request.app, PanelCommand::parse(&request.app, route, voter, fields).await?);
    if request.query == "check" {
        return Ok(Json(json!({ "outcome": command.stored_outcome(app, voter).await? })).into_response());
    }
    let done = match command.run(app, voter).await {
        // A voter who saw no reply sends it again, and the first one has ended the vote.
        Err(form_error) if request.is_from_panel() && form_error.problem.status == StatusCode::CONFLICT => {
            CommandResult { outcome: command.stored_outcome(app, voter).await?.ok_or(form_error)?, version: None }
        }
        Err(form_error) => {
            return Err(FormError { may_be_stored: form_error.problem.status.is_server_error(), ..form_error });
        }
        Ok(done) => done,
    };
    if request.is_navigation() {
        return Ok(request.redirect(&command.page(fields)).await);
    }
    Ok(accept(request, done).await)
}

async fn accept(request: &PanelRequest, CommandResult { outcome, version }: CommandResult) -> Response {
    let Ok(board) = request.app.live.board_after_write(version).await else { return SAVED.into_response() };
    let Ok(drawn) = board::draw(request.clone(), board, Layout::Answer(outcome)).await else {
        return SAVED.into_response();
    };
    (Extension(Fallback(SAVED)), drawn).into_response()
}

/// With scripts off, the page that says why also hands back what was typed.
async fn refuse(request: &PanelRequest, route: &PostRoute, fields: &Fields, mut form_error: FormError) -> Response {
    let mut viewer = None;
    if matches!(route, PostRoute::Settings)
        && let Ok(board) = request.app.live.board().await
    {
        form_error.find_all_faults(&board.0.rules, fields);
        viewer = Some(Viewer::new(request, board).await);
    }
    if request.wants_json() {
        *form_error.problem = request.for_reader(&form_error.problem);
        return (form_error.problem.status, Json(form_error)).into_response();
    }
    let form = viewer.as_ref().map(|viewer| RulesForm::refused(viewer.context(&request.root), fields, &form_error));
    ProblemPage::for_post(request, &form_error.problem, fields, form).respond(request)
}
