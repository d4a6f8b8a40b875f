//! Whether a receipt has landed. Until then its plan allows edits, recorded or not, and afterwards it allows none.

use std::path::Path;

use super::branch::Branch;
use super::folder::keeps_receipts;
use crate::api::git::RecordDetails;
use crate::client::{BoardClient, Config, Error};
use crate::domain::{ProposalId, ReceiptName};
use crate::git::{Oid, Repository, TreeEntries};

const SUMMARY: &str = "Its receipt was seen in the main branch.";

/// That of the main branch, as a worktree that keeps receipts sees it.
pub struct Upstream {
    git: Repository,
    config: Config,
    /// With none, only its record lands a receipt, and the board knows of that.
    pub commit: Option<Oid>,
}

impl Upstream {
    pub async fn of(git: &Repository, config: &Config) -> Option<Self> {
        git.root.as_deref().filter(|top| keeps_receipts(top))?;
        let main = git.main_branch(config.main.as_deref()).await.ok()?;
        let commit = if let Some(main) = main { git.upstream(&main).await.ok()? } else { None };
        Some(Self { git: git.clone(), config: config.clone(), commit })
    }

    /// Runs no git where there are no receipts.
    pub async fn discover(top: &Path) -> Option<Self> {
        let git = Repository::discover(Some(top).filter(|top| keeps_receipts(top))?).await.ok()?;
        Self::of(&git, &Config::read(top).unwrap_or_default()).await
    }

    /// The receipts that the branch has committed, and that have not landed.
    pub async fn unlanded_receipts(&self) -> Result<Vec<ReceiptName>, Error> {
        let unlanded = Branch::of(&self.git, &self.config, self.commit.clone()).await?.unlanded().await?;
        let added: Vec<_> = unlanded.iter().filter(|(_, file)| file.old.is_none()).map(|(path, _)| path).collect();
        let committed =
            if added.is_empty() { [].into() } else { self.git.entries(&self.git.head().await?, &added).await? };
        Ok(committed.keys().filter_map(|path| ReceiptName::of_file(path)).collect())
    }

    /// Those of these files that have landed, as they are there.
    pub async fn entries(&self, files: &[String]) -> Result<TreeEntries, Error> {
        let Some(commit) = &self.commit else { return Ok(TreeEntries::new()) };
        Ok(self.git.entries(commit, files).await?)
    }

    /// Given the receipts' files of some unrecorded approvals, records those that have landed, and returns them.
    pub async fn record_landed(&self, board: &BoardClient, receipts: &[String]) -> Result<Vec<ProposalId>, Error> {
        let landed = self.entries(receipts).await?;
        let ids: Vec<_> = landed.keys().filter_map(|path| Some(ReceiptName::of_file(path)?.id)).collect();
        for &id in &ids {
            board
                .record(id, RecordDetails { summary: SUMMARY.to_owned(), ..RecordDetails::default() }, None, None)
                .await?;
        }
        Ok(ids)
    }

    /// Like [`Upstream::record_landed`], for all of the caller's. The board is asked for those unless they are `known`.
    pub async fn record_all_landed(
        &self,
        board: &BoardClient,
        known: Option<&[ProposalId]>,
    ) -> Result<Vec<ProposalId>, Error> {
        let unrecorded = match known {
            _ if self.commit.is_none() => Vec::new(),
            Some(known) => known.to_vec(),
            None => board.caller(None).await?.unrecorded,
        };
        if unrecorded.is_empty() {
            return Ok(unrecorded);
        }
        let proposal_infos = board.look_up(&unrecorded, false).await?.proposals;
        self.record_landed(board, &proposal_infos.iter().map(|it| it.name.file()).collect::<Vec<_>>()).await
    }
}

/// For a command with other work to do, which no failure here should stop. The next one tries again.
pub async fn try_record_landed(git: &Repository, config: &Config, board: &BoardClient) {
    if let Some(upstream) = Upstream::of(git, config).await {
        let _ = upstream.record_all_landed(board, None).await;
    }
}
