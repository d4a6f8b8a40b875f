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
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::project::Project;
use super::{Board, BoardError, Config, Error, Flags, Recorder};
use crate::api::arguments::RecordChange;
use crate::api::git::Details;
use crate::api::given::Arguments;
use crate::api::tools::{self, Tool};
use crate::domain::{Binding, ProposalId, Status, same_id};
use crate::git::{self, Repository, Sandbox, Snapshot};
use work::{Search, Work};

/// An agent gives a server only a few seconds to start.
const LISTING_TIMEOUT: Duration = Duration::from_secs(2);

struct Proxy {
    flags: Flags,
    project: Project,
    baselines: Mutex<HashMap<ProposalId, Baseline>>,
}

/// The working files from before a proposal's work: at its approval, or until that is heard, as it was made.
struct Baseline {
    snapshot: Snapshot,
    is_at_approval: bool,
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
            Some(Tool::ProposeChange | Tool::AwaitDecision | Tool::RecordChange | Tool::CheckEdit) => {
                Repository::discover(&self.project.root).await.ok().filter(|git| git.root.is_some())
            }
            _ => None,
        };
        let (Some(tool), Some(git)) = (tool, &git) else { return Ok(board.call_tool(name, &arguments).await?) };
        let (repository, given) = (self.flags.repository_name(&config, git).await?, Arguments::new(arguments.clone()));
        let lacks = |argument| !given.names().any(|name| name == argument);
        match tool {
            Tool::RecordChange => {
                let recorder = Recorder { board, sandbox: &Sandbox::new(git)?, repository: &repository };
                // The board says what is wrong with arguments that do not parse.
                if let Ok(report) = given.parse()
                    && let Some(result) = self.record(&recorder, git, report).await?
                {
                    return Ok(result);
                }
            }
            Tool::ProposeChange | Tool::CheckEdit if lacks("repository") => {
                arguments.insert("repository".into(), repository.into());
                let roots =
                    ["root", "repository_root"].into_iter().filter(|root| tool == Tool::CheckEdit && lacks(root));
                arguments.extend(roots.map(|root| (root.into(), self.project.root.to_string_lossy().into())));
            }
            _ => {}
        }
        let result = board.call_tool(name, &arguments).await?;
        if let (Tool::ProposeChange | Tool::AwaitDecision, Some(proposal)) = (tool, &result.structured_content) {
            self.keep_baseline(git, proposal).await;
        }
        Ok(result)
    }

    async fn keep_baseline(&self, git: &Repository, proposal: &Value) {
        let (Some(id), is_at_approval) = (proposal["proposal_id"].as_i64(), proposal["status"] == "approved") else {
            return;
        };
        let mut baselines = self.baselines.lock().await;
        let is_due = match baselines.get(&id) {
            Some(baseline) => is_at_approval && !baseline.is_at_approval,
            None => is_at_approval || proposal["status"] == "voting",
        };
        if is_due && let Ok(snapshot) = Snapshot::take(git, None).await {
            baselines.insert(id, Baseline { snapshot, is_at_approval });
        }
    }

    /// `None` if git has nothing to add to the agent's words, or the board would refuse them.
    async fn record(
        &self,
        recorder: &Recorder<'_>,
        git: &Repository,
        RecordChange { proposal_id: id, summary, commit_sha, preview_url, .. }: RecordChange,
    ) -> Result<Option<CallToolResult>, Error> {
        let is_recordable = |binding: &Binding| {
            matches!(binding.status, Status::Approved | Status::Applied)
                && binding.terms.repository.as_deref().is_none_or(|name| same_id(name, recorder.repository))
        };
        let Some(binding) = &recorder.board.binding(id).await?.filter(is_recordable) else { return Ok(None) };
        let mut baselines = self.baselines.lock().await;
        let baseline = baselines.get(&id).map(|baseline| &baseline.snapshot);
        let search = Search { recorder, git, binding, approval: binding.terms.clone().into(), baseline };
        let found = match commit_sha.as_deref().map(str::trim).filter(|commit| !commit.eq_ignore_ascii_case("HEAD")) {
            Some(commit) => search.up_to(commit).await,
            None => search.latest().await,
        };
        let Work { change, strays } = match found {
            Ok(Some(work)) => work,
            Ok(None) | Err(Error::Git(git::Error::Shallow | git::Error::SeveralStarts(_))) => return Ok(None),
            Err(error) => return Err(error),
        };
        let departures = recorder.departures(binding, &change).await?;
        let (mut answer, unfit) =
            recorder.send(id, &change, Details { summary, preview_url, departures, strays }).await?;
        // It is kept while the agent may have something to put right.
        if answer.differing_files.as_ref().is_none_or(Vec::is_empty) {
            baselines.remove(&id);
        }
        let notice = unfit.map(|unfit| ContentBlock::text(format!("It is recorded without its diff, which {unfit}.")));
        answer.tool_result.content.extend(notice);
        Ok(Some(answer.tool_result))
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
