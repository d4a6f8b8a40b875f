//! `voter verify`

mod output;

use std::process::ExitCode;

use clap::Args;
use futures_util::future::OptionFuture;
use serde_json::{Value, json};

use super::print;
use super::remote::Remote;
use super::repository::{exit_code, repository_here};
use super::settings::trimmed;
use crate::client::receipts::try_record_landed;
use crate::client::verify::{BoardFiles, Verification, Verifier};
use crate::client::{BoardClient, Config, Flags};
use crate::git::{Range, Repository, Sandbox};
use output::Renderer;

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Options {
    /// What is to be merged into what [default: this branch into its upstream]
    #[arg(value_name = "BASE..HEAD")]
    range: Option<String>,
    /// Accept only patches, and no plans. Use it on release branches, where a spent plan would count again
    #[arg(long)]
    exact: bool,
    /// Go by the repository alone, and ask no board. A withdrawal then counts only once a later receipt has landed
    #[arg(long)]
    offline: bool,
    /// Also judge what a rebase would give
    #[arg(long)]
    rebase: bool,
    /// Take the keys and the settings from this revision, as for a branch that is older than Voter [default: BASE]
    #[arg(long, value_name = "REV", value_parser = trimmed::<String>)]
    trust: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let (flags, git) = (&Flags::from(self.remote.clone()), &repository_here().await?);
        let range = &match &self.range {
            Some(text) => git.range(text).await?,
            None => git.unpushed().await?,
        };
        let (repository, Verification { approvals, violations }) = self.verify(flags, git, range).await?;
        let renderer = Renderer::new(self.range.as_deref(), range, &repository);
        if self.json {
            let described = violations.iter().map(|violation| {
                let mut described = json!(violation);
                described["message"] = renderer.message(violation).into();
                described["command"] = renderer.command(violation).into();
                described
            });
            print(json!({
                "ok": violations.is_empty(),
                "repository": repository,
                "base": range.base,
                "head": range.head,
                "offline": self.offline,
                "approvals": approvals.iter().map(output::approval_as_json).collect::<Value>(),
                "problems": described.collect::<Value>(),
            }))?;
        } else {
            print(renderer.render(&approvals, &violations, self.offline))?;
        }
        Ok(exit_code(violations.is_empty()))
    }

    /// What is judged must not choose its judge, so nothing is read from `HEAD` or from the working files.
    async fn verify(&self, flags: &Flags, git: &Repository, range: &Range) -> anyhow::Result<(String, Verification)> {
        let sandbox = &Sandbox::new(git)?;
        let base = range.base.as_deref().unwrap_or(git.empty_tree());
        let trust = match &self.trust {
            Some(revision) => git.resolve(revision).await?,
            None => None,
        };
        // A push that deletes a branch brings nothing.
        let merge =
            async { OptionFuture::from(range.head.as_ref().map(|head| sandbox.merge(base, head))).await.transpose() };
        let (config, board_files, merge) = tokio::join!(
            Config::committed(git, trust.as_deref().unwrap_or(base)),
            BoardFiles::files(sandbox, base),
            merge
        );
        let (config, board_files) = (&config?.unwrap_or_default(), &board_files?);
        let repository = flags.repository_name(config, git).await?;
        let Some((head, merge)) = range.head.as_ref().zip(merge?) else {
            return Ok((repository, Verification::default()));
        };

        let board = (!self.offline).then(|| flags.board(config, BoardClient::LONGEST_CALL)).transpose()?;
        let mut trusted = match &trust {
            Some(trust) => BoardFiles::in_tree(sandbox, trust).await?,
            None => BoardFiles::read(sandbox, board_files).await?,
        };
        // Whatever happens to listen at the default address does not get to say whose signature counts.
        if let Some(board) =
            board.as_ref().filter(|_| trusted.is_empty() && (flags.url.is_some() || config.url.is_some()))
        {
            trusted.extend([board.board_file().await?.0]);
        }
        let (trusted, board, exact, rebase) = (&trusted, board.as_ref(), self.exact, self.rebase);
        let verifier = Verifier { sandbox, base, repository: &repository, trusted, board_files, board, exact, rebase };
        let result = Box::pin(verifier.run(head, merge)).await?;
        if let Some(board) = board {
            try_record_landed(git, config, board).await;
        }
        Ok((repository, result))
    }
}
