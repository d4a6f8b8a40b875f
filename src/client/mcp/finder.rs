//! Finds the work that an agent reports, so that git makes its diff and no model retypes it.
//!
//! The user works in the same files. So uncommitted content is sent only if the approval reaches it, and where it is
//! unclear which commits are meant, there is no diff.

use std::collections::{BTreeSet, HashSet};

use super::context::ApprovedWork;
use crate::api::watch::CoverageQuery;
use crate::client::Error;
use crate::domain::{self, Status, commit_id, without_anchor};
use crate::git::{Changeset, Commit, Oid, Sandbox};

/// How far back a proposal's commits are looked for.
const RECENT_COMMITS: usize = 200;

pub struct ChangesetFinder<'a> {
    pub sandbox: &'a Sandbox,
    pub work: &'a ApprovedWork,
    /// The commits that were recorded for other proposals.
    pub taken: HashSet<Oid>,
}

impl ChangesetFinder<'_> {
    /// That commit, with those right before it that were made for the proposal.
    pub async fn up_to(&self, commit: &str) -> Result<Option<Changeset>, Error> {
        let Some(id) = commit_id(commit) else { return Ok(None) };
        let recent = self.recent_commits(&id).await?;
        let own = self.own_commits(&recent).await?;
        let count = 1 + recent.iter().skip(1).take_while(|commit| own.iter().any(|own| own.id == commit.id)).count();
        self.committed(&recent.iter().take(count).collect::<Vec<_>>()).await
    }

    /// What was done for the proposal in its worktree, committed or not.
    pub async fn latest(&self) -> Result<Option<Changeset>, Error> {
        // A later record may only add a preview, and what lies here by now may be anything.
        if self.work.info.status == Status::Applied && self.work.edits.is_none() {
            return Ok(None);
        }
        let recent = self.recent_commits("HEAD").await?;
        let own = self.own_commits(&recent).await?;
        let committed = self.committed(&own).await?;
        if committed.is_none() && !own.is_empty() {
            return Ok(None);
        }
        let changeset = self.sandbox.with_uncommitted(committed, |file| self.owns_uncommitted(file)).await?;
        Ok(changeset.filter(|changeset| !changeset.diff.is_empty()))
    }

    /// Those that were edited meanwhile, and that no approval covers. Only their names are sent.
    pub async fn uncovered_files(&self) -> Result<Vec<String>, Error> {
        let ApprovedWork { worktree, edits: Some(edits), .. } = self.work else { return Ok(Vec::new()) };
        let (repository, files) = (Some(worktree.repository.clone()), edits.others.clone());
        let question = CoverageQuery { repository, files, ..CoverageQuery::default() };
        let mut files = worktree.board.coverage(vec![(question, edits.since)]).await?.unapproved;
        files.truncate(domain::SubmittedDiff::MAX_OTHER_FILES);
        Ok(files)
    }

    async fn recent_commits(&self, revision: &str) -> Result<Vec<Commit>, Error> {
        let Some(last) = self.work.worktree.git.commit(revision).await? else { return Ok(Vec::new()) };
        Ok(self.sandbox.first_parents(&last, RECENT_COMMITS).await?)
    }

    fn includes(&self, file: &str) -> bool {
        self.work.approval.includes(&self.work.worktree.repo_path(file))
    }

    fn edited(&self) -> Option<&BTreeSet<String>> {
        self.work.edits.as_ref().map(|edits| &edits.own)
    }

    /// Whether an uncommitted file is the proposal's: it was seen to be edited for it, or the approval spells it out.
    fn owns_uncommitted(&self, file: &str) -> bool {
        let terms = &self.work.info.terms;
        let is_spelled_out = terms.paths.iter().any(|path| without_anchor(path) == file);
        let was_edited = self.edited().map_or(!terms.paths.is_empty(), |edited| edited.contains(file));
        self.includes(file) && (was_edited || is_spelled_out || terms.files.is_some())
    }

    /// Those of the `recent` commits that are newer than the work's start, and touch its files.
    async fn own_commits<'c>(&self, recent: &'c [Commit]) -> Result<Vec<&'c Commit>, Error> {
        let ApprovedWork { worktree, edits, info, .. } = self.work;
        let position = |id: &Oid| recent.iter().position(|commit| commit.id == *id);
        let mut count = edits.as_ref().and_then(|edits| edits.head.as_ref().map_or(Some(recent.len()), position));
        // After a restart or a rebase, only the commit that brought the receipt shows where the work starts.
        if count.is_none() {
            let first = worktree.git.last_commit_adding(&info.name.file()).await?;
            count = first.as_ref().and_then(position).map(|at| at + 1);
        }
        let is_own = |file: &String| self.edited().map_or_else(|| self.includes(file), |edited| edited.contains(file));
        let mut own = Vec::new();
        for commit in &recent[..count.unwrap_or(0)] {
            if self.sandbox.diff_tree(self.parent(commit), &commit.tree).await?.keys().any(is_own) {
                own.push(commit);
            }
        }
        // One commit may hold the work of two proposals.
        if own.iter().any(|commit| !self.taken.contains(&commit.id)) {
            own.retain(|commit| !self.taken.contains(&commit.id));
        }
        Ok(own)
    }

    /// Newest first. No one diff shows commits that have others between them.
    async fn committed(&self, commits: &[&Commit]) -> Result<Option<Changeset>, Error> {
        let (Some(last), Some(first)) = (commits.first(), commits.last()) else { return Ok(None) };
        let changeset = self.sandbox.committed(&format!("{}..{}", self.parent(first), last.id)).await?;
        Ok(Some(changeset).filter(|changeset| changeset.commits.len() == commits.len()))
    }

    fn parent<'c>(&self, commit: &'c Commit) -> &'c str {
        commit.parents.first().map_or(self.sandbox.empty_tree(), String::as_str)
    }
}
