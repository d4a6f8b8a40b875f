//! The parts that every reply shares.

use axum::http::StatusCode;
use rmcp::model::{CallToolResult, ContentBlock};

use crate::domain::Time;
use crate::serve::problem::Problem;

pub type ToolResult = Result<CallToolResult, Problem>;

pub fn refusal(problem: &Problem) -> CallToolResult {
    let advice = match problem.status {
        StatusCode::SERVICE_UNAVAILABLE => "This is no verdict. Repeat the same call; that is safe.",
        StatusCode::UNPROCESSABLE_ENTITY => "Correct the argument and call again.",
        StatusCode::NOT_FOUND => "voter_status lists the current proposals.",
        _ => "Nothing was changed. voter_status shows where things stand; a new change needs voter_propose_change.",
    };
    CallToolResult::error(vec![ContentBlock::text(format!("{} {advice}", problem.message))])
}

pub fn timestamp(time: Time) -> impl std::fmt::Display {
    time.format("%Y-%m-%d %H:%M:%S UTC")
}

/// A line of a reply's text, or nothing.
pub fn link_line(link: Option<&String>) -> String {
    link.map(|link| format!("Link: {link}\n")).unwrap_or_default()
}
