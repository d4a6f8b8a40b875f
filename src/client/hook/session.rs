//! What hooks keep between calls. It lies in `.git/voter`, where no commit sees it, and many hooks run at once.
//! It is safe to delete.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::invocation::{Invocation, short_hash};
use crate::client::Config;
use crate::client::project::Project;
use crate::client::settings::SettingsError;
use crate::domain::ProposalId;
use crate::git::Oid;

pub const RETENTION: Duration = Duration::from_hours(7 * 24);

/// One conversation of one agent, with its subagents.
pub struct AgentSession<'a> {
    pub invocation: &'a Invocation,
    pub project: Project,
    /// Shared by all sessions and worktrees of the repository.
    pub folder: PathBuf,
    pub key: String,
}

/// What one session has done.
#[derive(Default, Serialize, Deserialize)]
pub struct SessionState {
    /// So that no command chooses the board that hears of it.
    config: Option<Config>,
    pub is_config_suspect: bool,
    pub used: BTreeSet<ProposalId>,
    pub deliveries: BTreeMap<ProposalId, StagedReceipt>,
    /// A commit of the upstream, and a receipt that it was seen not to have.
    pub unlanded: Option<(Oid, String)>,
    /// Other sessions' receipts, until its command ends.
    pub unstaged: Vec<String>,
    /// Each worktree in which it has run commands, and those of this turn. A command may end in another.
    pub worktrees: BTreeMap<PathBuf, BTreeSet<String>>,
    /// What `Stop` has held the agent for already.
    pub held_for: BTreeSet<String>,
}

/// How the hook left the worktree in which an approval was last used.
#[derive(Clone, Serialize, Deserialize)]
pub struct StagedReceipt {
    /// The approval's receipt, if it has one.
    pub file: Option<String>,
    pub index_time: Option<SystemTime>,
}

/// A file's content, which no other hook reads or writes until this is dropped.
pub struct LockedFile<T> {
    pub value: T,
    path: PathBuf,
    /// As it was read.
    bytes: Vec<u8>,
    _lock: File,
}

impl<'a> AgentSession<'a> {
    pub fn open(invocation: &'a Invocation, project: Project) -> io::Result<Self> {
        let folder = project.checkout.as_ref().map_or_else(temporary_folder, |it| Ok(it.common_dir.join("voter")))?;
        fs::create_dir_all(&folder)?;
        let key = short_hash(&format!("{:?} {}", invocation.input.run(), invocation.options.flags.fingerprint()));
        Ok(Self { invocation, project, folder, key })
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut SessionState) -> T) -> io::Result<T> {
        LockedFile::update(self.folder.join(format!("session-{}", self.key)), change)
    }

    /// The project's settings, or the last good ones while they are broken or are themselves an unapproved change.
    pub fn config(&self) -> Result<Config, SettingsError> {
        let read = Config::read(&self.project.root);
        let kept = self.update(|state| {
            state.config = read.as_ref().ok().filter(|_| !state.is_config_suspect).cloned().or(state.config.take());
            state.config.clone()
        });
        kept.ok().flatten().map_or(read, Ok)
    }

    pub fn prune(&self) {
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if file.metadata().and_then(|file| file.modified()).is_ok_and(|at| at + RETENTION < SystemTime::now()) {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}

impl<T: Default + Serialize + DeserializeOwned> LockedFile<T> {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        let bytes = fs::read(&path).unwrap_or_default();
        Ok(Self { value: serde_json::from_slice(&bytes).unwrap_or_default(), path, bytes, _lock: lock })
    }

    pub fn save(&mut self) -> io::Result<()> {
        let bytes = serde_json::to_vec(&self.value)?;
        // Replacing a file waits for the disk. Its time still has to move, or it would be pruned.
        if bytes == self.bytes && File::open(&self.path).and_then(|it| it.set_modified(SystemTime::now())).is_ok() {
            return Ok(());
        }
        fs::write(self.path.with_extension("draft"), &bytes)?;
        fs::rename(self.path.with_extension("draft"), &self.path)?;
        self.bytes = bytes;
        Ok(())
    }

    pub fn update<R>(path: PathBuf, change: impl FnOnce(&mut T) -> R) -> io::Result<R> {
        let mut file = Self::open(path)?;
        let result = change(&mut file.value);
        file.save().map(|()| result)
    }
}

/// For a project outside git. Others can write in the temporary folder, so one that they made there is refused.
pub fn temporary_folder() -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("voter-hook-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    if folder.symlink_metadata()?.uid() == user { Ok(folder) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}
