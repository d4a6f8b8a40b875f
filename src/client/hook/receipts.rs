//! Brings a receipt to the worktree in which the agent works under it. Only the hook sees which one that is.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::invocation::TIMEOUT;
use super::session::{AgentSession, StagedReceipt};
use crate::client::receipts::{self, UpdateOptions, keeps_receipts};
use crate::client::{BoardClient, Config, Worktree};
use crate::domain::gate::ProposalInfo;
use crate::domain::{ProposalId, ReceiptFile};
use crate::git::{Checkout, Repository, Snapshot};

/// The files of one worktree that an approval lets the agent edit.
pub struct ApprovedFiles {
    pub id: ProposalId,
    pub repository: String,
    pub top: PathBuf,
    pub files: Vec<String>,
}

/// A command may commit work, and a receipt that goes along without its own would be spent. So a plan that was
/// approved since the last edit is taken out, and another conversation's receipt is unstaged until the command ends.
pub async fn before_command(session: &AgentSession<'_>, config: Config, git: Repository, now: &Snapshot) -> Result<()> {
    let (invocation, used) = (session.invocation, session.update(|state| state.used.clone())?);
    let kinds: Vec<_> = now.dirty.keys().map(|file| ReceiptFile::parse(file)).collect();
    let is_unused = |kind: &Option<_>| matches!(kind, Some(ReceiptFile::Receipt(name)) if !used.contains(&name.id));
    if used.is_empty() || !kinds.contains(&None) || !kinds.iter().any(is_unused) {
        return Ok(());
    }
    let worktree = &Worktree::new(git, &invocation.options.flags, config, TIMEOUT).await?;
    Box::pin(receipts::remove_unused_plans(worktree, &used, &[])).await?;
    if let Some(run) = invocation.run().filter(|_| invocation.input.command().contains("commit")) {
        let files = receipts::unstage(&worktree.git, &worktree.board.caller(Some(&run)).await?.of_other_runs).await?;
        session.update(|state| state.unstaged.extend(files))?;
    }
    Ok(())
}

pub async fn after_command(session: &AgentSession<'_>, git: &Repository) -> Result<()> {
    let files = session.update(|state| state.unstaged.extract_if(.., |file| git.has_file(file)).collect::<Vec<_>>())?;
    Ok(git.stage("--add", &files).await?)
}

/// A failure is dropped: the edit is approved, and the record or `verify` will tell of a receipt that is missing.
pub async fn stage(session: &AgentSession<'_>, own_config: &Config, board: &BoardClient, approved: ApprovedFiles) {
    let (ApprovedFiles { id, repository, top, files }, project) = (approved, &session.project);
    let Some(checkout) = &project.checkout_of(&top) else { return };
    let config = if project.owns(checkout) { own_config.clone() } else { Config::read(&top).unwrap_or_default() };
    let is_wanted = config.writes_receipts() && own_config.writes_receipts();
    if !is_wanted || !(keeps_receipts(&top) || keeps_receipts(&project.root)) {
        return;
    }
    let Ok((last, used)) = session.update(|it| (it.deliveries.get(&id).cloned(), it.used.clone())) else { return };
    let is_current = |last: StagedReceipt| {
        last.index_time == index_time(checkout) && last.file.is_none_or(|file| top.join(file).exists())
    };
    if !last.is_some_and(is_current)
        && let Ok(git) = Repository::discover(&top).await
        && let Ok(file) = update(&Worktree { git, repository, config, board: board.clone() }, id, &files, &used).await
    {
        let staged = StagedReceipt { file, index_time: index_time(checkout) };
        let _ = session.update(|state| state.deliveries.insert(id, staged));
    }
}

/// Returns the receipt's file, if the approval has one.
async fn update(
    worktree: &Worktree,
    id: ProposalId,
    files: &[String],
    used: &BTreeSet<ProposalId>,
) -> Result<Option<String>> {
    let name = worktree.board.info(Some(id)).await?.filter(ProposalInfo::has_receipt).map(|info| info.name);
    if let Some(name) = &name
        && !(worktree.git.has_file(&name.file()) && worktree.git.tracks(&name.file()).await?)
    {
        // The board names the newest approval that fits, and that may be for another worktree's work.
        if receipts::has_plan_for(worktree, files).await? {
            return Ok(Some(name.file()));
        }
        receipts::update(worktree, UpdateOptions { ids: &[id], ..UpdateOptions::default() }).await?;
        receipts::remove_from_other_worktrees(worktree, name).await?;
    }
    receipts::remove_unused_plans(worktree, used, files).await?;
    Ok(name.map(|name| name.file()))
}

/// While it stays the same, nothing was staged or unstaged.
fn index_time(checkout: &Checkout) -> Option<SystemTime> {
    checkout.git_dir.join("index").metadata().ok()?.modified().ok()
}
