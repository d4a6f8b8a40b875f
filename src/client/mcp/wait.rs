//! One long wait out of the board's short ones, since each reply costs a turn of the model.

use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::{CallToolResult, JsonObject, ProgressNotificationParam};
use rmcp::service::RequestContext;

use super::context::CallContext;
use crate::api::arguments::AwaitDecision;
use crate::api::coerce::Arguments;
use crate::api::tools::Tool;
use crate::client::board::RETRY_PAUSE;
use crate::client::{BoardClient, BoardError, env_var};

/// `init` sets it for the agents that it also tells to allow that long a call.
pub const WAIT_VARIABLE: &str = "VOTER_WAIT_SECONDS";
/// Claude Code ends any call after 27 hours.
pub const LONGEST_WAIT: Duration = Duration::from_hours(24);
/// What such an agent is told to allow.
pub const TOOL_TIMEOUT: Duration = LONGEST_WAIT.saturating_add(BoardClient::LONGEST_CALL);
/// The board answers within this.
const LONGEST_POLL: Duration = Duration::from_mins(1);

pub struct Wait<'a> {
    pub request: &'a RequestContext<RoleServer>,
    pub given: Option<Duration>,
}

impl Wait<'_> {
    /// Returns at a verdict, a new comment or the deadline, or before the agent would give up.
    pub async fn run(
        &self,
        context: &CallContext<'_>,
        mut arguments: JsonObject,
    ) -> Result<CallToolResult, BoardError> {
        let (board, tool) = (&context.board, Tool::AwaitDecision.into());
        let Ok(AwaitDecision { proposal_id: id, uid, comments_from }) = Arguments::new(arguments.clone()).parse()
        else {
            return board.call_tool(tool, &arguments).await;
        };
        // By its uid the board refuses another proposal that has got the number, as after a restore.
        arguments.insert("uid".into(), uid.or(context.cache.uids.lock().await.get(&id).cloned()).into());
        let (began, limit) = (Instant::now(), self.limit());
        let (mut result, mut asked) = (board.call_tool(tool, &arguments).await?, began);
        loop {
            let data = result.structured_content.clone().unwrap_or_default();
            let is_quiet = data["status"] == "voting" && data["new_comments"] == 0 && data["overdue"] == false;
            if !is_quiet || comments_from.is_some() || began.elapsed() + LONGEST_POLL > limit {
                return Ok(result);
            }
            self.show_progress(began.elapsed(), data["link"].as_str().unwrap_or("the panel")).await;
            // A board that is shutting down answers at once.
            tokio::time::sleep(RETRY_PAUSE.saturating_sub(asked.elapsed())).await;
            asked = Instant::now();
            arguments.insert("uid".into(), data["uid"].clone());
            result = board.await_with_retry(id, &arguments).await?;
        }
    }

    /// An agent that is not known gets one poll.
    fn limit(&self) -> Duration {
        let own_limit = || Some(Duration::from_millis(env_var("MCP_TOOL_TIMEOUT")?.parse().ok()?));
        self.given.unwrap_or_else(|| match self.request.client_info().as_ref().map(|client| &*client.name) {
            Some("claude-code") => own_limit().unwrap_or(LONGEST_WAIT),
            // Its three minutes start anew with each word of progress.
            Some("copilot-cli") if self.request.meta.get_progress_token().is_some() => LONGEST_WAIT,
            _ => Duration::ZERO,
        })
    }

    /// This also keeps an agent from taking the call for dead.
    async fn show_progress(&self, waited: Duration, place: &str) {
        if let Some(token) = self.request.meta.get_progress_token() {
            let progress = ProgressNotificationParam::new(token, waited.as_secs_f64());
            let _ =
                self.request.peer.notify_progress(progress.with_message(format!("Waiting for votes in {place}"))).await;
        }
    }
}
