//! The boards whose files a tree holds.

use std::collections::BTreeMap;

use crate::domain::{PolicySet, ReceiptFile, ReceiptName, Serial, ShortId};
use crate::git::{self, Sandbox, TreeEntries, TreeEntry};
use crate::receipt::{self, BoardFile, PublicKey};

/// The newest sound file of each.
#[derive(Default, Clone)]
pub struct BoardFiles(BTreeMap<ShortId, BoardFile>);

impl BoardFiles {
    pub async fn files(sandbox: &Sandbox, tree: &str) -> Result<TreeEntries, git::Error> {
        sandbox.entries(tree, &[&format!("{}/", ReceiptFile::BOARDS)]).await
    }

    pub async fn in_tree(sandbox: &Sandbox, tree: &str) -> Result<Self, git::Error> {
        Self::read(sandbox, &Self::files(sandbox, tree).await?).await
    }

    pub async fn read(sandbox: &Sandbox, files: &TreeEntries) -> Result<Self, git::Error> {
        let named = files.iter().filter_map(|(path, entry)| match ReceiptFile::parse(path)? {
            ReceiptFile::Board(id, serial) => Some(((id, serial), (path, entry))),
            _ => None,
        });
        let mut boards = Self::default();
        for ((id, _), (path, entry)) in named.collect::<BTreeMap<_, _>>().into_iter().rev() {
            if !boards.0.contains_key(&id) {
                boards.extend(open(sandbox, path, entry).await?);
            }
        }
        Ok(boards)
    }

    pub fn extend(&mut self, boards: impl IntoIterator<Item = BoardFile>) {
        for board in boards {
            if !self.has(&board.id, board.serial) {
                self.0.insert(board.id.clone(), board);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &BoardFile> {
        self.0.values()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether that board's file is at least as new as that.
    pub fn has(&self, id: &ShortId, serial: Serial) -> bool {
        self.0.get(id).is_some_and(|board| board.serial >= serial)
    }

    pub fn has_key(&self, key: PublicKey) -> bool {
        self.iter().any(|board| board.key == key)
    }

    pub fn has_voided(&self, name: &ReceiptName) -> bool {
        self.iter().any(|board| board.void.contains(name))
    }

    pub fn policies(&self) -> Vec<PolicySet> {
        self.iter().map(|board| board.policies.clone().into()).collect()
    }
}

/// `None` unless it is signed with its own key, and lies under its own name.
pub async fn open(sandbox: &Sandbox, path: &str, entry: &TreeEntry) -> Result<Option<BoardFile>, git::Error> {
    let content = regular_file(sandbox, entry).await?;
    Ok(content.and_then(|content| BoardFile::open(&content).ok()).filter(|board| board.path() == path))
}

/// `None` for a link, a program, or more than a board would write.
pub async fn regular_file(sandbox: &Sandbox, entry: &TreeEntry) -> Result<Option<Vec<u8>>, git::Error> {
    if entry.mode == "100644" { sandbox.blob(&entry.id, receipt::MAX_FILE_BYTES).await } else { Ok(None) }
}
