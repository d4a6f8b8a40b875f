//! The voting panel. It lives under a prefix that it is never told, so all its links are relative.

mod assets;
mod board;
mod command;
mod comments;
mod device;
mod events;
mod fields;
mod form_error;
mod join;
mod lockout;
mod pages;
mod posts;
mod request;
mod review;
mod team;
mod token;
mod view;
mod viewer;

use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::map_response;
use axum::response::{Redirect, Response};
use axum::routing::{get, post};

pub use device::CodeAttempts;
pub use view::FragmentCache;

use super::App;
use super::problem::Problem;
use board::Layout;
use command::PostRoute;
use pages::PageRoute;
use request::PanelRequest;
use team::TeamAction;

/// The panel shares an origin with WithVibe's sign-in, so it may load nothing but its own files.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'self'";

pub fn routes() -> Router<Arc<App>> {
    let page = |page: fn() -> PageRoute| get(move |request| pages::show(request, page()));
    let page_of = |page: fn(String) -> PageRoute| get(move |Path(id), request| pages::show(request, page(id)));
    let post_on =
        |route: fn(String) -> PostRoute| post(move |Path(id), request, body| posts::submit(request, route(id), body));
    let edit = |Path((id, comment)), request, body| posts::submit(request, PostRoute::Edit(id, comment), body);
    let team = |route| post(move |request, body| team::submit(request, route, body));
    Router::new()
        .route("/", get(pages::start))
        .route("/ui/", get(async || Redirect::to("../ui")))
        .route("/ui", get(|request| pages::board(request, Layout::Page)))
        .route("/ui/app", get(|request| pages::board(request, Layout::Fragment)))
        .route("/ui/history", page(|| PageRoute::History))
        .route("/ui/activity", page(|| PageRoute::Activity))
        .route("/ui/policies", page(|| PageRoute::Policies))
        .route("/ui/proposal/{id}", page_of(PageRoute::Proposal))
        .route("/ui/proposal/{id}/live", page_of(PageRoute::ProposalUpdate))
        .route("/ui/proposal/{id}/diff/{section}", get(|Path(ids), request| pages::show(request, PageRoute::Diff(ids))))
        .route("/ui/proposal/{id}/receipt", page_of(PageRoute::Receipt))
        .route("/ui/version", get(events::version))
        .route("/ui/events", get(events::stream))
        .route("/ui/proposal/{id}/vote", post_on(PostRoute::Vote))
        .route("/ui/proposal/{id}/comment", post_on(PostRoute::Comment))
        .route("/ui/proposal/{id}/comment/{comment}", post(edit))
        .route("/ui/proposal/{id}/withdraw", post_on(PostRoute::Withdraw))
        .route("/ui/settings", post(|request, body| posts::submit(request, PostRoute::Settings, body)))
        .route("/ui/name", post(|request, body| posts::submit(request, PostRoute::Name, body)))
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
pub fn refuse_request(app: &Arc<App>, head: &Parts, problem: &Problem) -> Response {
    let request = PanelRequest::new(app, head);
    let mut response = if problem.status == StatusCode::UNAUTHORIZED && app.config.identity.is_for_members() {
        join::refuse(&request, problem)
    } else if head.method.is_safe() {
        pages::refuse(&request, problem)
    } else {
        posts::refuse_post(&request, problem, &[])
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
