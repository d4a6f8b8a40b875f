//! `voter_await_decision`. A waiting call holds no connection and causes no query.

mod comments;
mod next_step;
mod shown;
mod wording;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout};

use super::Call;
use super::reply::Reply;
use crate::api::arguments::AwaitDecision;
use crate::api::results::Decision;
use crate::api::tools::success;
use crate::domain::{PatchRole, Proposal, ProposalId, Status, words};
use crate::serve::problem::{OUTAGE, Problem};
use crate::serve::{App, MAX_WAITING_CALLS};
pub use shown::Shown;
use wording::Audience;

/// With the longest wait, this still answers before WithVibe's bridge gives up at 60 s.
const LOOK_TIMEOUT: Duration = Duration::from_secs(3);
/// A longer patch is not repeated in the reply.
const QUOTED_PATCH_BYTES: i32 = 3_000;
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub async fn wait(Call { app, caller, arguments, links }: Call<'_>) -> Reply {
    let AwaitDecision { proposal_id: id, comments_from } = arguments.parse()?;
    let until = Instant::now() + app.config.await_for;
    // Subscribed before the first look, so that no verdict falls between the two. A comment sets it off too.
    let mut endings = app.live.endings();

    let board = app.live.board().await;
    let open = board.ok().and_then(|(board, _)| board.open.iter().find(|open| open.id == id).cloned());
    let first = match open {
        Some(open) => open,
        // Not from memory: an approval that was withdrawn a moment ago must not start any work.
        None => Arc::new(app.store.proposal(id).await?),
    };
    let audience = Audience {
        caller: &caller,
        link: links.to(id),
        shown_until: app.shown.until(&first, &caller).await,
        comments_from,
        is_in_withvibe: app.config.is_in_withvibe,
        members_only: app.config.identity.is_for_members(),
    };
    let has_news = |proposal: &Proposal| proposal.status != Status::Voting || audience.new_comments(proposal) > 0;
    if has_news(&first) || comments_from.is_some() {
        return reply(app, &first, &audience).await;
    }
    drop(first);

    let _place = app.waiting_calls.try_acquire().map_err(|_| {
        let limit = words::grouped(MAX_WAITING_CALLS);
        Problem::unavailable(format!("The limit of {limit} waiting calls is reached. Try again in a few seconds."))
    })?;
    let mut look_again = until;
    loop {
        tokio::select! {
            _ = endings.changed() => {}
            () = sleep_until(look_again) => {}
            () = app.stop.cancelled() => {}
        }
        let is_last = Instant::now() >= until || app.stop.is_cancelled();
        let seen = timeout(LOOK_TIMEOUT, look(app, id)).await;
        look_again = match seen.unwrap_or_else(|_| Err(Problem::unavailable(OUTAGE))) {
            Ok(proposal) if is_last || has_news(&proposal) => {
                return reply(app, &proposal, &audience).await;
            }
            Ok(_) => until,
            Err(problem) if is_last || !problem.is_passing() => return Err(problem),
            Err(_) => until.min(Instant::now() + RETRY_PAUSE),
        };
    }
}

async fn look(app: &App, id: ProposalId) -> Result<Arc<Proposal>, Problem> {
    let (board, _) = app.live.board().await?;
    let is_whole = |listed: &Proposal| !(listed.prompt_is_cut || listed.details_are_cut || listed.patch.is_some());
    match board.find(id).filter(|listed| listed.status != Status::Approved || is_whole(listed)) {
        Some(listed) => Ok(listed.clone()),
        None => Ok(Arc::new(app.store.proposal(id).await?)),
    }
}

async fn reply(app: &App, proposal: &Proposal, audience: &Audience<'_>) -> Reply {
    let is_short = proposal.patch.as_ref().is_some_and(|patch| patch.bytes <= QUOTED_PATCH_BYTES);
    let is_quoted = is_short && proposal.status == Status::Approved;
    let patch = if is_quoted { app.store.patch(proposal.id, PatchRole::Proposed).await? } else { None };
    let (board, now) = app.live.in_memory().unzip();
    let (patch, now) = (patch.and_then(|patch| String::from_utf8(patch).ok()), now.unwrap_or_else(chrono::Utc::now));
    let decision = Decision::new(proposal, patch, audience, board.as_deref(), now);
    if audience.comments_from.is_none() {
        app.shown.note(proposal, audience.caller).await;
    }
    Ok(success(decision.to_string(), &decision))
}
