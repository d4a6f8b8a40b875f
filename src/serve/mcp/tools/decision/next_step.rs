//! What an agent is to do about a decision, and when it is to stop waiting for one.

use chrono::TimeDelta;

use super::context::ReplyContext;
use crate::api::tools::{GET_RECEIPT, MAY_FIX};
use crate::domain::{Proposal, Status, Time, Verdict, words};
use crate::serve::RESOLVER_ADVICE;
use crate::serve::mcp::tools::budget::quoted;

/// Each call costs a turn of the model. So it waits for those who vote at once, and through a vote of the default
/// length, and no longer.
const FIRST_STRETCH: TimeDelta = TimeDelta::minutes(3);
const LAST_STRETCH: TimeDelta = TimeDelta::minutes(10);
/// For a resolver that is only late.
const GRACE: TimeDelta = TimeDelta::minutes(1);

/// `owner` is the proposer, if that is not the caller.
pub fn next_step(proposal: &Proposal, context: &ReplyContext, now: Time, owner: Option<&String>) -> String {
    let id = proposal.id;
    let leave = match proposal.supersedes.as_ref().filter(|_| proposal.verdict != Some(Verdict::Approved)) {
        Some(earlier) => format!("This did not end the approval of #{}. Change nothing beyond that", earlier.id),
        None => "Leave the project as it is".to_owned(),
    };
    match (proposal.status, owner) {
        _ if proposal.changes_rules() => {
            "Nothing. This is the team's vote on its own rules, and no work for you.".into()
        }
        (Status::Voting, _) => while_voting(proposal, owner.is_none() && context.new_comments(proposal) > 0, now),
        (Status::Approved, Some(owner)) => format!(
            "Change nothing, and do not record it or report a failure: proposal #{id} belongs to {}, and allows \
             you no edits. Tell the user. To make the change yourself, call voter_propose_change.",
            quoted(owner)
        ),
        (Status::Approved, None) if proposal.has_lapsed(now) => format!(
            "Change nothing more: this approval has lapsed. If the change is made, call voter_record_change with \
             proposal_id {id}. If not, call voter_propose_change with revises {id}."
        ),
        (Status::Approved, None) => once_approved(proposal, context),
        (Status::Rejected, _) => format!(
            "{leave}, and tell the user. If the comments point to something better, \
             call voter_propose_change with revises {id}."
        ),
        (Status::Expired, _) => {
            format!("{leave}, and tell the user. If they still want it, call voter_propose_change with revises {id}.")
        }
        (Status::Applied, None)
            if !proposal.paths.is_empty() && proposal.patch.is_none() && !context.is_in_withvibe =>
        {
            format!("The change is already made and recorded. {MAY_FIX}")
        }
        (Status::Applied, _) => "Nothing: the change is already made and recorded.".into(),
        (Status::Failed, _) => format!("{leave}. Another attempt needs voter_propose_change with revises {id}."),
        (Status::Withdrawn, _) => format!(
            "If it was revised, call voter_await_decision with that revision's number. If not: {leave}. \
             Another attempt needs voter_propose_change with revises {id}."
        ),
    }
}

fn while_voting(proposal: &Proposal, is_asked: bool, now: Time) -> String {
    let (id, left) = (proposal.id, proposal.closes_at() - now);
    let arguments = format!("proposal_id {id} and uid \"{}\"", proposal.suffix);
    let again = format!("Change nothing yet. Call voter_await_decision again with {arguments}.");
    let stop = format!(
        "Change nothing. Stop waiting and end your turn: tell the user that proposal #{id} is still open, with any link. \
         When they say to go on, call voter_await_decision with {arguments}."
    );
    if proposal.is_overdue(now) {
        let advice = if -left < GRACE { again } else { stop };
        format!("{advice} Tell the user that the deadline has passed with no ruling. {RESOLVER_ADVICE}")
    } else if is_asked {
        format!(
            "If a voter asks something, answer with voter_reply: the vote goes on. Only to change what you proposed, \
             call voter_propose_change with revises {id}, which starts the vote anew. {again}"
        )
    } else if left <= LAST_STRETCH || now - proposal.created_at < FIRST_STRETCH {
        format!("{again} It will say when to stop waiting.")
    } else {
        stop
    }
}

fn once_approved(proposal: &Proposal, context: &ReplyContext) -> String {
    let id = proposal.id;
    let then = format!("Then call voter_record_change with proposal_id {id}, or voter_report_failure if you cannot.");
    let replaced = proposal.supersedes.as_ref().map(|earlier| format!("This takes the place of #{}. ", earlier.id));
    let replaced = replaced.unwrap_or_default();
    if proposal.has_scope() {
        let limit =
            if proposal.patch.is_some() { "exactly as in the approved patch" } else { "only in the approved paths" };
        return format!("{replaced}Make this change, and nothing more, {limit}. {then}{GET_RECEIPT}");
    }
    let review = if context.is_in_withvibe {
        format!("call voter_propose_change with revises {id} and the files in paths")
    } else {
        format!("run `voter propose -m PROMPT --revises {id}`, which puts its diff up for review, and wait for that")
    };
    format!("{replaced}Make this change, and nothing more. {then} {} For that, {review}.", words::NO_PATHS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::testing::at;

    #[test]
    fn an_agent_is_told_to_stop_after_a_few_calls_unless_the_deadline_is_near() {
        let calls = |window| {
            let proposal = Proposal { voting_ends_at: at(window), ..Proposal::for_tests(1, Status::Voting) };
            (1..100).find(|call| while_voting(&proposal, false, at(call * 45)).contains("end your turn"))
        };
        assert_eq!([3_600, 86_400, 600].map(calls), [Some(4), Some(4), Some(15)]);
    }
}
