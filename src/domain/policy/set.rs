//! A board's policies, ready for matching.

use super::Policy;
use crate::domain::scope::Region;
use crate::domain::{Draft, File, Scope};

#[derive(Debug, Default)]
pub struct PolicySet {
    policies: Vec<Policy>,
    /// Each with its place in `policies`.
    guarded: Vec<(usize, Region)>,
    free: Vec<Scope>,
}

impl From<Vec<Policy>> for PolicySet {
    fn from(policies: Vec<Policy>) -> Self {
        let (free, guarding): (Vec<_>, Vec<_>) =
            policies.iter().enumerate().partition(|(_, policy)| policy.approvals == 0);
        let guarded = guarding.into_iter().map(|(place, policy)| (place, Region::stored(&policy.paths))).collect();
        let free = free.into_iter().map(|(_, policy)| Scope::stored(policy.paths.clone())).collect();
        Self { policies, guarded, free }
    }
}

impl PolicySet {
    pub const NONE: &Self = &Self { policies: Vec::new(), guarded: Vec::new(), free: Vec::new() };

    pub fn all(&self) -> &[Policy] {
        &self.policies
    }

    /// Those whose files the draft's patch touches, or its paths point at.
    pub fn binding(&self, draft: &Draft) -> Vec<Policy> {
        let scope = Scope::stored(draft.paths.clone());
        let files = draft.change.patch.iter().flat_map(|patch| &patch.summary.files);
        let files: Vec<_> = files.map(|file| File::new(file)).collect();
        let binds = |region: &Region| region.is_named_by(&scope) || files.iter().any(|file| region.has(file));
        self.guarding().filter(|(_, region)| binds(region)).map(|(policy, _)| policy.clone()).collect()
    }

    /// Whether this file of a repository needs no vote.
    pub fn frees(&self, file: &File) -> bool {
        !file.may_configure_an_agent()
            && self.free.iter().any(|scope| scope.covers(file))
            && self.unmet(Some(file), &[]).is_none()
    }

    /// A policy that has the file, or may have one that cannot be told, and is not among those that bound an
    /// approval. One that was replaced since, under the same name, is another policy.
    pub fn unmet(&self, file: Option<&File>, bound: &[Policy]) -> Option<&Policy> {
        let may_have = |region: &Region| file.is_none_or(|file| region.has(file));
        self.guarding().find(|(policy, region)| may_have(region) && !bound.contains(policy)).map(|(policy, _)| policy)
    }

    fn guarding(&self) -> impl Iterator<Item = (&Policy, &Region)> {
        self.guarded.iter().map(|(place, region)| (&self.policies[*place], region))
    }
}
