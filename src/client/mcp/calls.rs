//! A call on its way through `voter mcp`. The board says what is wrong with arguments that do not parse.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::json;

use super::context::CallContext;
use super::paths::{RepoPatterns, to_repo_patterns};
use super::receipts::{self, replace_in_next_step};
use super::record::record;
use super::wait::Wait;
use crate::api::arguments::{GetReceipt, ProposeChange};
use crate::api::coerce::Arguments;
use crate::api::tools::{GET_RECEIPT, Tool};
use crate::client::Error;
use crate::client::config::checkout_name;
use crate::client::receipts::try_record_landed;

pub async fn call(
    context: &CallContext<'_>,
    wait: Wait<'_>,
    name: &str,
    mut arguments: JsonObject,
) -> Result<CallToolResult, Error> {
    let (tool, given) = (name.trim().parse().ok(), Arguments::new(arguments.clone()));
    let lacks = |argument| !given.names().any(|name| name == argument);
    let mut other_repository = None;
    match tool {
        Some(Tool::CheckEdit) if lacks("repository") => {
            if let Some(own) = context.own_worktree().await? {
                let roots = ["root", "repository_root"].into_iter().filter(|root| lacks(root));
                arguments.extend(roots.map(|root| (root.into(), context.project.root.to_string_lossy().into())));
                arguments.insert("repository".into(), own.repository.into());
            }
        }
        Some(Tool::ProposeChange) => {
            if let Ok(ProposeChange { paths, mut repository, .. }) = given.parse() {
                let RepoPatterns { patterns, checkout } =
                    match to_repo_patterns(context.project, &paths.unwrap_or_default(), repository.is_some()) {
                        Ok(found) => found,
                        Err(cause) => return Ok(CallToolResult::error(vec![ContentBlock::text(cause.to_string())])),
                    };
                if let Some(checkout) = checkout {
                    let name = repository.get_or_insert(checkout_name(&checkout).await?);
                    other_repository = Some((checkout.top, name.clone()));
                }
                if let Some(own) = context.own_worktree().await? {
                    try_record_landed(&own.git, &own.config, &own.board).await;
                    repository.get_or_insert(own.repository);
                }
                arguments.extend([("paths".into(), json!(patterns)), ("repository".into(), json!(repository))]);
            }
        }
        Some(Tool::RecordChange) => {
            if let Ok(report) = given.parse()
                && let Some(result) = record(context, report).await?
            {
                return Ok(result);
            }
        }
        Some(Tool::GetReceipt) => {
            if let Ok(GetReceipt { proposal_id, .. }) = given.parse()
                && let Some(result) = receipts::get(context, proposal_id).await?
            {
                return Ok(result);
            }
        }
        _ => {}
    }
    let mut result = match tool {
        Some(Tool::AwaitDecision) => wait.run(context, arguments).await?,
        _ => context.board.call_tool(name, &arguments).await?,
    };
    let data = result.structured_content.clone().unwrap_or_default();
    let has_status =
        matches!(tool, Some(Tool::ProposeChange | Tool::AwaitDecision | Tool::ReportFailure | Tool::WithdrawProposal));
    let Some(id) = data["proposal_id"].as_i64().filter(|_| has_status) else { return Ok(result) };
    context.cache.uids.lock().await.extend(data["uid"].as_str().map(|uid| (id, uid.to_owned())));
    context.cache.repositories.lock().await.extend(other_repository.map(|repository| (id, repository)));
    // The board has spoken, so nothing that goes wrong here may hide its answer.
    match receipts::sync(context, id, &data).await {
        Ok(None) => {}
        Ok(Some(step)) if data["status"] == "approved" => replace_in_next_step(&mut result, GET_RECEIPT, &step),
        Ok(Some(step)) => replace_in_next_step(&mut result, "", &step),
        Err(error) => replace_in_next_step(&mut result, GET_RECEIPT, &receipts::unwritten(id, &error)),
    }
    Ok(result)
}
