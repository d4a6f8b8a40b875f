//! The tools that write.

use schemars::JsonSchema;
use serde::Serialize;

use super::Call;
use super::reply::{Reply, moment, success};
use crate::domain::{Draft, ProposalId, Record, Refusal, Rules, Status, Time, Withdrawer, text};
use crate::store::Proposed;

#[derive(Serialize, JsonSchema)]
pub struct Opened {
    proposal_id: ProposalId,
    status: Status,
    /// False if you already had the same proposal open.
    is_new: bool,
    voting_ends_at: Time,
    rules: Rules,
    /// The proposal that this one replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    withdrew: Option<ProposalId>,
    next_step: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Moved {
    proposal_id: ProposalId,
    status: Status,
    next_step: &'static str,
}

pub async fn propose(Call { app, caller, arguments }: Call<'_>) -> Reply {
    let paths = arguments.list("paths")?;
    // Ignoring a misnamed list would ask for an approval of every file.
    let seems_paths = |name: &str| ["path", "file"].iter().any(|word| name.to_lowercase().contains(word));
    if arguments.names().any(|name| name != "paths" && seems_paths(name)) {
        return Err(Refusal::bad_value("paths", "is the only argument that names files").into());
    }
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    let draft = Draft::new(arguments.text("prompt")?, arguments.text("details")?, &paths, arguments.id("revises")?)?;
    let Proposed { id, voting_ends_at, rules, is_new, withdrew } = app.store.propose(&caller, &draft).await?;
    app.live.catch_up().await;

    let state = if is_new { "is open" } else { "is the same as this one, and already open" };
    let replaced = withdrew.map(|earlier| format!(" It replaces #{earlier}, which is withdrawn.")).unwrap_or_default();
    let next_step = format!("Change nothing yet. Call voter_await_decision with proposal_id {id}.");
    let text = format!(
        "Proposal #{id} {state} for votes until {}.{replaced}\nRules: {}\nNext: {next_step}",
        moment(voting_ends_at),
        rules.meaning()
    );
    let status = Status::Voting;
    Ok(success(text, &Opened { proposal_id: id, status, is_new, voting_ends_at, rules, withdrew, next_step }))
}

pub async fn record(call: Call<'_>) -> Reply {
    let Call { app, caller, arguments } = &call;
    let id = arguments.proposal_id()?;
    let commit = arguments.text_or_digits("commit_sha")?;
    let record = Record::new(arguments.text("summary")?, commit.as_deref(), arguments.text("preview_url")?)?;
    app.store.record_change(id, caller, &record).await?;
    moved(&call, id, Status::Applied, "Tell the user what you changed. Any further change needs a new proposal.").await
}

pub async fn report_failure(call: Call<'_>) -> Reply {
    let Call { app, caller, arguments } = &call;
    let id = arguments.proposal_id()?;
    app.store.report_failure(id, caller, &text::REASON.required(arguments.text("reason")?)?).await?;
    moved(&call, id, Status::Failed, "Tell the user what went wrong. Another attempt needs a new proposal.").await
}

pub async fn withdraw(call: Call<'_>) -> Reply {
    let Call { app, caller, arguments } = &call;
    let id = arguments.proposal_id()?;
    let reason = text::REASON.optional(arguments.text("reason")?)?;
    app.store.withdraw(id, Withdrawer::Agent(caller), reason.as_deref()).await?;
    moved(&call, id, Status::Withdrawn, "Leave the project as it is. Any change needs a new proposal.").await
}

async fn moved(call: &Call<'_>, proposal_id: ProposalId, status: Status, next_step: &'static str) -> Reply {
    call.app.live.catch_up().await;
    let text = format!("Proposal #{proposal_id} is recorded as {status}.\nNext: {next_step}");
    Ok(success(text, &Moved { proposal_id, status, next_step }))
}
