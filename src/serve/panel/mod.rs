//! The voting panel. It lives under a prefix that it is never told, so all its links are relative.

mod assets;
mod board;
mod command;
mod comments;
mod device;
mod events;
mod fields;
mod join;
mod lockout;
mod pages;
mod posts;
mod rejection;
mod review;
mod team;
mod token;
mod view;
mod viewer;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::map_response;
use axum::response::{Redirect, Response};
use axum::routing::{get, post};

pub use device::Guesses;

use super::App;
use super::problem::Problem;
use board::Form;
use command::Action;
use pages::Page;
use team::TeamAction;
use visit::Visit;

/// The panel shares an origin with WithVibe's sign-in, so it may load nothing but its own files.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'self'";

pub fn routes() -> Router<Arc<App>> {
    let page = |page: fn() -> Page| get(move |visit| pages::show(visit, page()));
    let page_of = |page: fn(String) -> Page| get(move |Path(id), visit| pages::show(visit, page(id)));
    let post_on =
        |action: fn(String) -> Action| post(move |Path(id), visit, body| posts::submit(visit, action(id), body));
    let edit = |Path((id, comment)), visit, body| posts::submit(visit, Action::Edit(id, comment), body);
    let team = |action| post(move |visit, body| team::submit(visit, action, body));
    Router::new()
        .route("/", get(pages::start))
        .route("/ui/", get(async || Redirect::to("../ui")))
        .route("/ui", get(|visit| pages::board(visit, Form::Page)))
        .route("/ui/app", get(|visit| pages::board(visit, Form::Fragment)))
        .route("/ui/history", page(|| Page::History))
        .route("/ui/activity", page(|| Page::Activity))
        .route("/ui/policies", page(|| Page::Policies))
        .route("/ui/proposal/{id}", page_of(Page::Proposal))
        .route("/ui/proposal/{id}/live", page_of(Page::ProposalUpdate))
        .route("/ui/proposal/{id}/diff/{section}", get(|Path(ids), visit| pages::show(visit, Page::Diff(ids))))
        .route("/ui/proposal/{id}/receipt", page_of(Page::Receipt))
        .route("/ui/version", get(events::version))
        .route("/ui/events", get(events::stream))
        .route("/ui/proposal/{id}/vote", post_on(Action::Vote))
        .route("/ui/proposal/{id}/comment", post_on(Action::Comment))
        .route("/ui/proposal/{id}/comment/{comment}", post(edit))
        .route("/ui/proposal/{id}/withdraw", post_on(Action::Withdraw))
        .route("/ui/settings", post(|visit, body| posts::submit(visit, Action::Settings, body)))
        .route("/ui/name", post(|visit, body| posts::submit(visit, Action::Name, body)))
        .route("/ui/join/{*secret}", get(join::offer).post(join::accept))
        .route("/ui/device", get(device::offer).post(device::answer))
        .route("/ui/team", get(team::page))
        .route("/ui/team/invite", team(TeamAction::Invite))
        .route("/ui/team/link", team(TeamAction::Link))
        .route("/ui/team/end", team(TeamAction::End))
        .route("/ui/team/remove", team(TeamAction::Remove))
        .route("/ui/sign-out", team(TeamAction::SignOut).get(team::ask_to_sign_out))
        .route("/ui/assets/{name}", get(assets::file))
        .fallback(pages::missing)
        .layer(map_response(async |response| guarded(response)))
}

/// Answers a request that the guard did not let through. Its body was never read, so nothing of it is repeated.
pub fn turn_away(app: &Arc<App>, request: &Parts, problem: &Problem) -> Response {
    let visit = Visit::new(app, request);
    let mut response = if problem.status == StatusCode::UNAUTHORIZED && app.config.identity.is_for_members() {
        join::refuse(&visit, problem)
    } else if request.method.is_safe() {
        pages::refuse(&visit, problem)
    } else {
        posts::turn_away(&visit, problem, &[])
    };
    if problem.status == StatusCode::UNAUTHORIZED {
        // A 401 must name some scheme. Browsers ask for no password under one that they do not know.
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("VoterSession"));
    }
    guarded(response)
}

fn guarded(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    // Tells the script that this is no proxy's reply.
    headers.insert("voter-panel", HeaderValue::from_static("1"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // Not `no-referrer`, under which our own forms would send `Origin: null`.
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}
