//! Keeps a receipt that is not committed yet with its work. In a commit without that work, it would be spent for nothing.

use std::collections::BTreeSet;

use super::Receipts;
use super::branch::Branch;
use super::folder::stage;
use crate::client::Error;
use crate::domain::gate::Approval;
use crate::domain::{ProposalId, ReceiptFile, ReceiptName, RepoPath, Status};
use crate::git::{FileChanges, Repository};
use crate::receipt::Receipt;

impl Receipts<'_> {
    /// Takes it out of each other worktree that has none of its work.
    pub async fn gather(&self, name: &ReceiptName) -> Result<(), Error> {
        for git in self.git.worktrees().await?.iter().skip(1).filter(|git| git.has_file(&name.file())) {
            Receipts { git, ..*self }.take_back_unused(|other| other == name, |_| true, &[]).await?;
        }
        Ok(())
    }

    /// Takes out the plans whose work has not begun, but for those that are `used` or reach a file about to be `edited`.
    /// A patch that was not made cannot land, and so needs no such care.
    pub async fn set_aside(&self, used: &BTreeSet<ProposalId>, edited: &[String]) -> Result<(), Error> {
        self.take_back_unused(|name| !used.contains(&name.id), |receipt| receipt.patch.is_none(), edited).await
    }

    /// Of the uncommitted receipts that are meant, takes out those that reach no file which the branch changes.
    /// The hook waits for this, so names are checked before the branch is read, and receipts before the working tree.
    async fn take_back_unused(
        &self,
        is_named: impl Fn(&ReceiptName) -> bool,
        is_meant: impl Fn(&Receipt) -> bool,
        edited: &[String],
    ) -> Result<(), Error> {
        let mut added = uncommitted(self.git).await?;
        added.retain(|path, _| ReceiptName::of_file(path).is_some_and(|name| is_named(&name)));
        // What a merge has staged is the other side's.
        if added.is_empty() || self.git.git_dir.join("MERGE_HEAD").exists() {
            return Ok(());
        }
        let branch = Branch::of(self.git, self.main, None).await?;
        let landed = branch.landed(added.keys()).await?;
        added.retain(|path, _| !landed.contains(path));
        let meant: Vec<_> = branch.receipts_in(&added).await?.into_iter().filter(is_meant).collect();
        let changed = if meant.is_empty() { BTreeSet::new() } else { branch.changed_files().await? };
        for receipt in meant {
            let approval = Approval::from(receipt.terms());
            if !changed.iter().chain(edited).any(|file| approval.reaches(&RepoPath::new(Some(self.repository), file))) {
                self.take_back(&receipt.name).await?;
            }
        }
        Ok(())
    }

    /// Leaves these proposals' new receipts in the working files alone, where only `git add` takes them. Returns them.
    pub async fn unstage(&self, ids: &[ProposalId]) -> Result<Vec<String>, Error> {
        let is_meant = |path: &String| matches!(ReceiptFile::parse(path), Some(ReceiptFile::Receipt(name) | ReceiptFile::Patch(name)) if ids.contains(&name.id));
        let is_merging = self.git.git_dir.join("MERGE_HEAD").exists();
        let files: Vec<_> =
            uncommitted(self.git).await?.into_keys().filter(|path| !is_merging && is_meant(path)).collect();
        self.git.stage("--force-remove", &files.iter().collect::<Vec<_>>()).await?;
        Ok(files)
    }

    /// Takes it out unless it is committed. A newer board's file that came only for its sake goes with it.
    pub async fn take_back(&self, name: &ReceiptName) -> Result<(), Error> {
        let (mut own, others): (Vec<_>, Vec<_>) =
            uncommitted(self.git).await?.into_keys().partition(|path| [name.file(), name.patch_file()].contains(path));
        if own.is_empty() {
            return Ok(());
        }
        let staged = self.git.diff_index(ReceiptFile::BOARDS, self.git.empty_tree()).await?;
        let board_of = |path: &String| match ReceiptFile::parse(path)? {
            ReceiptFile::Board(id, _) => Some(id),
            _ => None,
        };
        let committed: Vec<_> = staged.keys().filter(|path| !others.contains(path)).filter_map(board_of).collect();
        if others.iter().all(|path| board_of(path).is_some_and(|id| committed.contains(&id))) {
            own.extend(others);
        }
        stage(self.git, &own.into_iter().map(|path| (path, None)).collect()).await
    }

    /// Whether the branch has the receipt of a plan that is still being worked on, and that covers these files.
    pub async fn has_plan_for(&self, files: &[String]) -> Result<bool, Error> {
        let branch = Branch::of(self.git, self.main, None).await?;
        let mut plans = branch.receipts_in(&branch.unlanded().await?).await?;
        plans.retain(|receipt| receipt.patch.is_none());
        if plans.is_empty() {
            return Ok(false);
        }
        let known = self.board.look_up(&plans.iter().map(|plan| plan.name.id).collect::<Vec<_>>(), false).await?;
        let is_open =
            |plan: &&Receipt| known.proposals.iter().any(|it| it.name == plan.name && it.status == Status::Approved);
        let approvals: Vec<_> = plans.iter().filter(is_open).map(|plan| Approval::from(plan.terms())).collect();
        let policies = known.policies.into();
        let is_covered = |path| approvals.iter().any(|approval| approval.covers(&path, &policies));
        Ok(files.iter().map(|file| RepoPath::new(Some(self.repository), file)).all(is_covered))
    }
}

/// The new files of `.voter` that are staged.
async fn uncommitted(git: &Repository) -> Result<FileChanges, Error> {
    let mut added = git.diff_index(ReceiptFile::FOLDER, &git.head().await?).await?;
    added.retain(|_, file| file.old.is_none());
    Ok(added)
}
