//! A worktree's one chain of snapshots, which all commands of all sessions share.
//!
//! Each hook adds a link, and a snapshot that failed leaves it to the next. So an edit is seen exactly once, however
//! many commands run and whatever fails. It goes to the likeliest of the commands that were open, when that one ends.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::command::{Likelihood, ShellCommand};
use super::session::{AgentSession, LockedFile, RETENTION};
use crate::git::{FileChange, Repository, Snapshot};

/// What no hook has followed up for this long is taken to be over.
const TOOL_EXPIRY: Duration = Duration::from_hours(1);

#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    pub snapshot: Option<Snapshot>,
    /// The link from before the oldest pending edit that no session owns yet.
    before_unowned: Option<Snapshot>,
    pub commands: Vec<ShellCommand>,
    /// The edits that no approval is known to cover, by file.
    #[serde(rename = "suspects")]
    pub pending: BTreeMap<String, PendingEdit>,
}

#[derive(Serialize, Deserialize)]
pub struct PendingEdit {
    pub edit: FileChange,
    pub since: SystemTime,
    /// By their ids, until a session owns it.
    commands: BTreeMap<String, Likelihood>,
    pub owner: Option<String>,
    /// The session that takes it at its turn's end, as a likelier command may never have started.
    fallback: Option<String>,
    /// Several sessions are as likely to have made it.
    pub is_shared: bool,
    pub is_reported: bool,
}

/// The files that edit tools were allowed to write, each with the session and the time. No hook follows those tools.
type ExpectedWrites = BTreeMap<PathBuf, (String, SystemTime)>;

pub fn expect_writes<'a>(session: &AgentSession, files: impl Iterator<Item = &'a Path>) -> std::io::Result<()> {
    let files = files.map(|file| (file.to_owned(), (session.key.clone(), SystemTime::now())));
    LockedFile::update(session.folder.join("expected"), |expected: &mut ExpectedWrites| expected.extend(files))
}

impl Journal {
    /// Some agents run a hook once for each file that has it.
    pub fn add_command(&mut self, command: ShellCommand) {
        self.commands.retain(|other| other.id != command.id);
        self.commands.push(command);
    }

    pub fn latest(&self) -> Result<&Snapshot> {
        self.snapshot.as_ref().context("what the files held before the command is not known")
    }

    /// Adds a link, unless another hook has since this one `started`.
    pub async fn advance(&mut self, session: &AgentSession<'_>, git: &Repository, started: SystemTime) -> Result<()> {
        if self.snapshot.as_ref().is_some_and(|last| last.taken_at > started) {
            return Ok(());
        }
        self.commands.retain(|it| (it.has_run && it.session == session.key) || it.began + TOOL_EXPIRY > started);
        let is_open = |entry: &PendingEdit| self.commands.iter().any(|it| entry.commands.contains_key(&it.id));
        self.pending.retain(|_, it| {
            it.since + RETENTION > started && (it.owner.is_some() || it.fallback.is_some() || is_open(it))
        });
        let (now, root) = (Snapshot::take(git, self.snapshot.as_ref()).await?, git.root.clone().unwrap_or_default());
        let expected = LockedFile::update(session.folder.join("expected"), |all: &mut ExpectedWrites| {
            let written = |file: &PathBuf| file.metadata().ok().filter(|_| file.starts_with(&root))?.modified().ok();
            let known = all.clone();
            all.retain(|file, (_, at)| {
                *at + TOOL_EXPIRY > started && !written(file).is_some_and(|it| it >= *at && it < now.taken_at)
            });
            known
        })?;
        // From here on a failure is that git has lost what the last link names, so the chain must not wait for it.
        let before = self.snapshot.replace(now);
        let earlier = self.before_unowned.take().filter(|_| self.pending.values().any(|it| it.owner.is_none()));
        let (Some(before), Some(now), false) = (before, &self.snapshot, self.commands.is_empty()) else {
            return Ok(());
        };
        if let Some(earlier) = &earlier {
            // The last link may have caught git halfway through a checkout.
            let edits = now.edits_since(earlier, git).await?;
            self.pending.retain(|file, entry| entry.owner.is_some() || edits.contains_key(file));
        }
        for (file, mut edit) in now.edits_since(&before, git).await? {
            // Putting a file back takes it to where it was before the first unapproved edit.
            edit.old =
                self.pending.remove(&file).filter(|it| it.edit.new == edit.old).map_or(edit.old, |it| it.edit.old);
            let commands: BTreeMap<_, _> =
                self.commands.iter().map(|it| (it.id.clone(), it.likelihood(&file))).collect();
            let likeliest = self.commands.iter().filter(|it| commands.get(&it.id) == commands.values().max());
            let writers = likeliest.map(|it| &it.session).chain(expected.get(&root.join(&file)).map(|it| &it.0));
            let (since, is_shared) = (before.taken_at, writers.clone().min() != writers.max());
            let entry =
                PendingEdit { edit, since, commands, owner: None, fallback: None, is_shared, is_reported: false };
            self.pending.extend((entry.edit.old != entry.edit.new).then_some((file, entry)));
        }
        self.before_unowned = earlier.or(Some(before));
        Ok(())
    }

    /// Gives the session the edits of its commands that have run, and returns their files.
    pub fn assign(&mut self, session: &str, is_turn_over: bool) -> Vec<String> {
        let own: Vec<_> = self.commands.iter().filter(|it| it.session == session && it.has_run).collect();
        let mut files = Vec::new();
        for (file, entry) in self.pending.iter_mut().filter(|(_, entry)| entry.owner.is_none()) {
            let likelihood = own.iter().filter_map(|command| entry.commands.get(&command.id)).max();
            let is_likeliest = likelihood == entry.commands.values().max();
            if likelihood > Some(&Likelihood::Reads) {
                entry.fallback = Some(session.to_owned());
            }
            if is_likeliest || (is_turn_over && entry.fallback.as_deref() == Some(session)) {
                (entry.owner, entry.is_shared) = (Some(session.to_owned()), entry.is_shared || !is_likeliest);
                files.push(file.clone());
            }
        }
        self.commands.retain(|it| it.session != session || !(is_turn_over || (it.has_run && !it.is_background)));
        files
    }
}
