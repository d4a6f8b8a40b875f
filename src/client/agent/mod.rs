//! The coding agents: what their tools do, and how each is set up. A new one is a file here, and an item of [`ALL`].

pub mod claude;
mod codex;
mod copilot;
mod editors;
mod gemini;
mod hooks;
mod input;
mod instructions;
mod managed;
mod output;
mod setup;

use std::path::{Path, PathBuf};

use super::env_var;
use super::project::resolve_links;
pub use input::{HookEvent, HookInput, InputError, ToolEffect};
pub use instructions::instructions;
pub use output::{HookOutput, HookRunner};
pub use setup::{CodingAgent, Setup, Todo};

pub const ALL: [&CodingAgent; 4] = [&claude::AGENT, &codex::AGENT, &gemini::AGENT, &copilot::AGENT];

/// The agents' tools have different names, so the name tells the dialect.
pub fn tool_effect(input: &HookInput) -> Result<ToolEffect, InputError> {
    if input.tool().is_empty() {
        return Err(InputError::NoTool);
    }
    // Each agent puts the server's name before it, in a way of its own.
    if let Some(tool) = input.tool().rfind("voter_").and_then(|start| input.tool()[start..].parse().ok()) {
        return Ok(ToolEffect::Voter(tool));
    }
    // Claude Code is asked after those that borrow its tools' names.
    for dialect in ALL.iter().rev().map(|agent| agent.tool_effect).chain([editors::tool_effect as _]) {
        if let Some(effect) = dialect(input)? {
            return Ok(effect);
        }
    }
    Ok(input.file().map_or(ToolEffect::Unknown, |file| ToolEffect::Edit(vec![file.into()])))
}

/// The folder that the agent was started in.
pub fn start_folder(input: &HookInput) -> Option<PathBuf> {
    let from_input = || {
        input.workspace_cwd.as_deref().or(input.more["workspace_roots"][0].as_str()).or(input.cwd()).map(str::to_owned)
    };
    env_var("GEMINI_PROJECT_DIR").or_else(|| env_var("CLAUDE_PROJECT_DIR")).or_else(from_input).map(PathBuf::from)
}

/// Whether `file`, a path with no links, is one of an agent's plans or notes.
pub fn is_note(file: &Path) -> bool {
    ALL.iter().any(|agent| {
        let below = resolve_links(&(agent.home)()).ok().and_then(|home| file.strip_prefix(home).ok()?.to_str());
        below.is_some_and(|below| (agent.is_note)(&below.split('/').collect::<Vec<_>>()))
    })
}
