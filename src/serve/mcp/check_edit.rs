//! `voter_check_edit`. Claude Code lets an edit through on an error, so every failure is a denial.

use std::time::Duration;

use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::time::timeout;

use super::Call;
use super::reply::success;
use crate::domain::gate::Target;
use crate::domain::{ProposalId, text};
use crate::serve::problem::{OUTAGE, Problem};

/// Leaves `voter hook` time to pass the denial on within its own five seconds.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    allowed: bool,
    /// The approval that allows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    proposal_id: Option<ProposalId>,
    next_step: String,
}

pub async fn answer(call: Result<Call<'_>, Problem>) -> CallToolResult {
    let checked = timeout(PATIENCE, async { check(call?).await }).await;
    let reason = match checked.unwrap_or_else(|_| Err(Problem::unavailable(OUTAGE))) {
        Ok(Ok(id)) => {
            let next_step = format!("Go on: proposal #{id} covers it.");
            return success("{}".to_owned(), &Answer { allowed: true, proposal_id: Some(id), next_step });
        }
        Ok(Err(reason)) => reason,
        Err(problem) => format!(
            "The edit is blocked, as it could not be checked. {} If this lasts, tell the user.",
            problem.message
        ),
    };
    let denial = json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }});
    success(denial.to_string(), &Answer { allowed: false, proposal_id: None, next_step: reason })
}

async fn check(Call { app, caller, arguments }: Call<'_>) -> Result<Result<ProposalId, String>, Problem> {
    // A misnamed path would pass for a shell command, which any approval allows.
    if arguments.names().any(|name| !matches!(name, "path" | "root")) {
        return Err(Problem::unprocessable("voter_check_edit takes only the arguments path and root."));
    }
    let path = text::FILE.optional(arguments.text("path")?)?;
    let root = text::ROOT.optional(arguments.text("root")?)?;
    let target = match Target::new(path.as_deref(), root.as_deref()) {
        Ok(target) => target,
        Err(reason) => return Ok(Err(reason)),
    };
    let permits = app.store.permits(&caller).await?;
    // Compiling thousands of globs must not hold up votes.
    let checked = tokio::task::spawn_blocking(move || permits.check(&target)).await;
    checked.map_err(|_| Problem::unavailable("The check was cut off."))
}
