//! Holds the files that change against the approvals that count.

use std::collections::BTreeMap;

use super::patches::departures;
use super::{Cause, Problem};
use crate::client::Error;
use crate::domain::gate::Approval;
use crate::domain::patch::{Patch, is_valid_path};
use crate::domain::{Policy, PolicySet, ReceiptName, RepoPath, Time};
use crate::git::{Differences, Sandbox};

/// An approval that counts, with all that it takes to judge by it.
pub struct Permit {
    pub name: ReceiptName,
    pub approved_at: Time,
    pub approval: Approval,
    pub patch: Option<Vec<u8>>,
}

pub struct Judge<'a> {
    pub sandbox: &'a Sandbox,
    pub repository: &'a str,
    pub base: &'a str,
    /// From the base to the result, without receipts and trusted boards' files.
    pub differences: &'a Differences,
    /// Each board's policies. A file is free only if all of them free it.
    pub boards: &'a [PolicySet],
    /// Today's, if the board was asked.
    pub current: Option<&'a PolicySet>,
    pub exact: bool,
}

impl Judge<'_> {
    pub async fn problems(&self, permits: &[&Permit]) -> Result<Vec<Problem>, Error> {
        let (mut patches, plans): (Vec<&Permit>, Vec<_>) = permits.iter().partition(|permit| permit.patch.is_some());
        patches.sort_by_key(|permit| (permit.approved_at, &permit.name));
        let parse = || {
            patches
                .iter()
                .flat_map(|permit| &permit.patch)
                .map(|body| Patch::parse(body))
                .collect::<Result<Vec<_>, _>>()
        };
        let is_accepted = |file: &str| {
            let path = self.path(file);
            // A tree can be made by hand to hold `docs/../src/a.rs`.
            is_valid_path(file)
                && (self.is_free(&path) || !self.exact && plans.iter().any(|plan| self.covers(plan, &path)))
        };
        let found = departures(self.sandbox, self.base, self.differences, parse()?, is_accepted).await?;

        // Of several causes for one file, the later says more.
        let mut causes: BTreeMap<_, _> =
            found.files.iter().map(|file| (file.clone(), self.uncovered(file, &plans))).collect();
        for (place, (permit, patch)) in patches.iter().zip(parse()?).enumerate() {
            let (proposal, mut files) = (permit.name.id, patch.names());
            files.retain(|file| !is_accepted(file));
            let cause = if files.iter().all(|file| !self.differences.contains_key(*file)) {
                Cause::NotMade { proposal, receipt: permit.name.clone() }
            } else if found.unapplied.contains(&place) {
                Cause::DoesNotApply { proposal }
            } else {
                Cause::Differs { proposal }
            };
            for file in files {
                if let Some(policy) = self.unmet_policy(permit, &self.path(file)) {
                    causes.insert(file.to_owned(), Cause::Policy { proposal, policy: policy.name.clone() });
                } else if found.files.contains(file) {
                    causes.insert(file.to_owned(), cause.clone());
                }
            }
        }
        Ok(Problem::grouped(causes))
    }

    pub fn covers(&self, permit: &Permit, path: &RepoPath) -> bool {
        permit.approval.covers(path, self.current.unwrap_or(PolicySet::none()))
    }

    pub fn path(&self, file: &str) -> RepoPath {
        RepoPath::new(Some(self.repository), file)
    }

    fn is_free(&self, path: &RepoPath) -> bool {
        !self.boards.is_empty() && self.boards.iter().chain(self.current).all(|policies| policies.frees(&path.file))
    }

    fn unmet_policy<'a>(&'a self, permit: &'a Permit, path: &RepoPath) -> Option<&'a Policy> {
        permit.approval.unmet_policy(Some(&path.file), self.current.unwrap_or(PolicySet::none()))
    }

    /// Why no plan lets the file through.
    fn uncovered(&self, file: &str, plans: &[&Permit]) -> Cause {
        let path = self.path(file);
        match plans.iter().find(|plan| is_valid_path(file) && plan.approval.reaches(&path)) {
            Some(plan) => match self.unmet_policy(plan, &path) {
                Some(policy) => Cause::Policy { proposal: plan.name.id, policy: policy.name.clone() },
                None => Cause::NotExact { proposal: plan.name.id },
            },
            // Only a board's file that no trusted key signed gets this far.
            None if path.is_receipt_file() => Cause::Untrusted,
            None => Cause::NotCovered,
        }
    }
}
