//! What `voter propose`, `voter record` and `voter verify` exchange with the routes below `/mcp`.

use rmcp::model::CallToolResult;
use serde::{Deserialize, Serialize};

use crate::domain::gate::ProposalInfo;
use crate::domain::{Policy, ProposalId};

/// `POST /mcp/proposals`
#[derive(Serialize, Deserialize)]
pub struct NewProposal {
    pub prompt: String,
    pub revises: Option<ProposalId>,
    #[serde(flatten)]
    pub diff: EncodedDiff,
}

/// `POST /mcp/proposals/{id}/record`
#[derive(Serialize, Deserialize)]
pub struct NewRecord {
    #[serde(flatten)]
    pub details: RecordDetails,
    #[serde(flatten)]
    pub diff: EncodedDiff,
}

#[derive(Default, Serialize, Deserialize)]
pub struct RecordDetails {
    pub summary: String,
    pub preview_url: Option<String>,
    /// Oldest first. The last one is recorded.
    #[serde(default)]
    pub commits: Vec<String>,
    /// The files that are not what git makes of the approved patch. Absent if git was not asked.
    #[serde(rename = "departures")]
    pub mismatches: Option<Vec<String>>,
    /// Files that changed too, and whose content may be somebody else's and so is left out.
    #[serde(default, rename = "strays")]
    pub other_files: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct EncodedDiff {
    pub repository: Option<String>,
    /// A patch need not be UTF-8.
    pub patch_base64: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Recorded {
    /// Absent if the record had no diff.
    pub differing_files: Option<Vec<String>>,
    /// What `voter_record_change` would have answered.
    pub tool_result: CallToolResult,
}

/// `POST /mcp/lookup`
#[derive(Serialize, Deserialize)]
pub struct Lookup {
    pub ids: Vec<ProposalId>,
    /// Also the caller's approvals that have a receipt.
    #[serde(default)]
    pub own: bool,
}

impl Lookup {
    pub const MAX_IDS: usize = 1_000;
}

#[derive(Default, Serialize, Deserialize)]
pub struct LookupResult {
    pub proposals: Vec<ProposalInfo>,
    /// As they are now.
    pub policies: Vec<Policy>,
}
