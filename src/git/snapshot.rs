//! A worktree at one moment: its commit, and the files that differ from it. Taking one writes nothing.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Error, Oid, Repository, fields};

pub(super) const MAX_REFLOG_ENTRIES: usize = 2_000;
/// Enough of the reflog to find the same place in it again.
const REFLOG_MARK: usize = 8;
const PATHS_PER_COMMAND: usize = 200;
const LINK: &str = "120000";
/// While one of these is there, git has brought work in and not yet committed it.
const MERGE_FILES: [&str; 4] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "SQUASH_MSG"];

/// A file's mode and blob, or `None` where there is no file.
pub type Version = Option<String>;

#[derive(Serialize, Deserialize)]
#[allow(clippy::unsafe_derive_deserialize, reason = "the unsafe code is inside `try_join!`")]
pub struct Snapshot {
    pub taken_at: SystemTime,
    pub head: Option<Oid>,
    pub(super) dirty: BTreeMap<String, DirtyFile>,
    pub(super) reflog: Vec<String>,
    pub(super) stashes: Vec<Oid>,
    pub(super) merges: Vec<SystemTime>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct DirtyFile {
    pub state: State,
    pub working: Version,
    pub staged: Version,
    /// While it stays the same, the file need not be read again.
    stamp: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum State {
    Staged,
    Modified,
    Unmerged,
    Untracked,
}

impl Snapshot {
    /// Files that have not changed since `earlier` are not read.
    pub async fn take(repository: &Repository, earlier: Option<&Self>) -> Result<Self, Error> {
        let taken_at = SystemTime::now();
        let root = repository.root.as_deref().ok_or(Error::Bare)?;
        let status = repository.git(&["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"]);
        let status = status.args(["--untracked-files=all", "--no-renames", "--ignore-submodules=all"]).bytes();
        let stashes = log(repository, "refs/stash", "%H", usize::from(u8::MAX));
        let (status, reflog, stashes) = tokio::try_join!(status, reflog(repository, REFLOG_MARK), stashes)?;
        let merges = MERGE_FILES.iter().filter_map(|name| repository.git_dir.join(name).metadata().ok());
        let merges = merges.filter_map(|file| file.modified().ok()).collect();

        let mut snapshot = Self { taken_at, head: None, dirty: BTreeMap::new(), reflog, stashes, merges };
        let mut unread = Vec::new();
        for line in fields(&status) {
            if let Some(head) = line.strip_prefix(b"# branch.oid ") {
                snapshot.head = (head != b"(initial)").then(|| text(head));
            }
            let Some((path, mode, mut file)) = parse_entry(line) else { continue };
            let (name, path) = (text(path), root.join(OsStr::from_bytes(path)));
            let metadata = path.symlink_metadata().ok().filter(|file| file.is_file() || file.is_symlink());
            match metadata {
                _ if file.state == State::Staged => file.working.clone_from(&file.staged),
                // A folder that git does not enter is another repository.
                None if file.state == State::Untracked => continue,
                None => {}
                Some(metadata) => {
                    file.stamp = stamp(&metadata);
                    match earlier.and_then(|earlier| earlier.dirty.get(&name)).filter(|old| old.stamp == file.stamp) {
                        Some(old) => file.working.clone_from(&old.working),
                        None => unread.push((name.clone(), mode.unwrap_or_else(|| mode_of(&metadata).into()), path)),
                    }
                }
            }
            snapshot.dirty.insert(name, file);
        }
        snapshot.read(repository, unread).await?;
        Ok(snapshot)
    }

    /// A worktree that was added since this one was taken, as it was then.
    pub async fn of_new_worktree(&self, worktree: &Repository) -> Result<Self, Error> {
        let first_entry = reflog(worktree, MAX_REFLOG_ENTRIES).await?.pop();
        let head = first_entry.and_then(|entry| Some(entry.split_once('\t')?.0.to_owned())).or(self.head.clone());
        let (dirty, reflog, merges) = Default::default();
        Ok(Self { taken_at: self.taken_at, head, dirty, reflog, stashes: self.stashes.clone(), merges })
    }

    /// Git does the hashing, so that line endings and filters come out as they would in a commit.
    async fn read(&mut self, repository: &Repository, files: Vec<(String, String, PathBuf)>) -> Result<(), Error> {
        let (plain, odd): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(_, mode, path)| mode != LINK && fs::File::open(path).is_ok());
        let mut blobs = Vec::new();
        for files in plain.chunks(PATHS_PER_COMMAND) {
            let hashes =
                repository.git(&["hash-object", "--"]).args(files.iter().map(|(.., path)| path)).text().await?;
            blobs.extend(hashes.lines().map(|hash| Some(hash.to_owned())));
        }
        for (.., path) in &odd {
            blobs.push(hash_link(repository, path).await?);
        }
        for ((name, mode, _), blob) in plain.into_iter().chain(odd).zip(blobs) {
            self.dirty.entry(name).and_modify(|file| {
                file.working = Some(format!("{mode} {}", blob.as_ref().unwrap_or(&file.stamp)));
            });
        }
        Ok(())
    }

    pub fn dirty_files(&self) -> impl Iterator<Item = &String> {
        self.dirty.keys()
    }

    pub fn is_dirty(&self, file: &str) -> bool {
        self.dirty.contains_key(file)
    }

    /// What each of `files` held. One that was not there is left out.
    pub async fn versions(&self, repository: &Repository, files: &[&str]) -> Result<BTreeMap<String, String>, Error> {
        let mut versions = self.committed(repository, files).await?;
        for (name, file) in files.iter().filter_map(|name| self.dirty.get_key_value(*name)) {
            match &file.working {
                Some(version) => versions.insert(name.clone(), version.clone()),
                None => versions.remove(name),
            };
        }
        Ok(versions)
    }

    pub(super) async fn committed(
        &self,
        repository: &Repository,
        files: &[&str],
    ) -> Result<BTreeMap<String, String>, Error> {
        let Some(head) = self.head.as_ref().filter(|_| !files.is_empty()) else { return Ok(BTreeMap::new()) };
        let paths = if files.len() <= PATHS_PER_COMMAND { files } else { &[] };
        let tree = repository.git(&["ls-tree", "-r", "-z", head, "--"]).args(paths).bytes().await?;
        let entry = |line: &[u8]| {
            let line = text(line);
            let (object, name) = line.split_once('\t')?;
            Some((name.to_owned(), object.replace(" blob ", " ")))
        };
        Ok(fields(&tree).filter_map(entry).collect())
    }
}

/// Newest first: the commit that `HEAD` moved to, when, and why.
pub(super) async fn reflog(repository: &Repository, entries: usize) -> Result<Vec<String>, Error> {
    log(repository, "HEAD", "%H%x09%gd%x09%gs", entries).await
}

async fn log(repository: &Repository, name: &str, format: &str, entries: usize) -> Result<Vec<String>, Error> {
    let log = repository.git(&["log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "--date=unix"]);
    let log = log.args([&format!("--format={format}"), &format!("--max-count={entries}"), name, "--"]).text().await?;
    Ok(log.lines().map(str::to_owned).collect())
}

/// The path, the working file's mode if git knows it, and the rest of a line of `git status`.
fn parse_entry(line: &[u8]) -> Option<(&[u8], Option<String>, DirtyFile)> {
    let columns = |count| line.splitn(count, |byte| *byte == b' ').collect::<Vec<_>>();
    let file = |state, staged| DirtyFile { state, working: None, staged, stamp: String::new() };
    match line.first()? {
        b'?' => Some((line.get(2..)?, None, file(State::Untracked, None))),
        b'u' => Some((*columns(11).last()?, None, file(State::Unmerged, None))),
        b'1' => {
            let [_, changes, _, _, staged_mode, mode, _, staged_blob, path] = columns(9)[..] else { return None };
            let state = if changes.ends_with(b".") { State::Staged } else { State::Modified };
            Some((path, Some(text(mode)), file(state, version(&text(staged_mode), &text(staged_blob)))))
        }
        _ => None,
    }
}

async fn hash_link(repository: &Repository, path: &Path) -> Result<Option<String>, Error> {
    let Ok(target) = path.read_link() else { return Ok(None) };
    repository.git(&["hash-object", "--stdin"]).input(target.as_os_str().as_bytes()).text().await.map(Some)
}

pub(super) fn version(mode: &str, blob: &str) -> Version {
    (mode != "000000").then(|| format!("{mode} {blob}"))
}

fn mode_of(file: &fs::Metadata) -> &'static str {
    match (file.is_symlink(), file.mode() & 0o100) {
        (true, _) => LINK,
        (false, 0) => "100644",
        (false, _) => "100755",
    }
}

fn stamp(file: &fs::Metadata) -> String {
    format!("{}:{}:{}.{}", file.ino(), file.size(), file.ctime(), file.ctime_nsec())
}

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
