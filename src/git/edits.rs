//! Which files somebody edited between two snapshots, as against those that git moved about.
//!
//! An edit is new content, in a working file, in a commit made meanwhile, or put aside. Content is not new if the file
//! had it before, if it was staged or put aside before, or if it is just what git's own merge wrote.
//!
//! Where git leaves no trace of where content came from, it counts as an edit: a file merged by `cherry-pick -n`,
//! `merge --squash` or `stash pop` and committed by the same command, one merged by `checkout -m` or `jj rebase`, and
//! an orphan branch's first commit.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

use super::snapshot::{DirtyFile, Snapshot, log, metadata, reflog};
use super::trees::parse_raw_diff;
use super::{Error, FileChange, FileChanges, Repository, TreeEntries, TreeEntry};
use crate::domain::ReceiptFile;

/// Older work that was put aside is looked at only once it is dropped, or `HEAD` goes back to where it began.
const RECENT_STASHES: usize = 10;
/// How the reflog begins for a commit with new content, and for a move to content that was there.
const AUTHORING_ACTIONS: [&str; 3] = ["commit", "revert", "am"];
const MOVING_ACTIONS: [&str; 8] =
    ["checkout", "reset", "merge", "pull", "rebase", "cherry-pick", "Branch", "export from jj"];
/// Files are stamped by a coarser clock than ours.
const CLOCK_TICK: Duration = Duration::from_millis(20);
const REMERGE_DIFF: [&str; 4] = ["show", "--format=", "--no-show-signature", "--remerge-diff"];
const SUBMODULE: &str = "160000";

impl Snapshot {
    pub async fn edits_since(&self, before: &Self, git: &Repository) -> Result<FileChanges, Error> {
        let mut edits = FileChanges::new();
        // All worktrees share their stashes. One that is made here starts at this one's commit, or shows in its reflog.
        let is_from_here =
            |commit: &str| self.reflog != before.reflog || commit.split(' ').nth(1) == self.head.as_deref();
        for commit in self.stashes.iter().rev().filter(|it| !before.stashes.contains(it) && is_from_here(it)) {
            if !git.has_file(".jj") || is_newer(git, id_of(commit), before).await? {
                edits.extend(stash_changes(git, commit).await?);
            }
        }
        edits.extend(self.committed_since(before, git).await?);
        edits.extend(self.written_since(before, git).await?);

        let was = before.entries(git, &edits.keys().map(String::as_str).collect::<Vec<_>>()).await?;
        edits.retain(|file, edit| {
            edit.old = was.get(file).cloned();
            let was_staged = before.dirty.get(file).is_some_and(|old| old.staged.is_some() && old.staged == edit.new);
            let is_submodule = edit.old.iter().chain(&edit.new).any(|entry| entry.mode == SUBMODULE);
            let is_old = edit.old == edit.new || was_staged || before.is_untouched(git, file);
            !is_old && !is_submodule && ReceiptFile::parse(file).is_none()
        });
        for (place, commit) in before.stashes.iter().enumerate() {
            let is_returned_to = self.head != before.head && commit.split(' ').nth(1) == self.head.as_deref();
            if !edits.is_empty() && (place < RECENT_STASHES || is_returned_to || !self.stashes.contains(commit)) {
                // Git may have pruned one that was dropped.
                let kept = stash_changes(git, commit).await.unwrap_or_default();
                edits.retain(|file, edit| kept.get(file).is_none_or(|kept| kept.new != edit.new));
            }
        }
        Ok(edits)
    }

    /// The uncommitted files that are not as they were. `old` is left to the caller.
    async fn written_since(&self, before: &Self, git: &Repository) -> Result<FileChanges, Error> {
        let mut written: Vec<_> = self.dirty.iter().map(|(name, file)| (name.as_str(), file)).collect();
        written.retain(|(name, file)| before.dirty.get(*name).is_none_or(|old| old.working != file.working));
        let (has_moved, cleaned) =
            (self.head != before.head, before.dirty.keys().filter(|it| !self.dirty.contains_key(*it)));
        let mut changed = written.iter().map(|(name, _)| *name).chain(cleaned.map(String::as_str));
        let ignores_may_differ = has_moved || changed.any(|name| name.ends_with(".gitignore"));
        let tracked: Vec<_> = written.iter().filter(|(_, file)| !file.is_untracked).map(|(name, _)| *name).collect();
        let merge = self.merged.as_ref().filter(|_| self.merged != before.merged);
        let has_pulled = has_moved
            && self
                .reflog
                .first()
                .is_some_and(|it| ["\tpull", "\tmerge", "\trebase"].iter().any(|verb| it.contains(verb)));
        let merged = if let Some(tree) = merge { git.entries(tree, &tracked).await? } else { TreeEntries::new() };
        let mut edits = FileChanges::new();
        for (name, DirtyFile { working, staged, is_untracked, .. }) in written {
            let is_old = match working {
                // It was ignored until now.
                _ if *is_untracked => ignores_may_differ && is_older(git, name, before) == Some(true),
                _ if merge.is_some() && merged.get(name) == working.as_ref() => true,
                // An autostash may leave no trace but this: git has content that nobody staged.
                Some(TreeEntry { id, .. }) if has_pulled && working != staged && before.dirty.contains_key(name) => {
                    git.git(&["cat-file", "-e", id]).bytes().await.is_ok()
                }
                _ => false,
            };
            edits.extend((!is_old).then(|| (name.to_owned(), FileChange { old: None, new: working.clone() })));
        }
        Ok(edits)
    }

    /// What the commits made since have changed, also those that `HEAD` has left again.
    async fn committed_since(&self, before: &Self, git: &Repository) -> Result<FileChanges, Error> {
        let mut entries = if self.reflog == before.reflog { Vec::new() } else { reflog(git, u16::MAX.into()).await? };
        let mark =
            (0..entries.len()).find(|at| !before.reflog.is_empty() && entries[*at..].starts_with(&before.reflog));
        entries.truncate(mark.unwrap_or(entries.len()));
        // Those since this snapshot are for the next one.
        let start = (0..entries.len()).find(|at| Some(&entries[*at]) == self.reflog.first()).unwrap_or_default();
        let logged = entries[start..].iter().rev().filter_map(|entry| entry.split_once('\t'));
        let logged = logged.map(|(id, rest)| (id, rest.split(['\t', ':']).nth(1).unwrap_or_default()));
        let (mut head, mut edits) = (before.head.as_deref().unwrap_or(git.empty_tree()), FileChanges::new());
        // A tool may move `HEAD` and keep no log.
        for (id, action) in logged.chain(self.head.as_deref().map(|id| (id, ""))) {
            let previous = std::mem::replace(&mut head, id);
            let is_among = |verbs: &[&str]| verbs.iter().any(|verb| action.starts_with(verb));
            if action == "commit (merge)" {
                edits.extend(raw_diff(git, &REMERGE_DIFF, id).await?);
            } else if is_among(&AUTHORING_ACTIONS)
                || action.ends_with("(continue)")
                || (id != previous && !is_among(&MOVING_ACTIONS) && is_newer(git, id, before).await?)
            {
                edits.extend(raw_diff(git, &["diff-tree", previous], id).await?);
            }
        }
        Ok(edits)
    }
}

fn is_older(git: &Repository, file: &str, than: &Snapshot) -> Option<bool> {
    let file = metadata(git, file)?;
    let changed_at = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    Some(UNIX_EPOCH + changed_at + CLOCK_TICK < than.taken_at)
}

async fn is_newer(git: &Repository, commit: &str, than: &Snapshot) -> Result<bool, Error> {
    let since = than.taken_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    Ok(!log(git, &["--format=%H", &format!("--max-age={since}"), commit], 1).await?.is_empty())
}

async fn stash_changes(git: &Repository, commit: &str) -> Result<FileChanges, Error> {
    let [of_jj, of_stash] = [["diff-tree", "--root", "--no-commit-id"], ["stash", "show", "--include-untracked"]];
    raw_diff(git, if git.has_file(".jj") { &of_jj } else { &of_stash }, id_of(commit)).await
}

fn id_of(commit: &str) -> &str {
    commit.split(' ').next().unwrap_or(commit)
}

async fn raw_diff(git: &Repository, command: &[&str], id: &str) -> Result<FileChanges, Error> {
    parse_raw_diff(&git.git(command).args(["--raw", "-r", "-z", "--no-abbrev", "--no-renames", id]).bytes().await?)
}
