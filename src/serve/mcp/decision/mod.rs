//! `voter_await_decision`. A waiting call holds no connection and causes no query.

mod wording;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout};

pub use wording::Decision;

use super::Call;
use super::reply::{Reply, success};
use crate::domain::{Proposal, ProposalId, Status, Time, words};
use crate::serve::problem::{OUTAGE, Problem};
use crate::serve::{App, MAX_WAITING_CALLS};

/// With the longest wait, this still answers before WithVibe's bridge gives up at 60 s.
const LOOK_PATIENCE: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub async fn wait(Call { app, arguments, .. }: Call<'_>) -> Reply {
    let id = arguments.proposal_id()?;
    let until = Instant::now() + app.config.await_for;
    // Subscribed before the first look, so that no verdict falls between the two.
    let mut endings = app.live.endings();

    let board = app.live.board().await;
    if !board.is_ok_and(|(board, _)| board.open.iter().any(|open| open.id == id)) {
        // Not from memory: an approval that was withdrawn a moment ago must not start any work.
        let proposal = app.store.proposal(id).await?.proposal;
        if proposal.status != Status::Voting {
            return Ok(reply(&proposal, None));
        }
    }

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
        let seen = timeout(LOOK_PATIENCE, look(app, id)).await;
        look_again = match seen.unwrap_or_else(|_| Err(Problem::unavailable(OUTAGE))) {
            Ok((proposal, now)) if is_last || proposal.status != Status::Voting => {
                return Ok(reply(&proposal, Some(now)));
            }
            Ok(_) => until,
            Err(problem) if is_last || !problem.is_passing() => return Err(problem),
            Err(_) => until.min(Instant::now() + RETRY_PAUSE),
        };
    }
}

async fn look(app: &App, id: ProposalId) -> Result<(Arc<Proposal>, Time), Problem> {
    let (board, now) = app.live.board().await?;
    match board.find(id).filter(|listed| listed.status != Status::Approved || !listed.prompt_is_cut) {
        Some(listed) => Ok((listed.clone(), now)),
        None => Ok((Arc::new(app.store.proposal(id).await?.proposal), now)),
    }
}

fn reply(proposal: &Proposal, now: Option<Time>) -> rmcp::model::CallToolResult {
    let decision = Decision::new(proposal, now);
    success(decision.to_string(), &decision)
}
