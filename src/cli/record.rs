//! `voter record`

use std::process::ExitCode;

use clap::Args;

use super::print;
use super::remote::Remote;
use super::workspace::{Workspace, note, parse_proposal};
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
        let Workspace { board, sandbox, name, .. } = &Workspace::here(self.remote.into()).await?;
        let (recorded, unfit) = Recorder { board, sandbox, repository: name }
            .record(self.proposal, self.message, self.range.as_deref())
            .await?;
        if let Some(unfit) = unfit {
            note(format!("It is recorded without its diff, which {unfit}."));
        }
        let mark = recorded.differing_files.map(|files| format!(": {}", Comparison { files, is_from_git: true }));
        print(format!("Recorded #{}{}.", self.proposal, mark.unwrap_or_default()))?;
        Ok(ExitCode::SUCCESS)
    }
}
