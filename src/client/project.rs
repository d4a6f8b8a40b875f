//! Where a project begins, and which files a path really leads to. Only the hook can see links and worktrees.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::git::Checkout;

#[derive(Clone)]
pub struct Project {
    /// The top of its repository, if it has one. Paths are counted from here.
    pub root: PathBuf,
    pub checkout: Option<Checkout>,
}

impl Project {
    /// The repository that holds `folder`, or else the folder itself.
    pub fn around(folder: &Path) -> io::Result<Self> {
        if !folder.is_absolute() {
            // Paths of another system, such as `C:\project`, can only be compared as text.
            return Ok(Self { root: folder.to_owned(), checkout: None });
        }
        let folder = resolve_links(folder)?;
        let checkout = Checkout::around(&folder).next();
        Ok(Self { root: checkout.as_ref().map_or(folder, |checkout| checkout.top.clone()), checkout })
    }

    pub fn here() -> io::Result<Self> {
        Self::around(&std::env::current_dir()?)
    }

    /// Whether that is one of the project's worktrees.
    pub fn owns(&self, checkout: &Checkout) -> bool {
        self.checkout.as_ref().is_some_and(|own| checkout.is_worktree_of(own))
    }

    /// The innermost checkout that holds `path`. A folder that only poses as a worktree of the project is none.
    pub fn checkout_of(&self, path: &Path) -> Option<Checkout> {
        let is_forged = |found: &Checkout| {
            self.checkout.iter().any(|own| own.common_dir == found.common_dir && !found.is_worktree_of(own))
        };
        Checkout::around(path).find(|found| !is_forged(found))
    }

    /// The project's root in the worktree that holds `path`.
    pub fn root_for(&self, path: &Path) -> PathBuf {
        Checkout::around(path).find(|found| self.owns(found)).map_or_else(|| self.root.clone(), |found| found.top)
    }
}

/// Resolves `..` without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}

/// Follows every link, even to a file that does not exist yet.
pub fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), path.parent(), path.components().next_back()) {
        (Err(error), Some(parent), Some(last)) if error.kind() == io::ErrorKind::NotFound => {
            let parent = resolve_links(parent)?;
            let path = normalize(&parent.join(last));
            fs::read_link(&path).map_or(Ok(path), |target| resolve_links(&parent.join(target)))
        }
        (found, ..) => found,
    }
}
