//! What most commands work on.

use std::time::Duration;

use super::{BoardClient, Config, Error, Flags};
use crate::domain::RepoPath;
use crate::git::{self, Repository};

/// One worktree of a repository, and the board that votes on it.
#[derive(Clone)]
pub struct Worktree {
    pub git: Repository,
    /// Its name on the board.
    pub repository: String,
    pub config: Config,
    pub board: BoardClient,
}

impl Worktree {
    /// `timeout` is for each request.
    pub async fn new(git: Repository, flags: &Flags, config: Config, timeout: Duration) -> Result<Self, Error> {
        let board = flags.board(&config, timeout)?;
        Ok(Self { repository: flags.repository_name(&config, &git).await?, git, config, board })
    }

    /// All of its repository's, with this one first.
    pub async fn all(&self) -> Result<Vec<Self>, git::Error> {
        Ok(self.git.worktrees().await?.into_iter().map(|git| Self { git, ..self.clone() }).collect())
    }

    pub fn repo_path(&self, file: &str) -> RepoPath {
        RepoPath::new(Some(&self.repository), file)
    }
}
