//! Tells the board which conversation proposed a change, or heard that it is approved. Only a hook knows which that is.

use reqwest::Method;

use super::error::HookError;
use super::{Hook, TIMEOUT, project, run_of};
use crate::api::tools::Tool;
use crate::api::watch::Claim;
use crate::client::agent::{HookInput, ToolEffect};
use crate::client::{Config, agent};
use crate::domain::{ProposalId, parse_id};

impl Hook {
    pub(super) async fn claim(&self, input: &HookInput) -> Result<(), HookError> {
        let Some(((id, is_proposer), run)) = subject(input).zip(run_of(input)) else { return Ok(()) };
        let config = Config::read(&project(self.project.clone(), input)?.root)?;
        let board = self.flags.board(&config, TIMEOUT)?;
        let request = board.request(Method::POST, &format!("proposals/{id}/runs"));
        Ok(board.send(request.json(&Claim { run, is_proposer })).await.map(drop)?)
    }
}

/// The proposal that a finished tool was about, and whether it proposed that.
fn subject(input: &HookInput) -> Option<(ProposalId, bool)> {
    let is_proposer = match agent::tool_effect(input).ok()? {
        ToolEffect::Voter(Tool::AwaitDecision) => false,
        ToolEffect::Voter(Tool::ProposeChange) => true,
        ToolEffect::Shell if input.command().contains("voter propose") => true,
        _ => return None,
    };
    let given = input.tool_input["proposal_id"].to_string();
    let id = if is_proposer { opened_in(&input.response()) } else { parse_id(given.trim_matches('"')) };
    Some((id?, is_proposer))
}

/// Each agent wraps a result in its own way, and passes on its text or its JSON. In both, the new number comes first.
fn opened_in(response: &str) -> Option<ProposalId> {
    let start = ["proposal_id", "Proposal #"].iter().filter_map(|marker| response.find(marker)).min()?;
    response[start..].split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}
