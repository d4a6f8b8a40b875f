//! The shell watch. It compares the worktree before and after a command, and undoes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use reqwest::Method;

use super::error::HookError;
use super::ledger::{Ledger, Unapproved};
use super::receipts::{Courier, Work};
use super::session::{Command, Session};
use super::{TIMEOUT, wording};
use crate::api::watch::{self, Coverage, Report};
use crate::client::input::Input;
use crate::client::project::{Project, real};
use crate::client::receipts::Receipts;
use crate::client::{Board, Config, Flags};
use crate::domain::ReceiptFile;
use crate::git::{Repository, Snapshot};

type Suspects = BTreeMap<String, Unapproved>;

pub struct Watch<'a> {
    pub flags: &'a Flags,
    pub project: Project,
    pub session: Session,
    pub input: &'a Input,
}

impl Watch<'_> {
    pub async fn before_command(&self) -> Result<(), HookError> {
        let (worktree, repository) = self.worktree().await?;
        let before = Snapshot::take(&repository, self.session.last_snapshot(&worktree).as_ref()).await?;
        let used = self.session.update(|ledger| {
            ledger.begin_tool([worktree.clone()]);
            ledger.used.clone()
        })?;
        // The session keeps the settings from before the command.
        let config = self.session.config(&self.project)?;
        let kinds: Vec<_> = before.dirty_files().map(|file| ReceiptFile::parse(file)).collect();
        let is_unused = |kind: &Option<_>| matches!(kind, Some(ReceiptFile::Receipt(name)) if !used.contains(&name.id));
        self.session.begin(self.input, &Command { worktree, turn: self.input.turn_id.clone(), before })?;
        // The command may commit work, and a plan that was approved since the last edit would be spent with it.
        if !used.is_empty() && kinds.contains(&None) && kinds.iter().any(is_unused) {
            let (board, git) = (&self.flags.board(&config, TIMEOUT)?, &repository);
            let repository = &self.flags.repository_name(&config, git).await?;
            let receipts = Receipts { board, git, repository, main: config.main.as_deref() };
            let _ = Box::pin(receipts.set_aside(&used, &[])).await;
        }
        Ok(())
    }

    /// What the model must be told, if anything.
    pub async fn after_command(&self) -> Result<Option<String>, HookError> {
        let Some(command) = self.session.end(self.input) else {
            // Doing again what failed before the command gives the cause.
            Snapshot::take(&self.worktree().await?.1, None).await?;
            self.session.config(&self.project)?;
            return Err(HookError::NoSnapshot);
        };
        let repository = Repository::discover(&command.worktree).await?;
        let mut suspects = self.note_edits(&command, &repository).await?;
        if suspects.is_empty() {
            return Ok(None);
        }
        let config = self.session.config(&self.project)?;
        Ok(match self.clear_approved(&config, &command.worktree, &repository, &mut suspects).await {
            _ if suspects.is_empty() => None,
            Ok(()) => Some(wording::unapproved_command(suspects.keys())),
            Err(error) => Some(wording::unchecked_command(suspects.keys(), &error)),
        })
    }

    /// Why the agent is held, unless it has been held for all of that before.
    pub async fn stop(&self) -> Result<Option<String>, HookError> {
        self.session.update(Ledger::end_tools)?;
        // Codex calls no hook after a command that outlasts its wait. Only Codex names turns.
        for command in self.session.end_turn().iter().filter(|command| command.turn.is_some()) {
            if command.turn == self.input.turn_id {
                self.note_edits(command, &Repository::discover(&command.worktree).await?).await?;
            }
        }
        let config = self.session.config(&self.project)?;
        let (mut files, mut reasons, mut failure) = (BTreeSet::new(), BTreeSet::new(), None);
        for (worktree, mut suspects) in self.session.update(|ledger| ledger.unapproved.clone())? {
            // A worktree that is gone holds no change.
            let Ok(repository) = Repository::discover(&worktree).await else { continue };
            self.keep_standing(&worktree, &repository, &mut suspects).await?;
            failure = self.clear_approved(&config, &worktree, &repository, &mut suspects).await.err().or(failure);
            reasons.extend(suspects.iter().map(|(file, suspect)| format!("{file} {:?}", suspect.edit.to)));
            files.extend(suspects.into_keys());
        }
        let mut unrecorded = self.session.update(|ledger| ledger.used.clone())?;
        if !unrecorded.is_empty() {
            match async { self.flags.board(&config, TIMEOUT)?.caller().await }.await {
                Ok(caller) => unrecorded.retain(|id| caller.unrecorded.contains(id)),
                Err(error) => failure = Some(error.into()),
            }
        }
        reasons.extend(unrecorded.iter().map(ToString::to_string));
        let is_news = self.session.update(|ledger| {
            ledger.used.clone_from(&unrecorded);
            !reasons.is_subset(&std::mem::replace(&mut ledger.held_for, reasons.clone()))
        })?;
        Ok(is_news.then(|| wording::unfinished(&files, &unrecorded, failure.as_ref())))
    }

    /// The project's worktree in which the command runs.
    async fn worktree(&self) -> Result<(std::path::PathBuf, Repository), HookError> {
        self.project.checkout.as_ref().ok_or(HookError::NoRepository)?;
        let worktree = self.project.root_for(&real(&self.project.root.join(self.input.cwd().unwrap_or_default()))?);
        let repository = Repository::discover(&worktree).await?;
        Ok((worktree, repository))
    }

    /// Enters the command's edits as unapproved, which they stay unless the board says otherwise.
    async fn note_edits(&self, command: &Command, repository: &Repository) -> Result<Suspects, HookError> {
        let after = Snapshot::take(repository, Some(&command.before)).await?;
        self.session.keep_snapshot(&command.worktree, &after)?;
        let edits = after.edits_since(&command.before, repository).await?;
        let since = command.before.taken_at;
        let mut others = if edits.is_empty() { Vec::new() } else { self.session.neighbours(since) };
        others.retain(|other| other.caller != self.session.caller);
        Ok(self.session.update(|ledger| {
            ledger.end_tools();
            let known = ledger.unapproved.entry(command.worktree.clone()).or_default();
            let mut suspects = Suspects::new();
            for (file, mut edit) in edits {
                let earlier = known.get(&file);
                // Putting a file back takes it to where it was before the first unapproved edit.
                edit.from = earlier.map_or(edit.from, |earlier| earlier.edit.from.clone());
                if edit.to != edit.from {
                    let same = earlier.filter(|earlier| earlier.edit.to == edit.to);
                    // Of the commands that were open when it was made, the last to begin dates it best.
                    let since = same.map_or(since, |same| same.since.max(since));
                    let is_reported = same.is_some_and(|same| same.is_reported);
                    let is_shared =
                        others.iter().any(|other| other.could_have_written(&command.worktree, &file, since));
                    suspects.insert(file, Unapproved { edit, since, is_shared, is_reported });
                }
            }
            known.extend(suspects.clone());
            suspects
        })?)
    }

    /// Drops those that were put back, stashed, or left on another branch.
    async fn keep_standing(
        &self,
        worktree: &Path,
        repository: &Repository,
        suspects: &mut Suspects,
    ) -> Result<(), HookError> {
        if !suspects.is_empty() {
            let now = Snapshot::take(repository, self.session.last_snapshot(worktree).as_ref()).await?;
            let versions = now.versions(repository, &suspects.keys().map(String::as_str).collect::<Vec<_>>()).await?;
            suspects.retain(|file, Unapproved { edit, .. }| {
                let version = versions.get(file);
                version != edit.from.as_ref() && (now.is_dirty(file) || version == edit.to.as_ref())
            });
        }
        Ok(())
    }

    /// Drops those that an approval covers, and tells the team of the rest.
    async fn clear_approved(
        &self,
        config: &Config,
        worktree: &Path,
        repository: &Repository,
        suspects: &mut Suspects,
    ) -> Result<(), HookError> {
        if suspects.is_empty() {
            return Ok(());
        }
        let board = self.flags.board(config, TIMEOUT)?;
        let name = self.flags.repository_name(config, repository).await?;
        let Coverage { unapproved, mut used } = coverage(&board, &name, suspects).await?;
        // One person's agents share their approvals, and only the one that works under it must record it.
        for other in self.session.neighbours(SystemTime::now()) {
            if suspects.iter().any(|(file, suspect)| other.could_have_written(worktree, file, suspect.since)) {
                used.retain(|id| !other.used.contains(id));
            }
        }
        let unapproved = BTreeSet::from_iter(unapproved);
        self.session.update(|ledger| {
            ledger.used.extend(&used);
            let known = ledger.unapproved.entry(worktree.to_owned()).or_default();
            known.retain(|file, _| unapproved.contains(file) || !suspects.contains_key(file));
        })?;
        let files: Vec<_> =
            suspects.extract_if(.., |file, _| !unapproved.contains(file)).map(|(file, _)| file).collect();
        for id in used {
            let courier = Courier { board: &board, project: &self.project, config, session: &self.session };
            Box::pin(courier.deliver(&Work { id, repository: &name, top: worktree, files: &files })).await;
        }

        let mut files: Vec<_> =
            suspects.iter().filter(|(_, suspect)| !suspect.is_reported).map(|(file, _)| file.clone()).collect();
        if !files.is_empty() {
            let more_files = files.len().saturating_sub(watch::MAX_FILES_PER_REPORT).try_into().unwrap_or(u32::MAX);
            files.truncate(watch::MAX_FILES_PER_REPORT);
            let report = Report { repository: Some(name), files, more_files };
            board.send(board.request(Method::POST, "unapproved-changes").json(&report)).await?;
            self.session.update(|ledger| {
                for (file, known) in ledger.unapproved.entry(worktree.to_owned()).or_default() {
                    known.is_reported |= suspects.contains_key(file);
                }
            })?;
        }
        Ok(())
    }
}

async fn coverage(board: &Board, repository: &str, suspects: &Suspects) -> Result<Coverage, HookError> {
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    for (file, suspect) in suspects {
        groups.entry((suspect.since, suspect.is_shared)).or_default().push(file.clone());
    }
    let mut all = Coverage::default();
    for ((since, shared), files) in groups {
        let part = board.coverage(Some(repository), &files, since, shared).await?;
        all.unapproved.extend(part.unapproved);
        all.used.extend(part.used);
    }
    Ok(all)
}
