//! Keeps a receipt that is not committed yet with its work. In a commit without that work, it would be spent for nothing.

use std::collections::BTreeSet;

use super::branch::Branch;
use super::folder::stage;
use crate::client::{Error, Worktree};
use crate::domain::gate::Approval;
use crate::domain::{ProposalId, ReceiptFile, ReceiptName, Status};
use crate::git::{FileChanges, Repository};
use crate::receipt::Receipt;

/// Leaves it in those that have some of its work.
pub async fn remove_from_other_worktrees(worktree: &Worktree, name: &ReceiptName) -> Result<(), Error> {
    for other in worktree.all().await?.iter().skip(1).filter(|other| other.git.has_file(&name.file())) {
        remove_unused(other, |found| found == name, |_| true, &[]).await?;
    }
    Ok(())
}

/// Takes out the plans whose work has not begun, but for those that are `used` or reach a file about to be `edited`.
/// A patch that was not made cannot land, and so needs no such care.
pub async fn remove_unused_plans(
    worktree: &Worktree,
    used: &BTreeSet<ProposalId>,
    edited: &[String],
) -> Result<(), Error> {
    remove_unused(worktree, |name| !used.contains(&name.id), |receipt| receipt.patch.is_none(), edited).await
}

/// Of the uncommitted receipts that pass both filters, takes out those that reach no file which the branch changes.
/// The hook waits for this, so names are checked before the branch is read, and receipts before the working tree.
async fn remove_unused(
    worktree: &Worktree,
    name_filter: impl Fn(&ReceiptName) -> bool,
    receipt_filter: impl Fn(&Receipt) -> bool,
    edited: &[String],
) -> Result<(), Error> {
    let (git, mut added) = (&worktree.git, uncommitted(&worktree.git).await?);
    added.retain(|path, _| ReceiptName::of_file(path).is_some_and(|name| name_filter(&name)));
    if added.is_empty() || is_merging(git) {
        return Ok(());
    }
    let branch = Branch::of(git, &worktree.config, None).await?;
    let mut receipts = branch.receipts_in(&branch.without_landed(added).await?).await?;
    receipts.retain(receipt_filter);
    let changed = if receipts.is_empty() { BTreeSet::new() } else { branch.changed_files().await? };
    for receipt in receipts {
        let approval = Approval::from(receipt.terms());
        if !changed.iter().chain(edited).any(|file| approval.includes(&worktree.repo_path(file))) {
            remove_uncommitted(git, &receipt.name).await?;
        }
    }
    Ok(())
}

/// Leaves these proposals' new receipts in the working files alone, where only `git add` takes them. Returns them.
pub async fn unstage(git: &Repository, ids: &[ProposalId]) -> Result<Vec<String>, Error> {
    let is_meant = |path: &String| match ReceiptFile::parse(path) {
        Some(ReceiptFile::Receipt(name) | ReceiptFile::Patch(name)) => ids.contains(&name.id) && !is_merging(git),
        _ => false,
    };
    let files: Vec<_> = uncommitted(git).await?.into_keys().filter(is_meant).collect();
    git.stage("--force-remove", &files).await?;
    Ok(files)
}

/// Takes it out unless it is committed. A newer board's file that came only for its sake goes with it.
pub async fn remove_uncommitted(git: &Repository, name: &ReceiptName) -> Result<(), Error> {
    let (mut own, others): (Vec<_>, Vec<_>) =
        uncommitted(git).await?.into_keys().partition(|path| name.files().contains(path));
    if own.is_empty() {
        return Ok(());
    }
    let staged = git.diff_index(ReceiptFile::BOARDS, git.empty_tree()).await?;
    let board_of = |path: &String| match ReceiptFile::parse(path)? {
        ReceiptFile::Board(id, _) => Some(id),
        _ => None,
    };
    let committed: Vec<_> = staged.keys().filter(|path| !others.contains(path)).filter_map(board_of).collect();
    if others.iter().all(|path| board_of(path).is_some_and(|id| committed.contains(&id))) {
        own.extend(others);
    }
    stage(git, &own.into_iter().map(|path| (path, None)).collect()).await
}

/// Whether the branch has the receipt of a plan that is still being worked on, and that covers these files.
pub async fn has_plan_for(worktree: &Worktree, files: &[String]) -> Result<bool, Error> {
    let branch = Branch::of(&worktree.git, &worktree.config, None).await?;
    let mut plans = branch.receipts_in(&branch.unlanded().await?).await?;
    plans.retain(|receipt| receipt.patch.is_none());
    if plans.is_empty() {
        return Ok(false);
    }
    let known = worktree.board.look_up(&plans.iter().map(|plan| plan.name.id).collect::<Vec<_>>(), false).await?;
    let is_open =
        |plan: &&Receipt| known.proposals.iter().any(|it| it.name == plan.name && it.status == Status::Approved);
    let approvals: Vec<_> = plans.iter().filter(is_open).map(|plan| Approval::from(plan.terms())).collect();
    let policies = known.policies.into();
    let is_covered = |path| approvals.iter().any(|approval| approval.covers(&path, &policies));
    Ok(files.iter().map(|file| worktree.repo_path(file)).all(is_covered))
}

/// What a merge has staged is the other side's.
fn is_merging(git: &Repository) -> bool {
    git.git_dir.join("MERGE_HEAD").exists()
}

/// The new files of `.voter` that are staged.
async fn uncommitted(git: &Repository) -> Result<FileChanges, Error> {
    let mut added = git.diff_index(ReceiptFile::FOLDER, &git.head().await?).await?;
    added.retain(|_, file| file.old.is_none());
    Ok(added)
}
