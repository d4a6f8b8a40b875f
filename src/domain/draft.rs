//! What an agent sends, once it has been checked.

use sha2::{Digest, Sha256};

use super::{ProposalId, Refusal, RuleChange, scope, text};

#[derive(Debug, Default)]
pub struct Draft {
    pub prompt: String,
    pub details: Option<String>,
    pub paths: Vec<String>,
    pub revises: Option<ProposalId>,
    pub rule_changes: Vec<RuleChange>,
}

impl Draft {
    pub fn new(
        prompt: Option<&str>,
        details: Option<&str>,
        paths: &[&str],
        revises: Option<ProposalId>,
    ) -> Result<Self, Refusal> {
        Ok(Self {
            prompt: text::PROMPT.required(prompt)?,
            details: text::DETAILS.indented(details)?,
            paths: scope::checked_patterns(paths)?,
            revises,
            rule_changes: Vec::new(),
        })
    }

    pub fn to_change_rules(rule_changes: Vec<RuleChange>) -> Self {
        let lines: Vec<_> = rule_changes.iter().map(ToString::to_string).collect();
        let prompt = format!("Change the voting rules\n{}", lines.join("\n"));
        Self { prompt, rule_changes, ..Self::default() }
    }

    /// Equal for equal content. A bare prompt's is its SHA-256, which a migration relies on.
    pub fn fingerprint(&self) -> Vec<u8> {
        let mut hash = Sha256::new_with_prefix(&self.prompt);
        // Checked text has no NUL, so no two contents run together.
        let mut add = |tag: &str, part: &str| hash.update(["\0", tag, part].concat());
        self.details.iter().for_each(|details| add("details ", details));
        self.paths.iter().for_each(|path| add("path ", path));
        self.revises.iter().for_each(|id| add("revises ", &id.to_string()));
        self.rule_changes.iter().for_each(|change| add("rule ", change.rule.name()));
        hash.finalize().to_vec()
    }
}

/// What the agent did with an approval.
#[derive(Debug, serde::Serialize)]
pub struct Record {
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit_sha: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview_url: Option<String>,
}

impl Record {
    pub fn new(summary: Option<&str>, commit_sha: Option<&str>, preview_url: Option<&str>) -> Result<Self, Refusal> {
        Ok(Self {
            summary: text::SUMMARY.required(summary)?,
            commit_sha: text::COMMIT.optional(commit_sha)?,
            preview_url: text::PREVIEW_URL.optional(preview_url)?,
        })
    }
}
