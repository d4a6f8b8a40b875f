//! One long wait out of the board's short ones, since each reply costs a turn of the model.

use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::{CallToolResult, JsonObject, ProgressNotificationParam};
use rmcp::service::RequestContext;

use crate::api::arguments::AwaitDecision;
use crate::api::given::Arguments;
use crate::api::tools::Tool;
use crate::client::changes::{RETRY_PAUSE, ride_out_outage};
use crate::client::{Board, BoardError, env_var};

/// `init` sets it for the agents that it also tells to allow that long a call.
pub const WAIT_VARIABLE: &str = "VOTER_WAIT_SECONDS";
/// Claude Code ends any call after 27 hours.
pub const LONGEST_WAIT: Duration = Duration::from_hours(24);
/// What such an agent is told to allow.
pub const TOOL_TIMEOUT: Duration = LONGEST_WAIT.saturating_add(Board::LONGEST_CALL);
/// The board answers within this.
const ROUND: Duration = Duration::from_mins(1);

pub struct Wait<'a> {
    pub context: &'a RequestContext<RoleServer>,
    pub given: Option<Duration>,
}

impl Wait<'_> {
    /// Returns at a verdict, a new comment or the deadline, or before the agent would give up.
    pub async fn for_news(&self, board: &Board, arguments: &JsonObject) -> Result<CallToolResult, BoardError> {
        let (began, limit, ask) =
            (Instant::now(), self.limit(), || board.call_tool(Tool::AwaitDecision.into(), arguments));
        let (mut result, mut heard) = (ask().await?, began);
        let is_reading =
            Arguments::new(arguments.clone()).parse().is_ok_and(|it: AwaitDecision| it.comments_from.is_some());
        let uid = result.structured_content.as_ref().map(|told| told["uid"].clone()).unwrap_or_default();
        loop {
            let told = result.structured_content.clone().unwrap_or_default();
            if let Some(id) = told["proposal_id"].as_i64().filter(|_| told["uid"] != uid) {
                return Err(BoardError::Lost(id));
            }
            let is_quiet = told["status"] == "voting" && told["new_comments"] == 0 && told["overdue"] == false;
            if !is_quiet || is_reading || began.elapsed() + ROUND > limit {
                return Ok(result);
            }
            self.show_progress(began.elapsed(), told["link"].as_str().unwrap_or("the panel")).await;
            // A board that is shutting down answers at once.
            tokio::time::sleep(RETRY_PAUSE.saturating_sub(heard.elapsed())).await;
            heard = Instant::now();
            // The same call has worked before, so whatever is wrong with it now is the board's trouble.
            result = ride_out_outage(ask, |result| result.is_error == Some(true)).await?;
        }
    }

    /// An agent that is not known gets one round.
    fn limit(&self) -> Duration {
        let own_limit = || Some(Duration::from_millis(env_var("MCP_TOOL_TIMEOUT")?.parse().ok()?));
        self.given.unwrap_or_else(|| match self.context.client_info().as_ref().map(|client| &*client.name) {
            Some("claude-code") => own_limit().unwrap_or(LONGEST_WAIT),
            // Its three minutes start anew with each word of progress.
            Some("copilot-cli") if self.context.meta.get_progress_token().is_some() => LONGEST_WAIT,
            _ => Duration::ZERO,
        })
    }

    /// This also keeps an agent from taking the call for dead.
    async fn show_progress(&self, waited: Duration, place: &str) {
        if let Some(token) = self.context.meta.get_progress_token() {
            let progress = ProgressNotificationParam::new(token, waited.as_secs_f64());
            let _ =
                self.context.peer.notify_progress(progress.with_message(format!("Waiting for votes in {place}"))).await;
        }
    }
}
