//! The tools that write.

use std::collections::HashMap;

use super::Call;
use super::budget::Budget;
use super::links::{self, Links};
use super::reply::{Reply, moment};
use crate::api::arguments::{self, ProposeChange, RecordChange, ReportFailure, WithdrawProposal};
use crate::api::export;
use crate::api::results::{Moved, Opened};
use crate::api::tools::success;
use crate::domain::{
    Change, Comparison, Draft, Flaw, NewComment, PatchRole, Policy, Principal, ProposalId, Record, Refusal, Status,
    text, words,
};
use crate::serve::App;
use crate::serve::problem::Problem;
use crate::store::Proposed;

/// Of the files that differ, as a reply lists them.
const FILES_BYTES: usize = 4_000;

pub async fn propose(Call { app, caller, arguments, links }: Call<'_>) -> Reply {
    // Ignoring a misnamed list would ask for an approval of every file.
    let seems_paths = |name: &str| ["path", "file"].iter().any(|word| name.to_lowercase().contains(word));
    if arguments.names().any(|name| name != "paths" && seems_paths(name)) {
        return Err(Flaw::Misnamed.in_field("paths").into());
    }
    let ProposeChange { prompt, details, paths, patch, repository, revises } = arguments.parse()?;
    let draft = Draft::new(Some(&prompt), details.as_deref(), &paths.unwrap_or_default(), revises)?;
    let draft = draft.bound_to(Change::new(repository.as_deref(), patch.map(String::into_bytes))?)?;
    let (is_patch, has_paths) = (draft.change.patch.is_some(), !draft.paths.is_empty());
    let proposed = app.store.propose(&caller, draft).await?;
    let Proposed { id, voting_ends_at, rules, is_new, withdrew, supersedes, .. } = proposed;
    let about_rules = about_rules(&proposed, &caller);
    app.live.catch_up().await;

    let state = if is_new { "is open" } else { "is the same as this one, and already open" };
    let link = links.to(id);
    let share = if link.is_some() { "Give the user the link, to share. " } else { "" };
    let mut steps = vec![match supersedes {
        Some(earlier) => format!("Until it passes, change only what #{earlier} allows."),
        None => "Change nothing yet.".to_owned(),
    }];
    steps.push(format!("{share}Call voter_await_decision with proposal_id {id} and uid \"{}\".", proposed.suffix));
    if !is_patch && !has_paths && supersedes.is_none() {
        steps.push(format!("{} To save the team that, revise it with paths.", words::NO_PATHS));
    }
    if let Some(earlier) = supersedes {
        steps.push(if is_patch {
            format!("Once it passes, work done under #{earlier} ships only if this patch has it.")
        } else {
            format!("It keeps the paths of #{earlier}, and so covers the work done so far.")
        });
    }
    let next_step = steps.join(" ");
    let text = format!(
        "Proposal #{id} {state} for votes until {}.{}\n{}Rules: {about_rules}\nNext: {next_step}",
        moment(voting_ends_at),
        words::replaces(withdrew, supersedes),
        links::line(link.as_ref())
    );
    let (proposal_id, status) = (id, Status::Voting);
    let opened = Opened {
        proposal_id,
        uid: proposed.suffix.to_string(),
        status,
        link,
        is_new,
        voting_ends_at,
        rules,
        about_rules,
        withdrew,
        supersedes,
        next_step,
    };
    Ok(success(text, &opened))
}

/// What it takes to pass, in words.
pub fn about_rules(Proposed { rules, policies, .. }: &Proposed, proposer: &Principal) -> String {
    let wants = |policy: &Policy| format!("{} for the policy {}", policy.demand(&HashMap::new()), policy.name);
    let wanted: Vec<_> = policies.iter().map(wants).collect();
    let mut sentences = vec![rules.meaning()];
    sentences
        .extend((!wanted.is_empty()).then(|| format!("This proposal also needs {}.", words::listed(&wanted, "and"))));
    sentences.extend((rules.extra_approvals_for(proposer) > 0).then(|| words::EXTRA_APPROVAL.to_owned()));
    sentences.join(" ")
}

pub async fn reply(Call { app, caller, arguments, links }: Call<'_>) -> Reply {
    let arguments::Reply { proposal_id, text } = arguments.parse()?;
    let (text, proposal) = (text::REPLY.required(Some(&text))?, app.store.proposal(proposal_id).await?);
    app.store.reply(proposal_id, &caller, NewComment { text, place: proposal.place_of_reply().cloned() }).await?;
    app.live.catch_up().await;
    let (link, next_step) = (links.to(proposal_id), "Call voter_await_decision to hear how it stands.");
    let text = format!("Your reply is on proposal #{proposal_id}.\n{}Next: {next_step}", links::line(link.as_ref()));
    Ok(success(text, &Moved { proposal_id, status: proposal.status, link, comparison: None, next_step }))
}

pub async fn record(Call { app, caller, arguments, links }: Call<'_>) -> Reply {
    let RecordChange { proposal_id: id, summary, commit_sha, patch, preview_url } = arguments.parse()?;
    let record = Record::new(Some(&summary), commit_sha.as_deref(), preview_url.as_deref())?;
    let change = Change::new(None, patch.map(String::into_bytes))?;
    recorded(app, &links, id, record_change(app, id, &caller, record, change).await?).await
}

pub async fn recorded(app: &App, links: &Links, id: ProposalId, comparison: Option<Comparison>) -> Reply {
    let next_step = match &comparison {
        Some(Comparison { files, .. }) if !files.is_empty() => {
            "Tell the user that it differs. Where that is your work, make it what was approved and record again, or \
             propose the rest. Leave anybody else's as it is."
        }
        _ => "Tell the user what you changed. Any other change needs a new proposal.",
    };
    moved(app, links, id, Status::Applied, comparison, next_step).await
}

/// Holds the change's diff against the approval before the board's lock is taken. A proposal's terms never change.
pub async fn record_change(
    app: &App,
    id: ProposalId,
    caller: &Principal,
    record: Record,
    change: Change,
) -> Result<Option<Comparison>, Problem> {
    let mut comparison = None;
    if change.patch.is_some() {
        let terms = app.store.listings(&[id]).await?.pop().ok_or(Refusal::NotFound(id))?.1.terms;
        let approved = app.store.patch(id, PatchRole::Proposed).await?;
        comparison = change.compare(&terms.into(), approved.as_deref(), &*app.store.policies().await?);
    }
    Ok(app.store.record_change(id, caller, record, &change, comparison).await?)
}

pub async fn report_failure(Call { app, caller, arguments, links }: Call<'_>) -> Reply {
    let ReportFailure { proposal_id: id, reason } = arguments.parse()?;
    app.store.report_failure(id, &caller, text::REASON.required(Some(&reason))?).await?;
    moved(app, &links, id, Status::Failed, None, "Tell the user what went wrong. Another attempt needs a new proposal.")
        .await
}

pub async fn withdraw(Call { app, caller, arguments, links }: Call<'_>) -> Reply {
    let WithdrawProposal { proposal_id: id, reason } = arguments.parse()?;
    app.store.withdraw(id, &caller, text::REASON.optional(reason.as_deref())?).await?;
    moved(
        app,
        &links,
        id,
        Status::Withdrawn,
        None,
        "Change nothing under it. Only another approval, new or still standing, allows a change.",
    )
    .await
}

async fn moved(
    app: &App,
    links: &Links,
    proposal_id: ProposalId,
    status: Status,
    comparison: Option<Comparison>,
    next_step: &'static str,
) -> Reply {
    app.live.catch_up().await;
    let mark = comparison.as_ref().map(|comparison| format!(": {comparison}")).unwrap_or_default();
    let comparison = comparison.map(|comparison| export::Comparison {
        result: comparison.mark(),
        files: Budget::new(FILES_BYTES).list(&comparison.files),
    });
    let link = links.to(proposal_id);
    let text = format!(
        "Proposal #{proposal_id} is recorded as {status}{mark}.\n{}Next: {next_step}",
        links::line(link.as_ref())
    );
    Ok(success(text, &Moved { proposal_id, status, link, comparison, next_step }))
}
