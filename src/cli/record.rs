//! `voter record`

use std::process::ExitCode;

use clap::Args;

use super::print;
use super::remote::Remote;
use super::repository::{note, parse_proposal, worktree_here};
use crate::client::Recorder;
use crate::domain::{Comparison, ProposalId};

#[derive(Args)]
pub struct Options {
    /// The approved proposal
    #[arg(value_name = "N", value_parser = parse_proposal)]
    proposal: ProposalId,
    /// What was changed
    #[arg(short, long = "message", value_name = "SUMMARY", allow_hyphen_values = true)]
    message: String,
    /// The commits that hold the change [default: the last one]
    #[arg(value_name = "BASE..HEAD")]
    range: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let (worktree, range) = (worktree_here(self.remote.into()).await?, self.range.as_deref());
        let (recorded, patch_error) = Recorder::new(&worktree)?.record(self.proposal, self.message, range).await?;
        if let Some(error) = patch_error {
            note(format!("It is recorded without its diff, which {error}."));
        }
        let mark = recorded.differing_files.map(|files| format!(": {}", Comparison { files, is_from_git: true }));
        print(format!("Recorded #{}{}.", self.proposal, mark.unwrap_or_default()))?;
        Ok(ExitCode::SUCCESS)
    }
}
