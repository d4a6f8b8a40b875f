//! Finds the work that an agent reports, so that git makes its diff and no model retypes it.
//!
//! The user works in the same files. So uncommitted content is sent only if the approval reaches it, and where it is
//! unclear which commits are meant, there is no diff.

use std::collections::{BTreeSet, HashSet};

use super::baseline::Site;
use crate::api::watch::CoverageQuestion;
use crate::client::{Error, Recorder};
use crate::domain::gate::{Approval, Listing};
use crate::domain::{self, RepoPath, Status, commit_id};
use crate::git::{Changeset, Commit, Oid};

/// How far back a proposal's commits are looked for.
const RECENT_COMMITS: usize = 200;

pub struct Work {
    pub change: Changeset,
    /// Files that were edited meanwhile, and that no approval covers. Only their names are sent.
    pub strays: Vec<String>,
}

pub struct Search<'a> {
    pub recorder: &'a Recorder<'a>,
    pub site: &'a Site,
    pub listing: &'a Listing,
    pub approval: &'a Approval,
    /// The commits that were recorded for other proposals.
    pub taken: HashSet<Oid>,
}

impl Search<'_> {
    /// That commit, with those right before it that were made for the proposal.
    pub async fn up_to(&self, commit: &str) -> Result<Option<Work>, Error> {
        let Some(id) = commit_id(commit) else { return Ok(None) };
        let Some(last) = self.site.git.commit(&id).await? else { return Ok(None) };
        let recent = self.recorder.sandbox.first_parents(&last, RECENT_COMMITS).await?;
        let made = self.made(&recent).await?;
        let count = 1 + recent.iter().skip(1).take_while(|commit| made.iter().any(|own| own.id == commit.id)).count();
        let change = self.committed(&recent.iter().take(count).collect::<Vec<_>>()).await?;
        Ok(change.map(|change| Work { change, strays: Vec::new() }))
    }

    /// What was done for the proposal in its worktree, committed or not.
    pub async fn latest(&self) -> Result<Option<Work>, Error> {
        let Recorder { board, sandbox, repository } = self.recorder;
        // A later record may only add a preview, and what lies here by now may be anything.
        if self.listing.status == Status::Applied && self.site.edits.is_none() {
            return Ok(None);
        }
        let recent = match self.site.git.commit("HEAD").await? {
            Some(head) => sandbox.first_parents(&head, RECENT_COMMITS).await?,
            None => Vec::new(),
        };
        let made = self.made(&recent).await?;
        let committed = self.committed(&made).await?;
        if committed.is_none() && !made.is_empty() {
            return Ok(None);
        }
        let change = sandbox.with_uncommitted(committed, |file| self.claims(file)).await?;
        let Some(change) = change.filter(|change| !change.diff.is_empty()) else { return Ok(None) };
        let mut strays = match &self.site.edits {
            Some(edits) => {
                let (repository, files) = (Some((*repository).to_owned()), edits.others.clone());
                let question = CoverageQuestion { repository, files, ..CoverageQuestion::default() };
                board.coverage(question, edits.since).await?.unapproved
            }
            None => Vec::new(),
        };
        strays.truncate(domain::Change::MAX_STRAYS);
        Ok(Some(Work { change, strays }))
    }

    fn reaches(&self, file: &str) -> bool {
        self.approval.reaches(&RepoPath::new(Some(self.recorder.repository), file))
    }

    fn edited(&self) -> Option<&BTreeSet<String>> {
        self.site.edits.as_ref().map(|edits| &edits.own)
    }

    /// Whether an uncommitted file is the proposal's: it was seen to be edited for it, or the approval spells it out.
    fn claims(&self, file: &str) -> bool {
        let terms = &self.listing.terms;
        let is_spelled_out =
            terms.paths.iter().any(|path| path.trim_start_matches("./").trim_start_matches('/') == file);
        let was_edited = self.edited().map_or(!terms.paths.is_empty(), |edited| edited.contains(file));
        self.reaches(file) && (was_edited || is_spelled_out || terms.files.is_some())
    }

    /// Those of the `recent` commits that are newer than the work's start, and touch its files.
    async fn made<'c>(&self, recent: &'c [Commit]) -> Result<Vec<&'c Commit>, Error> {
        let (sandbox, place) = (self.recorder.sandbox, |id: &Oid| recent.iter().position(|commit| commit.id == *id));
        let count = match self.site.edits.as_ref().map(|edits| &edits.head) {
            Some(None) => Some(recent.len()),
            Some(Some(head)) => place(head),
            None => None,
        };
        // After a restart or a rebase, only the commit that brought the receipt shows where the work starts.
        let count = match count {
            Some(count) => count,
            None => self
                .site
                .git
                .last_commit_adding(&self.listing.name.file())
                .await?
                .as_ref()
                .and_then(place)
                .map_or(0, |at| at + 1),
        };
        let mut made = Vec::new();
        for commit in &recent[..count] {
            let parent = commit.parents.first().map_or(sandbox.empty_tree(), String::as_str);
            let is_own =
                |file: &String| self.edited().map_or_else(|| self.reaches(file), |edited| edited.contains(file));
            if sandbox.diff_tree(parent, &commit.tree).await?.keys().any(is_own) {
                made.push(commit);
            }
        }
        // One commit may hold the work of two proposals.
        if made.iter().any(|commit| !self.taken.contains(&commit.id)) {
            made.retain(|commit| !self.taken.contains(&commit.id));
        }
        Ok(made)
    }

    /// Newest first. No one diff shows commits that have others between them.
    async fn committed(&self, commits: &[&Commit]) -> Result<Option<Changeset>, Error> {
        let sandbox = self.recorder.sandbox;
        let (Some(last), Some(first)) = (commits.first(), commits.last()) else { return Ok(None) };
        let base = first.parents.first().map_or(sandbox.empty_tree(), String::as_str);
        let change = sandbox.committed(&format!("{base}..{}", last.id)).await?;
        Ok(Some(change).filter(|change| change.commits.len() == commits.len()))
    }
}
