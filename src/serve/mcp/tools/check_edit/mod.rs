//! `voter_check_edit`. Claude Code lets an edit through on an error, so every failure is a denial.

mod denial;
mod locate;

use std::time::Duration;

use rmcp::model::CallToolResult;
use tokio::time::{Instant, timeout_at};

use super::reply::ToolResult;
use crate::api::arguments::CheckEdit;
use crate::api::results::EditCheck;
use crate::api::tools::{self, success};
use crate::domain::gate::Approval;
use crate::domain::{RepoPath, text};
use crate::serve::mcp::call::Call;
use crate::serve::problem::{OUTAGE, Problem};
use crate::store::{EditingAgent, OwnApproval};
use denial::DenialContext;
use locate::locate;

/// Leaves `voter hook` time to pass the denial on.
const CHECK_TIMEOUT: Duration = Duration::from_secs(3);

pub async fn check(call: &Call, given: CheckEdit) -> ToolResult {
    Ok(decide(call, given).await?.map_or_else(tools::denial, |allowed| success("{}".to_owned(), &allowed)))
}

pub fn unchecked(Problem { message, .. }: &Problem) -> CallToolResult {
    tools::denial(format!("The edit is blocked, as it could not be checked. {message} If this lasts, tell the user."))
}

async fn decide(Call { app, agent, .. }: &Call, mut given: CheckEdit) -> Result<Result<EditCheck, String>, Problem> {
    let (run, on_branch) = (text::RUN.optional(given.run.as_deref())?, std::mem::take(&mut given.on_branch));
    let editor = EditingAgent { agent, run: run.as_deref(), on_branch: &on_branch };
    let located = match locate(given, app.config.is_in_withvibe)? {
        Ok(located) => located,
        Err(path) => return Ok(Err(denial::outside_the_project(&path))),
    };
    let needs_no_vote =
        EditCheck { allowed: true, proposal_id: None, receipt: None, next_step: "Go on: it needs no vote.".into() };
    if located.path().into_iter().chain(&located.in_subfolder).any(RepoPath::is_receipt_file) {
        return Ok(Ok(needs_no_vote));
    }

    let deadline = Instant::now() + CHECK_TIMEOUT;
    let read = async { tokio::try_join!(app.store.policies(), app.store.approvals_of(editor)) };
    let (policies, own) = timeout_at(deadline, read).await.map_err(|_| Problem::unavailable(OUTAGE))??;
    if located.path().is_some_and(|path| policies.exempts(&path.file)) {
        return Ok(Ok(needs_no_vote));
    }
    let context = DenialContext { app, editor, located: &located, policies: &policies, own: &own };
    let decide = async {
        let usable = context.rows(OwnApproval::is_usable);
        let Some(approval) = app.approvals.find(&usable, |it: &Approval| located.is_allowed_by(it, &policies)).await?
        else {
            return Ok(Err(context.reason().await?));
        };
        let receipt = own.iter().find(|own| own.row.id == approval.id && approval.has_scope());
        let (receipt, next_step) =
            (receipt.map(|own| own.name.file()), format!("Go on: proposal #{} covers it.", approval.id));
        Ok(Ok(EditCheck { allowed: true, proposal_id: Some(approval.id), receipt, next_step }))
    };
    timeout_at(deadline, decide).await.unwrap_or_else(|_| {
        let count = own.len();
        Err(Problem::unavailable(format!(
            "Matching your {count} standing approvals took too long. \
             Try again, and record or withdraw the finished ones."
        )))
    })
}
