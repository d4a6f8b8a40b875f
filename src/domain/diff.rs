//! What binds a proposal or a record to git: a repository and a patch.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::gate::Approval;
use super::patch::{Patch, PatchError};
use super::{PolicySet, Refusal, RepoPath, ValueError, text, words};

#[derive(Debug, Default)]
pub struct SubmittedDiff {
    pub repository: Option<String>,
    pub patch: Option<CheckedPatch>,
    /// Of a record that git has checked: the files that are not what it makes of the approved patch.
    pub mismatches: Option<Vec<String>>,
    /// Of a record: files that changed too, and are not in its patch.
    pub other_files: Vec<String>,
}

/// The bytes of a patch that is known to parse.
#[derive(Debug)]
pub struct CheckedPatch {
    pub body: Vec<u8>,
    pub digest: Vec<u8>,
    pub summary: PatchSummary,
    /// Why it could not be voted on, though it may be recorded.
    pub(super) incomplete: Option<PatchError>,
}

#[derive(Debug, Clone, Serialize)]
pub struct PatchSummary {
    pub bytes: i32,
    pub file_count: i32,
    pub added: i32,
    pub removed: i32,
    /// In order, with both names of a rename. Lists leave them out.
    pub files: Vec<String>,
}

/// How a recorded diff stands to the approval.
#[derive(Debug, Clone)]
pub struct Comparison {
    /// Those that differ. Lists carry only the first.
    pub files: Vec<String>,
    /// Git checked it beside the repository. Otherwise the board has only read the diff that it was sent.
    pub is_from_git: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum ComparisonResult {
    #[strum(serialize = "as approved")]
    AsApproved,
    #[strum(serialize = "differs")]
    Differs,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum PatchRole {
    Proposed,
    Recorded,
}

impl SubmittedDiff {
    pub const MAX_OTHER_FILES: usize = 100;

    pub fn new(repository: Option<&str>, patch: Option<Vec<u8>>) -> Result<Self, Refusal> {
        let patch =
            patch.map(CheckedPatch::new).transpose().map_err(|error| ValueError::Patch(error).in_field("patch"))?;
        Ok(Self { repository: repository_name(repository)?, patch, mismatches: None, other_files: Vec::new() })
    }

    pub fn with_other_files(self, files: &[String]) -> Result<Self, Refusal> {
        Refusal::check_count("strays", files.len(), Self::MAX_OTHER_FILES)?;
        let other_files = files.iter().map(|file| text::FILE.optional(Some(file))).filter_map(Result::transpose);
        Ok(Self { other_files: other_files.collect::<Result<_, _>>()?, ..self })
    }

    /// Holds its patch against the approval. `approved` is that approval's own. `None` if it has no patch, or if only
    /// the repository could tell.
    pub fn compare(&self, approval: &Approval, approved: Option<&[u8]>, policies: &PolicySet) -> Option<Comparison> {
        // An empty patch is true of a commit that changed nothing.
        let parse = |body| Patch::parse(body).unwrap_or_default();
        let recorded = parse(&self.patch.as_ref()?.body);
        let repository = self.repository.as_deref().or(approval.repository.as_deref());
        // Git names files from a repository's root, and nothing says which.
        if repository.is_none() && approval.in_workspace {
            return None;
        }
        let path = |file: &str| RepoPath::new(repository, file);
        let needs_vote = |file: &String| policies.needs_vote(&path(file).file);

        let changed = recorded.names().into_iter().chain(self.other_files.iter().map(String::as_str));
        let outside = changed.filter(|file| !approval.covers(&path(file), policies));
        let mut files: Vec<_> = outside.map(str::to_owned).collect();
        let mut is_unclear = false;
        if let Some(approved) = approved.map(parse) {
            let (differing, unclear) = match &self.mismatches {
                Some(mismatches) => {
                    let (ours, theirs) = (approved.names(), recorded.names());
                    let is_named = |file: &&String| ours.contains(file.as_str()) || theirs.contains(file.as_str());
                    (mismatches.iter().filter(is_named).cloned().collect(), Vec::new())
                }
                None => approved.differing_and_unclear(&recorded),
            };
            files.extend(differing);
            is_unclear = unclear.iter().any(needs_vote);
        }
        files.retain(needs_vote);
        files.sort();
        files.dedup();
        (!files.is_empty() || !is_unclear).then_some(Comparison { files, is_from_git: self.mismatches.is_some() })
    }
}

pub fn repository_name(given: Option<&str>) -> Result<Option<String>, Refusal> {
    let name = text::REPOSITORY.optional(given)?;
    if name.as_ref().is_some_and(|name| name.contains(['/', '\\', '\n']) || name.trim_matches('.').is_empty()) {
        return Err(ValueError::Expected("one folder's name, such as \"shop\"").in_field(text::REPOSITORY.name));
    }
    Ok(name)
}

impl CheckedPatch {
    fn new(body: Vec<u8>) -> Result<Self, PatchError> {
        let (patch, incomplete) = if body.is_empty() {
            (Patch::default(), Some(PatchError::NoDiff))
        } else {
            let patch = Patch::parse(&body)?;
            let incomplete = patch.check_complete().err();
            (patch, incomplete)
        };
        let number = |count: usize| i32::try_from(count).unwrap_or(i32::MAX);
        let summary = PatchSummary {
            bytes: number(body.len()),
            file_count: number(patch.files.len()),
            added: number(patch.files.iter().map(|file| file.added).sum()),
            removed: number(patch.files.iter().map(|file| file.removed).sum()),
            files: patch.names().into_iter().map(str::to_owned).collect(),
        };
        Ok(Self { digest: Sha256::digest(&body).to_vec(), body, summary, incomplete })
    }
}

impl Comparison {
    pub fn result(&self) -> ComparisonResult {
        if self.files.is_empty() { ComparisonResult::AsApproved } else { ComparisonResult::Differs }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.result() {
            ComparisonResult::AsApproved => self.result().fmt(f),
            ComparisonResult::Differs => write!(f, "differs from the approval in {}", words::files(&self.files)),
        }
    }
}

/// The text as a commit's id, whole or abbreviated as git abbreviates it.
pub fn commit_id(text: &str) -> Option<String> {
    (text.len() >= 7 && text::is_object_id(text)).then(|| text.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::gate::Terms;
    use crate::domain::{Draft, Policy};

    /// Each file's one line becomes `text`.
    fn diff(files: &str, text: &str) -> Vec<u8> {
        let edit =
            |file| format!("diff --git a/{file} b/{file}\n--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-old\n+{text}\n");
        files.split_whitespace().map(edit).collect::<String>().into()
    }

    fn change(patch: Vec<u8>) -> SubmittedDiff {
        SubmittedDiff::new(None, Some(patch)).unwrap()
    }

    #[test]
    fn a_record_differs_in_what_was_not_approved_and_needs_a_vote() {
        let free_docs = PolicySet::from(vec![Policy::new("docs", &["docs/".into()], 0, &[]).unwrap()]);
        let terms = Terms::for_tests(1, None, "src/");
        let approved = diff("src/a src/b", "new");
        let differing = |recorded, approved: Option<&[u8]>| {
            let comparison = change(recorded).compare(&terms.clone().into(), approved, &free_docs).unwrap();
            assert_eq!(comparison.result() == ComparisonResult::AsApproved, comparison.files.is_empty());
            comparison.files.join(" ")
        };
        assert_eq!(differing(diff("src/c docs/a .voter/boards/5c1e09d2-4.txt", "any"), None), "");
        assert_eq!(differing(diff("src/c lib/a", "any"), None), "lib/a");
        assert_eq!(differing(diff("src/a src/b docs/a", "new"), Some(&approved)), "");
        assert_eq!(differing(diff("src/a src/b", "other"), Some(&approved)), "src/a src/b");
        assert_eq!(differing(diff("src/a lib/a", "new"), Some(&approved)), "lib/a src/b");
        assert_eq!(differing(Vec::new(), Some(&approved)), "src/a src/b");
    }

    #[test]
    fn a_proposed_patch_is_there_and_stays_within_its_paths() {
        let bound = |paths: &[String], change| Draft::new(Some("Change"), None, paths, None).unwrap().with_diff(change);
        let (src, both) = (["src/".to_owned()], || change(diff("src/a lib/a", "new")));
        assert_eq!(bound(&[], both()).unwrap().diff.patch.unwrap().summary.files, ["lib/a", "src/a"]);
        assert!(bound(&src, change(diff("src/a", "new"))).is_ok());
        assert_eq!(bound(&src, both()).unwrap_err(), ValueError::OutsidePaths(vec!["lib/a".into()]).in_field("patch"));
        assert!(bound(&src, change(Vec::new())).is_err());
        assert!(bound(&[], change(diff(".voter/approvals/7-1f3a9c2e.txt", "new"))).is_err());
    }

    #[test]
    fn a_repository_is_one_name() {
        for name in ["acme/shop", r"acme\shop", "..", "shop\nblog"] {
            assert!(repository_name(Some(name)).is_err(), "{name:?}");
        }
        assert_eq!(repository_name(Some(" .shop ")).unwrap().unwrap(), ".shop");
    }
}
