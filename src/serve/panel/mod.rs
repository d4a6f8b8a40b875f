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
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::map_response;
use axum::response::{Redirect, Response};
use axum::routing::{get, post};

pub use device::Guesses;

use super::App;
use super::problem::Problem;
use visit::Visit;

/// The panel shares an origin with WithVibe's sign-in, so it may load nothing but its own files.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'self'";

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(pages::start))
        .route("/ui/", get(async || Redirect::to("../ui")))
        .route("/ui", get(pages::board))
        .route("/ui/app", get(pages::fragment))
        .route("/ui/history", get(pages::history))
        .route("/ui/activity", get(pages::activity))
        .route("/ui/policies", get(pages::policies))
        .route("/ui/proposal/{id}", get(pages::proposal))
        .route("/ui/proposal/{id}/live", get(pages::proposal_fragment))
        .route("/ui/proposal/{id}/diff/{section}", get(pages::diff))
        .route("/ui/proposal/{id}/receipt", get(pages::receipt))
        .route("/ui/version", get(events::version))
        .route("/ui/events", get(events::stream))
        .route("/ui/proposal/{id}/vote", post(posts::vote))
        .route("/ui/proposal/{id}/comment", post(posts::comment))
        .route("/ui/proposal/{id}/comment/{comment}", post(posts::edit))
        .route("/ui/proposal/{id}/withdraw", post(posts::withdraw))
        .route("/ui/settings", post(posts::settings))
        .route("/ui/name", post(posts::name))
        .route("/ui/join/{*secret}", get(join::offer).post(join::accept))
        .route("/ui/device", get(device::offer).post(device::answer))
        .route("/ui/team", get(team::page))
        .route("/ui/team/invite", post(team::invite))
        .route("/ui/team/link", post(team::link))
        .route("/ui/team/end", post(team::end))
        .route("/ui/team/remove", post(team::remove))
        .route("/ui/sign-out", get(team::ask_to_sign_out).post(team::sign_out))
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
