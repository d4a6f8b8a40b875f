//! The routes that `voter hook --watch` and `voter init` use.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, Query};
use tokio::time::timeout;

use super::json::{JsonBody, JsonProblem, JsonResult};
use crate::api::watch::{self, CallerQuery, Coverage, CoverageQuery, NewRun, UnapprovedFiles};
use crate::domain::gate::Approval;
use crate::domain::{ProposalId, Refusal, RepoPath, UnapprovedChange, ValueError, text};
use crate::serve::mcp::call::Call;
use crate::serve::problem::Problem;
use crate::store::{EditingAgent, OwnApproval};

/// Leaves the hook time to pass a failure on.
const COVERAGE_TIMEOUT: Duration = Duration::from_millis(3_500);
/// Of a name in the feed, which every viewer of the board is sent.
const MAX_NAME_CHARS: usize = 200;

pub async fn caller(
    Call { app, agent, .. }: Call,
    Query(CallerQuery { run }): Query<CallerQuery>,
) -> JsonResult<watch::CallerInfo> {
    let run = text::RUN.optional(run.as_deref())?;
    let own = app.store.approvals_of(EditingAgent { agent: &agent, run: run.as_deref(), on_branch: &[] }).await?;
    let ids =
        |is_meant: &dyn Fn(&OwnApproval) -> bool| own.iter().filter(|it| is_meant(it)).map(|it| it.row.id).collect();
    let revised = app.store.being_revised().await?;
    Ok(Json(watch::CallerInfo {
        user: agent.user().map(ToString::to_string),
        unrecorded: ids(&|_| true),
        of_other_runs: ids(&|it| it.is_for_other_runs),
        being_revised: ids(&|it| revised.contains(&it.row.id)),
    }))
}

pub async fn coverage(
    Call { app, agent, .. }: Call,
    JsonBody(question): JsonBody<CoverageQuery>,
) -> JsonResult<Coverage> {
    Refusal::check_count("files", question.files.len(), watch::MAX_FILES_PER_QUERY)?;
    let age = Duration::from_millis(question.age_ms.into());
    let run = text::RUN.optional(question.run.as_deref())?;
    let editor = EditingAgent { agent: &agent, run: run.as_deref(), on_branch: &question.on_branch };
    let decide = async {
        let own = app.store.approvals_within(age, Some(editor)).await?;
        let all = if question.shared { app.store.approvals_within(age, None).await? } else { Vec::new() };
        let policies = app.store.policies().await?;
        let mut left: Vec<_> =
            question.files.iter().map(|file| RepoPath::new(question.repository.as_deref(), file)).collect();
        left.retain(|path| policies.needs_vote(&path.file));
        let mut used = BTreeSet::new();
        for (rows, are_own) in [(own, true), (all, false)] {
            let covers_the_rest = |approval: &Approval| {
                let covered = left.extract_if(.., |path| approval.covers(path, &policies)).count();
                used.extend((are_own && covered > 0).then_some(approval.id));
                left.is_empty()
            };
            app.approvals.find(&rows, covers_the_rest).await?;
        }
        Ok(Json(Coverage { unapproved: left.into_iter().map(|path| path.file.path).collect(), used }))
    };
    let too_slow = |_| Problem::unavailable("Matching these files against the standing approvals took too long.");
    timeout(COVERAGE_TIMEOUT, decide).await.map_err(too_slow)?
}

pub async fn add_run(
    Call { app, agent, .. }: Call,
    Path(id): Path<ProposalId>,
    JsonBody(body): JsonBody<NewRun>,
) -> Result<(), JsonProblem> {
    let NewRun { run, is_proposer } = body;
    Ok(app.store.add_run(id, &agent, &text::RUN.required(Some(&run))?, is_proposer).await?)
}

pub async fn report(
    Call { app, agent, .. }: Call,
    JsonBody(body): JsonBody<UnapprovedFiles>,
) -> Result<(), JsonProblem> {
    let UnapprovedFiles { repository, files, more_files } = body;
    Refusal::check_count("files", files.len(), watch::MAX_FILES_PER_REPORT)?;
    if files.is_empty() {
        return Err(ValueError::Missing.in_field("files").into());
    }
    if files.iter().chain(&repository).any(|name| name.contains('\0')) {
        return Err(ValueError::Nul.in_field("files").into());
    }
    let clip = |name: &String| text::clip(name, MAX_NAME_CHARS).into_owned();
    let change = UnapprovedChange {
        repository: repository.as_ref().map(clip),
        files: files.iter().map(clip).collect(),
        more_files,
    };
    app.live.write(app.store.report_unapproved(&agent, change)).await?;
    Ok(())
}
