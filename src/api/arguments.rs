//! What each tool takes. A field's doc comment is its description in the tool's schema.
#![expect(clippy::doc_markdown, reason = "models read these, and not as Markdown")]

use schemars::JsonSchema;
use serde::Deserialize;

use crate::domain::ProposalId;

#[derive(Deserialize, JsonSchema)]
pub struct ProposeChange {
    /// What you will change and why, for teammates who have not read this conversation. At most 20,000 characters.
    pub prompt: String,
    /// A plan or a unified diff. At most 200,000 characters.
    pub details: Option<String>,
    /// The files that you will touch, as up to 100 gitignore-style globs from the project's root.
    /// The approval covers only these. With none, the finished work needs a second vote.
    pub paths: Option<Vec<String>>,
    /// The exact change, as `git diff --binary` prints it. The approval then covers only its files,
    /// and the commit must be this diff. `voter propose` makes and sends it for you.
    pub patch: Option<String>,
    /// The git repository's name, such as "shop". paths and patch then start at its root, and cover nothing in another.
    pub repository: Option<String>,
    /// An earlier proposal that this one replaces. If it is yours and still voting or approved, it is withdrawn.
    pub revises: Option<ProposalId>,
}

#[derive(Deserialize, JsonSchema)]
pub struct AwaitDecision {
    /// The number that voter_propose_change returned.
    pub proposal_id: ProposalId,
}

#[derive(Deserialize, JsonSchema)]
pub struct GetReceipt {
    /// The number that voter_propose_change returned.
    pub proposal_id: ProposalId,
    /// The git repository's name, if the proposal gave none.
    pub repository: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RecordChange {
    /// The number that voter_propose_change returned.
    pub proposal_id: ProposalId,
    /// What you changed. At most 4,000 characters.
    pub summary: String,
    /// The commit that holds the change.
    pub commit_sha: Option<String>,
    /// The real diff, as git prints it, to be held against the approval. `voter record` makes and sends it for you.
    pub patch: Option<String>,
    /// An http(s) address where the team can see it.
    pub preview_url: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ReportFailure {
    /// The number that voter_propose_change returned.
    pub proposal_id: ProposalId,
    /// What went wrong. At most 4,000 characters.
    pub reason: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ShowStatus {}

#[derive(Deserialize, JsonSchema)]
pub struct WithdrawProposal {
    /// The number that voter_propose_change returned.
    pub proposal_id: ProposalId,
    /// Why. At most 4,000 characters.
    pub reason: Option<String>,
}

// A misnamed path would pass for a shell command, which any approval allows.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckEdit {
    /// The file to edit. Leave it out for a shell command.
    pub path: Option<String>,
    /// The project's root, which an absolute path is measured from.
    pub root: Option<String>,
    /// The name of the git repository that the file is in. By default, root's own folder or the one right below it.
    pub repository: Option<String>,
    /// The top of that repository, if it is not root.
    pub repository_root: Option<String>,
    /// True for an edit whose files cannot be told. Only an approval without paths allows it.
    pub unknown_files: Option<bool>,
}
