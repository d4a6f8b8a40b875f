//! `voter_check_edit`. Claude Code lets an edit through on an error, so every failure is a denial.

mod locate;

use std::time::Duration;

use rmcp::model::CallToolResult;
use tokio::time::{Instant, timeout_at};

use super::Call;
use super::budget::{Budget, quoted};
use crate::api::results::EditCheck;
use crate::api::tools::{denial, success};
use crate::domain::gate::{Approval, Denial};
use crate::domain::{ProposalId, RepoPath, Target, text};
use crate::serve::problem::{OUTAGE, Problem};
use locate::{Located, locate};

/// Leaves `voter hook` time to pass the denial on.
const CHECK_TIMEOUT: Duration = Duration::from_secs(3);

pub async fn answer(call: Result<Call<'_>, Problem>) -> CallToolResult {
    let reason = match async { check(call?).await }.await {
        Ok(Ok(id)) => {
            let cause = id.map_or_else(|| "it needs no vote".to_owned(), |id| format!("proposal #{id} covers it"));
            let next_step = format!("Go on: {cause}.");
            return success("{}".to_owned(), &EditCheck { allowed: true, proposal_id: id, next_step });
        }
        Ok(Err(reason)) => reason,
        Err(problem) => format!(
            "The edit is blocked, as it could not be checked. {} If this lasts, tell the user.",
            problem.message
        ),
    };
    denial(reason)
}

/// What it allows has a proposal, unless it needs none.
async fn check(Call { app, caller, arguments }: Call<'_>) -> Result<Result<Option<ProposalId>, String>, Problem> {
    let Located { target, in_subfolder } = match locate(arguments.parse()?, app.config.is_in_withvibe)? {
        Ok(located) => located,
        Err(path) => return Ok(Err(reason(&Denial::OutsideProject(&path)))),
    };
    let path = if let Target::File(path) = &target { Some(path) } else { None };
    if path.into_iter().chain(&in_subfolder).any(RepoPath::is_receipt_file) {
        return Ok(Ok(None));
    }

    let deadline = Instant::now() + CHECK_TIMEOUT;
    let read = async { tokio::try_join!(app.approvals.policies(), app.store.approvals_of(&caller)) };
    let (policies, [standing, lapsed]) =
        timeout_at(deadline, read).await.map_err(|_| Problem::unavailable(OUTAGE))??;
    if path.is_some_and(|path| policies.frees(&path.file)) {
        return Ok(Ok(None));
    }
    let allows = |approval: &Approval| {
        approval.allows(&target, &policies)
            || approval.repository.is_some()
                && in_subfolder.as_ref().is_some_and(|path| approval.covers(path, &policies))
    };
    let decide = async {
        if let Some(approval) = app.approvals.find(&standing, allows).await? {
            return Ok(Ok(Some(approval.id)));
        }
        let lapsed = app.approvals.find(&lapsed, allows).await?.map(|approval| approval.id);
        let newest = app.approvals.get(standing.first().copied()).await?;
        let (latest, status) = app.store.latest_of(&caller).await?.unzip();
        let latest = app.approvals.get(latest).await?;
        let latest = latest.as_deref().zip(status);
        Ok(Err(reason(&Denial::explain(&target, &policies, newest.as_deref(), lapsed, latest))))
    };
    timeout_at(deadline, decide).await.unwrap_or_else(|_| {
        let count = standing.len();
        Err(Problem::unavailable(format!(
            "Matching your {count} standing approvals took too long. \
             Try again, and record or withdraw the finished ones."
        )))
    })
}

fn reason(denial: &Denial) -> String {
    let name = |file: &str| quoted(&text::clip(file, 200));
    let cause = match *denial {
        Denial::OutsideProject(path) => {
            let path = name(path);
            return format!(
                "{path} is outside the project, where no approval reaches. Edit only files inside the project."
            );
        }
        Denial::StillVoting(id) => {
            return format!(
                "Proposal #{id} is still being voted on. Change nothing yet: call voter_await_decision \
                 with proposal_id {id} until it answers APPROVED."
            );
        }
        Denial::NoRoot => {
            return "The path is absolute and no root was given, so it cannot be matched against \
                    the proposal's paths. Ask the user to pass the project's root in the hook."
                .into();
        }
        Denial::ConfiguresTheGate(file) => {
            format!("{} configures this gate, so it needs an approved proposal that names it in paths.", name(file))
        }
        Denial::UnknownFiles(id) => {
            return format!(
                "Proposal #{id} covers only some paths, and Voter cannot tell which files this call would change. \
                 Use an edit tool that names its files."
            );
        }
        Denial::OtherRepository { id, approved, actual } => {
            let rest =
                actual.map_or("covers nothing outside it".into(), |actual| format!("this is in {}", name(actual)));
            format!("Proposal #{id} is for the repository {}, and {rest}.", name(approved))
        }
        Denial::Unclear(id) => format!("Proposal #{id} has paths whose meaning is unclear, so it covers nothing."),
        Denial::NotCovered { id, paths, ref file } => {
            let shown = Budget::new(1_000).list(paths);
            let rest = match paths.len() - shown.len() {
                0 => String::new(),
                more => format!(" and {more} more, listed at /ui/proposal/{id}"),
            };
            let shown: Vec<_> = shown.iter().map(|path| quoted(path)).collect();
            format!("Proposal #{id} covers only [{}]{rest}, not {}.", shown.join(", "), name(file))
        }
        Denial::Guarded { id, policy, file: None, .. } => {
            return format!(
                "Voter cannot tell which files this call would change, and proposal #{id} does not cover those of \
                 the policy {}. Use an edit tool that names its files.",
                quoted(&policy.name)
            );
        }
        Denial::Guarded { id, policy, file: Some(file), in_workspace } => format!(
            "{} is under the policy {}, which did not bind proposal #{id}. Name that file in the paths of a new proposal{}.",
            name(file),
            quoted(&policy.name),
            if in_workspace { ", and give its repository" } else { "" }
        ),
        Denial::Lapsed(id) => format!(
            "The approval of proposal #{id} has lapsed, so it allows no more edits. What is done can still be recorded."
        ),
        Denial::Ended(id, status) => {
            format!("Your latest proposal, #{id}, {}, so it allows no edits.", status.predicate())
        }
        Denial::NoProposal => "The team must approve a change first, and you have no proposal.".into(),
    };
    format!(
        "{cause} Call voter_propose_change with the change and its paths, then voter_await_decision. \
         Edit only after APPROVED."
    )
}
