//! `voter erase`.

use clap::Args;

use super::print;
use super::repository::parse_proposal;
use super::settings::DatabaseArgs;
use crate::domain::{ProposalId, text, words};
use crate::store::Erasure;

#[derive(Args)]
pub struct Options {
    /// The proposal's number
    #[arg(value_name = "N", value_parser = parse_proposal)]
    id: ProposalId,
    /// Why. The feed shows it, so leave the secret out
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    #[command(flatten)]
    database: DatabaseArgs,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let (id, reason) = (self.id, text::REASON.required(Some(&self.reason))?);
        let Erasure { was_withdrawn, related } = self.database.open().await?.erase(id, reason).await?;
        print(format_args!("Proposal #{id} is erased{}.", if was_withdrawn { " and withdrawn" } else { "" }))?;
        if !related.is_empty() {
            let numbers: Vec<_> = related.iter().map(|id| format!("#{id}")).collect();
            let numbers = words::listed(&numbers, "and");
            print(format_args!(
                "Its other rounds, and proposals with the same patch, keep their own copy. Check {numbers}."
            ))?;
        }
        Ok(print(
            "Revoke any secret that it held: backups, webhooks' receivers and repositories are out of the board's reach.",
        )?)
    }
}
