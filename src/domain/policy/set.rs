//! A board's policies, ready for matching.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use super::Policy;
use crate::domain::scope::PolicyMatcher;
use crate::domain::{Draft, FilePath, ReceiptFile, Scope};

#[derive(Debug, Default)]
pub struct PolicySet {
    policies: Vec<Policy>,
    /// Made when first needed. Each policy is known by its place in `policies`.
    compiled: OnceLock<Compiled>,
}

#[derive(Debug, Default)]
struct Compiled {
    guarded: PolicyMatcher,
    free: PolicyMatcher,
}

impl From<Vec<Policy>> for PolicySet {
    fn from(policies: Vec<Policy>) -> Self {
        Self { policies, compiled: OnceLock::new() }
    }
}

impl PolicySet {
    pub fn none() -> &'static Self {
        static NONE: LazyLock<PolicySet> = LazyLock::new(PolicySet::default);
        &NONE
    }

    pub fn all(&self) -> &[Policy] {
        &self.policies
    }

    /// The places of those whose files the draft's patch touches, or its paths point at.
    pub fn binding(&self, draft: &Draft) -> BTreeSet<usize> {
        let files = draft.diff.patch.as_ref().map_or(&[][..], |patch| &patch.summary.files);
        self.compiled().guarded.touched_by(&Scope::stored(draft.paths.clone()), files)
    }

    /// Whether a change to this file of a repository must be approved. Voter writes receipts itself.
    pub fn needs_vote(&self, file: &FilePath) -> bool {
        ReceiptFile::parse(&file.path).is_none() && !self.exempts(file)
    }

    /// Whether a policy frees this file of a repository from the vote.
    pub fn exempts(&self, file: &FilePath) -> bool {
        !file.may_configure_an_agent()
            && !self.compiled().free.matching(file, |_| true).is_empty()
            && self.unmet(Some(file), |_| false).is_none()
    }

    /// A policy that has the file, or may have one that cannot be told, and did not bind an approval.
    pub fn unmet(&self, file: Option<&FilePath>, did_bind: impl Fn(&Policy) -> bool) -> Option<&Policy> {
        let Some(file) = file else { return self.policies.iter().find(|it| it.approvals != 0 && !did_bind(it)) };
        let guarding = self.compiled().guarded.matching(file, |_| true);
        guarding.into_iter().map(|index| &self.policies[index]).find(|policy| !did_bind(policy))
    }

    fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| {
            let mut compiled = Compiled::default();
            for (index, policy) in self.policies.iter().enumerate() {
                match policy.approvals {
                    0 => compiled.free.add_free(index, &policy.paths),
                    _ => compiled.guarded.add_guarded(index, &policy.paths),
                }
            }
            compiled
        })
    }
}
