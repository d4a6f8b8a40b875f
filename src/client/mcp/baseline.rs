//! Which worktree a proposal's work is in, by what has changed in each since before the work.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::domain::ReceiptName;
use crate::git::{self, Oid, Repository, Snapshot};

/// Every worktree at a proposal's approval or, until that is heard, as it was made.
pub struct Baseline {
    /// By their folders in git's, with the project's own first.
    snapshots: Vec<(PathBuf, Snapshot)>,
    pub is_at_approval: bool,
}

/// A worktree, and what was edited there if there is a baseline.
pub struct Site {
    pub git: Repository,
    pub edits: Option<Edits>,
}

pub struct Edits {
    pub since: SystemTime,
    /// Its commit at that time.
    pub head: Option<Oid>,
    /// Those that the approval reaches.
    pub own: BTreeSet<String>,
    pub others: Vec<String>,
}

impl Baseline {
    pub async fn take(worktrees: &[Repository], is_at_approval: bool) -> Result<Self, git::Error> {
        let take =
            async |git: &Repository| Ok::<_, git::Error>((git.git_dir.clone(), Snapshot::take(git, None).await?));
        Ok(Self { snapshots: futures_util::future::try_join_all(worktrees.iter().map(take)).await?, is_at_approval })
    }

    async fn edits(&self, git: &Repository, reaches: &impl Fn(&str) -> bool) -> Result<Edits, git::Error> {
        let new;
        let before = if let Some((_, snapshot)) = self.snapshots.iter().find(|(folder, _)| *folder == git.git_dir) {
            snapshot
        } else {
            new = self.snapshots[0].1.for_new_worktree(git).await?;
            &new
        };
        let edits = Snapshot::take(git, Some(before)).await?.edits_since(before, git).await?;
        let (own, others): (Vec<_>, _) = edits.into_keys().partition(|file| reaches(file));
        Ok(Edits { since: before.taken_at, head: before.head.clone(), own: own.into_iter().collect(), others })
    }
}

impl Site {
    /// The worktree that is at the given commit, or else one with edits that the approval reaches, or else the one that
    /// has its receipt. Among equals it is the first, which is the project's own.
    pub async fn find(
        worktrees: &[Repository],
        baseline: Option<&Baseline>,
        name: &ReceiptName,
        commit: Option<&str>,
        reaches: impl Fn(&str) -> bool,
    ) -> Result<Option<Self>, git::Error> {
        let mut sites = Vec::new();
        for git in worktrees {
            let edits = match baseline {
                Some(baseline) => Some(baseline.edits(git, &reaches).await?),
                None => None,
            };
            let is_at_commit = match commit {
                Some(commit) => git.commit("HEAD").await?.is_some_and(|head| head.starts_with(commit)),
                None => false,
            };
            let has_work = edits.as_ref().is_some_and(|edits| !edits.own.is_empty());
            sites.push(((is_at_commit, has_work, git.has_file(&name.file())), Self { git: git.clone(), edits }));
        }
        Ok(sites.into_iter().rev().max_by_key(|(rank, _)| *rank).map(|(_, site)| site))
    }
}
