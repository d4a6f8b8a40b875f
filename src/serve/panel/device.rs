//! The page on which a member lets in a machine that has run `voter login`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use moka::future::Cache;

use super::fields::Fields;
use super::team::signed_in;
use super::view::DevicePage;
use super::viewer::Viewer;
use super::visit::{Visit, html};
use super::{pages, posts};
use crate::domain::{Login, LoginCode, LoginStatus, Refusal, UserId};
use crate::serve::problem::Problem;

const MAX_WRONG_CODES: u32 = 10;
const GUESSING_WINDOW: Duration = Duration::from_mins(10);

/// Each member's wrong codes. One who guessed a colleague's would put that machine's work under their own name.
pub struct Guesses(Cache<String, Arc<AtomicU32>>);

impl Default for Guesses {
    fn default() -> Self {
        Self(Cache::builder().time_to_live(GUESSING_WINDOW).build())
    }
}

impl Guesses {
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
pub async fn offer(visit: Visit) -> Response {
    let shown = async {
        let ((member, _), fields) = (signed_in(&visit)?, Fields::from_form(visit.query.as_bytes())?);
        let Some(typed) = fields.get("code") else { return show(&visit, member, None).await };
        let found = async {
            let code = LoginCode::parse(typed)?;
            let find = async { Ok(visit.app.store.login(&code).await?.ok_or(Refusal::UnknownCode)?) };
            let login = visit.app.guesses.limit(member, find).await?;
            Ok((code, login))
        };
        show(&visit, member, Some(found.await)).await
    };
    shown.await.unwrap_or_else(|problem| pages::refuse(&visit, &problem))
}

pub async fn answer(visit: Visit, body: Bytes) -> Response {
    let shown = async {
        let ((member, _), (_, fields)) = (signed_in(&visit)?, posts::admit(&visit, &body).await?);
        let answered = async {
            let (code, is_confirmed) =
                (LoginCode::parse(fields.get("code").unwrap_or_default())?, fields.get("deny").is_none());
            let answer = async { Ok(visit.app.store.answer_login(member, &code, is_confirmed).await?) };
            let login = visit.app.guesses.limit(member, answer).await?;
            let wanted = if is_confirmed { LoginStatus::Confirmed(member.clone()) } else { LoginStatus::Denied };
            if login.status != wanted {
                return Err(Problem::new(
                    StatusCode::CONFLICT,
                    "That code was already answered. Run `voter login` again.",
                ));
            }
            visit.app.live.catch_up().await;
            Ok((code, login))
        };
        show(&visit, member, Some(answered.await)).await
    };
    shown.await.unwrap_or_else(|problem| posts::turn_away(&visit, &problem, &body))
}

async fn show(
    visit: &Visit,
    member: &UserId,
    found: Option<Result<(LoginCode, Login), Problem>>,
) -> Result<Response, Problem> {
    let problem = found.as_ref().and_then(|found| found.as_ref().err());
    if let Some(problem) = problem.filter(|_| !visit.is_navigation()) {
        return Err(problem.clone());
    }
    let (viewer, root, found) =
        (Viewer::of(visit).await?, &visit.root, found.as_ref().and_then(|found| found.as_ref().ok()));
    let page = DevicePage { root, context: viewer.context(root), member, found, problem };
    Ok((problem.map_or(StatusCode::OK, |problem| problem.status), html(&page)).into_response())
}
