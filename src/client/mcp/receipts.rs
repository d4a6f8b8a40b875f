//! Sees to a proposal's receipt, so that the agent need know nothing of it.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::baseline::Baseline;
use super::context::{ApprovedWork, CallContext};
use crate::api::tools::success;
use crate::client::receipts::{self, UpdateOptions};
use crate::client::{Error, Worktree};
use crate::domain::gate::ProposalInfo;
use crate::domain::{ProposalId, ReceiptName, Status, applies_to};

pub const SPENT: &str =
    "Its receipt is in the main branch already, and so spent. Work that is not there yet needs a new proposal.";

/// Keeps the worktrees in step with what the board's `data` say of a proposal. Returns what the agent is to do about its
/// receipt, unless that is for the board to say.
pub async fn sync(context: &CallContext<'_>, id: ProposalId, data: &Value) -> Result<Option<String>, Error> {
    let (status, is_approved) = (&data["status"], data["status"] == "approved");
    let has_ended = status == "withdrawn" || status == "failed";
    let mut baselines = context.cache.baselines.lock().await;
    let superseded = data["supersedes"].as_i64().filter(|_| is_approved);
    // The work under the earlier approval is this one's now.
    if let Some(earlier) = superseded.and_then(|earlier| baselines.remove(&earlier)) {
        baselines.insert(id, earlier);
    }
    let wants_baseline =
        baselines.get(&id).map_or(is_approved || status == "voting", |it| is_approved && !it.is_at_approval);
    if !wants_baseline && !is_approved && !has_ended {
        return Ok(None);
    }
    let worktrees = &context.worktrees(id).await?;
    let Some(first) = worktrees.first() else { return Ok(None) };
    if wants_baseline && let Ok(baseline) = Baseline::take(worktrees, is_approved).await {
        baselines.insert(id, baseline);
    }
    drop(baselines);
    let with_file = |file: &str| worktrees.iter().find(|worktree| worktree.git.has_file(file));
    let earlier = context.board.info(superseded).await?;
    let with_earlier_work = earlier.as_ref().and_then(|earlier| with_file(&earlier.name.file()));
    if let Some(ProposalInfo { name, status: Status::Withdrawn, .. }) = &earlier {
        remove_everywhere(worktrees, name).await?;
    }
    if has_ended
        && let Some(ended) = context.board.info(Some(id)).await?
        && remove_everywhere(worktrees, &ended.name).await?
    {
        return Ok(Some(format!("The receipt of #{id} is void. Its removal is staged: commit that. ")));
    }
    let Some(file) = data["receipt"].as_str().filter(|_| is_approved && data["is_yours"] == true) else {
        return Ok(None);
    };
    if !first.config.writes_receipts() {
        return Ok(Some(String::new()));
    }
    if !applies_to(data["approved"]["repository"].as_str(), Some(&first.repository)) {
        return Ok(None);
    }
    Ok(Some(format!(" {}", stage(with_file(file).or(with_earlier_work).unwrap_or(first), id).await?)))
}

pub async fn get(context: &CallContext<'_>, id: ProposalId) -> Result<Option<CallToolResult>, Error> {
    let Some(ApprovedWork { worktree, .. }) = &context.find_work(id, None).await? else { return Ok(None) };
    let next_step = stage(worktree, id).await?;
    let data = json!({ "repository": worktree.repository, "files": [], "next_step": next_step });
    Ok(Some(success(format!("Next: {next_step}"), &data)))
}

/// Brings the receipt to where the work turned out to be. Returns what the agent must know of it, if anything.
pub async fn move_to(
    ApprovedWork { worktree, info, .. }: &ApprovedWork,
    is_committed: bool,
) -> Result<Option<&'static str>, Error> {
    if !info.has_receipt() || !worktree.config.writes_receipts() || info.status != Status::Approved {
        return Ok(None);
    }
    let options = UpdateOptions { ids: &[info.name.id], has_work: true, ..UpdateOptions::default() };
    let summary = receipts::update(worktree, options).await?;
    receipts::remove_from_other_worktrees(worktree, &info.name).await?;
    if !summary.spent.is_empty() {
        return Ok(Some(SPENT));
    }
    let is_left_behind = is_committed && worktree.git.file("HEAD", &info.name.file()).await?.is_none();
    Ok(is_left_behind.then_some("Its receipt is staged in .voter/, and in no commit yet: commit it."))
}

/// Returns the agent's next step.
async fn stage(worktree: &Worktree, id: ProposalId) -> Result<&'static str, Error> {
    let summary = receipts::update(worktree, UpdateOptions { ids: &[id], ..UpdateOptions::default() }).await?;
    Ok(if summary.spent.is_empty() { "Its receipt is staged in .voter/: commit that with the work." } else { SPENT })
}

/// For an approval that has ended. Returns whether a worktree had committed its receipt.
async fn remove_everywhere(worktrees: &[Worktree], name: &ReceiptName) -> Result<bool, Error> {
    let mut was_committed = false;
    for worktree in worktrees.iter().filter(|worktree| worktree.git.has_file(&name.file())) {
        receipts::remove_uncommitted(&worktree.git, name).await?;
        if worktree.git.has_file(&name.file()) && worktree.config.writes_receipts() {
            was_committed |= receipts::update(worktree, UpdateOptions::default()).await?.removed.contains(&name.file());
        }
    }
    Ok(was_committed)
}

pub fn unwritten(id: ProposalId, error: &Error) -> String {
    format!(" Its receipt could not be written ({error}). Run `voter receipt {id}` before you commit.")
}

/// In both forms of a result, since an agent shows its model only one. The next step ends the text.
pub fn replace_in_next_step(result: &mut CallToolResult, old: &str, new: &str) {
    let Some(Value::String(step)) = result.structured_content.as_mut().and_then(|data| data.get_mut("next_step"))
    else {
        return;
    };
    let reworded = step.replacen(old, new, 1);
    let text = result.content.first().and_then(|block| block.as_text()?.text.strip_suffix(step.as_str()));
    if let Some(text) = text.map(|start| format!("{start}{reworded}")) {
        result.content[0] = ContentBlock::text(text);
    }
    *step = reworded;
}
