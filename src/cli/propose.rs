//! `voter propose`

use std::collections::HashSet;
use std::process::ExitCode;

use clap::Args;

use super::remote::Remote;
use super::workspace::{Workspace, exit_code, note, parse_proposal};
use super::{print, receipt};
use crate::api::git::Submitted;
use crate::client::receipts::{Landing, Receipts, Request};
use crate::client::{Board, Comment, Decision, Error};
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
        let workspace = &Workspace::here(self.remote.into()).await?;
        let Workspace { board, git, sandbox, name, config } = workspace;
        Landing::mention(git.root.as_deref(), board).await;
        let receipts = Receipts { board, git, repository: name, main: config.main.as_deref() };
        let change = match (&self.range, self.revises) {
            (Some(range), _) => sandbox.committed(range).await.map_err(Error::Git)?,
            (None, Some(revised)) => receipts.revision_of(revised).await?,
            (None, None) => sandbox.uncommitted(None).await.map_err(Error::Git)?,
        };
        let submitted = board.propose(self.message, self.revises, name, &change).await?;
        let Submitted { proposal_id: id, uid, is_new, voting_ends_at, about_rules, withdrew, supersedes, link } =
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
            && match change.commits.last() {
                Some(last) => git.merge_base(&last.id, "HEAD").await?.as_ref() == Some(&last.id),
                None => true,
            };
        if self.wait && is_here {
            let base = self.range.is_some().then_some(change.start);
            receipt::write(workspace, Request { ids: &[id], has_work: true, is_committed: base.is_some(), base })
                .await?;
        } else {
            let when = if self.wait { "On the branch that has the work" } else { "Once it is approved" };
            print(format!("{when}, run `voter receipt {id}` and commit what that stages."))?;
        }
        Ok(exit_code(true))
    }
}

async fn wait(board: &Board, id: ProposalId, uid: &str) -> anyhow::Result<Status> {
    note("Waiting for the team…");
    let mut noted = HashSet::new();
    loop {
        let Decision { status, tally, seconds_left, comments, review_comments, .. } = board.decision(id, uid).await?;
        if status == Status::Voting {
            comments
                .iter()
                .chain(&review_comments)
                .map(quotation)
                .filter(|said| noted.insert(said.clone()))
                .for_each(note);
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

/// Every line of somebody's words is set off, so that none can pass for a line of ours.
fn quotation(Comment { voter, comment, path, line, side, quote, on_proposal }: &Comment) -> String {
    let before = if *side == Some(Side::Old) { " before the change" } else { "" };
    let line = line.map(|line| format!(":{line}{before}")).unwrap_or_default();
    let place = path.as_ref().map(|path| format!(", on {}{line}", text::one_line(path))).unwrap_or_default();
    let round = on_proposal.map(|id| format!(", in #{id}")).unwrap_or_default();
    let quote = quote.as_ref().map(|quote| format!(" ({})", text::headline(quote, 80))).unwrap_or_default();
    let gap = if comment.contains('\n') { "\n    | " } else { " " };
    format!("  {voter}{round}{place}{quote}:{gap}{}", text::revealed(comment).replace('\n', "\n    | "))
}
