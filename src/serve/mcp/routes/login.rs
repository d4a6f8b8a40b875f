//! The routes that `voter login` and `voter logout` use. The member's part is in the panel.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use serde_json::json;

use super::json::{JsonBody, JsonProblem, JsonResult};
use crate::api::login::{LoginPoll, LoginProgress, LoginStarted, NewLogin};
use crate::domain::{CredentialKind, LoginStatus, Secret, text};
use crate::serve::App;
use crate::serve::http::Peer;
use crate::serve::identity::Caller;
use crate::serve::problem::Problem;

pub async fn start(
    State(app): State<Arc<App>>,
    Extension(peer): Extension<Peer>,
    JsonBody(body): JsonBody<NewLogin>,
) -> JsonResult<LoginStarted> {
    if !app.config.identity.is_for_members() {
        let message =
            "This board has no members to log in as. If it asks for a token, set VOTER_TOKEN to the server's.";
        return Err(Problem::forbidden(message).into());
    }
    let machine = text::one_line(&text::MACHINE.required(Some(&body.machine))?);
    let token = Secret::new(CredentialKind::Token, rand::random());
    let _permit = app.strangers.take(peer.address).await?;
    let code = app.store.start_login(&token.hash(), &machine).await?;
    Ok(Json(LoginStarted { code: code.to_string(), token: token.expose().to_owned() }))
}

pub async fn poll(
    State(app): State<Arc<App>>,
    Extension(peer): Extension<Peer>,
    JsonBody(body): JsonBody<LoginPoll>,
) -> JsonResult<LoginProgress> {
    let token = Secret::presented(&body.token).hash();
    let _permit = app.strangers.take(peer.address).await?;
    Ok(Json(match app.store.poll_login(&token).await?.map(|login| login.status) {
        Some(LoginStatus::Pending) => LoginProgress::Pending,
        Some(LoginStatus::Confirmed(user)) => LoginProgress::Confirmed { user: user.to_string() },
        Some(LoginStatus::Denied) => LoginProgress::Denied,
        None => LoginProgress::Expired,
    }))
}

pub async fn log_out(State(app): State<Arc<App>>, Extension(caller): Extension<Caller>) -> Result<(), JsonProblem> {
    let token = caller.secret.ok_or_else(|| Problem::forbidden("Only a member's token can log out."))?;
    app.live.write(app.store.end_credential(&caller.principal?, &token.hash())).await?;
    Ok(())
}

/// A client that sent no token takes the 401 for a call to OAuth, tries to register, and shows its user this answer.
pub async fn refuse_oauth() -> impl IntoResponse {
    let description = "Voter has no OAuth. Set VOTER_TOKEN to your token or the server's, to go as \
                       `Authorization: Bearer …`. Or run `voter init`, whose set-up needs none.";
    (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_request", "error_description": description })))
}
