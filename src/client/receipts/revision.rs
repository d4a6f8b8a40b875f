//! A patch that revises an approval stands for all the work that was done under it.

use super::Receipts;
use super::branch::Branch;
use super::folder::Files;
use crate::client::Error;
use crate::domain::gate::{Approval, Listing};
use crate::domain::{ProposalId, RepoPath, Status};
use crate::git::Changeset;

impl Receipts<'_> {
    /// What is uncommitted and, if the revision goes back to an approval, the commits that have not landed.
    pub async fn revision_of(&self, revised: ProposalId) -> Result<Changeset, Error> {
        let approval = match self.listing(Some(revised)).await? {
            Some(listing) if !listing.status.is_approval() => self.listing(listing.supersedes).await?,
            found => found,
        };
        let branch = Branch::of(self.git, self.main, None).await?;
        let mut start = None;
        if let Some(Listing { name, status, .. }) = approval.filter(|listing| listing.status.is_approval()) {
            // On a main branch with no remote, its own commits count until it is recorded.
            let first = self.git.last_commit_adding(&name.file()).await?;
            start = match first.filter(|_| branch.is_own_base && status == Status::Approved) {
                Some(first) => self.git.commit(&format!("{first}^")).await?,
                None => Some(branch.fork.clone()),
            };
        }
        Ok(branch.sandbox.uncommitted(start).await?)
    }

    /// The removal of a recorded plan's receipt, if this patch has all its work. The board voids only what is unrecorded.
    pub(super) async fn replaced_by(&self, patch: ProposalId, branch: &Branch<'_>) -> Result<Files, Error> {
        let Some(Listing { supersedes, terms, .. }) = self.listing(Some(patch)).await? else { return Ok(Files::new()) };
        let Some(Listing { name, status: Status::Applied, terms: plan, .. }) = self.listing(supersedes).await? else {
            return Ok(Files::new());
        };
        let (is_plan, plan, patch) = (plan.files.is_none(), Approval::from(plan), Approval::from(terms));
        let changed = branch.changed_files().await?;
        let mut paths = changed.iter().map(|file| RepoPath::new(Some(self.repository), file));
        let is_replaced = is_plan && paths.all(|path| patch.reaches(&path) || !plan.reaches(&path));
        let is_here = branch.unlanded().await?.contains_key(&name.file());
        Ok((is_replaced && is_here).then(|| (name.file(), None)).into_iter().collect())
    }

    async fn listing(&self, id: Option<ProposalId>) -> Result<Option<Listing>, Error> {
        let Some(id) = id else { return Ok(None) };
        Ok(self.board.listing(id).await?.map(|(listing, _)| listing))
    }
}
