//! The shell watch. It holds what commands have edited against the approvals, and undoes nothing.
//!
//! It does not see files that git ignores or assumes unchanged, `.git`, submodules, nested repositories, or what a
//! background process changes after the turn.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use tokio::task::spawn_blocking;

use super::command::{ShellCommand, words};
use super::coverage::clear_approved;
use super::invocation::{TIMEOUT, short_hash};
use super::journal::Journal;
use super::session::{AgentSession, LockedFile};
use super::{messages, receipts};
use crate::client::project::resolve_links;
use crate::client::receipts::Upstream;
use crate::git::Repository;

pub async fn before_command(session: &AgentSession<'_>, started: SystemTime) -> Result<()> {
    let command = ShellCommand::new(session);
    for worktree in worktrees(session)? {
        session.update(|it| it.worktrees.entry(worktree.clone()).or_default().insert(command.id.clone()))?;
        let (git, mut journal) = open(session, &worktree).await?;
        let advanced = journal.value.advance(session, &git, started).await;
        journal.value.add_command(command.clone());
        journal.save()?;
        advanced?;
        // This also keeps the settings from before the command.
        let _ = receipts::before_command(session, session.config()?, git, journal.value.latest()?).await;
    }
    Ok(())
}

/// What the model must be told, if anything.
pub async fn after_command(session: &AgentSession<'_>, started: SystemTime) -> Result<Option<String>> {
    let command = ShellCommand { has_run: true, ..ShellCommand::new(session) };
    let mut began_in = session.update(|state| state.worktrees.clone())?;
    began_in.retain(|worktree, ids| ids.contains(&command.id) && worktree.exists());
    let (mut all, mut failure) = (Vec::new(), None);
    for worktree in if began_in.is_empty() { worktrees(session)? } else { began_in.into_keys().collect() } {
        let (git, mut journal) = open(session, &worktree).await?;
        let _ = receipts::after_command(session, &git).await;
        journal.value.add_command(command.clone());
        // Saved first, so that if this snapshot fails the next one makes up for it.
        journal.save()?;
        let had_snapshot = journal.value.latest().map(drop);
        let advanced = journal.value.advance(session, &git, started).await.and(had_snapshot);
        let mut files = if advanced.is_ok() { journal.value.assign(&session.key, false) } else { Vec::new() };
        failure = clear_approved(session, &git, &mut journal.value, &mut files).await.err().or(failure);
        journal.save()?;
        advanced?;
        all.extend(files);
    }
    Ok((!all.is_empty()).then(|| messages::after_command(&all, failure)))
}

/// Why the agent is held, unless it has been held for all of that before. It is never held twice running.
pub async fn stop(session: &AgentSession<'_>, started: SystemTime) -> Result<Option<String>> {
    session.prune();
    let (mut all, mut reasons, mut failure) = (Vec::new(), BTreeSet::new(), None);
    for worktree in session.update(|state| state.worktrees.clone())?.keys() {
        // A worktree that is gone holds no change.
        let Ok((git, mut journal)) = open(session, worktree).await else { continue };
        let mut files =
            end_turn(session, &git, &mut journal.value, started).await.inspect_err(|_| drop(journal.save()))?;
        failure = clear_approved(session, &git, &mut journal.value, &mut files).await.err().or(failure);
        journal.save()?;
        reasons.extend(files.iter().map(|file| format!("{file} {:?}", journal.value.pending[file].edit.new)));
        all.extend(files);
    }
    let (mut unrecorded, mut waiting) = (session.update(|state| state.used.clone())?, Vec::new());
    if !unrecorded.is_empty() {
        let board = session.invocation.options.flags.board(&session.config()?, TIMEOUT)?;
        match board.caller(None).await {
            Ok(caller) => {
                unrecorded.retain(|id| caller.unrecorded.contains(id));
                if let Some(upstream) = Upstream::discover(&session.project.root).await {
                    let landed = upstream.record_all_landed(&board, Some(&caller.unrecorded)).await.unwrap_or_default();
                    unrecorded.retain(|id| !landed.contains(id));
                }
                waiting.extend(unrecorded.extract_if(.., |id| caller.being_revised.contains(id)));
            }
            Err(error) => failure = Some(error.into()),
        }
    }
    reasons.extend(unrecorded.iter().map(ToString::to_string));
    let should_hold = session.update(|state| {
        state.worktrees.values_mut().for_each(BTreeSet::clear);
        state.used = unrecorded.iter().copied().chain(waiting).collect();
        !session.invocation.input.is_continuation()
            && !reasons.is_subset(&std::mem::replace(&mut state.held_for, reasons.clone()))
    })?;
    Ok(should_hold.then(|| messages::unfinished(&all, &unrecorded, failure.as_ref())))
}

/// The project's worktree in which the command starts, and any other that it names a path in.
fn worktrees(AgentSession { invocation, project, .. }: &AgentSession) -> Result<BTreeSet<PathBuf>> {
    ensure!(project.checkout.is_some(), "the project is not in a git repository");
    let cwd = resolve_links(&project.root.join(invocation.input.cwd().unwrap_or_default()))?;
    let named = words(invocation.input.command()).filter_map(|word| cwd.join(word).canonicalize().ok());
    let named = named.filter_map(|path| Some(project.root_for(&path)).filter(|root| path.starts_with(root)));
    Ok(named.chain([project.root_for(&cwd)]).collect())
}

async fn open(session: &AgentSession<'_>, worktree: &Path) -> Result<(Repository, LockedFile<Journal>)> {
    let path = session.folder.join(format!("worktree-{}", short_hash(&worktree.to_string_lossy())));
    Ok((Repository::discover(worktree).await?, spawn_blocking(|| LockedFile::open(path)).await??))
}

/// Returns the session's pending edits, as far as the files still hold them.
async fn end_turn(
    session: &AgentSession<'_>,
    git: &Repository,
    journal: &mut Journal,
    started: SystemTime,
) -> Result<Vec<String>> {
    // Codex calls no hook after a command that outlasts its wait. Only Codex names turns.
    journal
        .commands
        .iter_mut()
        .for_each(|it| it.has_run |= it.turn.is_some() && it.turn == session.invocation.input.turn_id);
    journal.advance(session, git, started).await?;
    journal.assign(&session.key, true);
    let own = journal.pending.iter().filter(|(_, entry)| entry.owner.as_ref() == Some(&session.key));
    let now = journal.latest()?.entries(git, &own.clone().map(|(file, _)| file.as_str()).collect::<Vec<_>>()).await?;
    Ok(own.filter(|(file, entry)| now.get(*file) == entry.edit.new.as_ref()).map(|(file, _)| file.clone()).collect())
}
