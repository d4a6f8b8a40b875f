//! Rules that the team could not meet, and so could not vote away either.

use crate::domain::{RuleEdit, Rules, UserId, words};
use crate::serve::App;
use crate::serve::problem::Problem;

/// Less than people need to notice a proposal and answer it.
const SHORT_WINDOW_SECONDS: i32 = 30;

/// Longer than anybody would wait to take a mistake back.
const LONG_HOLD_SECONDS: i32 = 3_600;

/// What to tell a voter before saving these edits, if anything.
pub async fn warning(app: &App, voter: &UserId, edits: &[RuleEdit]) -> Result<Option<String>, Problem> {
    let (board, _) = app.live.settled_board().await?;
    let old = board.rules;
    // The write refuses faulty edits itself.
    let new = old.with(&old.changes(edits).unwrap_or_default());
    if new == old || !new.rule_changes_need_vote {
        return Ok(None);
    }
    let voters = if app.config.identity.is_for_members() {
        board.roster.members.len()
    } else {
        app.store.known_voters(voter).await?
    };
    Ok(obstacle(&new, voters.try_into().unwrap_or(i64::MAX)).map(|obstacle| {
        format!(
            "{obstacle} Changing the rules would take such a vote too, so only an admin might be able to undo this."
        )
    }))
}

fn obstacle(rules: &Rules, voters: i64) -> Option<String> {
    if i64::from(rules.required_approvals) > voters - i64::from(!rules.proposer_may_approve) {
        let needed = words::count(rules.required_approvals, "approval");
        let besides = if rules.proposer_may_approve { "" } else { " besides its proposer’s" };
        Some(format!("A vote would need {needed}{besides}, and this board has seen {}.", words::count(voters, "voter")))
    } else if rules.vote_window_seconds < SHORT_WINDOW_SECONDS {
        Some(format!("A vote would end after {}.", words::duration(rules.vote_window_seconds)))
    } else if rules.min_vote_seconds >= LONG_HOLD_SECONDS {
        Some(format!("No vote could pass in less than {}.", words::duration(rules.min_vote_seconds)))
    } else {
        None
    }
}
