//! What an agent sends, once it has been checked.

use sha2::{Digest, Sha256};

use super::{
    ComparisonResult, FilePath, ProposalId, ReceiptFile, Refusal, RuleChange, Scope, SubmittedDiff, ValueError, text,
};

#[derive(Debug, Default)]
pub struct Draft {
    pub prompt: String,
    pub details: Option<String>,
    pub paths: Vec<String>,
    pub revises: Option<ProposalId>,
    pub supersedes: Option<ProposalId>,
    pub rule_changes: Vec<RuleChange>,
    pub diff: SubmittedDiff,
}

impl Draft {
    pub fn new(
        prompt: Option<&str>,
        details: Option<&str>,
        paths: &[String],
        revises: Option<ProposalId>,
    ) -> Result<Self, Refusal> {
        Ok(Self {
            prompt: text::PROMPT.required(prompt)?,
            details: text::DETAILS.verbatim(details)?,
            paths: Scope::parse(paths)?.patterns().to_vec(),
            revises,
            ..Self::default()
        })
    }

    /// A patch must be whole, and stay within the paths.
    pub fn with_diff(self, diff: SubmittedDiff) -> Result<Self, Refusal> {
        if let Some(patch) = &diff.patch {
            if let Some(incomplete) = &patch.incomplete {
                return Err(ValueError::Patch(incomplete.clone()).in_field("patch"));
            }
            if let Some(file) = patch.summary.files.iter().find(|file| ReceiptFile::parse(file).is_some()) {
                return Err(ValueError::HoldsReceipt(file.clone()).in_field("patch"));
            }
            let scope = Scope::stored(self.paths.clone());
            let is_outside = |file: &&String| !scope.is_unlimited() && !scope.covers(&FilePath::new(file));
            let outside: Vec<_> = patch.summary.files.iter().filter(is_outside).cloned().collect();
            if !outside.is_empty() {
                return Err(ValueError::OutsidePaths(outside).in_field("patch"));
            }
        }
        Ok(Self { diff, ..self })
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
        self.diff.repository.iter().for_each(|name| add("repository ", name));
        self.diff.patch.iter().for_each(|patch| add("patch ", &hex::encode(&patch.digest)));
        hash.finalize().to_vec()
    }
}

/// What the agent did with an approval.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Record {
    /// Absent only where a change of rules applied itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit_sha: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview_url: Option<String>,
    /// Present if it came with a diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<ComparisonResult>,
    /// Whether git made that comparison.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub checked_by_git: bool,
}

impl Record {
    pub fn new(summary: Option<&str>, commit_sha: Option<&str>, preview_url: Option<&str>) -> Result<Self, Refusal> {
        Ok(Self {
            summary: Some(text::SUMMARY.required(summary)?),
            commit_sha: text::COMMIT.optional(commit_sha)?,
            preview_url: text::PREVIEW_URL.optional(preview_url)?,
            ..Self::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_draft_repeats_another_only_if_all_of_it_does() {
        let bare = || Draft::new(Some("abc"), None, &[], None).unwrap();
        let with = |repository, patch| Draft { diff: SubmittedDiff::new(repository, patch).unwrap(), ..bare() };
        let word = || "abc1234".to_owned();
        let drafts = [
            bare(),
            Draft { details: Some(word()), ..bare() },
            Draft { paths: vec![word()], ..bare() },
            Draft { revises: Some(1), ..bare() },
            with(Some(&word()), None),
            with(None, Some(Vec::new())),
        ];
        assert_eq!(drafts.iter().map(Draft::fingerprint).collect::<HashSet<_>>().len(), drafts.len());
        assert_eq!(bare().fingerprint(), Sha256::digest("abc").to_vec());
    }
}
