//! `voter mcp`: the board's tools over stdio.
//!
//! It keeps no connection and reads its settings for each call, so a login, or a board that comes back, needs no
//! restart of the agent.

mod work;

use std::collections::HashMap;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::sync::Mutex;

use super::project::Project;
use super::{Board, BoardError, Config, Error, Flags, Recorder};
use crate::api::given::Arguments;
use crate::api::tools::{self, Tool};
use crate::domain::ProposalId;
use crate::git::{Repository, Sandbox, Snapshot};

/// An agent gives a server only a few seconds to start.
const LISTING_TIMEOUT: Duration = Duration::from_secs(2);

struct Proxy {
    flags: Flags,
    project: Project,
    /// The working files as they were when each proposal was made.
    baselines: Mutex<HashMap<ProposalId, Snapshot>>,
}

/// Serves until the agent closes stdin.
pub async fn serve(flags: Flags) -> anyhow::Result<()> {
    let proxy = Proxy { flags, project: Project::here()?, baselines: Mutex::default() };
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
            self.flags.board(&Config::of(&self.project)?, LISTING_TIMEOUT)?.rpc("tools/list", json!({})).await
        };
        let listed: Result<ListToolsResult, BoardError> = ask.await;
        Ok(tools::list_result(listed.map_or_else(|_| tools::listing(), |listed| listed.tools)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = request.name.trim().parse().ok();
        let call = Box::pin(self.call(tool, &request.name, request.arguments.unwrap_or_default()));
        let result = context.ct.run_until_cancelled(call).await;
        let result = result.ok_or_else(|| ErrorData::internal_error("The call was cancelled.", None))?;
        Ok(result.unwrap_or_else(|error| explained(tool, &error)).into())
    }
}

impl Proxy {
    async fn call(&self, tool: Option<Tool>, name: &str, mut arguments: JsonObject) -> Result<CallToolResult, Error> {
        let config = Config::of(&self.project).map_err(BoardError::from)?;
        let board = &self.flags.board(&config, Board::LONGEST_CALL)?;
        let git = match tool {
            Some(Tool::ProposeChange | Tool::RecordChange | Tool::CheckEdit) => {
                Repository::discover(&self.project.root).await.ok()
            }
            _ => None,
        };
        let (Some(tool), Some(git)) = (tool, &git) else { return Ok(board.call_tool(name, &arguments).await?) };
        let (repository, given) = (self.flags.repository_name(&config, git).await?, Arguments::new(arguments.clone()));

        if let Tool::RecordChange = tool {
            // The board says what is wrong with arguments that do not parse.
            if let Ok(report) = given.parse() {
                let recorder = Recorder { board, sandbox: &Sandbox::new(git)?, repository: &repository };
                if let Some(result) = recorder.record_work(report, git, &*self.baselines.lock().await).await? {
                    return Ok(result);
                }
            }
            return Ok(board.call_tool(name, &arguments).await?);
        }

        let lacks = |argument| !given.names().any(|name| name == argument);
        let is_here = lacks("repository");
        if is_here {
            arguments.insert("repository".into(), repository.into());
        }
        if let Tool::CheckEdit = tool {
            let top = self.project.root.to_string_lossy();
            for argument in ["root", "repository_root"].into_iter().filter(|argument| is_here && lacks(argument)) {
                arguments.insert(argument.into(), top.as_ref().into());
            }
            return Ok(board.call_tool(name, &arguments).await?);
        }
        let (result, baseline) = tokio::join!(board.call_tool(name, &arguments), Snapshot::take(git, None));
        let result = result?;
        let id = result.structured_content.as_ref().and_then(|opened| opened["proposal_id"].as_i64());
        if let Some((id, baseline)) = id.zip(baseline.ok()) {
            self.baselines.lock().await.entry(id).or_insert(baseline);
        }
        Ok(result)
    }
}

/// An agent shows its user no server's log, so a result is the one place to say what is wrong.
fn explained(tool: Option<Tool>, error: &Error) -> CallToolResult {
    let advice = match error {
        Error::Board(BoardError::Unauthorized { .. }) => {
            "Ask the user to mend that in a terminal, in this project, and then repeat the call."
        }
        Error::Board(error) if error.may_pass() => {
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
