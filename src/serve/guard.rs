//! The one check in front of every route. It goes by the head of a request, so that a stranger's body is never kept.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;

use super::http::Peer;
use super::identity::members::revocation;
use super::identity::{self, Caller};
use super::problem::Problem;
use super::{App, body, origin, panel};

#[derive(Clone, Copy, PartialEq, Eq)]
enum RouteAccess {
    Anyone,
    /// Anyone, though it matters who is signed in already.
    Joiners,
    /// `/mcp` itself, where a failure must reach the tool that was called.
    Tools,
    Agents,
    People,
}

impl RouteAccess {
    /// A route that this does not know is for people who may read the board.
    fn of(path: &str) -> Self {
        let is_under = |prefix| path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        match path {
            "/" | "/ui/" | "/register" => Self::Anyone,
            "/mcp" | "/mcp/" => Self::Tools,
            _ if ["/health", "/ui/assets", "/mcp/login"].into_iter().any(is_under) => Self::Anyone,
            _ if is_under("/ui/join") => Self::Joiners,
            _ if is_under("/mcp") => Self::Agents,
            _ => Self::People,
        }
    }
}

pub async fn admit(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let access = RouteAccess::of(head.uri.path());
    let caller = match identify(&app, access, &head).await {
        Ok(caller) => caller,
        Err(problem) => {
            body::discard(body);
            return match access {
                RouteAccess::Tools | RouteAccess::Agents => refuse_agent(problem, access),
                _ => panel::refuse_request(&app, &head, &problem),
            };
        }
    };
    if caller.principal.is_ok() {
        Peer::of(&head).keep();
    }
    let (secret, cookie) = (caller.secret.clone(), caller.cookie.clone());
    head.extensions.insert(caller);
    let answer = next.run(Request::from_parts(head, body));

    // A waiting call and a stream end with the credential that opened them.
    let mut response = match secret {
        Some(token) if access == RouteAccess::Tools => tokio::select! {
            biased;
            problem = revocation(app, token) => refuse_agent(problem, access),
            response = answer => response,
        },
        Some(session) => match answer.await {
            stream if stream.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream") => {
                stream.map(|events| Body::from_stream(events.into_data_stream().take_until(revocation(app, session))))
            }
            response => response,
        },
        None => answer.await,
    };
    response.headers_mut().extend(cookie.map(|cookie| (header::SET_COOKIE, cookie)));
    response
}

async fn identify(app: &App, access: RouteAccess, head: &Parts) -> Result<Caller, Problem> {
    check_origin(app, access, head)?;
    let caller = match access {
        RouteAccess::Anyone => return Ok(Caller::stranger()),
        RouteAccess::Tools | RouteAccess::Agents => identity::agent(app, head).await,
        RouteAccess::Joiners if !app.config.identity.is_for_members() => return Ok(Caller::stranger()),
        RouteAccess::Joiners | RouteAccess::People => identity::person(app, head).await,
    };
    match (access, caller) {
        (RouteAccess::Tools, Err(problem)) if problem.is_transient() => Ok(Caller::new(Err(problem))),
        (RouteAccess::Joiners, Err(problem)) if !problem.is_transient() => Ok(Caller::new(Err(problem))),
        (RouteAccess::Agents | RouteAccess::People, Ok(Caller { principal: Err(problem), .. }))
            if !head.method.is_safe() =>
        {
            Err(problem)
        }
        (_, caller) => caller,
    }
}

fn check_origin(app: &App, access: RouteAccess, head: &Parts) -> Result<(), Problem> {
    let (headers, is_agents) = (&head.headers, matches!(access, RouteAccess::Tools | RouteAccess::Agents));
    // Where the board itself signs people in, a page under another name has no session to use.
    let is_exposed = access != RouteAccess::Anyone && !app.config.identity.is_for_members();
    Err(Problem::forbidden(if is_agents && !origin::is_loopback(headers) {
        "MCP is not served to web pages of another origin."
    } else if is_exposed && app.address.is_some_and(|own| origin::is_rebound(headers, own)) {
        "This board listens on loopback and has no members, so a browser must open it as localhost or by its IP \
         address. For another name, give it members, or a proxy on a port of its own."
    } else if !is_agents && !head.method.is_safe() && origin::is_foreign(headers) {
        "This came from a page of another origin. Use the panel itself."
    } else {
        return Ok(());
    }))
}

fn refuse_agent(problem: Problem, access: RouteAccess) -> Response {
    let challenge = (problem.status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
    let refusal = if access == RouteAccess::Tools {
        problem.into_response()
    } else {
        (problem.status, Json(problem)).into_response()
    };
    (challenge, refusal).into_response()
}
