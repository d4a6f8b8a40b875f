//! What each tool takes. A field's doc comment is its description in the tool's schema, which every agent's context
//! holds. A limit is named by the refusal of what passes it.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::domain::{ProposalId, ReceiptName};

#[derive(Deserialize, JsonSchema)]
pub struct ProposeChange {
    /// What you will change and why, for teammates who have not read this conversation.
    pub prompt: String,
    /// Your plan, in Markdown.
    pub details: Option<String>,
    /// Gitignore-style globs from the repository's root. Only these may change. With none, the finished work needs a
    /// second vote.
    pub paths: Option<Vec<String>>,
    /// A finished diff for review, as `git diff --binary` prints it. Better: run `voter propose -m PROMPT`, which
    /// sends it.
    pub patch: Option<String>,
    /// The git repository's name. paths and patch then start at its root.
    pub repository: Option<String>,
    /// The proposal that this one replaces. An approval stands until this passes, and its paths are kept.
    pub revises: Option<ProposalId>,
}

#[derive(Deserialize, JsonSchema)]
pub struct AwaitDecision {
    pub proposal_id: ProposalId,
    pub uid: Option<String>,
    /// Only if a reply says so: reads the comments whole from this one on, with no wait.
    pub comments_from: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Reply {
    pub proposal_id: ProposalId,
    pub text: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct GetReceipt {
    pub proposal_id: ProposalId,
    /// The git repository's name, if the proposal gave none.
    pub repository: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RecordChange {
    pub proposal_id: ProposalId,
    pub summary: String,
    pub commit_sha: Option<String>,
    /// Only git's own diff, never retyped.
    pub patch: Option<String>,
    pub preview_url: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ReportFailure {
    pub proposal_id: ProposalId,
    pub reason: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ShowStatus {}

#[derive(Deserialize, JsonSchema)]
pub struct WithdrawProposal {
    pub proposal_id: ProposalId,
    pub reason: Option<String>,
}

// A misnamed path would pass for a shell command, which any approval allows.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckEdit {
    pub path: Option<String>,
    pub root: Option<String>,
    pub repository: Option<String>,
    pub repository_root: Option<String>,
    pub unknown_files: Option<bool>,
    // Only `voter hook` knows these two.
    #[schemars(skip)]
    pub run: Option<String>,
    #[schemars(skip)]
    #[serde(default)]
    pub on_branch: Vec<ReceiptName>,
}
