//! What `propose`, `receipt`, `record` and `verify` have in common: a board, and the repository around the current folder.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::client::project::Project;
use crate::client::{Board, Config, Error, Flags};
use crate::domain::{ProposalId, parse_id};
use crate::git::{Repository, Sandbox};

const EXIT_NO: u8 = 1;
pub const EXIT_UNKNOWN: u8 = 2;

pub struct Workspace {
    pub board: Board,
    pub git: Repository,
    pub sandbox: Sandbox,
    pub name: String,
    pub config: Config,
}

impl Workspace {
    /// With the settings that lie in the working files.
    pub async fn here(flags: Flags) -> anyhow::Result<Self> {
        let (config, git) = (Config::read(&Project::here()?.root)?, repository_here().await?);
        let (board, name) = (flags.board(&config, Board::LONGEST_CALL)?, flags.repository_name(&config, &git).await?);
        Ok(Self { board, sandbox: Sandbox::new(&git)?, git, name, config })
    }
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
