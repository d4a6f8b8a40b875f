//! Opening a link: to become a member, or to sign in as one.

use axum::body::Bytes;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hex::FromHex;

use super::fields::Fields;
use super::request::{PanelRequest, html};
use super::view::{JoinPage, SignInPage};
use super::{pages, token};
use crate::domain::{Credential, CredentialKind, Refusal, Secret, new_member_id, text};
use crate::serve::identity::members::sign_in_advice;
use crate::serve::identity::session::set_cookie;
use crate::serve::problem::Problem;
use crate::store::{Error, JoinRequest};

/// Chat programs fetch links, so this spends nothing.
pub async fn offer(Path(secret): Path<String>, request: PanelRequest) -> Response {
    open(&request, &secret, None).await.unwrap_or_else(|problem| refuse(&request, &problem))
}

pub async fn accept(Path(secret): Path<String>, request: PanelRequest, body: Bytes) -> Response {
    open(&request, &secret, Some(&body)).await.unwrap_or_else(|problem| refuse(&request, &problem))
}

/// For those who are not signed in, and cannot be.
pub fn refuse(request: &PanelRequest, problem: &Problem) -> Response {
    if request.is_navigation() && !problem.is_transient() {
        return (problem.status, html(&SignInPage { root: &request.root, problem })).into_response();
    }
    pages::refuse(request, problem)
}

async fn open(request: &PanelRequest, secret: &str, post: Option<&[u8]>) -> Result<Response, Problem> {
    let app = &request.app;
    if !app.config.identity.is_for_members() {
        return Err(Problem::forbidden(
            "This server does not sign members in. Ask an admin to start it with VOTER_IDENTITY=members.",
        ));
    }
    // A chat program may take the end of a sentence for part of the link.
    let secret = secret.trim_matches(|letter: char| !letter.is_ascii_alphanumeric()).to_ascii_lowercase();
    let unknown = || Problem::from(Refusal::UnknownLink).with_advice("Copy all of it again.");
    <[u8; 32]>::from_hex(&secret).map_err(|_| unknown())?;
    let secret = Secret::presented(&secret);
    // Whoever has a link that is known to be open is no stranger.
    let is_open = app.live.in_memory().is_some_and(|(board, now)| {
        board.roster.credentials.get(&secret.hash()).is_some_and(|found| found.check(now).is_ok())
    });
    let _permit = if is_open { None } else { Some(app.strangers.take(request.address).await?) };
    let link = app.store.credential(&secret.hash()).await?.filter(|found| found.kind.is_link()).ok_or_else(unknown)?;
    let fields = Fields::from_body(&request.headers, post.unwrap_or_default())?;
    // Even with a link that is spent, since this may be the second click of a pair.
    let problem = match post {
        Some(_) => match join(request, &link, &secret, &fields).await {
            Err(problem) if problem.status.is_client_error() => Some(problem),
            joined => return joined,
        },
        None => None,
    };

    let (board, now) = app.live.board_after_write(None).await?;
    let dead = link.check(now).err().map(|cause| Refusal::DeadLink(link.kind, cause).into());
    match dead.or_else(|| problem.clone().filter(|problem| problem.status == StatusCode::GONE)) {
        None => form(request, &link, &fields, problem.as_ref()).await,
        // Somebody who is signed in has no need of it.
        Some(_) if request.caller.voter().is_ok() => Ok(request.redirect("ui").await),
        Some(dead) if link.kind == CredentialKind::Invitation => {
            Err(dead.with_advice("Ask whoever sent it for a new one."))
        }
        Some(dead) => Err(dead.with_advice(&sign_in_advice(&board.roster, link.member.as_ref(), now))),
    }
}

async fn join(
    request: &PanelRequest,
    link: &Credential,
    secret: &Secret,
    fields: &Fields,
) -> Result<Response, Problem> {
    let name = link.member.is_none().then(|| new_member_id(fields.get("name").unwrap_or_default())).transpose()?;
    let nonce = fields.get("nonce").and_then(|nonce| FromHex::from_hex(nonce).ok());
    let session = secret.session_for(nonce.unwrap_or_else(rand::random), name.as_ref());
    let replaces = request.caller.secret.as_ref().map(Secret::hash).filter(|held| *held != session.hash());
    if let Some(holder) = request.caller.voter().ok().filter(|_| replaces.is_some()) {
        if name.as_ref() == Some(holder) {
            return Ok(request.redirect("ui").await);
        }
        token::check(request, holder, fields.get("token")).await?;
        if !link.belongs_to(holder) && fields.get("switch").is_none() {
            let warning = format!("This browser is signed in as {holder}, and this link would sign {holder} out.");
            return Err(Problem::new(StatusCode::CONFLICT, warning));
        }
    }

    let browser = browser(&request.headers);
    let joining =
        JoinRequest { link: link.hash, name: name.as_ref(), session: &session, browser: browser.as_deref(), replaces };
    request.app.store.join(joining).await.map_err(|error| match error {
        Error::Refused(Refusal::NameTaken(_)) => {
            Problem::from(error).with_advice("Choose another. If it is yours, ask an admin for a sign-in link.")
        }
        error => error.into(),
    })?;
    // The cookie's name comes with the first member.
    let (board, _) = request.app.live.board_after_write(None).await?;
    let cookie = [(header::SET_COOKIE, set_cookie(&request.headers, &board, Some(&session)))];
    let page = if link.kind == CredentialKind::FirstLink { "ui/team" } else { "ui" };
    Ok((cookie, request.redirect(page).await).into_response())
}

async fn form(
    request: &PanelRequest,
    link: &Credential,
    sent: &Fields,
    problem: Option<&Problem>,
) -> Result<Response, Problem> {
    if let Some(problem) = problem.filter(|_| !request.is_navigation()) {
        return Err(problem.clone());
    }
    let signed_in = request.caller.voter().ok();
    let token = match signed_in {
        Some(holder) => token::issue(request, holder).await?,
        None => String::new(),
    };
    let page = JoinPage {
        root: &request.root,
        link,
        signed_in,
        token,
        nonce: hex::encode(rand::random::<[u8; 32]>()),
        name: &text::clip(sent.get("name").unwrap_or_default(), text::NAME.limit),
        error: problem.map(|problem| problem.field_error.as_ref().unwrap_or(&problem.message).as_str()),
    };
    Ok((problem.map_or(StatusCode::OK, |problem| problem.status), html(&page)).into_response())
}

/// Enough for somebody to tell their own browsers apart. Each claims to be those after it as well.
fn browser(headers: &HeaderMap) -> Option<String> {
    const BROWSERS: [(&str, &str); 5] =
        [("Edg", "Edge"), ("Firefox", "Firefox"), ("Chrome", "Chrome"), ("CriOS", "Chrome"), ("Safari", "Safari")];
    const SYSTEMS: [&str; 6] = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];
    let claimed = headers.get(header::USER_AGENT)?.to_str().ok()?;
    let (_, browser) = BROWSERS.iter().find(|(mark, _)| claimed.contains(mark))?;
    let system = SYSTEMS.iter().find(|system| claimed.contains(*system));
    Some(system.map_or_else(|| (*browser).to_owned(), |system| format!("{browser} on {system}")))
}
