//! Who is calling. The guard asks once for each request, and hands the answer on as a [`Caller`].

mod bridge;
mod guest;
pub mod members;
pub mod session;
mod withvibe;

use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use cookie::Cookie;
use subtle::ConstantTimeEq;

pub use withvibe::WithVibe;

use super::http::Peer;
use super::problem::Problem;
use super::{App, ServeConfig};
use crate::domain::{Principal, Secret, UserId};

/// Set by WithVibe's MCP bridge. Elsewhere it is whatever the client typed, and members' boards ignore it.
const USER_ID: HeaderName = HeaderName::from_static("x-withvibe-user-id");

pub enum Identity {
    Members,
    WithVibe(WithVibe),
    /// The value of this header, which a sign-in proxy sets.
    Header(HeaderName),
    Open,
}

#[derive(Clone)]
pub struct Caller {
    /// Or why they cannot act.
    pub principal: Result<Principal, Problem>,
    /// A member's session or token.
    pub secret: Option<Secret>,
    /// The `Set-Cookie` for a guest's first visit.
    pub cookie: Option<HeaderValue>,
}

impl Identity {
    pub fn is_for_members(&self) -> bool {
        matches!(self, Self::Members)
    }

    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open)
    }
}

impl Caller {
    pub fn new(principal: Result<Principal, Problem>) -> Self {
        Self { principal, secret: None, cookie: None }
    }

    pub fn stranger() -> Self {
        Self::new(Err(Problem::unauthorized("Voter does not know who you are.")))
    }

    pub fn of(request: &Parts) -> Self {
        request.extensions.get().cloned().unwrap_or_else(Self::stranger)
    }

    /// Their id as a voter, or why they cannot vote.
    pub fn voter(&self) -> Result<&UserId, Problem> {
        match &self.principal {
            Ok(Principal::Person(user)) => Ok(user),
            Ok(_) => Err(crate::domain::Refusal::WrongPrincipal.into()),
            Err(problem) => Err(problem.clone()),
        }
    }
}

/// Whoever came to the panel. An error turns them away, where a caller with no principal may still read.
pub async fn person(app: &App, request: &Parts) -> Result<Caller, Problem> {
    let headers = &request.headers;
    let user = match &app.config.identity {
        Identity::Members => return members::person(app, headers).await,
        Identity::WithVibe(withvibe) => Ok(withvibe.member(headers, Peer::of(request).address).await?),
        Identity::Header(name) => user_in(headers, name).and_then(|user| {
            user.ok_or_else(|| {
                Problem::unauthorized(format!(
                    "Voter does not know who you are: the request has no {name} header. \
                     Open the panel through your team's sign-in proxy."
                ))
            })
        }),
        Identity::Open => match user_in(headers, &USER_ID).transpose().or_else(|| guest::returning(headers).map(Ok)) {
            Some(user) => user,
            // A post that made a new guest would count every click as a voter.
            None if request.method.is_safe() => {
                let (id, cookie) = guest::welcome(headers);
                return Ok(Caller { cookie: Some(cookie), ..Caller::new(Ok(Principal::Person(id))) });
            }
            None => Err(Problem::unauthorized("Voter does not know who you are. Allow cookies and reload the panel.")),
        },
    };
    Ok(Caller::new(user.map(Principal::Person)))
}

/// Whoever came to `/mcp`, or below it.
pub async fn agent(app: &App, request: &Parts) -> Result<Caller, Problem> {
    let token = bearer(&request.headers);
    match &app.config.identity {
        Identity::Members => return members::agent(app, token).await,
        Identity::WithVibe(withvibe) => withvibe.check_bridge(Peer::of(request).address).await?,
        Identity::Header(_) | Identity::Open => {}
    }
    if app.config.token.is_some() && !is_server_token(&app.config, token.as_ref()) {
        return Err(Problem::unauthorized("Send the server's VOTER_TOKEN as `Authorization: Bearer …`."));
    }
    let user = user_in(&request.headers, &USER_ID);
    Ok(Caller::new(user.map(|user| user.map_or(Principal::AnonymousAgent, Principal::Agent))))
}

fn bearer(headers: &HeaderMap) -> Option<Secret> {
    let sent = String::from_utf8_lossy(headers.get(header::AUTHORIZATION)?.as_bytes());
    let (scheme, token) = sent.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Secret::presented(token.trim()))
}

fn is_server_token(config: &ServeConfig, sent: Option<&Secret>) -> bool {
    sent.zip(config.token.as_ref()).is_some_and(|(sent, token)| sent.hash().ct_eq(&token.hash()).into())
}

fn user_in(headers: &HeaderMap, name: &HeaderName) -> Result<Option<UserId>, Problem> {
    let mut values = headers.get_all(name).iter();
    let value = values.next();
    // A proxy that appends its own would let the client's come first.
    if values.any(|other| Some(other) != value) {
        return Err(Problem::forbidden(format!("The request has more than one {name} header.")));
    }
    Ok(value.map_or(Ok(None), |value| UserId::parse(&String::from_utf8_lossy(value.as_bytes())))?)
}

/// Other cookies are none of our business, however they are written.
fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    headers.get_all(header::COOKIE).iter().find_map(|line| {
        let line = String::from_utf8_lossy(line.as_bytes());
        let mut cookies = Cookie::split_parse(&*line).flatten();
        let found = cookies.find(|cookie| cookie.name() == name && !cookie.value().is_empty())?;
        Some(found.value().to_owned())
    })
}
