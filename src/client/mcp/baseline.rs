//! Which worktree a proposal's work is in, by what has changed in each since before the work.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::client::Worktree;
use crate::git::{self, Oid, Repository, Snapshot};

/// Every worktree at a proposal's approval or, until that is heard, as it was made.
pub struct Baseline {
    /// By their folders in git's, with the project's own first.
    snapshots: Vec<(PathBuf, Snapshot)>,
    pub is_at_approval: bool,
}

/// What was edited in one worktree since then.
pub struct Edits {
    pub since: SystemTime,
    /// Its commit at that time.
    pub head: Option<Oid>,
    /// Those that the approval reaches.
    pub own: BTreeSet<String>,
    pub others: Vec<String>,
}

impl Baseline {
    pub async fn take(worktrees: &[Worktree], is_at_approval: bool) -> Result<Self, git::Error> {
        let take = async |Worktree { git, .. }: &Worktree| {
            Ok::<_, git::Error>((git.git_dir.clone(), Snapshot::take(git, None).await?))
        };
        Ok(Self { snapshots: futures_util::future::try_join_all(worktrees.iter().map(take)).await?, is_at_approval })
    }

    pub async fn edits(&self, git: &Repository, includes: impl Fn(&str) -> bool) -> Result<Edits, git::Error> {
        let new;
        let before = if let Some((_, snapshot)) = self.snapshots.iter().find(|(folder, _)| *folder == git.git_dir) {
            snapshot
        } else {
            new = self.snapshots[0].1.for_new_worktree(git).await?;
            &new
        };
        let edits = Snapshot::take(git, Some(before)).await?.edits_since(before, git).await?;
        let (own, others): (Vec<_>, _) = edits.into_keys().partition(|file| includes(file));
        Ok(Edits { since: before.taken_at, head: before.head.clone(), own: own.into_iter().collect(), others })
    }
}
