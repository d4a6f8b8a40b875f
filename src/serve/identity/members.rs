//! A board with members: a session makes a person, and a token their agent. Both are checked against the board in
//! memory, so that takes no query.

use std::sync::Arc;

use axum::http::HeaderMap;

use super::{Caller, bearer, is_server_token, session};
use crate::domain::{Board, Credential, CredentialError, CredentialKind, Principal, Roster, Secret, Time, UserId};
use crate::serve::App;
use crate::serve::problem::Problem;

pub(super) async fn person(app: &App, headers: &HeaderMap) -> Result<Caller, Problem> {
    let is_new = |board: &Board| {
        let sent = session::in_request(headers, board);
        // The cookie's name comes with the first member.
        let is_first = board.roster.founded_at.is_none() && session::is_in_request(headers);
        is_first || (sent.is_some() && find(board, sent.as_ref(), CredentialKind::Session).is_none())
    };
    let (board, now) = board(app, is_new).await?;
    let secret = session::in_request(headers, &board);
    let session = find(&board, secret.as_ref(), CredentialKind::Session);
    let member = session.and_then(|session| session.member.as_ref());
    match session.map(|session| (session, session.check(now))).zip(member) {
        Some(((session, Ok(())), member)) => {
            touch(app, session, now).await;
            Ok(Caller { secret, ..Caller::new(Ok(Principal::Person(member.clone()))) })
        }
        _ if is_agent(app, &board, headers, now) => Err(Problem::forbidden(
            "A token is for an agent's tools. It can never vote or open the panel: people do that, signed in.",
        )),
        refused => {
            let cause = match refused {
                Some(((_, Err(CredentialError::Revoked)), _)) => {
                    "You were removed from this board, which ended your session."
                }
                Some(_) => "Your session has expired.",
                None => "This board admits only members, and this browser is not signed in.",
            };
            Err(Problem::unauthorized(format!("{cause} {}", sign_in_advice(&board.roster, member, now))))
        }
    }
}

pub(super) async fn agent(app: &App, token: Option<Secret>) -> Result<Caller, Problem> {
    let is_ci = is_server_token(&app.config, token.as_ref());
    let is_new =
        |board: &Board| !is_ci && token.is_some() && find(board, token.as_ref(), CredentialKind::Token).is_none();
    let (board, now) = board(app, is_new).await?;
    // A member's token comes first, so that removal ends it even if it was also made the server's.
    let cause = match find(&board, token.as_ref(), CredentialKind::Token) {
        Some(found @ Credential { member: Some(member), .. }) if found.check(now).is_ok() => {
            return Ok(Caller { secret: token, ..Caller::new(Ok(Principal::Agent(member.clone()))) });
        }
        Some(_) => return Err(ended_token()),
        None if is_ci => return Ok(Caller::new(Ok(Principal::Ci))),
        None if token.is_some() => "This board does not know that token.",
        None => "This board admits only members, and no token came.",
    };
    Err(refuse_token(cause))
}

/// Returns once this session or token admits nobody.
pub async fn revocation(app: Arc<App>, secret: Secret) -> Problem {
    // A change of membership has the board read afresh, which counts as an ending.
    let (mut wakeups, hash) = (app.live.wakeups(), secret.hash());
    loop {
        if let Some((board, now)) = app.live.in_memory()
            && board.roster.credentials.get(&hash).is_none_or(|credential| credential.check(now).is_err())
        {
            return ended_token();
        }
        let _ = wakeups.changed().await;
    }
}

/// The one thing that gets somebody in who is locked out. `user` is who that is, if it is known.
/// Strangers read this too, so it names nobody else.
pub fn sign_in_advice(roster: &Roster, user: Option<&UserId>, now: Time) -> String {
    let name = user.and_then(|user| shlex::try_quote(user).ok()).unwrap_or("NAME".into());
    let admins = roster.members.iter().filter(|member| member.is_admin).count();
    let invite = format!("`voter member invite {name}` where the board runs, and open the link that it prints");
    match user {
        _ if roster.founded_at.is_none() => "Open the link that `voter run` printed as it started.".into(),
        _ if roster.members.is_empty() || user.is_some_and(|user| !roster.has_member(user)) => {
            format!("Whoever runs the board can bring you back with `voter member add {name}`.")
        }
        Some(user) if !roster.held_by(user, CredentialKind::Session, now).is_empty() => {
            "Get a new link on the Team page, in a browser where you are signed in, or from an admin.".into()
        }
        // It may be anyone: a newcomer, a member at a second browser, or the admin, whose browser has lost its cookie.
        None if roster.has_admin_for(None, now) => {
            let last_resort =
                if admins == 1 { format!(" If you are the admin and have none, run {invite}.") } else { String::new() };
            format!(
                "Get a link from the Team page: ask an admin, or use a browser where you are signed in.{last_resort}"
            )
        }
        _ if roster.has_admin_for(user, now) => "Ask an admin for a link from the Team page.".into(),
        _ if roster.members.len() == 1 || user.is_some_and(|user| roster.is_admin(user)) => format!("Run {invite}."),
        _ => format!("Ask whoever runs the board for a link from `voter member invite {name}`."),
    }
}

/// Reads the feed first if `is_new`, since another server may have issued that a moment ago.
async fn board(app: &App, is_new: impl Fn(&Board) -> bool) -> Result<(Arc<Board>, Time), Problem> {
    let known = app.live.settled_board().await?;
    if is_new(&known.0) { app.live.board_after_write(None).await } else { Ok(known) }
}

fn find<'a>(board: &'a Board, secret: Option<&Secret>, kind: CredentialKind) -> Option<&'a Credential> {
    board.roster.credentials.get(&secret?.hash()).filter(|credential| credential.kind == kind)
}

fn is_agent(app: &App, board: &Board, headers: &HeaderMap, now: Time) -> bool {
    let token = bearer(headers);
    find(board, token.as_ref(), CredentialKind::Token).is_some_and(|token| token.check(now).is_ok())
        || is_server_token(&app.config, token.as_ref())
}

async fn touch(app: &App, session: &Credential, now: Time) {
    if session.needs_touch(now) && app.touched.entry(session.hash).or_insert(()).await.is_fresh() {
        let (store, hash) = (app.store.clone(), session.hash);
        tokio::spawn(async move { store.touch_session(&hash).await.map_err(Problem::from) });
    }
}

fn ended_token() -> Problem {
    refuse_token("This token was replaced or ended, or its member was removed.")
}

fn refuse_token(cause: &str) -> Problem {
    Problem::unauthorized(format!("{cause} Run `voter login`, or send a member's token as `Authorization: Bearer …`."))
}
