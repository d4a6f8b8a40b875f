//! Brings a receipt to the worktree in which the agent works under it. Only the hook sees which one that is.

use std::path::Path;

use super::session::Session;
use crate::client::project::Project;
use crate::client::receipts::{Receipts, Request, take_back};
use crate::client::{Board, Config, Error};
use crate::domain::gate::{Approval, Listing};
use crate::domain::{ProposalId, ReceiptFile};
use crate::git::Repository;

pub struct Courier<'a> {
    pub board: &'a Board,
    pub project: &'a Project,
    pub config: &'a Config,
    pub session: &'a Session,
}

impl Courier<'_> {
    /// A failure is dropped: the edit is approved, and the record or `verify` will tell of a receipt that is missing.
    pub async fn deliver(&self, id: ProposalId, top: &Path, repository: &str) {
        let has_boards = [top, self.project.top()].iter().any(|top| top.join(ReceiptFile::BOARDS).is_dir());
        if !has_boards || !self.config.writes_receipts() {
            return;
        }
        let known = self.session.update(|ledger| ledger.receipts.get(&id).cloned()).ok().flatten();
        if known.is_some_and(|file| file.is_none_or(|file| top.join(file).exists())) {
            return;
        }
        if let Ok(file) = self.write(id, top, repository).await {
            let _ = self.session.update(|ledger| ledger.receipts.insert(id, file));
        }
    }

    /// Returns the receipt's file, unless there is none to be had.
    async fn write(&self, id: ProposalId, top: &Path, repository: &str) -> Result<Option<String>, Error> {
        let Some((Listing { name, terms, .. }, _)) = self.board.listing(id).await? else { return Ok(None) };
        if terms.files.is_none() && terms.paths.is_empty() {
            return Ok(None);
        }
        if !top.join(name.file()).exists() {
            let git = &Repository::discover(top).await?;
            let receipts = Receipts { board: self.board, git, repository, main: self.config.main.as_deref() };
            receipts.update(Request { ids: &[id], ..Request::default() }).await?;
            let approval = Approval::from(terms);
            for other in &git.worktrees().await?[1..] {
                take_back(other, &name, Some((&approval, repository))).await?;
            }
        }
        Ok(Some(name.file()).filter(|file| top.join(file).exists()))
    }
}
