//! Which file is meant. The hook, a record and `verify` all ask their questions of one of these.

use super::{FilePath, ReceiptFile, same_id};

/// A repository, and a path from its root.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RepoPath {
    /// `None` for a file in no repository, whose path counts from the project's root.
    pub repository: Option<String>,
    pub file: FilePath,
}

/// What an agent is about to change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    File(RepoPath),
    /// An absolute path, with no root to measure it from.
    Unrooted(FilePath),
    /// An edit of files that cannot be told.
    UnknownFiles {
        repository: Option<String>,
    },
    /// A shell command, whose effects cannot be known.
    Command {
        repository: Option<String>,
    },
}

impl RepoPath {
    pub fn new(repository: Option<&str>, path: &str) -> Self {
        Self { repository: repository.map(str::to_owned), file: FilePath::new(path) }
    }

    /// The same file, from the folder that holds its repository.
    pub fn in_workspace(&self) -> FilePath {
        self.repository
            .as_ref()
            .map_or_else(|| self.file.clone(), |name| FilePath::new(&format!("{name}/{}", self.file.path)))
    }

    /// Voter writes these itself, and `verify` goes by their signatures. So writing one is no edit.
    pub fn is_receipt_file(&self) -> bool {
        ReceiptFile::parse(&self.file.path).is_some()
    }
}

/// Whether what is meant for one repository, or for any, holds in the `actual` one. Forges ignore a name's case.
pub fn applies_to(meant: Option<&str>, actual: Option<&str>) -> bool {
    meant.is_none_or(|meant| actual.is_some_and(|actual| same_id(meant, actual)))
}
