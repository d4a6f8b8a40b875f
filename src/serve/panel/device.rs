//! The page on which a member lets in a machine that has run `voter login`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use moka::future::Cache;

use super::fields::Fields;
use super::request::{PanelRequest, html};
use super::team::signed_in;
use super::view::DevicePage;
use super::viewer::Viewer;
use super::{pages, posts};
use crate::domain::{Login, LoginCode, LoginStatus, Refusal, UserId};
use crate::serve::problem::Problem;

const MAX_WRONG_CODES: u32 = 10;
const GUESSING_WINDOW: Duration = Duration::from_mins(10);

/// Each member's wrong codes. One who guessed a colleague's would put that machine's work under their own name.
pub struct CodeAttempts(Cache<String, Arc<AtomicU32>>);

impl Default for CodeAttempts {
    fn default() -> Self {
        Self(Cache::builder().time_to_live(GUESSING_WINDOW).build())
    }
}

impl CodeAttempts {
    /// A code counts as wrong until it is found, so that guesses sent together are limited too.
    async fn limit(
        &self,
        member: &UserId,
        find: impl Future<Output = Result<Login, Problem>>,
    ) -> Result<Login, Problem> {
        let wrong = self.0.get_with(member.key(), async { Arc::default() }).await;
        let count = |so_far| (so_far < MAX_WRONG_CODES).then_some(so_far + 1);
        wrong.fetch_update(Ordering::Relaxed, Ordering::Relaxed, count).map_err(|_| {
            Problem::new(StatusCode::TOO_MANY_REQUESTS, "Too many wrong codes. Try again in ten minutes.")
        })?;
        let found = find.await;
        if !found.as_ref().is_err_and(|problem| problem.status == StatusCode::NOT_FOUND) {
            wrong.fetch_sub(1, Ordering::Relaxed);
        }
        found
    }
}

/// It only shows what a code would let in.
pub async fn offer(request: PanelRequest) -> Response {
    let shown = async {
        let ((member, _), fields) = (signed_in(&request)?, Fields::from_form(request.query.as_bytes())?);
        let Some(typed) = fields.get("code") else { return show(&request, member, None).await };
        let found = async {
            let code = LoginCode::parse(typed)?;
            let find = async { Ok(request.app.store.login(&code).await?.ok_or(Refusal::UnknownCode)?) };
            let login = request.app.code_attempts.limit(member, find).await?;
            Ok((code, login))
        };
        show(&request, member, Some(found.await)).await
    };
    shown.await.unwrap_or_else(|problem| pages::refuse(&request, &problem))
}

pub async fn answer(request: PanelRequest, body: Bytes) -> Response {
    let shown = async {
        let ((member, _), (_, fields)) = (signed_in(&request)?, posts::admit(&request, &body).await?);
        let answered = async {
            let (code, is_confirmed) =
                (LoginCode::parse(fields.get("code").unwrap_or_default())?, fields.get("deny").is_none());
            let answer = async { Ok(request.app.store.answer_login(member, &code, is_confirmed).await?) };
            let login = request.app.code_attempts.limit(member, answer).await?;
            let wanted = if is_confirmed { LoginStatus::Confirmed(member.clone()) } else { LoginStatus::Denied };
            if login.status != wanted {
                return Err(Problem::new(
                    StatusCode::CONFLICT,
                    "That code was already answered. Run `voter login` again.",
                ));
            }
            request.app.live.catch_up().await;
            Ok((code, login))
        };
        show(&request, member, Some(answered.await)).await
    };
    shown.await.unwrap_or_else(|problem| posts::refuse_post(&request, &problem, &body))
}

async fn show(
    request: &PanelRequest,
    member: &UserId,
    found: Option<Result<(LoginCode, Login), Problem>>,
) -> Result<Response, Problem> {
    let problem = found.as_ref().and_then(|found| found.as_ref().err());
    if let Some(problem) = problem.filter(|_| !request.is_navigation()) {
        return Err(problem.clone());
    }
    let (viewer, root, found) =
        (Viewer::of(request).await?, &request.root, found.as_ref().and_then(|found| found.as_ref().ok()));
    let page = DevicePage { root, context: viewer.context(root), member, found, problem };
    Ok((problem.map_or(StatusCode::OK, |problem| problem.status), html(&page)).into_response())
}
