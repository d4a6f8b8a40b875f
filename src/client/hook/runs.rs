//! Tells the board which conversation proposed a change, or heard that it is approved. Only a hook knows which that is.

use super::invocation::{Invocation, TIMEOUT};
use crate::api::tools::Tool;
use crate::client::Config;
use crate::client::agent::{self, HookInput, ToolEffect};
use crate::domain::{ProposalId, parse_id};

pub async fn report(invocation: &Invocation) -> anyhow::Result<()> {
    let Some(((id, is_proposer), run)) = proposal_of(&invocation.input).zip(invocation.run()) else { return Ok(()) };
    let board = invocation.options.flags.board(&Config::read(&invocation.project()?.root)?, TIMEOUT)?;
    Ok(board.add_run(id, run, is_proposer).await?)
}

/// The proposal that a finished tool was about, and whether it proposed that.
fn proposal_of(input: &HookInput) -> Option<(ProposalId, bool)> {
    let is_proposer = match agent::tool_effect(input).ok()? {
        ToolEffect::Voter(Tool::AwaitDecision) => false,
        ToolEffect::Voter(Tool::ProposeChange) => true,
        ToolEffect::Shell if input.command().contains("voter propose") => true,
        _ => return None,
    };
    let given = input.tool_input["proposal_id"].to_string();
    let id = if is_proposer { id_in(&input.response()) } else { parse_id(given.trim_matches('"')) };
    Some((id?, is_proposer))
}

/// Each agent wraps a result in its own way, and passes on its text or its JSON. In both, the new number comes first.
fn id_in(response: &str) -> Option<ProposalId> {
    let start = ["proposal_id", "Proposal #"].iter().filter_map(|marker| response.find(marker)).min()?;
    response[start..].split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}
