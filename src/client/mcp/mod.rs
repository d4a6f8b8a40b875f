//! `voter mcp`: the board's tools over stdio.
//!
//! It keeps no connection and reads its settings for each call, so a login, or a board that comes back, needs no
//! restart of the agent.

mod baseline;
mod calls;
mod context;
mod finder;
mod paths;
mod receipts;
mod record;
mod wait;

use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
    ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use super::project::Project;
use super::{BoardClient, BoardError, Config, Error, Flags};
use crate::api::tools::{self, Tool};
use context::{CallContext, ProposalCache};
use wait::Wait;
pub use wait::{LONGEST_WAIT, TOOL_TIMEOUT, WAIT_VARIABLE};

/// An agent gives a server only a few seconds to start.
const LISTING_TIMEOUT: Duration = Duration::from_secs(2);

struct Proxy {
    flags: Flags,
    project: Project,
    cache: ProposalCache,
    longest_wait: Option<Duration>,
}

/// Serves until the agent closes stdin.
pub async fn serve(flags: Flags, longest_wait: Option<Duration>) -> anyhow::Result<()> {
    let proxy = Proxy { flags, project: Project::here()?, cache: ProposalCache::default(), longest_wait };
    match proxy.serve(rmcp::transport::stdio()).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        service => Ok(service?.waiting().await.map(drop)?),
    }
}

impl ServerHandler for Proxy {
    fn get_info(&self) -> ServerConfig {
        tools::server()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let ask = async {
            self.flags.board(&Config::read(&self.project.root)?, LISTING_TIMEOUT)?.rpc("tools/list", json!({})).await
        };
        let listed: Result<ListToolsResult, BoardError> = ask.await;
        Ok(tools::list_result(listed.map_or_else(|_| tools::definitions(), |listed| listed.tools)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = request.name.trim().parse().ok();
        let call = Box::pin(async {
            let Self { flags, project, cache, longest_wait } = self;
            let config = Config::read(&project.root).map_err(BoardError::from)?;
            let call =
                CallContext { flags, project, cache, board: flags.board(&config, BoardClient::LONGEST_CALL)?, config };
            let wait = Wait { request: &context, given: *longest_wait };
            Box::pin(calls::call(&call, wait, &request.name, request.arguments.unwrap_or_default())).await
        });
        let result = context.ct.run_until_cancelled(call).await;
        let result = result.ok_or_else(|| ErrorData::internal_error("The call was cancelled.", None))?;
        Ok(result.unwrap_or_else(|error| error_result(tool, &error)).into())
    }
}

/// An agent shows its user no server's log, so a result is the one place to say what is wrong.
fn error_result(tool: Option<Tool>, error: &Error) -> CallToolResult {
    let advice = match error {
        Error::Board(BoardError::Unauthorized { .. }) => {
            "Ask the user to mend that in a terminal, in this project, and then repeat the call."
        }
        Error::Board(error) if error.is_transient() => {
            "Repeat the call; that is safe. If this lasts, ask the user whether the board is running."
        }
        _ => "Tell the user.",
    };
    let text =
        format!("Voter: {}. This is no verdict, so change nothing. {advice}", error.to_string().trim_end_matches('.'));
    match tool {
        Some(Tool::CheckEdit) => tools::denial(text),
        _ => CallToolResult::error(vec![ContentBlock::text(text)]),
    }
}
