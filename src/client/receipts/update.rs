//! `voter receipt`: gives a branch the receipts that it needs, and stages them.

use std::collections::BTreeSet;

use super::branch::Branch;
use super::folder::{FileUpdates, stage};
use super::select::select;
use crate::client::{Error, Worktree};
use crate::domain::gate::{Approval, ProposalInfo};
use crate::domain::{ProposalId, Status};
use crate::git::{FileChanges, Oid};

#[derive(Default)]
pub struct UpdateOptions<'a> {
    pub ids: &'a [ProposalId],
    /// The work is there to be judged. So a patch may replace older ones, and no `ids` means those of the caller's
    /// approvals that the branch needs.
    pub has_work: bool,
    /// What the branch is to be merged into, if not the main one.
    pub base: Option<Oid>,
    /// Only what is committed is meant to ship.
    pub is_committed: bool,
}

#[derive(Default)]
pub struct UpdateSummary {
    /// How the staged `.voter` differs from what it was.
    pub staged: Vec<String>,
    pub removed: Vec<String>,
    /// Those that were asked for, and that the base has.
    pub spent: Vec<ProposalId>,
}

pub async fn update(worktree: &Worktree, options: UpdateOptions<'_>) -> Result<UpdateSummary, Error> {
    let (Worktree { git, repository, config, board }, UpdateOptions { ids, has_work, base, is_committed }) =
        (worktree, options);
    // An agent waits for this, so git works while the board does.
    let receipts = async {
        let mut receipts = Vec::new();
        for &id in ids {
            receipts.push((id, board.receipt(id, repository).await?));
        }
        Ok::<_, Error>(receipts)
    };
    let (receipts, branch) = tokio::join!(receipts, Branch::of(git, config, base));
    let branch = &branch?;
    let (mut summary, mut files, mut brings_a_patch) = (UpdateSummary::default(), FileUpdates::new(), false);
    for (id, (name, fetched)) in receipts? {
        if branch.landed(&[name.file()]).await?.is_empty() {
            if fetched.contains_key(&name.patch_file()) {
                brings_a_patch = true;
                files.extend(plan_replaced_by(worktree, branch, id).await?.map(|file| (file, None)));
            }
            files.extend(fetched);
        } else if !branch.is_own_base {
            summary.spent.push(id);
        }
    }
    // Asked for last, so that it is no older than any of them.
    let (newest, before) = tokio::join!(board.board_file(), branch.staged());
    let ((board_file, signed), before) = (newest?, before?);
    files.insert(signed.path, Some(signed.content.into_bytes()));
    files.extend(branch.restorations(&before).await?);
    files.extend(branch.void_removals(&board_file, &before).await?);
    stage(git, &files).await?;

    if has_work && (ids.is_empty() || brings_a_patch) {
        stage(git, &Box::pin(select(worktree, branch, board_file, ids, is_committed)).await?).await?;
    }
    let after = branch.staged().await?;
    for path in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let staged = |own: &FileChanges, other: &FileChanges| {
            own.get(path).map_or_else(|| other[path].old.clone(), |it| it.new.clone())
        };
        match (staged(&before, &after), staged(&after, &before)) {
            (old, new) if old == new => {}
            (_, Some(_)) => summary.staged.push(path.clone()),
            (_, None) => summary.removed.push(path.clone()),
        }
    }
    Ok(summary)
}

/// The receipt of a recorded plan, if this patch revises it and has all its work. The board voids only what is unrecorded.
async fn plan_replaced_by(
    worktree: &Worktree,
    branch: &Branch<'_>,
    patch: ProposalId,
) -> Result<Option<String>, Error> {
    let Some(patch) = worktree.board.info(Some(patch)).await? else { return Ok(None) };
    let Some(ProposalInfo { name, status: Status::Applied, terms, .. }) = worktree.board.info(patch.supersedes).await?
    else {
        return Ok(None);
    };
    if terms.files.is_some() || !branch.unlanded().await?.contains_key(&name.file()) {
        return Ok(None);
    }
    let (plan, patch, changed) = (Approval::from(terms), Approval::from(patch.terms), branch.changed_files().await?);
    let mut paths = changed.iter().map(|file| worktree.repo_path(file));
    Ok(paths.all(|path| patch.includes(&path) || !plan.includes(&path)).then(|| name.file()))
}
