//! `voter verify`: whether the team approved the tree that a base would become.
//!
//! It rests on signatures and on git's trees. No commit and no message has a say.
//!
//! A range can fail although each merge in it passed, as when a patch renames a file that a plan had changed.

mod boards;
mod patches;
mod receipts;
mod tree;
mod violation;

use std::collections::BTreeSet;

pub use boards::BoardFiles;
pub(super) use patches::mismatches;
pub(super) use receipts::ReceiptReader;
pub(super) use tree::{LoadedReceipt, TreeChecker};
pub use violation::{Violation, ViolationKind};

use super::{BoardClient, Error};
use crate::domain::{PolicySet, ReceiptFile, Status};
use crate::git::{FileChanges, Merge, Sandbox, TreeEntries};
use crate::receipt::{BoardFile, Receipt};
use receipts::NewReceipts;

pub struct Verifier<'a> {
    pub sandbox: &'a Sandbox,
    /// A commit, or the empty tree.
    pub base: &'a str,
    pub repository: &'a str,
    pub trusted: &'a BoardFiles,
    /// The boards' files that the base holds.
    pub board_files: &'a TreeEntries,
    /// The one to ask whether the approvals still stand.
    pub board: Option<&'a BoardClient>,
    /// Accepts no plans.
    pub exact: bool,
    pub rebase: bool,
}

#[derive(Default)]
pub struct Verification {
    /// In the order of their approval.
    pub approvals: Vec<Receipt>,
    pub violations: Vec<Violation>,
}

impl Verifier<'_> {
    /// `merge` is that of the base and `head`.
    pub async fn run(&self, head: &str, merge: Merge) -> Result<Verification, Error> {
        let mut result = self.check(&merge).await?;
        if self.rebase && result.violations.is_empty() {
            for rebased in self.sandbox.rebases(self.base, head).await?.iter().filter(|rebased| **rebased != merge) {
                let found = self.check(rebased).await?.violations;
                result.violations.extend(found.into_iter().map(|it| Violation { after_rebase: true, ..it }));
            }
            result.violations.dedup();
        }
        Ok(result)
    }

    async fn check(&self, merge: &Merge) -> Result<Verification, Error> {
        let tree = match merge {
            Merge::Clean(tree) => tree,
            Merge::Conflict(files) => {
                let violations = vec![Violation::new(ViolationKind::Conflict, files.clone())];
                return Ok(Verification { approvals: Vec::new(), violations });
            }
        };
        let Self { sandbox, base, repository, trusted, exact, .. } = *self;
        let mut changes = sandbox.diff_tree(base, tree).await?;
        if changes.is_empty() {
            return Ok(Verification::default());
        }
        if trusted.is_empty() {
            return Err(Error::NoTrustedKey);
        }
        let (boards, mut missing) = self.boards_after(&mut changes).await?;
        let mut found = ReceiptReader { sandbox, repository, trusted, boards: &boards }.read(&changes).await?;
        let lacking = found.valid.iter().map(|(receipt, _)| receipt).filter(|it| !boards.has(&it.board, it.serial));
        missing.extend(lacking.map(|receipt| ReceiptFile::Board(receipt.board.clone(), receipt.serial).to_string()));
        found
            .violations
            .extend(Violation::grouped(missing.into_iter().map(|file| (file, ViolationKind::MissingBoard))));

        let current = match self.board {
            Some(board) => ask_board(board, &mut found, &changes).await.map(Some),
            None => Ok(None),
        };
        changes.retain(|path, _| {
            !matches!(ReceiptFile::parse(path), Some(ReceiptFile::Receipt(_) | ReceiptFile::Patch(_)))
        });
        let (changes, boards) = (&changes, &boards.policies());
        let today = current.as_ref().ok().and_then(Option::as_ref);
        let checker = TreeChecker { sandbox, repository, base, changes, boards, current: today, exact };
        let NewReceipts { valid, mut violations } = found;
        violations.extend(checker.violations(&valid.iter().map(|(_, loaded)| loaded).collect::<Vec<_>>()).await?);
        // No answer from the board could turn a no into a yes.
        if violations.is_empty() {
            current?;
        }
        Ok(Verification { approvals: valid.into_iter().map(|(receipt, _)| receipt).collect(), violations })
    }

    /// The result's boards and the trusted ones, and the base's files that the result has fallen behind. A board's file
    /// that needs no vote is taken out of `changes`.
    async fn boards_after(&self, changes: &mut FileChanges) -> Result<(BoardFiles, BTreeSet<String>), Error> {
        let mut files = self.board_files.clone();
        let is_board = |path: &&String| matches!(ReceiptFile::parse(path), Some(ReceiptFile::Board(..)));
        for path in changes.keys().filter(is_board).cloned().collect::<Vec<_>>() {
            files.remove(&path);
            if let Some(entry) = changes[&path].new.clone() {
                let board = boards::open(self.sandbox, &path, &entry).await?;
                files.insert(path.clone(), entry);
                if !board.is_some_and(|board| self.trusted.has_key(board.key)) {
                    continue;
                }
            }
            changes.remove(&path);
        }
        let (mut after, mut missing) = (BoardFiles::read(self.sandbox, &files).await?, BTreeSet::new());
        if files != *self.board_files {
            let before = BoardFiles::read(self.sandbox, self.board_files).await?;
            missing.extend(before.iter().filter(|board| !after.has(&board.id, board.serial)).map(BoardFile::path));
        }
        after.extend(self.trusted.iter().cloned());
        Ok((after, missing))
    }
}

/// Takes out the approvals that no longer stand, and returns today's policies.
async fn ask_board(board: &BoardClient, found: &mut NewReceipts, changes: &FileChanges) -> Result<PolicySet, Error> {
    let known =
        board.look_up(&found.valid.iter().map(|(receipt, _)| receipt.name.id).collect::<Vec<_>>(), false).await?;
    let status = |receipt: &Receipt| known.proposals.iter().find(|it| it.name == receipt.name).map(|it| it.status);
    if found.valid.iter().any(|(receipt, _)| status(receipt).is_none()) {
        let own = board.board_file().await?.0.id;
        if let Some((receipt, _)) = found.valid.iter().find(|(it, _)| status(it).is_none() && it.board != own) {
            return Err(Error::OtherBoard(receipt.name.clone()));
        }
    }
    found.remove_void(changes, |receipt| !status(receipt).is_some_and(Status::is_approval), status);
    Ok(known.policies.into())
}
