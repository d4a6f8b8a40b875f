//! Whether an approval covers a file: for the hook, for a record and for `verify`.

use serde::{Deserialize, Serialize};

use super::{FilePath, Policy, PolicySet, ProposalId, ReceiptName, RepoPath, Scope, Status, Target, Time, applies_to};

/// All of a proposal that says what it covers, as it is stored and sent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Terms {
    pub id: ProposalId,
    pub repository: Option<String>,
    pub paths: Vec<String>,
    /// Its paths start with a repository's name, as in WithVibe those of a plan that names none do.
    pub in_workspace: bool,
    /// Those of its patch. A plan has none.
    pub files: Option<Vec<String>>,
    /// Those that bound it.
    pub policies: Vec<Policy>,
    /// Policies that stood when it was approved. They hold for it even where they are no longer known.
    pub former_policies: Vec<Policy>,
}

/// A proposal's terms, and how it stands.
#[derive(Serialize, Deserialize)]
pub struct ProposalInfo {
    pub name: ReceiptName,
    pub status: Status,
    pub resolved_at: Option<Time>,
    pub supersedes: Option<ProposalId>,
    pub terms: Terms,
}

impl ProposalInfo {
    pub fn has_receipt(&self) -> bool {
        self.terms.files.is_some() || !self.terms.paths.is_empty()
    }
}

/// Terms, ready for matching.
#[derive(Debug)]
pub struct Approval {
    pub id: ProposalId,
    pub repository: Option<String>,
    pub in_workspace: bool,
    extent: Extent,
    /// By name.
    policies: Vec<Policy>,
    former_policies: PolicySet,
}

#[derive(Debug)]
enum Extent {
    Plan(Scope),
    /// Exact names, sorted.
    Patch(Vec<String>),
}

/// Why an approval does not cover a file that it has.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle<'a> {
    OtherRepository(&'a str),
    Policy(&'a Policy),
}

impl From<Terms> for Approval {
    fn from(Terms { id, repository, paths, in_workspace, files, mut policies, former_policies }: Terms) -> Self {
        policies.sort_by(|one, other| one.name.cmp(&other.name));
        let extent = match files {
            Some(mut files) => {
                files.sort();
                Extent::Patch(files)
            }
            None => Extent::Plan(Scope::stored(paths)),
        };
        Self { id, repository, in_workspace, extent, policies, former_policies: former_policies.into() }
    }
}

impl Approval {
    /// The one answer to "does this approval cover this file?". No policy may have it, of these or of those that
    /// stood at the approval, unless that one bound the approval.
    pub fn covers(&self, path: &RepoPath, policies: &PolicySet) -> bool {
        self.includes(path) && self.unmet_policy(Some(&path.file), policies).is_none()
    }

    /// `file` is `None` if it cannot be told.
    pub fn unmet_policy<'a>(&'a self, file: Option<&FilePath>, policies: &'a PolicySet) -> Option<&'a Policy> {
        // One that was replaced since, under the same name, is another policy.
        let did_bind = |policy: &Policy| {
            self.policies.binary_search_by(|it| it.name.cmp(&policy.name)).is_ok_and(|at| self.policies[at] == *policy)
        };
        [&self.former_policies, policies].into_iter().find_map(|all| all.unmet(file, did_bind))
    }

    /// Whether its paths or its patch have this file, whatever the policies say.
    pub fn includes(&self, path: &RepoPath) -> bool {
        self.applies_to(path.repository.as_deref()) && self.has(path)
    }

    fn has(&self, path: &RepoPath) -> bool {
        match &self.extent {
            Extent::Patch(files) => files.binary_search(&path.file.path).is_ok(),
            Extent::Plan(scope) if self.in_workspace => scope.covers(&path.in_workspace()),
            Extent::Plan(scope) => scope.covers(&path.file),
        }
    }

    /// Like [`Approval::covers`], for the hook, which is not always told a file.
    pub fn allows(&self, target: &Target, policies: &PolicySet) -> bool {
        let covers_all = || self.is_unlimited() && self.unmet_policy(None, policies).is_none();
        match target {
            Target::File(path) => self.covers(path, policies),
            Target::Command { repository: None } => true,
            Target::Command { repository } => self.applies_to(repository.as_deref()),
            Target::UnknownFiles { repository } => self.applies_to(repository.as_deref()) && covers_all(),
            Target::Unrooted(file) => self.applies_to(None) && !file.configures_the_gate() && covers_all(),
        }
    }

    pub fn applies_to(&self, repository: Option<&str>) -> bool {
        applies_to(self.repository.as_deref(), repository)
    }

    /// Whether it says what it covers, and so has a receipt.
    pub fn has_scope(&self) -> bool {
        !self.is_unlimited()
    }

    fn is_unlimited(&self) -> bool {
        matches!(&self.extent, Extent::Plan(scope) if scope.is_unlimited())
    }

    /// Roughly, in bytes of memory.
    pub fn weight(&self) -> usize {
        match &self.extent {
            Extent::Plan(scope) => scope.weight(),
            Extent::Patch(files) => files.iter().map(|file| size_of::<String>() + file.len()).sum(),
        }
    }

    /// `None` also if it has nothing to do with the file.
    pub fn obstacle<'a>(&'a self, path: &RepoPath, policies: &'a PolicySet) -> Option<Obstacle<'a>> {
        if self.includes(path) {
            self.unmet_policy(Some(&path.file), policies).map(Obstacle::Policy)
        } else {
            self.repository.as_deref().filter(|_| self.has(path)).map(Obstacle::OtherRepository)
        }
    }
}

#[cfg(test)]
impl Terms {
    /// A plan that no policy bound.
    pub fn for_tests(id: ProposalId, repository: Option<&str>, paths: &str) -> Self {
        let (repository, paths) = (repository.map(Into::into), super::testing::strings(paths));
        Self {
            id,
            repository,
            paths,
            in_workspace: false,
            files: None,
            policies: Vec::new(),
            former_policies: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests;
