//! `voter export`. It reads a page at a time, so memory stays flat and a slow reader holds no
//! transaction open. So it is no snapshot of one moment.

use std::io::{self, Write};

use anyhow::ensure;
use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};
use strum::{EnumString, VariantNames};

use super::csv_cell::cell;
use super::settings::{DatabaseArgs, choice};
use crate::api::export;
use crate::domain::{Event, Proposal};
use crate::store::Outage;

/// Without it, Excel does not read the file as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{FEFF}";

#[derive(Args)]
pub struct Options {
    /// `jsonl` or `csv`. Only `jsonl` has the exact text: Excel cuts a cell at 32,767 characters
    #[arg(long, default_value = "jsonl", value_parser = choice::<ExportFormat>)]
    format: ExportFormat,
    /// Stream the feed instead of the proposals
    #[arg(long)]
    events: bool,
    #[command(flatten)]
    database: DatabaseArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
enum ExportFormat {
    Jsonl,
    Csv,
}

trait Exportable: Clone + Into<Self::Line> {
    type Line: Serialize;
    /// Each is a path into `cells`, with `.` between the steps.
    const COLUMNS: &[&str];

    fn id(&self) -> i64;

    fn cells(&self) -> Value {
        json!(self.clone().into())
    }
}

impl Exportable for Proposal {
    type Line = export::Proposal;
    #[rustfmt::skip]
    const COLUMNS: &[&str] = &[
        "id", "status", "proposer.id", "proposer.name", "prompt", "details", "paths", "revises", "rule_changes",
        "created_at", "voting_ends_at", "verdict", "decision_reason", "resolved_at",
        "tally.approvals", "tally.rejections", "tally.abstentions", "ballots",
        "outcome_at", "outcome_reason", "applied_summary", "commit_sha", "preview_url",
        "rules.vote_window_seconds", "rules.required_approvals", "rules.required_rejections", "rules.quorum",
        "rules.proposer_may_approve", "rules.rule_changes_need_vote",
        "repository", "patch.files", "comparison.result", "comparison.files",
        "rules.min_vote_seconds", "rules.approval_valid_seconds", "policies", "rules.majority_decides",
    ];

    fn id(&self) -> i64 {
        self.id
    }

    fn cells(&self) -> Value {
        let mut cells = json!(Self::Line::from(self.clone()));
        cells["tally"] = json!(self.tally());
        cells
    }
}

impl Exportable for Event {
    type Line = export::Event;
    const COLUMNS: &[&str] = &["id", "at", "kind", "proposal_id", "actor.id", "actor.name", "detail"];

    fn id(&self) -> i64 {
        self.id
    }
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let store = self.database.open().await?;
        if self.events {
            stream(self.format, async |id| store.events_after(id).await).await?;
        } else {
            stream(self.format, async |id| store.proposals_after(id).await).await?;
        }
        let left_out: Vec<_> = store.damaged().await?.iter().map(|(id, _)| format!("#{id}")).collect();
        ensure!(left_out.is_empty(), "left out as damaged: {}", left_out.join(", "));
        Ok(())
    }
}

async fn stream<R: Exportable>(
    format: ExportFormat,
    page_after: impl AsyncFn(i64) -> Result<Vec<R>, Outage>,
) -> anyhow::Result<()> {
    let mut stdout = io::stdout();
    if format == ExportFormat::Csv {
        write!(stdout, "{BYTE_ORDER_MARK}{}\r\n", R::COLUMNS.join(",").replace('.', "_"))?;
    }
    let mut page = page_after(0).await?;
    while let Some(last) = page.last().map(Exportable::id) {
        let mut bytes = Vec::new();
        match format {
            ExportFormat::Jsonl => write_jsonl(&page, &mut bytes)?,
            ExportFormat::Csv => write_csv(&page, &mut bytes)?,
        }
        stdout.write_all(&bytes)?;
        page = page_after(last).await?;
    }
    Ok(stdout.flush()?)
}

fn write_jsonl(rows: &[impl Exportable], bytes: &mut Vec<u8>) -> serde_json::Result<()> {
    rows.iter().try_for_each(|row| serde_json::to_writer(&mut *bytes, &row.clone().into()).map(|()| bytes.push(b'\n')))
}

fn write_csv<R: Exportable>(rows: &[R], bytes: &mut Vec<u8>) -> csv::Result<()> {
    // Quoted throughout, for spreadsheets that split at `;` or a tab as well as at commas.
    let mut builder = csv::WriterBuilder::new();
    let mut writer =
        builder.terminator(csv::Terminator::CRLF).quote_style(csv::QuoteStyle::NonNumeric).from_writer(bytes);
    for cells in rows.iter().map(Exportable::cells) {
        let find = |column: &&str| column.split('.').fold(&cells, |value, step| &value[step]);
        writer.write_record(R::COLUMNS.iter().map(find).map(cell))?;
    }
    Ok(writer.flush()?)
}
