//! `voter receipt`

use std::process::ExitCode;

use clap::Args;

use super::print;
use super::remote::Remote;
use super::repository::{note, parse_proposal, worktree_here};
use super::settings::trimmed;
use crate::client::Worktree;
use crate::client::receipts::{self, UpdateOptions, UpdateSummary};
use crate::domain::ProposalId;

#[derive(Args)]
pub struct Options {
    /// The approved proposals [default: those of yours that this branch's changes need]
    #[arg(value_name = "N", value_parser = parse_proposal)]
    proposals: Vec<ProposalId>,
    /// What this branch is to be merged into [default: the main branch's upstream]
    #[arg(long, value_name = "REV", value_parser = trimmed::<String>)]
    base: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let worktree = &worktree_here(self.remote.into()).await?;
        let Worktree { git, config, board, .. } = worktree;
        let base = match &self.base {
            Some(base) => Some(git.resolve(base).await?.unwrap_or_else(|| git.empty_tree().to_owned())),
            None => None,
        };
        receipts::try_record_landed(git, config, board).await;
        write(worktree, UpdateOptions { ids: &self.proposals, has_work: true, base, is_committed: false }).await?;
        Ok(ExitCode::SUCCESS)
    }
}

pub async fn write(worktree: &Worktree, options: UpdateOptions<'_>) -> anyhow::Result<()> {
    let UpdateSummary { staged, removed, spent } = Box::pin(receipts::update(worktree, options)).await?;
    for id in spent {
        note(format!("The receipt of #{id} has landed already, so it covers nothing more."));
    }
    removed.iter().try_for_each(|file| print(format_args!("Took out {file}")))?;
    staged.iter().try_for_each(|file| print(format_args!("Staged {file}")))?;
    Ok(print(if staged.is_empty() && removed.is_empty() {
        "No receipt to write."
    } else {
        "Commit that with the work."
    })?)
}
