//! Which files somebody edited between two snapshots, as against those that git moved about.
//!
//! An edit is new content. It can be in a working file, in a commit made meanwhile, or in a new stash.
//! What a checkout, a merge or a stash brings was written earlier, and is none.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

use super::snapshot::{self, MAX_REFLOG_ENTRIES, Snapshot, State, Version, text, version};
use super::{Error, Git, Oid, Repository, fields};
use crate::domain::ReceiptFile;

/// Older stashes are looked at only once they are dropped.
const RECENT_STASHES: usize = 10;
/// The reflog's words for a commit with new content.
const AUTHORING: [&str; 3] = ["commit", "revert", "am"];
/// Ends its words for the commit at which a rebase had stopped.
const RESOLVED: &str = "(continue)";
const MERGE_COMMIT: &str = "commit (merge)";
/// Files are stamped by a coarser clock than ours.
const CLOCK_TICK: Duration = Duration::from_millis(20);
const SUBMODULE: &str = "160000";
const RAW_DIFF: [&str; 5] = ["--raw", "-r", "-z", "--no-abbrev", "--no-renames"];

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Edit {
    pub from: Version,
    pub to: Version,
}

pub type Edits = BTreeMap<String, Edit>;

/// A commit that somebody made, and did not just take over.
struct Authored {
    id: Oid,
    /// What `HEAD` was until then.
    previous: Option<Oid>,
    is_merge: bool,
}

impl Authored {
    async fn edits(&self, repository: &Repository) -> Result<Edits, Error> {
        let diff = |base: Option<String>| {
            let git = repository.git(&["diff-tree", "--root", "--no-commit-id"]).args(RAW_DIFF);
            raw_diff(git.args(base).args([&self.id]))
        };
        let mut edits = diff(self.previous.clone()).await?;
        if self.is_merge {
            let not_theirs = diff(Some(format!("{}^2", self.id))).await?;
            edits.retain(|file, _| not_theirs.contains_key(file));
        }
        Ok(edits)
    }
}

impl Snapshot {
    pub async fn edits_since(&self, before: &Self, repository: &Repository) -> Result<Edits, Error> {
        let mut edits = Edits::new();
        for stash in self.stashes.iter().filter(|stash| !before.stashes.contains(stash)) {
            edits.extend(stashed(repository, stash).await?);
        }
        for commit in self.authored_since(before, repository).await? {
            edits.extend(commit.edits(repository).await?);
        }
        let authored: BTreeSet<_> = edits.keys().cloned().collect();
        edits.extend(self.rewritten_since(before, repository));
        edits.retain(|file, _| ReceiptFile::parse(file).is_none());

        let files: Vec<_> = edits.keys().map(String::as_str).collect();
        let (was, old_base, base) = tokio::try_join!(
            before.versions(repository, &files),
            before.committed(repository, &files),
            self.committed(repository, &files),
        )?;
        edits.retain(|file, edit| {
            edit.from = was.get(file).cloned();
            let old = before.dirty.get(file);
            let was_staged = old.is_some_and(|old| old.staged.is_some() && old.staged == edit.to);
            // Git carried earlier work over to another commit, and merged the two.
            let was_carried = old.is_some() && old_base.get(file) != base.get(file) && !authored.contains(file);
            edit.from != edit.to && !was_staged && !was_carried
        });

        for (place, stash) in before.stashes.iter().enumerate() {
            let is_dropped = !self.stashes.contains(stash);
            if !edits.is_empty() && (is_dropped || place < RECENT_STASHES) {
                for (file, kept) in stashed(repository, stash).await? {
                    let was_merged = is_dropped && kept.from.as_ref() != base.get(&file) && !authored.contains(&file);
                    if edits.get(&file).is_some_and(|edit| edit.to == kept.to || was_merged) {
                        edits.remove(&file);
                    }
                }
            }
        }
        Ok(edits)
    }

    /// The uncommitted files that are not as they were. `from` is left to the caller.
    fn rewritten_since(&self, before: &Self, repository: &Repository) -> Edits {
        let began_merge = self.merges.iter().any(|merge| !before.merges.contains(merge));
        let changed = || {
            let is_changed =
                |name: &str, working: &Version| before.dirty.get(name).is_none_or(|old| old.working != *working);
            self.dirty.iter().filter(move |(name, file)| is_changed(name, &file.working))
        };
        let ignores_may_differ = self.head != before.head
            || before.dirty.keys().any(|name| name.ends_with(".gitignore") && !self.is_dirty(name))
            || changed().any(|(name, _)| name.ends_with(".gitignore"));
        let is_older = |name: &str| {
            let file = repository.root.as_ref()?.join(name).symlink_metadata().ok()?;
            let changed_at = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
            Some(UNIX_EPOCH + changed_at + CLOCK_TICK < before.taken_at)
        };
        let is_edit = |name: &str, state| match state {
            State::Modified => true,
            State::Staged => !began_merge,
            State::Unmerged => !began_merge && before.dirty.get(name).is_some_and(|old| old.state == State::Unmerged),
            State::Untracked => !(ignores_may_differ && is_older(name) == Some(true)),
        };
        let edits = changed().filter(|(name, file)| is_edit(name, file.state));
        edits.map(|(name, file)| (name.clone(), Edit { from: None, to: file.working.clone() })).collect()
    }

    /// Each commit made since, oldest first.
    async fn authored_since(&self, before: &Self, repository: &Repository) -> Result<Vec<Authored>, Error> {
        if self.reflog.is_empty() || self.reflog == before.reflog {
            // With no reflog, nothing tells a commit from a checkout.
            let moved = self.head.clone().filter(|_| self.head != before.head);
            return Ok(moved
                .map(|id| Authored { id, previous: before.head.clone(), is_merge: false })
                .into_iter()
                .collect());
        }
        let reflog = snapshot::reflog(repository, MAX_REFLOG_ENTRIES).await?;
        let is_mark = |place: &usize| !before.reflog.is_empty() && reflog[*place..].starts_with(&before.reflog);
        let new_entries = &reflog[..(0..reflog.len()).find(is_mark).unwrap_or(reflog.len())];
        let (mut head, mut authored) = (before.head.clone(), Vec::new());
        for entry in new_entries.iter().rev() {
            let [commit, _, reason] = entry.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
            let (previous, action) = (head.replace(commit.to_owned()), reason.split(':').next().unwrap_or_default());
            if action.split(' ').next().is_some_and(|verb| AUTHORING.contains(&verb)) || action.ends_with(RESOLVED) {
                authored.push(Authored { id: commit.to_owned(), previous, is_merge: action == MERGE_COMMIT });
            }
        }
        Ok(authored)
    }
}

async fn stashed(repository: &Repository, stash: &str) -> Result<Edits, Error> {
    raw_diff(repository.git(&["stash", "show", "--include-untracked"]).args(RAW_DIFF).args([stash])).await
}

async fn raw_diff(git: Git) -> Result<Edits, Error> {
    let output = git.bytes().await?;
    let (mut fields, mut edits) = (fields(&output).map(text), Edits::new());
    while let (Some(summary), Some(file)) = (fields.next(), fields.next()) {
        let [old_mode, mode, old_blob, blob, _] = summary.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
        else {
            return Err(Error::Unexpected("diff"));
        };
        if mode != SUBMODULE && old_mode != SUBMODULE {
            edits.insert(file, Edit { from: version(old_mode, old_blob), to: version(mode, blob) });
        }
    }
    Ok(edits)
}
