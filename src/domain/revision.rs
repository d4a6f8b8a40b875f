//! What a revision does to the approval that it goes back to.

use super::gate::ProposalInfo;
use super::{Draft, FilePath, Refusal, Scope, Status, same_id, without_anchor};

impl Draft {
    /// Makes it take an approval's place if it passes. A plan keeps that one's paths, so that no work is lost.
    ///
    /// A recorded plan is replaced only by a patch, which is its finished work up for review. An approval for another
    /// repository is left alone.
    pub fn superseding(mut self, ProposalInfo { name, status, terms, .. }: ProposalInfo) -> Result<Self, Refusal> {
        let is_patch = self.diff.patch.is_some();
        let is_same_repository = match (&terms.repository, &self.diff.repository) {
            (Some(old), Some(new)) => same_id(old, new),
            (None, Some(_)) => is_patch || !terms.in_workspace,
            (old, None) => old.is_none(),
        };
        if !is_same_repository || !(status == Status::Approved || (status == Status::Applied && is_patch)) {
            return Ok(self);
        }
        self.supersedes = Some(name.id);
        if !is_patch {
            let old = terms.files.map_or(terms.paths, |files| files.iter().map(|file| format!("./{file}")).collect());
            self.paths = Scope::parse(&joined(&old, &self.paths))?.patterns().to_vec();
        }
        Ok(self)
    }
}

/// An exclusion comes along with the paths that it narrowed, unless the revision asks for what it excludes.
fn joined(old: &[String], new: &[String]) -> Vec<String> {
    let is_asked_for = |exclusion: &str| {
        let scope = Scope::stored(vec![exclusion.to_owned()]);
        new.iter()
            .map(|it| without_anchor(it))
            .any(|it| it == without_anchor(exclusion) || scope.covers(&FilePath::new(it)))
    };
    let missing = || old.iter().filter(|pattern| !new.contains(pattern));
    let has_inclusions = missing().any(|pattern| !pattern.starts_with('!'));
    let kept = missing().filter(|it| it.strip_prefix('!').is_none_or(|it| has_inclusions && !is_asked_for(it)));
    kept.chain(new).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::testing::strings;

    #[test]
    fn a_plan_keeps_the_old_paths_and_the_exclusions_that_still_make_sense() {
        for (old, new, expected) in [
            ("/src/", "/docs/", "/src/ /docs/"),
            ("/src/", "/docs/ /src/", "/docs/ /src/"),
            ("/src/ !*.key", "", "/src/ !*.key"),
            ("/src/ !*.key", "/docs/", "/src/ !*.key /docs/"),
            ("/src/ !*.key", "/src/ /docs/", "/src/ /docs/"),
            ("/src/ !*.key", "/src/a.key", "/src/ /src/a.key"),
            ("/src/ !/src/db/", "/src/db/", "/src/ /src/db/"),
        ] {
            assert_eq!(joined(&strings(old), &strings(new)), strings(expected), "{old} + {new}");
        }
    }
}
