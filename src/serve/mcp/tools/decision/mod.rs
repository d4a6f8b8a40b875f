//! `voter_await_decision`. A waiting call holds no connection and causes no query.
//!
//! It hears of a verdict from the feed. An answer from the vote's own write would save two round trips, but give a verdict
//! a second way to reach the agent.

mod comments;
mod context;
mod next_step;
mod render;
mod seen_comments;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout};

use super::reply::ToolResult;
use crate::api::arguments::AwaitDecision;
use crate::api::results::Decision;
use crate::api::tools::success;
use crate::domain::{PatchRole, Proposal, ProposalId, Refusal, Status, words};
use crate::serve::mcp::call::Call;
use crate::serve::problem::{OUTAGE, Problem};
use crate::serve::threads::ThreadGroup;
use crate::serve::{App, MAX_WAITING_CALLS};
use context::ReplyContext;
pub use seen_comments::SeenComments;

/// With the longest wait, this still answers before WithVibe's bridge gives up at 60 s.
const LOAD_TIMEOUT: Duration = Duration::from_secs(3);
/// A longer patch is not repeated in the reply.
const QUOTED_PATCH_BYTES: i32 = 3_000;
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub async fn wait(call: &Call, AwaitDecision { proposal_id: id, uid, comments_from }: AwaitDecision) -> ToolResult {
    let (app, caller) = (&*call.app, call.agent.clone());
    let until = Instant::now() + app.config.await_for;
    // Subscribed before the first look, so that no verdict falls between the two. A comment sets it off too.
    let mut wakeups = app.live.wakeups();

    let board = app.live.board().await;
    let open = board.ok().and_then(|(board, _)| board.open.iter().find(|open| open.id == id).cloned());
    let first = match open {
        Some(open) => open,
        // Not from memory: an approval that was withdrawn a moment ago must not start any work.
        None => read(app, id).await?,
    };
    if uid.is_some_and(|uid| !uid.trim().eq_ignore_ascii_case(&first.suffix.to_string())) {
        return Err(Refusal::Lost(id).into());
    }
    let context = ReplyContext {
        link: call.link(id),
        seen_until: app.seen_comments.until(&first, &caller).await,
        caller,
        comments_from,
        is_in_withvibe: app.config.is_in_withvibe,
        members_only: app.config.identity.is_for_members(),
    };
    let has_news = |proposal: &Proposal| proposal.status != Status::Voting || context.new_comments(proposal) > 0;
    if has_news(&first) || comments_from.is_some() {
        let first =
            if first.status == Status::Voting && lacks_something(&first) { read(app, id).await? } else { first };
        return reply(app, first, &context).await;
    }
    let suffix = first.suffix.clone();
    drop(first);

    let _permit = app.waiting_calls.try_acquire().map_err(|_| {
        let limit = words::grouped(MAX_WAITING_CALLS);
        Problem::unavailable(format!("The limit of {limit} waiting calls is reached. Try again in a few seconds."))
    })?;
    let mut next_load = until;
    loop {
        tokio::select! {
            _ = wakeups.changed() => {}
            () = sleep_until(next_load) => {}
            () = app.stop.cancelled() => {}
        }
        let is_last = Instant::now() >= until || app.stop.is_cancelled();
        let seen = timeout(LOAD_TIMEOUT, load_proposal(app, id, |it| is_last || has_news(it))).await;
        next_load = match seen.unwrap_or_else(|_| Err(Problem::unavailable(OUTAGE))) {
            Ok(proposal) if proposal.suffix != suffix => return Err(Refusal::Lost(id).into()),
            Ok(proposal) if is_last || has_news(&proposal) => return reply(app, proposal, &context).await,
            Ok(_) => until,
            Err(problem) if is_last || !problem.is_transient() => return Err(problem),
            Err(_) => until.min(Instant::now() + RETRY_PAUSE),
        };
    }
}

/// From memory, unless it `is_told` now and the board lacks something of it.
async fn load_proposal(
    app: &App,
    id: ProposalId,
    is_told: impl Fn(&Proposal) -> bool,
) -> Result<Arc<Proposal>, Problem> {
    let (board, _) = app.live.board().await?;
    match board.find(id).filter(|listed| !(is_told(listed) && lacks_something(listed))) {
        Some(listed) => Ok(listed.clone()),
        None => read(app, id).await,
    }
}

/// Whether a reply would say more than the board keeps of it.
fn lacks_something(listed: &Proposal) -> bool {
    let lacks_work = listed.prompt_is_cut || listed.details_are_cut || listed.patch.is_some();
    listed.comments_left_out > 0
        || !listed.earlier_comments.is_empty()
        || (listed.status == Status::Approved && lacks_work)
}

async fn read(app: &App, id: ProposalId) -> Result<Arc<Proposal>, Problem> {
    let store = app.store.on_write_connection();
    Ok(Arc::new(ThreadGroup::Verdicts.run(async move { store.proposal(id).await }).await??))
}

async fn reply(app: &App, proposal: Arc<Proposal>, context: &ReplyContext) -> ToolResult {
    let is_short = proposal.patch.as_ref().is_some_and(|patch| patch.bytes <= QUOTED_PATCH_BYTES);
    let is_quoted = is_short && proposal.status == Status::Approved;
    let patch =
        if is_quoted { app.store.on_write_connection().patch(proposal.id, PatchRole::Proposed).await? } else { None };
    let (board, now) = app.live.in_memory().unzip();
    let (patch, now) = (patch.and_then(|patch| String::from_utf8(patch).ok()), now.unwrap_or_else(chrono::Utc::now));
    let (told, to) = (proposal.clone(), context.clone());
    let result = ThreadGroup::Verdicts.if_heavy(proposal.weight()).run(async move {
        let decision = Decision::new(&told, patch, &to, board.as_deref(), now);
        success(decision.to_string(), &decision)
    });
    let result = result.await?;
    if context.comments_from.is_none() {
        app.seen_comments.note(&proposal, &context.caller).await;
    }
    Ok(result)
}
