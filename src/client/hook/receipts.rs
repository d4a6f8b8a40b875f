//! Brings a receipt to the worktree in which the agent works under it. Only the hook sees which one that is.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::error::HookError;
use super::run_of;
use super::session::Session;
use crate::client::agent::HookInput;
use crate::client::project::Project;
use crate::client::receipts::{Receipts, Request};
use crate::client::{Board, Config, Error, Flags};
use crate::domain::{ProposalId, ReceiptFile};
use crate::git::{Checkout, Repository, Snapshot};

pub struct Courier<'a> {
    pub board: &'a Board,
    pub project: &'a Project,
    pub config: &'a Config,
    pub session: &'a Session,
}

/// The files of one worktree that an approval lets the agent edit.
pub struct Work<'a> {
    pub id: ProposalId,
    pub repository: &'a str,
    pub top: &'a Path,
    pub files: &'a [String],
}

/// How the hook left the worktree in which an approval was last used.
#[derive(Clone, Serialize, Deserialize)]
pub struct Delivery {
    /// The approval's receipt, if it has one.
    file: Option<String>,
    index_time: Option<SystemTime>,
}

impl Courier<'_> {
    /// A command may commit work, and a receipt that goes along without its own would be spent. So a plan that was
    /// approved since the last edit is set aside, and another conversation's receipt is unstaged until the command ends.
    pub async fn before_command(
        &self,
        flags: &Flags,
        git: &Repository,
        now: &Snapshot,
        input: &HookInput,
    ) -> Result<(), HookError> {
        let used = self.session.update(|ledger| ledger.used.clone())?;
        let kinds: Vec<_> = now.dirty.keys().map(|file| ReceiptFile::parse(file)).collect();
        let is_unused = |kind: &Option<_>| matches!(kind, Some(ReceiptFile::Receipt(name)) if !used.contains(&name.id));
        if used.is_empty() || !kinds.contains(&None) || !kinds.iter().any(is_unused) {
            return Ok(());
        }
        let repository = &flags.repository_name(self.config, git).await?;
        let receipts = Receipts { board: self.board, git, repository, main: self.config.main.as_deref() };
        Box::pin(receipts.set_aside(&used, &[])).await?;
        if let Some(run) = run_of(input).filter(|_| input.command().contains("commit")) {
            let files = receipts.unstage(&self.board.caller_in(&run).await?.of_other_runs).await?;
            self.session.update(|ledger| ledger.unstaged.extend(files))?;
        }
        Ok(())
    }

    /// A failure is dropped: the edit is approved, and the record or `verify` will tell of a receipt that is missing.
    pub async fn deliver(&self, work: &Work<'_>) {
        let Some(checkout) = &self.project.checkout_of(work.top) else { return };
        let is_own = self.project.checkout.as_ref().is_some_and(|own| checkout.is_worktree_of(own));
        let config = &if is_own { self.config.clone() } else { Config::read(work.top).unwrap_or_default() };
        let has_boards = [work.top, &self.project.root].iter().any(|top| top.join(ReceiptFile::BOARDS).is_dir());
        if !has_boards || !config.writes_receipts() || !self.config.writes_receipts() {
            return;
        }
        let known = self.session.update(|ledger| (ledger.deliveries.get(&work.id).cloned(), ledger.used.clone()));
        let Ok((last, used)) = known else { return };
        let is_settled = |last: Delivery| {
            last.index_time == index_time(checkout) && last.file.is_none_or(|file| work.top.join(file).exists())
        };
        if !last.is_some_and(is_settled)
            && let Ok(file) = self.settle(work, config, &used).await
        {
            let delivery = Delivery { file, index_time: index_time(checkout) };
            let _ = self.session.update(|ledger| ledger.deliveries.insert(work.id, delivery));
        }
    }

    /// Returns the receipt's file, if the approval has one.
    async fn settle(
        &self,
        work: &Work<'_>,
        config: &Config,
        used: &BTreeSet<ProposalId>,
    ) -> Result<Option<String>, Error> {
        let git = &Repository::discover(work.top).await?;
        let receipts = Receipts { board: self.board, git, repository: work.repository, main: config.main.as_deref() };
        let name = self.board.listing(work.id).await?.filter(|(it, _)| it.has_receipt()).map(|(it, _)| it.name);
        if let Some(name) = &name
            && !(git.has_file(&name.file()) && git.tracks(&name.file()).await?)
        {
            // The board names the newest approval that fits, and that may be for another worktree's work.
            if receipts.has_plan_for(work.files).await? {
                return Ok(Some(name.file()));
            }
            receipts.update(Request { ids: &[work.id], ..Request::default() }).await?;
            receipts.gather(name).await?;
        }
        receipts.set_aside(used, work.files).await?;
        Ok(name.map(|name| name.file()))
    }
}

pub async fn restage(session: &Session, git: &Repository) -> Result<(), HookError> {
    let files =
        session.update(|ledger| ledger.unstaged.extract_if(.., |file| git.has_file(file)).collect::<Vec<_>>())?;
    Ok(git.stage("--add", &files.iter().collect::<Vec<_>>()).await?)
}

/// While it stays the same, nothing was staged or unstaged.
fn index_time(checkout: &Checkout) -> Option<SystemTime> {
    checkout.git_dir.join("index").metadata().ok()?.modified().ok()
}
