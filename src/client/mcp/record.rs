//! Records with git's own diff in place of the agent's words.

use rmcp::model::CallToolResult;

use super::context::{ApprovedWork, CallContext};
use super::finder::ChangesetFinder;
use super::receipts::{self, SPENT, replace_in_next_step};
use crate::api::arguments::RecordChange;
use crate::api::git::RecordDetails;
use crate::api::tools::MAY_FIX;
use crate::client::{Error, Recorder};
use crate::git;

/// `None` if git has nothing to add to the agent's words, or the board would refuse them.
pub async fn record(context: &CallContext<'_>, report: RecordChange) -> Result<Option<CallToolResult>, Error> {
    let RecordChange { proposal_id: id, summary, commit_sha, preview_url, .. } = report;
    let commit = commit_sha.as_deref().map(str::trim).filter(|commit| !commit.eq_ignore_ascii_case("HEAD"));
    let Some(work) = &context.find_work(id, commit).await? else { return Ok(None) };
    let ApprovedWork { worktree, info, policies, .. } = work;
    let recorder = Recorder::new(worktree)?;
    let mut owners = context.cache.recorded_commits.lock().await;
    let taken = owners.iter().filter(|(_, owner)| **owner != id).map(|(commit, _)| commit.clone()).collect();
    let finder = ChangesetFinder { sandbox: &recorder.sandbox, work, taken };
    let changeset = match if let Some(commit) = commit { finder.up_to(commit).await } else { finder.latest().await } {
        Ok(Some(changeset)) => changeset,
        Ok(None) | Err(Error::Git(git::Error::Shallow)) => return Ok(None),
        Err(error) => return Err(error),
    };
    let other_files = if commit.is_some() { Vec::new() } else { finder.uncovered_files().await? };
    let mismatches = Some(recorder.mismatches(info, policies, &changeset).await?);
    let details = RecordDetails { summary, preview_url, mismatches, other_files, commits: Vec::new() };
    let (answer, patch_error) = recorder.send(id, &changeset, details).await?;
    owners.extend(changeset.commits.iter().map(|commit| (commit.id.clone(), id)));
    // It is kept while the agent may have something to put right.
    if answer.differing_files.as_ref().is_none_or(Vec::is_empty) {
        context.cache.baselines.lock().await.remove(&id);
    }
    let mut steps =
        patch_error.map(|error| format!("It is recorded without its diff, which {error}. ")).unwrap_or_default();
    match receipts::move_to(work, !changeset.commits.is_empty()).await {
        Ok(Some(step)) => steps = format!("{steps}{step} "),
        Ok(None) => {}
        Err(error) => steps = format!("{steps}{} ", receipts::unwritten(id, &error).trim()),
    }
    let mut result = answer.tool_result;
    let is_open_plan = info.terms.files.is_none() && info.has_receipt() && !steps.contains(SPENT);
    if is_open_plan && worktree.config.writes_receipts() {
        replace_in_next_step(&mut result, "Any other change", &format!("{MAY_FIX} Any other change"));
    }
    replace_in_next_step(&mut result, "Tell the user", &format!("{steps}Tell the user"));
    Ok(Some(result))
}
