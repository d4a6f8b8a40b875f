//! What `voter hook --watch` and `voter init` ask of the routes below `/mcp`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::domain::{ProposalId, ReceiptName};

pub const MAX_FILES_PER_QUERY: usize = 1_000;
pub const MAX_FILES_PER_REPORT: usize = 50;

/// `GET /mcp/caller?run=`
#[derive(Serialize, Deserialize)]
pub struct CallerInfo {
    /// `None` for the anonymous agent.
    pub user: Option<String>,
    /// The caller's approvals that are yet to be recorded.
    pub unrecorded: Vec<ProposalId>,
    /// Of those, the ones that belong to other runs.
    #[serde(default)]
    pub of_other_runs: Vec<ProposalId>,
    /// And the ones whose revision is being voted on.
    #[serde(default)]
    pub being_revised: Vec<ProposalId>,
}

#[derive(Deserialize)]
pub struct CallerQuery {
    pub run: Option<String>,
}

/// `POST /mcp/coverage`
#[derive(Default, Serialize, Deserialize)]
pub struct CoverageQuery {
    pub repository: Option<String>,
    /// From the project's root.
    pub files: Vec<String>,
    /// How long ago they may have changed. An approval that was recorded since then still counts.
    #[serde(default)]
    pub age_ms: u32,
    /// Another conversation may have changed them, so everybody's approvals count.
    #[serde(default)]
    pub shared: bool,
    /// The conversation that asks.
    pub run: Option<String>,
    /// The receipts that are on its branch, and have not landed.
    #[serde(default)]
    pub on_branch: Vec<ReceiptName>,
}

/// `POST /mcp/proposals/{id}/runs`
#[derive(Serialize, Deserialize)]
pub struct NewRun {
    pub run: String,
    /// Any other run gets only what is approved.
    #[serde(default)]
    pub is_proposer: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Coverage {
    pub unapproved: Vec<String>,
    /// The caller's approvals that cover the rest.
    pub used: BTreeSet<ProposalId>,
}

/// `POST /mcp/unapproved-changes`
#[derive(Serialize, Deserialize)]
pub struct UnapprovedFiles {
    pub repository: Option<String>,
    pub files: Vec<String>,
    /// How many more there are than `files` names.
    #[serde(default)]
    pub more_files: u32,
}

impl UnapprovedFiles {
    pub fn of(repository: &str, mut files: Vec<String>) -> Self {
        let more_files = files.len().saturating_sub(MAX_FILES_PER_REPORT).try_into().unwrap_or(u32::MAX);
        files.truncate(MAX_FILES_PER_REPORT);
        Self { repository: Some(repository.to_owned()), files, more_files }
    }
}
