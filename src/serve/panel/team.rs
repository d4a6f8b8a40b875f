//! The Team page, where a team looks after itself, and signing out. Its forms are plain, with or without the script.

use axum::body::Bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use hex::FromHex;

use super::fields::Fields;
use super::request::{PanelRequest, html};
use super::view::{SignOutPage, TeamPage};
use super::viewer::Viewer;
use super::{pages, posts};
use crate::domain::{Principal, Refusal, Secret, UserId, ValueError, member_id};
use crate::serve::identity::session::set_cookie;
use crate::serve::problem::Problem;
use crate::store::Error;

#[derive(Clone, Copy)]
pub enum TeamAction {
    Invite,
    /// A sign-in link, by default for oneself.
    Link,
    End,
    Remove,
    SignOut,
}

/// Who is signed in, and their session.
pub fn signed_in(request: &PanelRequest) -> Result<(&UserId, &Secret), Problem> {
    let session = request.caller.secret.as_ref().ok_or_else(|| {
        Problem::new(StatusCode::NOT_FOUND, "This page is for boards with members, and this one has another sign-in.")
    })?;
    Ok((request.caller.voter()?, session))
}

pub async fn page(request: PanelRequest) -> Response {
    let shown = async {
        let ((me, session), viewer, root) = (signed_in(&request)?, Viewer::of(&request).await?, &request.root);
        Ok(html(&TeamPage { root, context: viewer.context(root), me, session }))
    };
    shown.await.unwrap_or_else(|problem| pages::refuse(&request, &problem))
}

pub async fn ask_to_sign_out(request: PanelRequest) -> Response {
    let shown = async {
        let ((member, _), viewer, root) = (signed_in(&request)?, Viewer::of(&request).await?, &request.root);
        Ok(html(&SignOutPage { root, context: viewer.context(root), member }))
    };
    shown.await.unwrap_or_else(|problem| pages::refuse(&request, &problem))
}

pub async fn submit(request: PanelRequest, action: TeamAction, body: Bytes) -> Response {
    let done = async { run(&request, action, &posts::admit(&request, &body).await?.1).await };
    done.await.unwrap_or_else(|problem| posts::refuse_post(&request, &problem, &body))
}

async fn run(request: &PanelRequest, action: TeamAction, fields: &Fields) -> Result<Response, Problem> {
    let (store, (me, session)) = (&request.app.store, signed_in(request)?);
    let (person, member) = (Principal::Person(me.clone()), fields.get("member").map(member_id).transpose()?);
    let section = match action {
        TeamAction::Invite => {
            store.make_link(me, session, None).await?;
            "#invitations"
        }
        TeamAction::Link => {
            store.make_link(me, session, Some(member.as_ref().unwrap_or(me))).await?;
            if member.is_some() { "#members" } else { "#browsers" }
        }
        TeamAction::End => {
            let hash = fields.get("credential").and_then(|id| FromHex::from_hex(id).ok());
            let hash = hash.ok_or(ValueError::Expected("an id from the Team page").in_field("credential"))?;
            store.end_credential(&person, &hash).await?;
            ""
        }
        TeamAction::Remove => {
            match store.remove_member(&person, &member.ok_or(ValueError::Missing.in_field("member"))?).await {
                // The first click of a pair has done it.
                Err(Error::Refused(Refusal::NotMember(_))) if request.is_navigation() => {}
                removed => drop(removed?),
            }
            "#members"
        }
        TeamAction::SignOut => {
            let (board, _) = request.app.live.board().await?;
            store.end_credential(&person, &session.hash()).await?;
            let cookie = [(header::SET_COOKIE, set_cookie(&request.headers, &board, None))];
            return Ok((cookie, request.redirect("ui").await).into_response());
        }
    };
    Ok(request.redirect(&format!("ui/team{section}")).await)
}
