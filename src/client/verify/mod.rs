//! `voter verify`: whether the team approved the tree that a base would become.
//!
//! It rests on signatures and on git's trees. No commit and no message has a say.

mod boards;
mod judge;
mod patches;
mod problem;
mod receipts;

use std::collections::BTreeSet;

pub use boards::Boards;
pub(super) use judge::{Judge, Permit};
pub(super) use patches::departures;
pub use problem::{Cause, Problem};
pub(super) use receipts::Reader;

use super::{Board, Error};
use crate::domain::{PolicySet, ReceiptFile, Status};
use crate::git::{FileChanges, Merge, Sandbox, TreeEntries};
use crate::receipt::Receipt;
use receipts::Found;

pub struct Verifier<'a> {
    pub sandbox: &'a Sandbox,
    /// A commit, or the empty tree.
    pub base: &'a str,
    pub repository: &'a str,
    pub trusted: &'a Boards,
    /// The boards' files that the base holds.
    pub board_files: &'a TreeEntries,
    /// The one to ask whether the approvals still stand.
    pub board: Option<&'a Board>,
    /// Accepts no plans.
    pub exact: bool,
    pub rebase: bool,
}

#[derive(Default)]
pub struct Verdict {
    /// In the order of their approval.
    pub approvals: Vec<Receipt>,
    pub problems: Vec<Problem>,
}

impl Verifier<'_> {
    /// `merge` is that of the base and `head`.
    pub async fn run(&self, head: &str, merge: Merge) -> Result<Verdict, Error> {
        let merged = match merge {
            Merge::Clean(tree) => tree,
            Merge::Conflict(files) => {
                return Ok(Verdict { approvals: Vec::new(), problems: vec![Problem::new(Cause::Conflict, files)] });
            }
        };
        let mut verdict = self.judge(&merged).await?;
        if self.rebase && verdict.problems.is_empty() {
            for rebased in self.sandbox.rebases(self.base, head).await? {
                let problems = match rebased {
                    Merge::Clean(tree) if tree == merged => continue,
                    Merge::Clean(tree) => self.judge(&tree).await?.problems,
                    Merge::Conflict(files) => vec![Problem::new(Cause::Conflict, files)],
                };
                verdict.problems.extend(problems.into_iter().map(|problem| Problem { after_rebase: true, ..problem }));
            }
            verdict.problems.dedup();
        }
        Ok(verdict)
    }

    async fn judge(&self, tree: &str) -> Result<Verdict, Error> {
        let Self { sandbox, base, repository, trusted, exact, .. } = *self;
        let mut differences = sandbox.diff_tree(base, tree).await?;
        if differences.is_empty() {
            return Ok(Verdict::default());
        }
        if trusted.is_empty() {
            return Err(Error::NoTrustedKey);
        }
        let (boards, mut missing) = self.boards_after(&mut differences).await?;
        let mut found = Reader { sandbox, repository, trusted, boards: &boards }.read(&differences).await?;
        let lacking = found.counting.iter().map(|(receipt, _)| receipt).filter(|it| !boards.has(&it.board, it.serial));
        missing.extend(lacking.map(|receipt| ReceiptFile::Board(receipt.board.clone(), receipt.serial).to_string()));
        found.problems.extend(Problem::grouped(missing.into_iter().map(|file| (file, Cause::MissingBoard))));

        let current = match self.board {
            Some(board) => ask(board, &mut found, &differences).await.map(Some),
            None => Ok(None),
        };
        differences.retain(|path, _| {
            !matches!(ReceiptFile::parse(path), Some(ReceiptFile::Receipt(_) | ReceiptFile::Patch(_)))
        });
        let (differences, boards) = (&differences, &boards.policies());
        let today = current.as_ref().ok().and_then(Option::as_ref);
        let judge = Judge { sandbox, repository, base, differences, boards, current: today, exact };
        let Found { counting, mut problems } = found;
        problems.extend(judge.problems(&counting.iter().map(|(_, permit)| permit).collect::<Vec<_>>()).await?);
        // No answer from the board could turn a no into a yes.
        if problems.is_empty() {
            current?;
        }
        Ok(Verdict { approvals: counting.into_iter().map(|(receipt, _)| receipt).collect(), problems })
    }

    /// The result's boards and the trusted ones, and the base's files that the result has fallen behind. A board's file
    /// that needs no vote is taken out of `differences`.
    async fn boards_after(&self, differences: &mut FileChanges) -> Result<(Boards, BTreeSet<String>), Error> {
        let mut files = self.board_files.clone();
        let is_board = |path: &&String| matches!(ReceiptFile::parse(path), Some(ReceiptFile::Board(..)));
        for path in differences.keys().filter(is_board).cloned().collect::<Vec<_>>() {
            files.remove(&path);
            if let Some(entry) = differences[&path].new.clone() {
                let board = boards::open(self.sandbox, &path, &entry).await?;
                files.insert(path.clone(), entry);
                if !board.is_some_and(|board| self.trusted.has_key(board.key)) {
                    continue;
                }
            }
            differences.remove(&path);
        }
        let (mut after, mut missing) = (Boards::read(self.sandbox, &files).await?, BTreeSet::new());
        if files != *self.board_files {
            let before = Boards::read(self.sandbox, self.board_files).await?;
            missing.extend(
                before.iter().filter(|board| !after.has(&board.id, board.serial)).map(crate::receipt::BoardFile::path),
            );
        }
        after.extend(self.trusted.iter().cloned());
        Ok((after, missing))
    }
}

/// Takes out the approvals that no longer stand, and returns today's policies.
async fn ask(board: &Board, found: &mut Found, differences: &FileChanges) -> Result<PolicySet, Error> {
    let known =
        board.look_up(&found.counting.iter().map(|(receipt, _)| receipt.name.id).collect::<Vec<_>>(), false).await?;
    let status = |receipt: &Receipt| known.proposals.iter().find(|it| it.name == receipt.name).map(|it| it.status);
    if found.counting.iter().any(|(receipt, _)| status(receipt).is_none()) {
        let own = board.board_file().await?.0.id;
        if let Some((receipt, _)) = found.counting.iter().find(|(it, _)| status(it).is_none() && it.board != own) {
            return Err(Error::OtherBoard(receipt.name.clone()));
        }
    }
    found.take_out_void(differences, |receipt| !status(receipt).is_some_and(Status::is_approval), status);
    Ok(known.policies.into())
}
