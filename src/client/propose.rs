//! What `voter propose` sends. Git makes the diff, so that no model retypes it.

use super::receipts::Branch;
use super::{Error, Worktree};
use crate::domain::gate::ProposalInfo;
use crate::domain::patch::Patch;
use crate::domain::{ProposalId, Status};
use crate::git::{Changeset, Oid, Sandbox};

/// The commits of `range`, or else what is uncommitted.
pub async fn changeset(
    worktree: &Worktree,
    range: Option<&str>,
    revises: Option<ProposalId>,
) -> Result<Changeset, Error> {
    let sandbox = Sandbox::new(&worktree.git)?;
    let changeset = match range {
        Some(range) => sandbox.committed(range).await?,
        None => sandbox.uncommitted(start_of_revised(worktree, revises).await?).await?,
    };
    if changeset.diff.is_empty() {
        return Err(Error::NoChange);
    }
    Patch::parse(&changeset.diff)?;
    Ok(changeset)
}

/// A patch that goes back to an approval stands for all the work under that, and so for the commits that have not landed.
async fn start_of_revised(
    Worktree { git, config, board, .. }: &Worktree,
    revised: Option<ProposalId>,
) -> Result<Option<Oid>, Error> {
    let approval = match board.info(revised).await? {
        Some(info) if !info.status.is_approval() => board.info(info.supersedes).await?,
        found => found,
    };
    let Some(ProposalInfo { name, status, .. }) = approval.filter(|it| it.status.is_approval()) else {
        return Ok(None);
    };
    let branch = Branch::of(git, config, None).await?;
    // On a main branch with no remote, its own commits count until it is recorded.
    Ok(match git.last_commit_adding(&name.file()).await?.filter(|_| branch.is_own_base && status == Status::Approved) {
        Some(first) => git.commit(&format!("{first}^")).await?,
        None => Some(branch.merge_base),
    })
}
