//! What binds a proposal or a record to git: a repository, commits and a patch.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::gate::{Approval, Terms};
use super::patch::{Patch, PatchError};
use super::{Flaw, PolicySet, Refusal, Status, Target, text, words};

const MAX_COMMITS: usize = 10_000;

#[derive(Debug, Default)]
pub struct Change {
    pub repository: Option<String>,
    /// In lower case.
    pub commits: Vec<String>,
    pub patch: Option<CheckedPatch>,
    /// Of a record: the files that are not what git makes of the approved patch, if the reporter asked it.
    pub departures: Option<Vec<String>>,
    /// Of a record: files that changed too, and are not in its patch.
    pub strays: Vec<String>,
}

/// The bytes of a patch that is known to parse.
#[derive(Debug)]
pub struct CheckedPatch {
    pub body: Vec<u8>,
    pub digest: Vec<u8>,
    pub summary: PatchSummary,
    /// Why it could not be voted on, though it may be recorded.
    pub(super) lack: Option<PatchError>,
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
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

/// All that `voter verify` needs to know of a proposal, but for its patch.
#[derive(Serialize, Deserialize)]
pub struct Binding {
    pub terms: Terms,
    pub suffix: String,
    pub status: Status,
    pub changes_rules: bool,
    /// Each id, after the name that it had when it voted.
    pub approved_by: Vec<String>,
    /// The commits that it was made from.
    pub proposed: Vec<String>,
    /// By its first record. An id may be abbreviated.
    pub recorded: Vec<String>,
    /// Release 0.2 or earlier applied it.
    pub predates_trailers: bool,
}

impl Change {
    pub const MAX_STRAYS: usize = 100;

    pub fn new(repository: Option<&str>, commits: &[String], patch: Option<Vec<u8>>) -> Result<Self, Refusal> {
        let repository = text::REPOSITORY.optional(repository)?;
        if repository.as_ref().is_some_and(|name| name.contains(['/', '\\', '\n']) || name.trim_matches('.').is_empty())
        {
            return Err(Flaw::Expected("one folder's name, such as \"shop\"").in_field(text::REPOSITORY.name));
        }
        Refusal::check_count("commits", commits.len(), MAX_COMMITS)?;
        let commits = commits.iter().map(|commit| commit_id(commit)).collect::<Option<_>>();
        let commits = commits.ok_or(Flaw::Expected("a list of commit ids").in_field("commits"))?;
        let patch = patch.map(CheckedPatch::new).transpose().map_err(|error| Flaw::Patch(error).in_field("patch"))?;
        Ok(Self { repository, commits, patch, departures: None, strays: Vec::new() })
    }

    pub fn with_strays(self, files: &[String]) -> Result<Self, Refusal> {
        Refusal::check_count("strays", files.len(), Self::MAX_STRAYS)?;
        let strays = files.iter().map(|file| text::FILE.optional(Some(file))).filter_map(Result::transpose);
        Ok(Self { strays: strays.collect::<Result<_, _>>()?, ..self })
    }

    /// Holds its patch, if it has one, against the approval. `approved` is that approval's own patch.
    pub fn compare(&self, approval: &Approval, approved: Option<&[u8]>, policies: &PolicySet) -> Option<Comparison> {
        // An empty patch is true of a commit that changed nothing.
        let parse = |body| Patch::parse(body).unwrap_or_default();
        let recorded = parse(&self.patch.as_ref()?.body);
        let repository = self.repository.as_deref().or(approval.repository.as_deref());
        let target = |file: &str| Target::in_repository(file, repository);
        let changed = recorded.names().into_iter().chain(self.strays.iter().map(String::as_str));
        let outside = changed.filter(|file| !approval.covers(&target(file), policies));
        let mut files: Vec<_> = outside.map(str::to_owned).collect();
        files.extend(approved.map(parse).into_iter().flat_map(|approved| match &self.departures {
            Some(departures) => approved.differences_given(&recorded, departures),
            None => approved.differences(&recorded),
        }));
        files.retain(|file| !policies.frees(&target(file)));
        files.sort();
        files.dedup();
        Some(Comparison { files })
    }
}

impl CheckedPatch {
    fn new(body: Vec<u8>) -> Result<Self, PatchError> {
        let (patch, lack) = if body.is_empty() {
            (Patch::default(), Some(PatchError::NoDiff))
        } else {
            let patch = Patch::parse(&body)?;
            let lack = patch.check_complete().err();
            (patch, lack)
        };
        let number = |count: usize| i32::try_from(count).unwrap_or(i32::MAX);
        let summary = PatchSummary {
            bytes: number(body.len()),
            file_count: number(patch.files.len()),
            added: number(patch.files.iter().map(|file| file.added).sum()),
            removed: number(patch.files.iter().map(|file| file.removed).sum()),
            files: patch.names().into_iter().map(str::to_owned).collect(),
        };
        Ok(Self { digest: Sha256::digest(&body).to_vec(), body, summary, lack })
    }
}

impl Comparison {
    pub fn mark(&self) -> Mark {
        if self.files.is_empty() { Mark::AsApproved } else { Mark::Differs }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mark() {
            Mark::AsApproved => self.mark().fmt(f),
            Mark::Differs => write!(f, "differs from the approval in {}", words::files(&self.files)),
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
    use crate::domain::{Draft, Policy};

    /// Each file's one line becomes `text`.
    fn diff(files: &str, text: &str) -> Vec<u8> {
        let edit =
            |file| format!("diff --git a/{file} b/{file}\n--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-old\n+{text}\n");
        files.split_whitespace().map(edit).collect::<String>().into()
    }

    fn change(patch: Vec<u8>) -> Change {
        Change::new(None, &[], Some(patch)).unwrap()
    }

    #[test]
    fn a_record_differs_in_what_was_not_approved_and_needs_a_vote() {
        let free_docs = PolicySet::from(vec![Policy::new("docs", &["docs/".into()], 0, &[]).unwrap()]);
        let terms = Terms { id: 1, repository: None, paths: vec!["src/".into()], files: None, policies: vec![] };
        let approved = diff("src/a src/b", "new");
        let differing = |recorded, approved: Option<&[u8]>| {
            let comparison = change(recorded).compare(&terms.clone().into(), approved, &free_docs).unwrap();
            assert_eq!(comparison.mark() == Mark::AsApproved, comparison.files.is_empty());
            comparison.files.join(" ")
        };
        assert_eq!(differing(diff("src/c docs/a", "any"), None), "");
        assert_eq!(differing(diff("src/c lib/a", "any"), None), "lib/a");
        assert_eq!(differing(diff("src/a src/b docs/a", "new"), Some(&approved)), "");
        assert_eq!(differing(diff("src/a src/b", "other"), Some(&approved)), "src/a src/b");
        assert_eq!(differing(diff("src/a lib/a", "new"), Some(&approved)), "lib/a src/b");
        assert_eq!(differing(Vec::new(), Some(&approved)), "src/a src/b");
    }

    #[test]
    fn a_proposed_patch_is_there_and_stays_within_its_paths() {
        let bound = |paths: &[String], change| Draft::new(Some("Change"), None, paths, None).unwrap().bound_to(change);
        let (src, both) = (["src/".to_owned()], || change(diff("src/a lib/a", "new")));
        assert_eq!(bound(&[], both()).unwrap().change.patch.unwrap().summary.files, ["lib/a", "src/a"]);
        assert!(bound(&src, change(diff("src/a", "new"))).is_ok());
        assert_eq!(bound(&src, both()).unwrap_err(), Flaw::OutsidePaths(vec!["lib/a".into()]).in_field("patch"));
        assert!(bound(&src, change(Vec::new())).is_err());
        assert!(bound(&src, Change::new(None, &["abc1234".into()], None).unwrap()).is_err());
    }

    #[test]
    fn a_repository_is_one_name_and_commits_are_ids() {
        for name in ["acme/shop", r"acme\shop", "..", "shop\nblog"] {
            assert!(Change::new(Some(name), &[], None).is_err(), "{name:?}");
        }
        assert_eq!(Change::new(Some(" .shop "), &[], None).unwrap().repository.unwrap(), ".shop");
        let commits =
            |id: &str, count| Change::new(None, &vec![id.into(); count], None).ok().map(|change| change.commits);
        assert_eq!(commits("ABC1234", MAX_COMMITS), Some(vec!["abc1234".into(); MAX_COMMITS]));
        for (id, count) in [("abc1234", MAX_COMMITS + 1), ("abc123", 1), ("not-a-commit", 1), (&"a".repeat(65), 1)] {
            assert_eq!(commits(id, count), None, "{count} of {id}");
        }
    }
}
