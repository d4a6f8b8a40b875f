//! Holds the files that change against the approvals that count.

use std::collections::BTreeMap;

use super::patches::mismatches;
use super::violation::{Violation, ViolationKind};
use crate::client::Error;
use crate::domain::gate::Approval;
use crate::domain::patch::{Patch, is_valid_path};
use crate::domain::{Policy, PolicySet, ReceiptName, RepoPath, Time};
use crate::git::{FileChanges, Sandbox};

/// A receipt that counts, with its terms parsed and its patch unpacked.
pub struct LoadedReceipt {
    pub name: ReceiptName,
    pub approved_at: Time,
    pub approval: Approval,
    pub patch: Option<Vec<u8>>,
}

pub struct TreeChecker<'a> {
    pub sandbox: &'a Sandbox,
    pub repository: &'a str,
    pub base: &'a str,
    /// From the base to the result, without receipts and trusted boards' files.
    pub changes: &'a FileChanges,
    /// Each board's policies. A file is free only if all of them free it.
    pub boards: &'a [PolicySet],
    /// Today's, if the board was asked.
    pub current: Option<&'a PolicySet>,
    pub exact: bool,
}

impl TreeChecker<'_> {
    pub async fn violations(&self, receipts: &[&LoadedReceipt]) -> Result<Vec<Violation>, Error> {
        let (mut patches, plans): (Vec<&LoadedReceipt>, Vec<_>) =
            receipts.iter().partition(|loaded| loaded.patch.is_some());
        patches.sort_by_key(|loaded| (loaded.approved_at, &loaded.name));
        let bodies = patches.iter().flat_map(|loaded| &loaded.patch);
        let parse = || bodies.clone().map(|body| Patch::parse(body)).collect::<Result<Vec<_>, _>>();
        let is_accepted = |file: &str| {
            let path = self.path(file);
            // A tree can be made by hand to hold `docs/../src/a.rs`.
            is_valid_path(file)
                && (self.is_free(&path) || !self.exact && plans.iter().any(|plan| self.covers(plan, &path)))
        };
        let found = mismatches(self.sandbox, self.base, self.changes, parse()?, is_accepted).await?;

        // Of several causes for one file, the later says more.
        let mut kinds: BTreeMap<_, _> =
            found.files.iter().map(|file| (file.clone(), self.uncovered(file, &plans))).collect();
        for (index, (loaded, patch)) in patches.iter().zip(parse()?).enumerate() {
            let (proposal, mut files) = (loaded.name.id, patch.names());
            files.retain(|file| !is_accepted(file));
            let kind = if files.iter().all(|file| !self.changes.contains_key(*file)) {
                ViolationKind::NotMade { proposal, receipt: loaded.name.clone() }
            } else if found.unapplied.contains(&index) {
                ViolationKind::DoesNotApply { proposal }
            } else {
                ViolationKind::Differs { proposal }
            };
            for file in files {
                if let Some(policy) = self.unmet_policy(loaded, &self.path(file)) {
                    kinds.insert(file.to_owned(), ViolationKind::Policy { proposal, policy: policy.name.clone() });
                } else if found.files.contains(file) {
                    kinds.insert(file.to_owned(), kind.clone());
                }
            }
        }
        Ok(Violation::grouped(kinds))
    }

    pub fn covers(&self, loaded: &LoadedReceipt, path: &RepoPath) -> bool {
        loaded.approval.covers(path, self.current.unwrap_or(PolicySet::none()))
    }

    pub fn path(&self, file: &str) -> RepoPath {
        RepoPath::new(Some(self.repository), file)
    }

    fn is_free(&self, path: &RepoPath) -> bool {
        !self.boards.is_empty() && self.boards.iter().chain(self.current).all(|policies| policies.exempts(&path.file))
    }

    fn unmet_policy<'a>(&'a self, loaded: &'a LoadedReceipt, path: &RepoPath) -> Option<&'a Policy> {
        loaded.approval.unmet_policy(Some(&path.file), self.current.unwrap_or(PolicySet::none()))
    }

    /// Why no plan lets the file through.
    fn uncovered(&self, file: &str, plans: &[&LoadedReceipt]) -> ViolationKind {
        let path = self.path(file);
        match plans.iter().find(|plan| is_valid_path(file) && plan.approval.includes(&path)) {
            Some(plan) => match self.unmet_policy(plan, &path) {
                Some(policy) => ViolationKind::Policy { proposal: plan.name.id, policy: policy.name.clone() },
                None => ViolationKind::NotExact { proposal: plan.name.id },
            },
            // Only a board's file that no trusted key signed gets this far.
            None if path.is_receipt_file() => ViolationKind::Untrusted,
            None => ViolationKind::NotCovered,
        }
    }
}
