//! The routes that `voter login` and `voter logout` use. The member's part is in the panel.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Extension, Json, Router};

use super::caller::{JsonBody, JsonProblem, read};
use crate::api::login::{NewLogin, Poll, Progress, Started};
use crate::domain::{CredentialKind, LoginStatus, Secret, text};
use crate::serve::App;
use crate::serve::http::Peer;
use crate::serve::identity::Caller;
use crate::serve::problem::Problem;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/mcp/login", post(start))
        .route("/mcp/login/poll", post(poll))
        .route("/mcp/logout", post(log_out))
}

async fn start(
    State(app): State<Arc<App>>,
    Extension(peer): Extension<Peer>,
    body: JsonBody<NewLogin>,
) -> Result<Json<Started>, JsonProblem> {
    if !app.config.identity.is_for_members() {
        let message =
            "This board has no members to log in as. If it asks for a token, set VOTER_TOKEN to the server's.";
        return Err(Problem::forbidden(message).into());
    }
    let machine = text::one_line(&text::MACHINE.required(Some(&read(body)?.machine))?);
    let token = Secret::new(CredentialKind::Token, rand::random());
    let _turn = app.strangers.take(peer.address).await?;
    let code = app.store.start_login(&token.hash(), &machine).await?;
    Ok(Json(Started { code: code.to_string(), token: token.expose().to_owned() }))
}

async fn poll(
    State(app): State<Arc<App>>,
    Extension(peer): Extension<Peer>,
    body: JsonBody<Poll>,
) -> Result<Json<Progress>, JsonProblem> {
    let token = Secret::presented(&read(body)?.token).hash();
    let _turn = app.strangers.take(peer.address).await?;
    Ok(Json(match app.store.poll_login(&token).await?.map(|login| login.status) {
        Some(LoginStatus::Pending) => Progress::Pending,
        Some(LoginStatus::Confirmed(user)) => Progress::Confirmed { user: user.to_string() },
        Some(LoginStatus::Denied) => Progress::Denied,
        None => Progress::Expired,
    }))
}

async fn log_out(State(app): State<Arc<App>>, Extension(caller): Extension<Caller>) -> Result<(), JsonProblem> {
    let token = caller.secret.ok_or_else(|| Problem::forbidden("Only a member's token can log out."))?;
    app.store.end_credential(&caller.principal?, &token.hash()).await?;
    app.live.catch_up().await;
    Ok(())
}
