//! Waits for a verdict, also through a restart of the board.

use std::time::{Duration, Instant};

use rmcp::model::CallToolResult;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::http::{BoardClient, BoardError, error_text};
use crate::api::tools::Tool;
use crate::domain::{ProposalId, Refusal, Side, Status, Tally};

const OUTAGE_TIMEOUT: Duration = Duration::from_secs(30);
pub const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// The part of `voter_await_decision`'s result that a person reads.
#[derive(Deserialize)]
pub struct AwaitResult {
    pub status: Status,
    pub tally: Tally,
    pub seconds_left: Option<i64>,
    pub comments: Vec<VoterComment>,
    #[serde(default)]
    pub review_comments: Vec<VoterComment>,
    comments_from: Option<usize>,
}

#[derive(Deserialize)]
pub struct VoterComment {
    pub voter: String,
    pub comment: String,
    pub path: Option<String>,
    pub line: Option<i32>,
    pub side: Option<Side>,
    pub quote: Option<String>,
    pub on_proposal: Option<ProposalId>,
}

impl BoardClient {
    /// Waits as long as one call does. It has every comment, uncut.
    pub async fn decision(&self, id: ProposalId, uid: &str) -> Result<AwaitResult, BoardError> {
        let ask = async |from: Option<usize>| -> Result<AwaitResult, BoardError> {
            self.structured(
                self.await_with_retry(id, &json!({ "proposal_id": id, "uid": uid, "comments_from": from })).await?,
            )
        };
        let mut decision = ask(None).await?;
        if decision.comments_from.is_some() {
            (decision.comments, decision.review_comments) = Default::default();
        }
        while decision.comments_from.is_some() {
            let page = ask(decision.comments_from).await?;
            decision.comments.extend(page.comments);
            decision.review_comments.extend(page.review_comments);
            decision.comments_from = page.comments_from;
        }
        Ok(decision)
    }

    /// For arguments that are known to be sound. So an error is taken for an outage, unless the proposal is gone.
    pub async fn await_with_retry(
        &self,
        id: ProposalId,
        arguments: &impl Serialize,
    ) -> Result<CallToolResult, BoardError> {
        let is_gone =
            |text: &str| [Refusal::Lost(id), Refusal::NotFound(id)].iter().any(|it| text.contains(&it.to_string()));
        let mut first_failure = None;
        loop {
            let result = self.call_tool(Tool::AwaitDecision.into(), arguments).await;
            let is_outage = result
                .as_ref()
                .map_or_else(BoardError::is_transient, |it| error_text(it).is_some_and(|text| !is_gone(text)));
            if !is_outage || first_failure.get_or_insert_with(Instant::now).elapsed() >= OUTAGE_TIMEOUT {
                return result;
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }
}
