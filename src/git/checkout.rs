//! Finds checkouts by reading `.git`, for the hook, which has no time to ask git about each file.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Error, repository};

/// A folder of working files. Its paths hold no links, if the one that it was found from held none.
#[derive(Debug, Clone)]
pub struct Checkout {
    pub top: PathBuf,
    /// This worktree's own.
    pub git_dir: PathBuf,
    /// Shared by all worktrees.
    pub common_dir: PathBuf,
}

impl Checkout {
    /// The checkouts that hold `path`, innermost first.
    pub fn around(path: &Path) -> impl Iterator<Item = Self> {
        path.ancestors().filter_map(Self::at)
    }

    fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let git_dir = if dot_git.is_dir() { dot_git.canonicalize().ok()? } else { read_path(&dot_git, "gitdir: ")? };
        let common_dir = read_path(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        git_dir.join("HEAD").exists().then(|| Self { top: top.to_owned(), git_dir, common_dir })
    }

    pub async fn name(&self) -> Result<String, Error> {
        repository::name(&self.common_dir).await
    }

    /// Any folder can point at a repository, so the repository must point back.
    pub fn is_worktree_of(&self, other: &Self) -> bool {
        let dot_git = self.top.join(".git");
        let is_known = || dot_git == self.common_dir || read_path(&self.git_dir.join("gitdir"), "") == Some(dot_git);
        self.top == other.top || (self.common_dir == other.common_dir && is_known())
    }
}

/// The path that a file of git's names.
fn read_path(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    file.parent()?.join(text.strip_prefix(prefix)?.trim_end()).canonicalize().ok()
}
