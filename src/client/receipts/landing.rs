//! Whether a receipt has landed. Until then its plan allows edits, recorded or not, and afterwards it allows none.

use std::path::Path;

use reqwest::Method;

use super::branch::Branch;
use crate::api::git::{Change, Details, NewRecord};
use crate::client::{Board, Config, Error};
use crate::domain::{ProposalId, ReceiptFile, ReceiptName};
use crate::git::{Oid, Repository, TreeEntries};

const SUMMARY: &str = "Its receipt was seen in the main branch.";

/// A worktree that keeps receipts, and where they land.
pub struct Landing {
    git: Repository,
    main: Option<String>,
    /// Of the main branch. With none, only its record lands a receipt, and the board knows of that.
    upstream: Option<Oid>,
}

impl Landing {
    pub async fn at(top: &Path) -> Option<Self> {
        if !top.join(ReceiptFile::BOARDS).is_dir() {
            return None;
        }
        let git = Repository::discover(top).await.ok()?;
        let main = git.main_branch(Config::read(top).unwrap_or_default().main.as_deref()).await.ok()?;
        let upstream = if let Some(main) = &main { git.upstream(main).await.ok()? } else { None };
        Some(Self { git, main, upstream })
    }

    /// The receipts that the branch has committed, and that have not landed.
    pub async fn on_branch(&self) -> Result<Vec<ReceiptName>, Error> {
        let unlanded = Branch::of(&self.git, self.main.as_deref(), None).await?.unlanded().await?;
        let added: Vec<_> = unlanded.iter().filter(|(_, file)| file.old.is_none()).map(|(path, _)| &**path).collect();
        let committed =
            if added.is_empty() { [].into() } else { self.git.entries(&self.git.head().await?, &added).await? };
        Ok(committed.keys().filter_map(|path| ReceiptName::of_file(path)).collect())
    }

    /// Those of these files that have landed, as they are there.
    pub async fn entries(&self, files: &[&str]) -> Result<TreeEntries, Error> {
        let Some(upstream) = &self.upstream else { return Ok(TreeEntries::new()) };
        Ok(self.git.entries(upstream, files).await?)
    }

    /// Records those of some unrecorded approvals whose receipts have landed, and returns them.
    pub async fn report(&self, board: &Board, receipts: &[&str]) -> Result<Vec<ProposalId>, Error> {
        let landed = self.entries(receipts).await?;
        let ids: Vec<_> = landed.keys().filter_map(|path| Some(ReceiptName::of_file(path)?.id)).collect();
        for id in &ids {
            let details = Details { summary: SUMMARY.to_owned(), ..Details::default() };
            let record = NewRecord { details, change: Change { repository: None, patch_base64: None } };
            board.send(board.request(Method::POST, &format!("proposals/{id}/record")).json(&record)).await?;
        }
        Ok(ids)
    }

    /// Like [`Landing::report`], for all of the caller's.
    pub async fn report_all(&self, board: &Board) -> Result<Vec<ProposalId>, Error> {
        let unrecorded = if self.upstream.is_some() { board.caller().await?.unrecorded } else { Vec::new() };
        if unrecorded.is_empty() {
            return Ok(unrecorded);
        }
        let files: Vec<_> =
            board.look_up(&unrecorded, false).await?.proposals.iter().map(|it| it.name.file()).collect();
        self.report(board, &files.iter().map(String::as_str).collect::<Vec<_>>()).await
    }

    /// For a command with other work to do, which no failure here should stop. The next one tries again.
    pub async fn mention(top: impl Into<Option<&Path>>, board: &Board) {
        if let Some(top) = top.into()
            && let Some(landing) = Self::at(top).await
        {
            let _ = landing.report_all(board).await;
        }
    }
}
