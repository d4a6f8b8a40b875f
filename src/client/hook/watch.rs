//! The shell watch. It holds what commands have edited against the approvals, and undoes nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use reqwest::Method;

use super::command::{Command, words};
use super::coverage::Inquiry;
use super::error::HookError;
use super::journal::Journal;
use super::receipts::{Courier, Work, restage};
use super::session::{Locked, Session, key};
use super::{TIMEOUT, blocking, run_of, wording};
use crate::api::watch::{Coverage, Report};
use crate::client::agent::HookInput;
use crate::client::project::{Project, resolve_links};
use crate::client::receipts::Landing;
use crate::client::{Config, Flags};
use crate::git::Repository;

/// A new file that is gone by then was some program's temporary one.
const SETTLING_TIME: Duration = Duration::from_millis(100);

pub struct Watch<'a> {
    pub flags: &'a Flags,
    pub project: Project,
    pub session: Session,
    pub input: &'a HookInput,
    pub called: SystemTime,
}

impl Watch<'_> {
    pub async fn before_command(&self) -> Result<(), HookError> {
        for worktree in self.worktrees()? {
            let command = Command::new(&self.session, self.input);
            self.session.update(|it| it.worktrees.entry(worktree.clone()).or_default().insert(command.id.clone()))?;
            let (git, mut journal) = self.open(&worktree).await?;
            let looked = journal.value.look(&self.session, &git, self.called).await;
            journal.value.enter(command);
            journal.save().map_err(HookError::from).and(looked)?;
            // This also keeps the settings from before the command.
            let (config, project, session) = (&self.session.config(&self.project)?, &self.project, &self.session);
            let courier = Courier { board: &self.flags.board(config, TIMEOUT)?, project, config, session };
            let _ = courier.before_command(self.flags, &git, journal.value.now()?, self.input).await;
        }
        Ok(())
    }

    /// What the model must be told, if anything.
    pub async fn after_command(&self) -> Result<Option<String>, HookError> {
        let command = || Command { has_run: true, ..Command::new(&self.session, self.input) };
        let mut began_in = self.session.update(|ledger| ledger.worktrees.clone())?;
        began_in.retain(|worktree, ids| ids.contains(&command().id) && worktree.exists());
        let (mut all, mut failure) = (Vec::new(), None);
        for worktree in if began_in.is_empty() { self.worktrees()? } else { began_in.into_keys().collect() } {
            let (git, mut journal) = self.open(&worktree).await?;
            let _ = restage(&self.session, &git).await;
            journal.value.enter(command());
            // Saved first, so that if this look fails the next one makes up for it.
            journal.save()?;
            let looked = journal.value.now().map(drop);
            let looked = journal.value.look(&self.session, &git, self.called).await.and(looked);
            let mut files = if looked.is_ok() { journal.value.take(&self.session.key, false) } else { Vec::new() };
            failure = self.clear_approved(&git, &mut journal.value, &mut files).await.err().or(failure);
            journal.save().map_err(HookError::from).and(looked)?;
            all.extend(files);
        }
        Ok((!all.is_empty()).then(|| wording::after_command(&all, failure)))
    }

    /// Why the agent is held, unless it has been held for all of that before. It is never held twice running.
    pub async fn stop(&self) -> Result<Option<String>, HookError> {
        self.session.forget_old();
        let (mut all, mut reasons, mut failure) = (Vec::new(), BTreeSet::new(), None);
        for worktree in self.session.update(|ledger| ledger.worktrees.clone())?.keys() {
            // A worktree that is gone holds no change.
            let Ok((git, mut journal)) = self.open(worktree).await else { continue };
            let mut files = self.end_turn(&git, &mut journal.value).await.inspect_err(|_| drop(journal.save()))?;
            failure = self.clear_approved(&git, &mut journal.value, &mut files).await.err().or(failure);
            journal.save()?;
            reasons.extend(files.iter().map(|file| format!("{file} {:?}", journal.value.suspects[file].edit.new)));
            all.extend(files);
        }
        let (mut unrecorded, mut waiting) = (self.session.update(|ledger| ledger.used.clone())?, Vec::new());
        if !unrecorded.is_empty() {
            let board = self.flags.board(&self.session.config(&self.project)?, TIMEOUT)?;
            Landing::mention(&*self.project.root, &board).await;
            match board.caller().await {
                Ok(caller) => {
                    unrecorded.retain(|id| caller.unrecorded.contains(id));
                    waiting.extend(unrecorded.extract_if(.., |id| caller.being_revised.contains(id)));
                }
                Err(error) => failure = Some(error.into()),
            }
        }
        reasons.extend(unrecorded.iter().map(ToString::to_string));
        let is_news = self.session.update(|ledger| {
            ledger.worktrees.values_mut().for_each(BTreeSet::clear);
            ledger.used = unrecorded.iter().copied().chain(waiting).collect();
            !self.input.is_continuation()
                && !reasons.is_subset(&std::mem::replace(&mut ledger.held_for, reasons.clone()))
        })?;
        Ok(is_news.then(|| wording::unfinished(&all, &unrecorded, failure.as_ref())))
    }

    /// The project's worktree in which the command starts, and any other that it names a path in.
    fn worktrees(&self) -> Result<BTreeSet<PathBuf>, HookError> {
        self.project.checkout.as_ref().ok_or(HookError::NoRepository)?;
        let cwd = resolve_links(&self.project.root.join(self.input.cwd().unwrap_or_default()))?;
        let named = words(self.input.command()).filter_map(|word| cwd.join(word).canonicalize().ok());
        let named = named.filter_map(|path| Some(self.project.root_for(&path)).filter(|root| path.starts_with(root)));
        Ok(named.chain([self.project.root_for(&cwd)]).collect())
    }

    async fn open(&self, worktree: &Path) -> Result<(Repository, Locked<Journal>), HookError> {
        let path = self.session.folder.join(format!("worktree-{}", key(&worktree.to_string_lossy())));
        Ok((Repository::discover(worktree).await?, blocking(|| Locked::open(path)).await??))
    }

    /// Returns the session's suspects, as far as the files still hold them.
    async fn end_turn(&self, git: &Repository, journal: &mut Journal) -> Result<Vec<String>, HookError> {
        // Codex calls no hook after a command that outlasts its wait. Only Codex names turns.
        journal.commands.iter_mut().for_each(|it| it.has_run |= it.turn.is_some() && it.turn == self.input.turn_id);
        journal.look(&self.session, git, self.called).await?;
        journal.take(&self.session.key, true);
        let own = journal.suspects.iter().filter(|(_, suspect)| suspect.owner.as_ref() == Some(&self.session.key));
        let versions =
            journal.now()?.entries(git, &own.clone().map(|(file, _)| file.as_str()).collect::<Vec<_>>()).await?;
        let standing = own.filter(|(file, suspect)| versions.get(*file) == suspect.edit.new.as_ref());
        Ok(standing.map(|(file, _)| file.clone()).collect())
    }

    /// Drops those of the suspects' files that an approval covers or that are gone again, and tells the team of the rest.
    async fn clear_approved(
        &self,
        git: &Repository,
        journal: &mut Journal,
        files: &mut Vec<String>,
    ) -> Result<(), HookError> {
        let (Journal { snapshot, suspects, .. }, project, session) = (journal, &self.project, &self.session);
        let is_config = |files: &[String]| files.iter().any(|file| file == Config::FILE);
        session.update(|it| {
            it.is_config_suspect = is_config(files) || (it.is_config_suspect && suspects.contains_key(Config::FILE));
        })?;
        if files.is_empty() {
            return Ok(());
        }
        let (config, top) = (&session.config(project)?, git.root.as_deref().unwrap_or(&git.git_dir));
        let (board, repository) =
            (&self.flags.board(config, TIMEOUT)?, &self.flags.repository_name(config, git).await?);
        let inquiry = Inquiry { board, repository, run: run_of(self.input), suspects };
        let Coverage { unapproved, used } = inquiry.about(files, top).await?;
        let unapproved = BTreeSet::from_iter(unapproved);
        let is_new = |file: &str| snapshot.iter().any(|now| now.dirty.get(file).is_some_and(|it| it.is_untracked));
        if unapproved.iter().any(|file| is_new(file)) {
            tokio::time::sleep(SETTLING_TIME).await;
        }
        let is_gone = |file: &str| is_new(file) && snapshot.iter().any(|now| now.was_replaced(git, file));
        let cleared: Vec<_> = files.extract_if(.., |file| !unapproved.contains(file) || is_gone(file)).collect();
        suspects.retain(|file, _| cleared.binary_search(file).is_err());
        session.update(|ledger| ledger.used.extend(&used))?;
        for id in used {
            let work = Work { id, repository, top, files: &cleared };
            Box::pin(Courier { board, project, config, session }.deliver(&work)).await;
        }
        let news: Vec<_> = files.iter().filter(|file| !suspects[*file].is_reported).cloned().collect();
        if !news.is_empty() {
            board.send(board.request(Method::POST, "unapproved-changes").json(&Report::of(repository, news))).await?;
            for (file, suspect) in suspects {
                suspect.is_reported |= files.binary_search(file).is_ok();
            }
        }
        Ok(())
    }
}
