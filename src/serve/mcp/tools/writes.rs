//! The tools that write.

use rmcp::model::CallToolResult;

use super::budget::ByteBudget;
use super::reply::{ToolResult, link_line, timestamp};
use crate::api::arguments::{self, ProposeChange, RecordChange, ReportFailure, WithdrawProposal};
use crate::api::coerce::Arguments;
use crate::api::export;
use crate::api::results::{Opened, Updated};
use crate::api::tools::success;
use crate::domain::{
    Comparison, Draft, NewComment, ProposalId, Record, Status, SubmittedDiff, ValueError, text, words,
};
use crate::serve::mcp::call::Call;

/// Of the files that differ, as a reply lists them.
const FILES_BYTES: usize = 4_000;

pub async fn propose(call: &Call, arguments: Arguments) -> ToolResult {
    // Ignoring a misnamed list would ask for an approval of every file.
    let seems_paths = |name: &str| ["path", "file"].iter().any(|word| name.to_lowercase().contains(word));
    if arguments.names().any(|name| name != "paths" && seems_paths(name)) {
        return Err(ValueError::Misnamed.in_field("paths").into());
    }
    let ProposeChange { prompt, details, paths, patch, repository, revises } = arguments.parse()?;
    let draft = Draft::new(Some(&prompt), details.as_deref(), &paths.unwrap_or_default(), revises)?;
    let diff = SubmittedDiff::new(repository.as_deref(), patch.map(String::into_bytes))?;
    let opened = call.propose(draft.with_diff(diff)?).await?;
    let Opened { proposal_id, about_rules, next_step, .. } = &opened;
    let text = format!(
        "Proposal #{proposal_id} {} for votes until {}.{}\n{}Rules: {about_rules}\nNext: {next_step}",
        if opened.is_new { "is open" } else { "is the same as this one, and already open" },
        timestamp(opened.voting_ends_at),
        words::replaces(opened.withdrew, opened.supersedes),
        link_line(opened.link.as_ref())
    );
    Ok(success(text, &opened))
}

pub async fn reply(call: &Call, arguments::Reply { proposal_id, text }: arguments::Reply) -> ToolResult {
    let (text, proposal) = (text::REPLY.required(Some(&text))?, call.app.store.proposal(proposal_id).await?);
    let comment = NewComment { text, place: proposal.place_of_reply().cloned() };
    call.app.live.write(call.app.store.reply(proposal_id, &call.agent, comment)).await?;
    let (link, next_step) = (call.link(proposal_id), "Call voter_await_decision to hear how it stands.");
    let text = format!("Your reply is on proposal #{proposal_id}.\n{}Next: {next_step}", link_line(link.as_ref()));
    Ok(success(text, &Updated { proposal_id, status: proposal.status, link, comparison: None, next_step }))
}

pub async fn record(call: &Call, arguments: RecordChange) -> ToolResult {
    let RecordChange { proposal_id: id, summary, commit_sha, patch, preview_url } = arguments;
    let record = Record::new(Some(&summary), commit_sha.as_deref(), preview_url.as_deref())?;
    let comparison = call.record(id, record, SubmittedDiff::new(None, patch.map(String::into_bytes))?).await?;
    Ok(recorded(call, id, comparison.as_ref()))
}

pub fn recorded(call: &Call, id: ProposalId, comparison: Option<&Comparison>) -> CallToolResult {
    let next_step = if comparison.is_some_and(|it| !it.files.is_empty()) {
        "Tell the user that it differs. Where that is your work, make it what was approved and record again, or \
         propose the rest. Leave anybody else's as it is."
    } else {
        "Tell the user what you changed. Any other change needs a new proposal."
    };
    outcome(call, id, Status::Applied, comparison, next_step)
}

pub async fn report_failure(call: &Call, ReportFailure { proposal_id: id, reason }: ReportFailure) -> ToolResult {
    call.app.live.write(call.app.store.report_failure(id, &call.agent, text::REASON.required(Some(&reason))?)).await?;
    Ok(outcome(call, id, Status::Failed, None, "Tell the user what went wrong. Another attempt needs a new proposal."))
}

pub async fn withdraw(call: &Call, WithdrawProposal { proposal_id: id, reason }: WithdrawProposal) -> ToolResult {
    call.app.live.write(call.app.store.withdraw(id, &call.agent, text::REASON.optional(reason.as_deref())?)).await?;
    let next_step = "Change nothing under it. Only another approval, new or still standing, allows a change.";
    Ok(outcome(call, id, Status::Withdrawn, None, next_step))
}

fn outcome(
    call: &Call,
    proposal_id: ProposalId,
    status: Status,
    comparison: Option<&Comparison>,
    next_step: &'static str,
) -> CallToolResult {
    let (link, mark) = (call.link(proposal_id), comparison.map(|it| format!(": {it}")).unwrap_or_default());
    let comparison = comparison
        .map(|it| export::Comparison { result: it.result(), files: ByteBudget::new(FILES_BYTES).list(&it.files) });
    let text = format!(
        "Proposal #{proposal_id} is recorded as {status}{mark}.\n{}Next: {next_step}",
        link_line(link.as_ref())
    );
    success(text, &Updated { proposal_id, status, link, comparison, next_step })
}
