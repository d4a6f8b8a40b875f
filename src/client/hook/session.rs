//! What the hook remembers from one call to the next. It is kept in `.git/voter`, where no commit sees it.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ledger::{LONGEST_TOOL, Ledger};
use crate::client::Config;
use crate::client::input::Input;
use crate::client::project::Project;
use crate::client::settings::SettingsError;
use crate::git::Snapshot;

const KEPT_FOR: Duration = Duration::from_hours(7 * 24);
const COMMAND: &str = "command-";
const LEDGER: &str = "ledger";

/// One conversation of one agent.
pub struct Session {
    state: PathBuf,
    folder: PathBuf,
    pub caller: String,
}

/// A shell command that has begun.
#[derive(Serialize, Deserialize)]
pub struct Command {
    pub worktree: PathBuf,
    pub turn: Option<String>,
    pub before: Snapshot,
}

impl Session {
    pub fn open(project: Option<&Project>, input: &Input, credentials: &str) -> io::Result<Self> {
        let checkout = project.and_then(|project| project.checkout.as_ref());
        let state = checkout.map_or_else(temporary_state, |checkout| Ok(checkout.common_dir.join("voter")))?;
        let caller = key(credentials);
        let folder = state.join("sessions").join(key(&format!("{:?} {caller}", input.session_id)));
        fs::create_dir_all(&folder)?;
        Ok(Self { state, folder, caller })
    }

    /// An agent may run several tools, and so several hooks, at once.
    pub fn update<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> io::Result<T> {
        let lock = File::create(self.folder.join("lock"))?;
        lock.lock()?;
        let path = self.folder.join(LEDGER);
        let mut ledger: Ledger = load(&path).unwrap_or_default();
        ledger.caller.clone_from(&self.caller);
        let result = change(&mut ledger);
        save(&path, &ledger).map(|()| result)
    }

    /// The project's settings, or the last good ones while they are broken or are themselves an unapproved change.
    pub fn config(&self, project: &Project) -> Result<Config, SettingsError> {
        let read = Config::of(project);
        let kept = self.update(|ledger| {
            if !ledger.unapproved.values().any(|files| files.contains_key(Config::FILE)) {
                ledger.config = read.as_ref().ok().cloned().or(ledger.config.take());
            }
            ledger.config.clone()
        });
        kept.ok().flatten().map_or(read, Ok)
    }

    pub fn begin(&self, input: &Input, command: &Command) -> io::Result<()> {
        save(&self.command_file(input), command)
    }

    pub fn end(&self, input: &Input) -> Option<Command> {
        let path = self.command_file(input);
        let command = load(&path);
        // Gemini gives two equal commands that run at once the same file.
        if input.tool_use_id.is_some() {
            let _ = fs::remove_file(path);
        }
        command
    }

    /// Ends every command, and forgets sessions that are long over.
    pub fn end_turn(&self) -> Vec<Command> {
        for old in
            entries(&self.state.join("sessions")).filter(|folder| !is_newer(folder, SystemTime::now() - KEPT_FOR))
        {
            let _ = fs::remove_dir_all(old);
        }
        let is_command =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(COMMAND));
        let take = |path: PathBuf| load(&path).filter(|_| fs::remove_file(&path).is_ok());
        entries(&self.folder).filter(is_command).filter_map(take).collect()
    }

    /// The worktree's last snapshot, whichever session took it.
    pub fn last_snapshot(&self, worktree: &Path) -> Option<Snapshot> {
        load(&self.snapshot_file(worktree))
    }

    pub fn keep_snapshot(&self, worktree: &Path, snapshot: &Snapshot) -> io::Result<()> {
        save(&self.snapshot_file(worktree), snapshot)
    }

    /// The other sessions that may have been at work in this repository.
    pub fn neighbours(&self, since: SystemTime) -> Vec<Ledger> {
        let others = entries(&self.state.join("sessions")).filter(|folder| *folder != self.folder);
        let ledgers = others.map(|folder| folder.join(LEDGER));
        ledgers.filter(|file| is_newer(file, since - LONGEST_TOOL)).filter_map(|file| load(&file)).collect()
    }

    fn command_file(&self, input: &Input) -> PathBuf {
        let id = input.tool_use_id.clone().unwrap_or_else(|| input.tool_input["command"].to_string());
        self.folder.join([COMMAND, &key(&id)].concat())
    }

    fn snapshot_file(&self, worktree: &Path) -> PathBuf {
        self.state.join(["snapshot-", &key(&worktree.to_string_lossy())].concat())
    }
}

/// True once for each session and cause.
pub fn is_first_notice(input: &Input, cause: &str) -> bool {
    let name = key(&format!("{:?} {cause}", input.session_id));
    let marker = temporary_state().map(|state| File::create_new(state.join(["notice-", &name].concat())));
    !matches!(marker, Ok(Err(error)) if error.kind() == io::ErrorKind::AlreadyExists)
}

/// Others can write in the temporary folder, so one that they made there is refused.
fn temporary_state() -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("voter-hook-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    if folder.symlink_metadata()?.uid() == user { Ok(folder) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

/// A file's name for any text, too short to give a token away.
fn key(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_newer(path: &Path, than: SystemTime) -> bool {
    path.metadata().and_then(|file| file.modified()).is_ok_and(|modified| modified > than)
}

fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn save(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let draft = path.with_file_name(format!("draft-{}", std::process::id()));
    fs::write(&draft, serde_json::to_vec(value)?)?;
    fs::rename(draft, path)
}
