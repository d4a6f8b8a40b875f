//! `voter propose`

use std::collections::HashSet;
use std::process::ExitCode;

use clap::Args;

use super::remote::Remote;
use super::repository::{exit_code, note, parse_proposal, worktree_here};
use super::{print, receipt};
use crate::api::results::Opened;
use crate::client::receipts::{UpdateOptions, try_record_landed};
use crate::client::{AwaitResult, BoardClient, Error, VoterComment, Worktree, propose};
use crate::domain::{ProposalId, Side, Status, text, words};

#[derive(Args)]
pub struct Options {
    /// What the change does and why, for teammates who will vote on it
    #[arg(short, long = "message", value_name = "PROMPT", allow_hyphen_values = true)]
    message: String,
    /// An earlier proposal that this one replaces. An approval stands until this one passes
    #[arg(long, value_name = "N", value_parser = parse_proposal)]
    revises: Option<ProposalId>,
    /// Stay until the verdict. On approval, stage the receipt and exit 0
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
        let worktree = &worktree_here(self.remote.into()).await?;
        let Worktree { git, repository, config, board } = worktree;
        try_record_landed(git, config, board).await;
        let changeset = propose::changeset(worktree, self.range.as_deref(), self.revises).await?;
        let submitted =
            board.propose(self.message, self.revises, repository, &changeset.diff).await.map_err(Error::Board)?;
        let Opened { proposal_id: id, uid, is_new, voting_ends_at, about_rules, withdrew, supersedes, link, .. } =
            submitted;
        let branch = git.branch().await?;

        let state = if is_new { "is open" } else { "is the same as this one, and already open" };
        let replaced = words::replaces(withdrew, supersedes);
        print(format!(
            "Proposal #{id} {state} until {}.{replaced}\n{about_rules}",
            voting_ends_at.format("%F %T UTC")
        ))?;
        link.map(print).transpose()?;
        if self.wait && !wait(board, id, &uid).await?.is_approval() {
            return Ok(exit_code(false));
        }
        if !config.writes_receipts() {
            return Ok(exit_code(true));
        }
        // The commits may be another branch's, and the user may have moved on during the vote.
        let is_here = git.branch().await? == branch
            && match changeset.commits.last() {
                Some(last) => git.merge_base(&last.id, "HEAD").await?.as_ref() == Some(&last.id),
                None => true,
            };
        if self.wait && is_here {
            let base = self.range.is_some().then_some(changeset.start);
            receipt::write(worktree, UpdateOptions { ids: &[id], has_work: true, is_committed: base.is_some(), base })
                .await?;
        } else {
            let when = if self.wait { "On the branch that has the work" } else { "Once it is approved" };
            print(format!("{when}, run `voter receipt {id}` and commit what that stages."))?;
        }
        Ok(exit_code(true))
    }
}

async fn wait(board: &BoardClient, id: ProposalId, uid: &str) -> anyhow::Result<Status> {
    note("Waiting for the team…");
    let mut noted = HashSet::new();
    loop {
        let AwaitResult { status, tally, seconds_left, comments, review_comments, .. } =
            board.decision(id, uid).await?;
        if status == Status::Voting {
            comments
                .iter()
                .chain(&review_comments)
                .map(format_comment)
                .filter(|said| noted.insert(said.clone()))
                .for_each(note);
        }
        match seconds_left.filter(|_| status == Status::Voting) {
            Some(0) => note(format!("Still voting: {tally}. The deadline has passed; is `voter resolve` running?")),
            Some(seconds) => note(format!("Still voting: {tally}; {} left.", words::duration(seconds))),
            None => {
                print(format!("Proposal #{id} {}: {tally}.", status.as_phrase()))?;
                comments.iter().chain(&review_comments).map(format_comment).try_for_each(print)?;
                return Ok(status);
            }
        }
    }
}

/// Every line of somebody's words is set off, so that none can pass for a line of ours.
fn format_comment(VoterComment { voter, comment, path, line, side, quote, on_proposal }: &VoterComment) -> String {
    let before = if *side == Some(Side::Old) { " before the change" } else { "" };
    let line = line.map(|line| format!(":{line}{before}")).unwrap_or_default();
    let place = path.as_ref().map(|path| format!(", on {}{line}", text::one_line(path))).unwrap_or_default();
    let round = on_proposal.map(|id| format!(", in #{id}")).unwrap_or_default();
    let quote = quote.as_ref().map(|quote| format!(" ({})", text::headline(quote, 80))).unwrap_or_default();
    let gap = if comment.contains('\n') { "\n    | " } else { " " };
    format!("  {voter}{round}{place}{quote}:{gap}{}", text::escape_invisible(comment).replace('\n', "\n    | "))
}
