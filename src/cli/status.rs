//! `voter status`.

use anyhow::{anyhow, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::settings::DatabaseArgs;
use super::{print, rules, webhook};
use crate::domain::{Board, Proposal, Time, text, words};
use crate::serve::HealthProblem;
use crate::store::{Outage, Webhook};

const HEADLINE: usize = 80;

#[derive(Args)]
pub struct Options {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Exit with 1 if anything is wrong
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    database: DatabaseArgs,
}

struct BoardSummary {
    board: Board,
    now: Time,
    failing_webhooks: Vec<Webhook>,
    problems: Vec<HealthProblem>,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let status = BoardSummary::read(&self.database).await.map_err(with_remedy)?;
        let printed = if self.json { print(format_args!("{:#}", status.as_json())) } else { status.print() };
        // Before `printed`, so that a closed pipe cannot pass the check.
        ensure!(!self.check || status.problems.is_empty(), "the board has problems, as listed");
        Ok(printed?)
    }
}

/// A wrong setting names its own.
fn with_remedy(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<Outage>().filter(|outage| !outage.is_misconfiguration()) {
        Some(outage) => anyhow!("{outage}. {}", HealthProblem::of_outage(outage).remedy),
        None => error,
    }
}

impl BoardSummary {
    async fn read(database: &DatabaseArgs) -> anyhow::Result<Self> {
        let store = database.open().await?;
        let (board, now) = store.board().await?;
        let health_check = store.health_check().await?;
        let problems = HealthProblem::all(&health_check);
        let failing_webhooks = health_check.webhooks.into_iter().filter(|webhook| webhook.failures > 0).collect();
        Ok(Self { board, now, failing_webhooks, problems })
    }

    fn as_json(&self) -> Value {
        let Self { board, now, failing_webhooks, problems } = self;
        let problem = |HealthProblem { cause, message, remedy, detail }: &HealthProblem| json!({ "cause": cause, "message": message, "remedy": remedy, "detail": detail });
        json!({
            "rules": board.rules,
            "open": board.open.iter().map(|proposal| as_json(proposal, *now)).collect::<Vec<_>>(),
            "overdue": board.overdue(*now),
            "approved_not_applied": board.approved_count,
            "failing_webhooks": failing_webhooks.iter().map(webhook::as_json).collect::<Vec<_>>(),
            "problems": problems.iter().map(problem).collect::<Vec<_>>(),
        })
    }

    fn print(&self) -> std::io::Result<()> {
        let Self { board, now, failing_webhooks, problems } = self;
        print(rules::described(&board.rules))?;
        print(format_args!("\nOpen proposals: {} ({} overdue)", board.open.len(), board.overdue(*now)))?;
        board.open.iter().try_for_each(|proposal| print(as_line(proposal, *now)))?;
        print(format_args!("Approved, not applied: {}", board.approved_count))?;
        print(format_args!("Failing webhooks: {}", failing_webhooks.len()))?;
        failing_webhooks.iter().try_for_each(|failing| print(format_args!("  {}", webhook::described(failing))))?;
        print(format_args!("Problems: {}", problems.len()))?;
        problems.iter().try_for_each(|problem| print(described(problem)))
    }
}

fn described(HealthProblem { message, remedy, detail, .. }: &HealthProblem) -> String {
    let detail = detail.as_ref().map(|detail| format!("\n    Cause: {detail}")).unwrap_or_default();
    format!("  {message}{detail}\n    To do: {remedy}")
}

fn as_json(proposal: &Proposal, now: Time) -> Value {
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
    let seconds = (proposal.closes_at() - now).num_seconds().abs().max(1);
    let span = words::duration(seconds);
    let clock = if proposal.is_overdue(now) { format!("overdue by {span}") } else { format!("{span} left") };
    format!("  #{} {} ({}; {clock})", proposal.id, text::headline(&proposal.prompt, HEADLINE), proposal.tally())
}
