//! `voter propose`

use std::collections::HashSet;
use std::process::ExitCode;

use clap::Args;

use super::print;
use super::remote::Remote;
use super::workspace::{Workspace, exit_code, note, parse_proposal};
use crate::api::git::Submitted;
use crate::client::{Board, Comment, Decision, Error};
use crate::domain::{ProposalId, Status, text, words};

#[derive(Args)]
pub struct Options {
    /// What the change does and why, for teammates who will vote on it
    #[arg(short, long = "message", value_name = "PROMPT", allow_hyphen_values = true)]
    message: String,
    /// An earlier proposal that this one replaces
    #[arg(long, value_name = "N", value_parser = parse_proposal)]
    revises: Option<ProposalId>,
    /// Stay until the verdict, and exit 0 only on approval
    #[arg(long)]
    wait: bool,
    /// The commits to propose [default: all uncommitted work, new files included]
    #[arg(value_name = "BASE..HEAD")]
    range: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let Workspace { board, sandbox, name } = &Workspace::here(self.remote.into()).await?;
        let change = match &self.range {
            Some(range) => sandbox.committed(range).await,
            None => sandbox.uncommitted().await,
        };
        let (submitted, reverted) =
            board.propose(self.message, self.revises, name, &change.map_err(Error::Git)?).await?;
        let Submitted { proposal_id: id, is_new, voting_ends_at, about_rules, withdrew, trailer } = submitted;

        let state = if is_new { "is open" } else { "is the same as this one, and already open" };
        let replaced = withdrew.map(|earlier| format!(" It replaces #{earlier}.")).unwrap_or_default();
        print(format!(
            "Proposal #{id} {state} until {}.{replaced}\n{about_rules}",
            voting_ends_at.format("%F %T UTC")
        ))?;
        if !reverted.is_empty() {
            note(format!(
                "These commits change {} and put that back. `voter verify` passes that only in a commit with an \
                 approval of its own; otherwise squash them.",
                words::files(&reverted)
            ));
        }
        let status = if self.wait { Some(wait(board, id).await?) } else { None };
        let may_ship = matches!(status, None | Some(Status::Approved | Status::Applied));
        if may_ship {
            let when = match (&self.range, status) {
                (Some(_), _) => "If a rebase or a squash gives these commits new ids, add this to their messages",
                (None, Some(_)) => "Put this in the commit's message",
                (None, None) => "Once it is approved, put this in the commit's message",
            };
            print(format!("{when}:\n{trailer}"))?;
        }
        Ok(exit_code(may_ship))
    }
}

async fn wait(board: &Board, id: ProposalId) -> anyhow::Result<Status> {
    note("Waiting for the team…");
    let mut noted = HashSet::new();
    loop {
        let Decision { status, tally, seconds_left, comments, review_comments } = board.decision(id).await?;
        if status == Status::Voting {
            review_comments.iter().map(quotation).filter(|said| noted.insert(said.clone())).for_each(note);
        }
        match seconds_left.filter(|_| status == Status::Voting) {
            Some(0) => note(format!("Still voting: {tally}. The deadline has passed; is `voter resolve` running?")),
            Some(seconds) => note(format!("Still voting: {tally}; {} left.", words::duration(seconds))),
            None => {
                print(format!("Proposal #{id} {}: {tally}.", status.predicate()))?;
                comments.iter().chain(&review_comments).map(quotation).try_for_each(print)?;
                return Ok(status);
            }
        }
    }
}

fn quotation(Comment { voter, comment, path, line }: &Comment) -> String {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = path.as_ref().map(|path| format!(", on {}{line}", text::one_line(path))).unwrap_or_default();
    format!("  {voter}{place}: {}", text::headline(comment, text::COMMENT.limit))
}
