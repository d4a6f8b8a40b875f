//! `voter verify`

mod wording;

use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::print;
use super::remote::Remote;
use super::workspace::{Workspace, exit_code, note, repository_here};
use crate::client::project::Project;
use crate::client::verify::Verifier;
use crate::client::{Config, Flags};
use crate::domain::words;
use crate::git::{Range, Repository};

#[derive(Args)]
pub struct Options {
    /// The commits to check [default: those that the upstream lacks]
    #[arg(value_name = "BASE..HEAD")]
    range: Option<String>,
    /// Accept only patches, and no plans
    #[arg(long)]
    exact: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let (flags, repository) = (&self.remote.into(), &repository_here().await?);
        let range = &match &self.range {
            Some(text) => repository.range(text).await?,
            None => repository.unpushed().await?,
        };
        let config = trusted_config(flags, repository, range).await?;
        let Workspace { board, sandbox, name } = &Workspace::new(flags, &config, repository).await?;
        let findings = Verifier { board, sandbox, range, repository: name, exact: self.exact }.run().await?;
        let failed = findings.iter().filter(|finding| !finding.ok).count();
        if self.json {
            let mut commits = serde_json::to_value(&findings)?;
            for (place, finding) in findings.iter().enumerate() {
                commits[place]["message"] = wording::message(finding).into();
            }
            print(
                json!({ "ok": failed == 0, "repository": name, "base": range.base, "head": range.head, "commits": commits }),
            )?;
        } else if findings.is_empty() {
            note("The range holds no commits, so there is nothing to verify.");
        } else {
            print(findings.iter().map(wording::line).collect::<Vec<_>>().join("\n"))?;
            if failed > 0 {
                note(format!("Not verified: {failed} of {}.", words::count(i64::try_from(findings.len())?, "commit")));
            }
        }
        Ok(exit_code(failed == 0))
    }
}

/// The commits under judgement must not choose their judge, so it is the base's, or else one that no commit brought.
async fn trusted_config(flags: &Flags, repository: &Repository, range: &Range) -> anyhow::Result<Config> {
    if let Some(base) = &range.base
        && let Some(config) = Config::committed(repository, base).await?
    {
        return Ok(config);
    }
    if repository.has_untracked(Config::FILE).await? {
        return Ok(Config::of(&Project::here()?)?);
    }
    if (flags.url.is_none() || flags.repository.is_none()) && repository.tracks(Config::FILE).await? {
        note(format!("{} counts only once the base has it. Until then, give --url and --repository.", Config::FILE));
    }
    Ok(Config::default())
}
