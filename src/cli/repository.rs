//! What `propose`, `receipt`, `record` and `verify` have in common: a board, and the repository around the current folder.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::client::project::Project;
use crate::client::{BoardClient, Config, Error, Flags, Worktree};
use crate::domain::{ProposalId, parse_id};
use crate::git::Repository;

const EXIT_NO: u8 = 1;
pub const EXIT_UNKNOWN: u8 = 2;

/// With the settings that lie in the working files.
pub async fn worktree_here(flags: Flags) -> anyhow::Result<Worktree> {
    let config = Config::read(&Project::here()?.root)?;
    Ok(Worktree::new(repository_here().await?, &flags, config, BoardClient::LONGEST_CALL).await?)
}

pub async fn repository_here() -> anyhow::Result<Repository> {
    Ok(Repository::discover(&std::env::current_dir()?).await?)
}

/// Says something that is no part of the result.
pub fn note(text: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn exit_code(is_yes: bool) -> ExitCode {
    if is_yes { ExitCode::SUCCESS } else { ExitCode::from(EXIT_NO) }
}

pub fn refusal_as_no(error: anyhow::Error) -> anyhow::Result<ExitCode> {
    if !error.downcast_ref().is_some_and(Error::is_refusal) {
        return Err(error);
    }
    note(format!("voter: {error}"));
    Ok(exit_code(false))
}

pub fn parse_proposal(text: &str) -> Result<ProposalId, &'static str> {
    parse_id(text).ok_or("it must be a proposal's number, such as 7")
}
