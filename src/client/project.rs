//! Where a project begins, and which files a path really leads to. Only the hook can see links and worktrees.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::git::Checkout;

pub struct Project {
    /// Paths are counted from here.
    pub root: PathBuf,
    pub checkout: Option<Checkout>,
}

impl Project {
    /// The project that begins at `folder`, even in the middle of a repository.
    pub fn at(folder: &Path) -> io::Result<Self> {
        if !folder.is_absolute() {
            // Paths of another system, such as `C:\project`, can only be compared as text.
            return Ok(Self { root: folder.to_owned(), checkout: None });
        }
        let root = real(folder)?;
        let checkout = Checkout::around(&root).next();
        Ok(Self { root, checkout })
    }

    /// The repository that holds `folder`, or else the folder itself.
    pub fn around(folder: &Path) -> io::Result<Self> {
        let project = Self::at(folder)?;
        Ok(Self { root: project.top().to_owned(), ..project })
    }

    pub fn here() -> io::Result<Self> {
        Self::around(&std::env::current_dir()?)
    }

    /// The top of its repository, or else its root.
    pub fn top(&self) -> &Path {
        self.checkout.as_ref().map_or(&self.root, |checkout| &checkout.top)
    }

    /// The innermost checkout that holds `path`. A folder that only poses as a worktree of the project is none.
    pub fn checkout_of(&self, path: &Path) -> Option<Checkout> {
        let poses = |found: &Checkout| {
            self.checkout.iter().any(|own| own.common_dir == found.common_dir && !found.is_worktree_of(own))
        };
        Checkout::around(path).find(|found| !poses(found))
    }

    /// The project's root in the worktree that holds `path`.
    pub fn root_for(&self, path: &Path) -> PathBuf {
        let in_worktree = self.checkout.as_ref().and_then(|own| {
            let worktree = Checkout::around(path).find(|checkout| checkout.is_worktree_of(own))?;
            Some(worktree.top.join(self.root.strip_prefix(&own.top).ok()?).components().collect())
        });
        in_worktree.unwrap_or_else(|| self.root.clone())
    }
}

/// Resolves `..` without looking at the disk.
pub fn tidied(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidied.pop()),
            _ => tidied.push(part),
        }
    }
    tidied
}

/// Follows every link, even to a file that does not exist yet.
pub fn real(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), path.parent(), path.components().next_back()) {
        (Err(error), Some(parent), Some(last)) if error.kind() == io::ErrorKind::NotFound => {
            let parent = real(parent)?;
            let path = tidied(&parent.join(last));
            fs::read_link(&path).map_or(Ok(path), |target| real(&parent.join(target)))
        }
        (found, ..) => found,
    }
}
