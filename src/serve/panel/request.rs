//! One request to the panel, and the form in which it wants its answer.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::fields::for_people;
use crate::domain::{ProposalId, parse_id};
use crate::serve::App;
use crate::serve::http::Peer;
use crate::serve::identity::Caller;
use crate::serve::problem::Problem;

/// The script lists the cards on its page here, and gets them even when their votes are over.
pub const PINNED_CARDS: &str = "voter-cards";
/// Deeper than any page. A refusal repeats the way up several times, and must stay small.
const MAX_DEPTH: usize = 16;
const PAGE_BYTES: usize = 96 * 1024;

#[derive(Clone)]
pub struct PanelRequest {
    pub app: Arc<App>,
    pub caller: Caller,
    pub address: IpAddr,
    pub headers: HeaderMap,
    pub query: String,
    /// The way from this address up to the mount, such as `../../`.
    pub root: String,
}

impl FromRequestParts<Arc<App>> for PanelRequest {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Infallible> {
        Ok(Self::new(app, parts))
    }
}

impl PanelRequest {
    pub fn new(app: &Arc<App>, head: &Parts) -> Self {
        Self {
            app: app.clone(),
            caller: Caller::of(head),
            address: Peer::of(head).address,
            headers: head.headers.clone(),
            query: head.uri.query().unwrap_or_default().to_owned(),
            root: "../".repeat(head.uri.path().matches('/').count().saturating_sub(1).min(MAX_DEPTH)),
        }
    }

    /// Sends the browser on to a page, by its path from the mount, once that shows what was just written.
    pub async fn redirect(&self, page: &str) -> Response {
        self.app.live.catch_up().await;
        Redirect::to(&format!("{}{page}", self.root)).into_response()
    }

    /// Whether a browser will show the answer as a page, rather than hand it to a script.
    pub fn is_navigation(&self) -> bool {
        self.accepts("text/html") || self.headers.get("sec-fetch-mode").is_some_and(|mode| mode == "navigate")
    }

    /// Whether a person will read the answer, on a page or through its script.
    pub fn is_from_panel(&self) -> bool {
        self.is_navigation() || self.headers.contains_key(PINNED_CARDS)
    }

    pub fn for_reader(&self, problem: &Problem) -> Problem {
        if self.is_from_panel() { for_people(problem) } else { problem.clone() }
    }

    pub fn wants_json(&self) -> bool {
        !self.is_navigation() && self.accepts("application/json")
    }

    /// `page` says the same to a browser.
    pub fn refuse(&self, problem: &Problem, page: &impl Template) -> Response {
        if self.is_navigation() {
            (problem.status, html(page)).into_response()
        } else if self.wants_json() {
            (problem.status, Json(problem)).into_response()
        } else {
            problem.clone().into_response()
        }
    }

    fn accepts(&self, kind: &str) -> bool {
        let accepted = self.headers.get(header::ACCEPT).and_then(|accepted| accepted.to_str().ok());
        accepted.is_some_and(|accepted| accepted.to_ascii_lowercase().contains(kind))
    }
}

pub fn html(template: &impl Template) -> Response {
    // Room for a usual board, which would otherwise be moved several times as it grows.
    let mut page = String::with_capacity(PAGE_BYTES);
    template.render_into(&mut page).expect("no template can fail");
    page.shrink_to_fit();
    Html(page).into_response()
}

pub fn proposal_id(in_path: &str) -> Result<ProposalId, Problem> {
    parse_id(in_path).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "There is no proposal with that id."))
}
