//! `voter status`.

use clap::Args;
use serde_json::json;

use super::settings::Database;
use super::{print, rules, webhook};
use crate::domain::{Proposal, Time, text, words};
use crate::serve::RESOLVER_ADVICE;

const HEADLINE: usize = 80;

#[derive(Args)]
pub struct Options {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    database: Database,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let store = self.database.open().await?;
        let (board, now) = store.board().await?;
        let mut failing = store.webhooks().await?;
        failing.retain(|webhook| webhook.failures > 0);

        if self.json {
            let open: Vec<_> = board.open.iter().map(|proposal| as_json(proposal, now)).collect();
            let status = json!({
                "rules": board.rules,
                "open": open,
                "overdue": board.overdue(now),
                "approved_not_applied": board.approved_count,
                "failing_webhooks": failing,
            });
            return Ok(print(format_args!("{status:#}"))?);
        }

        print(rules::described(&board.rules))?;
        print(format_args!("\nOpen proposals: {} ({} overdue)", board.open.len(), board.overdue(now)))?;
        board.open.iter().try_for_each(|proposal| print(as_line(proposal, now)))?;
        if board.overdue(now) > 0 {
            print(RESOLVER_ADVICE)?;
        }
        print(format_args!("Approved, not applied: {}", board.approved_count))?;
        print(format_args!("Failing webhooks: {}", failing.len()))?;
        Ok(failing.iter().try_for_each(|failing| print(format_args!("  {}", webhook::described(failing))))?)
    }
}

fn as_json(proposal: &Proposal, now: Time) -> serde_json::Value {
    json!({
        "id": proposal.id,
        "prompt": text::headline(&proposal.prompt, HEADLINE),
        "proposer": proposal.proposer,
        "tally": proposal.tally(),
        "voting_ends_at": proposal.voting_ends_at,
        "overdue": proposal.is_overdue(now),
    })
}

fn as_line(proposal: &Proposal, now: Time) -> String {
    let seconds = (proposal.voting_ends_at - now).num_seconds().abs().max(1);
    let span = words::duration(seconds);
    let clock = if proposal.is_overdue(now) { format!("overdue by {span}") } else { format!("{span} left") };
    format!("  #{} {} ({}; {clock})", proposal.id, text::headline(&proposal.prompt, HEADLINE), proposal.tally())
}
