//! A worktree at one moment: its commit, and the files that differ from it. Taking one writes nothing there.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use backon::{ConstantBuilder, Retryable};
use serde::{Deserialize, Serialize};

use super::command::{nul_terminated, os_name};
use super::trees::{NAMES_PER_COMMAND, parse_entries};
use super::{Error, Oid, Repository, TreeEntries, TreeEntry, fields};
use crate::domain::patch::file_name;

/// Of the files that have changed, the smallest are read, up to this much. The others are known by their stamps.
const MAX_READ_BYTES: u64 = 64 << 20;
/// Enough of the reflog to find the same place in it again.
const REFLOG_MARK: usize = 8;
/// Git gives up when a file changes under its hands.
const RETRIES: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::from_millis(10)).with_max_times(3);

#[derive(Serialize, Deserialize)]
#[allow(clippy::unsafe_derive_deserialize, reason = "the unsafe code is inside `try_join!`")]
pub struct Snapshot {
    pub taken_at: SystemTime,
    pub head: Option<Oid>,
    pub dirty: BTreeMap<String, DirtyFile>,
    pub(super) reflog: Vec<String>,
    /// Work that is put aside, newest first: the stashes, or the commits that `jj` keeps. With their parents.
    #[serde(rename = "shelved")]
    pub(super) stashes: Vec<String>,
    /// What git last wrote into the working files when it merged, picked, or applied a stash, conflicts and all.
    pub(super) merged: Option<Oid>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct DirtyFile {
    /// Where the file was not read, its stamp stands for the id.
    pub working: Option<TreeEntry>,
    pub staged: Option<TreeEntry>,
    pub stamp: Option<String>,
    pub is_untracked: bool,
}

impl Snapshot {
    /// Files that have not changed since `earlier` are not read.
    pub async fn take(git: &Repository, earlier: Option<&Self>) -> Result<Self, Error> {
        let taken_at = SystemTime::now();
        git.root.as_ref().ok_or(Error::Bare)?;
        let status = || {
            let status = git.git(&["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"]);
            status.args(["--untracked-files=all", "--no-renames", "--ignore-submodules=all"]).bytes()
        };
        let (status, reflog, stashes, merged) =
            tokio::try_join!(status.retry(RETRIES), reflog(git, REFLOG_MARK), stashes(git), merged(git))?;
        let head = fields(&status).find_map(|line| line.strip_prefix(b"# branch.oid "));
        let head = head.filter(|id| id != b"(initial)").map(file_name);
        let (mut snapshot, mut unread) =
            (Self { taken_at, head, dirty: BTreeMap::new(), reflog, stashes, merged }, Vec::new());
        for (name, mut file, is_as_staged) in fields(&status).filter_map(parse_status) {
            let found = metadata(git, &name);
            file.stamp = found.as_ref().map(stamp);
            match (found, earlier.and_then(|earlier| earlier.dirty.get(&name))) {
                (Some(_), Some(old)) if old.stamp == file.stamp => file.working.clone_from(&old.working),
                _ if is_as_staged => file.working.clone_from(&file.staged),
                (Some(found), _) => {
                    file.working = Some(TreeEntry { mode: String::new(), id: stamp(&found) });
                    unread.push((found.size(), name.clone()));
                }
                // It is gone again, or is another repository.
                (None, _) if file.is_untracked => continue,
                (None, _) => {}
            }
            snapshot.dirty.insert(name, file);
        }
        unread.sort();
        let mut bytes = 0;
        let fitting = unread.into_iter().map_while(|(size, name)| {
            bytes += size;
            (bytes <= MAX_READ_BYTES).then_some(name)
        });
        for names in fitting.collect::<Vec<_>>().chunks(NAMES_PER_COMMAND) {
            for (name, entry) in (|| snapshot.hash(git, names)).retry(RETRIES).await.unwrap_or_default() {
                snapshot.dirty.entry(name).and_modify(|file| file.working = Some(entry));
            }
        }
        Ok(snapshot)
    }

    /// A worktree that was added since this one was taken, as it was then.
    pub async fn for_new_worktree(&self, worktree: &Repository) -> Result<Self, Error> {
        let first_entry = reflog(worktree, u16::MAX.into()).await?.pop();
        let head = first_entry.and_then(|entry| Some(entry.split_once('\t')?.0.to_owned())).or(self.head.clone());
        let (dirty, reflog, merged) = Default::default();
        Ok(Self { taken_at: self.taken_at, head, dirty, reflog, stashes: self.stashes.clone(), merged })
    }

    /// What `git add` would stage. That depends on what is staged now, as with `core.autocrlf`, so it takes an index.
    async fn hash(&self, git: &Repository, names: &[String]) -> Result<TreeEntries, Error> {
        let is_readable = |name: &&String| git.path(name).is_symlink() || File::open(git.path(name)).is_ok();
        let names: Vec<_> = names.iter().filter(|name| self.is_untouched(git, name)).filter(is_readable).collect();
        let folder = tempfile::Builder::new().prefix("voter-").tempdir()?;
        let in_index = |arguments| git.git(arguments).env("GIT_INDEX_FILE", folder.path().join("index"));
        let mut update = in_index(&["update-index", "--add", "--replace", "--info-only"]);
        for &name in &names {
            if let Some(TreeEntry { mode, id }) = &self.dirty[name].staged {
                update = update.args(["--cacheinfo", mode, id]).args([os_name(name)]);
            }
        }
        update.args(["-z", "--stdin"]).input(nul_terminated(names)).bytes().await?;
        parse_entries(&in_index(&["ls-files", "--stage", "-z"]).bytes().await?, 1)
    }

    /// Whether it was uncommitted then, and nothing has written it since.
    pub(super) fn is_untouched(&self, git: &Repository, file: &str) -> bool {
        self.dirty
            .get(file)
            .is_some_and(|old| old.stamp.is_some() && old.stamp == metadata(git, file).as_ref().map(stamp))
    }

    /// Whether the file of that name is gone, or is another one.
    pub fn was_replaced(&self, git: &Repository, file: &str) -> bool {
        let was = self.dirty.get(file).and_then(|old| old.stamp.as_deref()).unwrap_or_default();
        metadata(git, file).is_none_or(|now| !was.starts_with(&identity(&now)))
    }

    /// What each of `files` held. One that was not there is left out.
    pub async fn entries(&self, git: &Repository, files: &[&str]) -> Result<TreeEntries, Error> {
        let (dirty, clean): (Vec<&str>, Vec<_>) = files.iter().partition(|file| self.dirty.contains_key(**file));
        let mut entries = git.entries(self.head.as_deref().unwrap_or(git.empty_tree()), &clean).await?;
        entries.extend(dirty.into_iter().filter_map(|file| Some((file.to_owned(), self.dirty[file].working.clone()?))));
        Ok(entries)
    }
}

/// Newest first: the commit that `HEAD` moved to, when, and why.
pub(super) async fn reflog(git: &Repository, entries: usize) -> Result<Vec<String>, Error> {
    log(git, &["--walk-reflogs", "--date=unix", "--format=%H%x09%gd%x09%gs", "HEAD"], entries).await
}

async fn stashes(git: &Repository) -> Result<Vec<String>, Error> {
    let source =
        if git.has_file(".jj") { ["--no-walk", "--glob=refs/jj/keep"] } else { ["--walk-reflogs", "refs/stash"] };
    log(git, &[&["--format=%H %P"], &source[..]].concat(), u8::MAX.into()).await
}

async fn merged(git: &Repository) -> Result<Option<Oid>, Error> {
    // A squash that needs no merge leaves only its message.
    let squash = std::fs::read_to_string(git.git_dir.join("SQUASH_MSG")).unwrap_or_default();
    let squashed = squash.lines().find_map(|line| line.strip_prefix("commit ")).unwrap_or("AUTO_MERGE");
    let names = format!("REVERT_HEAD\nAUTO_MERGE\n{squashed}\n");
    let found = git.git(&["cat-file", "--batch-check=%(objectname)"]).input(names).text().await?;
    let mut ids = found.lines().map(|line| Some(line.to_owned()).filter(|line| !line.contains(' ')));
    Ok(if ids.next().flatten().is_some() { None } else { ids.flatten().next() })
}

pub(super) async fn log(git: &Repository, arguments: &[&str], entries: usize) -> Result<Vec<String>, Error> {
    let log = git.git(&["log", "--ignore-missing", "--no-show-signature", &format!("--max-count={entries}")]);
    Ok(log.args(arguments).args(["--"]).text().await?.lines().map(str::to_owned).collect())
}

/// A line of `git status`: the name, what is staged, and whether the working file is the same.
fn parse_status(line: &[u8]) -> Option<(String, DirtyFile, bool)> {
    let columns = |count| line.splitn(count, |byte| *byte == b' ').map(file_name).collect::<Vec<_>>();
    match line.first()? {
        b'?' => Some((columns(2).pop()?, DirtyFile { is_untracked: true, ..DirtyFile::default() }, false)),
        b'u' => Some((columns(11).pop()?, DirtyFile::default(), false)),
        b'1' => {
            let [_, changes, _, _, mode, _, _, id, name] = columns(9).try_into().ok()?;
            let staged = (mode != "000000").then_some(TreeEntry { mode, id });
            Some((name, DirtyFile { staged, ..DirtyFile::default() }, changes.ends_with('.')))
        }
        _ => None,
    }
}

pub(super) fn metadata(git: &Repository, file: &str) -> Option<Metadata> {
    git.path(file).symlink_metadata().ok().filter(|found| found.is_file() || found.is_symlink())
}

/// It changes whenever the file does.
fn stamp(file: &Metadata) -> String {
    format!("{}{}:{}.{}", identity(file), file.size(), file.ctime(), file.ctime_nsec())
}

fn identity(file: &Metadata) -> String {
    format!("{}:{:?}:", file.ino(), file.created().ok())
}
