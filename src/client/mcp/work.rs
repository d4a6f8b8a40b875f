//! Finds the work that an agent reports, so that git makes its diff and no model retypes it.
//!
//! The user works in the same files. So uncommitted content is sent only if the approval reaches it, and where it is
//! unclear which commits are meant, there is no diff: a first record ties its commits for good.

use std::collections::BTreeSet;

use crate::client::record::is_named;
use crate::client::{Error, Recorder};
use crate::domain::gate::Approval;
use crate::domain::{self, Binding, Status, commit_id, trailer};
use crate::git::{Change, Commit, Repository, Snapshot};

/// How far back a proposal's commits are looked for.
const RECENT_COMMITS: usize = 200;

pub struct Work {
    pub change: Change,
    /// Files that were edited meanwhile, and that no approval covers. Only their names are sent.
    pub strays: Vec<String>,
}

pub struct Search<'a> {
    pub recorder: &'a Recorder<'a>,
    pub git: &'a Repository,
    pub binding: &'a Binding,
    pub approval: Approval,
    /// The working files from before the work, if this process saw them.
    pub baseline: Option<&'a Snapshot>,
}

impl Search<'_> {
    /// That commit, with those right before it that name the proposal.
    pub async fn up_to(&self, commit: &str) -> Result<Option<Work>, Error> {
        let Some(id) = commit_id(commit) else { return Ok(None) };
        let Some(last) = self.git.commit(&id).await? else { return Ok(None) };
        let recent = self.recorder.sandbox.first_parents(&last, RECENT_COMMITS).await?;
        let count = 1 + recent.iter().skip(1).take_while(|commit| is_named(self.binding, commit)).count();
        Ok(self.committed(&recent.iter().take(count).collect::<Vec<_>>()).await?.map(Work::from))
    }

    /// The commits that name the proposal, in any worktree, or else what was edited here since the baseline.
    pub async fn latest(&self) -> Result<Option<Work>, Error> {
        let (sandbox, head) = (self.recorder.sandbox, self.git.commit("HEAD").await?);
        let (own, others) = self.edited().await?;
        let recent = match &head {
            Some(head) => sandbox.first_parents(head, RECENT_COMMITS).await?,
            None => Vec::new(),
        };
        let named = self.named_among(&recent);
        if !named.is_empty() {
            let Some(change) = self.committed(&named).await? else { return Ok(None) };
            return Ok(sandbox.with_uncommitted(Some(change), |file| own.contains(file)).await?.map(Work::from));
        }
        for tip in self.git.worktree_heads().await?.iter().filter(|tip| Some(*tip) != head.as_ref()) {
            let elsewhere = sandbox.first_parents(tip, RECENT_COMMITS).await?;
            let named = self.named_among(&elsewhere);
            if !named.is_empty() {
                return Ok(self.committed(&named).await?.map(Work::from));
            }
        }
        // A later record may only add a preview, and what lies here by now may be anything.
        if self.binding.status == Status::Applied && self.baseline.is_none() {
            return Ok(None);
        }

        let made = self.made_since_baseline(&recent, &own).await?;
        let committed = self.committed(&made).await?;
        if committed.is_none() && !made.is_empty() {
            return Ok(None);
        }
        let change = sandbox.with_uncommitted(committed, |file| own.contains(file) || self.claims(file)).await?;
        let Some(change) = change.filter(|change| !change.diff.is_empty()) else { return Ok(None) };
        let mut strays = match self.baseline {
            Some(baseline) => {
                let Recorder { board, repository, .. } = self.recorder;
                board.coverage(Some(repository), &others, baseline.taken_at, false).await?.unapproved
            }
            None => Vec::new(),
        };
        strays.truncate(domain::Change::MAX_STRAYS);
        Ok(Some(Work { change, strays }))
    }

    fn named_among<'c>(&self, commits: &'c [Commit]) -> Vec<&'c Commit> {
        commits.iter().filter(|commit| is_named(self.binding, commit)).collect()
    }

    /// The files edited since the baseline: those that the approval reaches, and the others.
    async fn edited(&self) -> Result<(BTreeSet<String>, Vec<String>), Error> {
        let Some(baseline) = self.baseline else { return Ok(Default::default()) };
        let edits = Snapshot::take(self.git, Some(baseline)).await?.edits_since(baseline, self.git).await?;
        let (own, others): (Vec<_>, _) = edits.into_keys().partition(|file| self.approval.reaches_file(file));
        Ok((own.into_iter().collect(), others))
    }

    /// Whether a file is the proposal's, though it was not seen to be edited for it.
    fn claims(&self, file: &str) -> bool {
        let terms = &self.binding.terms;
        let is_spelled_out =
            terms.paths.iter().any(|path| path.trim_start_matches("./").trim_start_matches('/') == file);
        self.approval.reaches_file(file)
            && (terms.files.is_some() || is_spelled_out || (self.baseline.is_none() && !terms.paths.is_empty()))
    }

    /// Those of the `recent` commits that hold edits of its `own` files, and name no proposal.
    async fn made_since_baseline<'c>(
        &self,
        recent: &'c [Commit],
        own: &BTreeSet<String>,
    ) -> Result<Vec<&'c Commit>, Error> {
        let (sandbox, Some(baseline)) = (self.recorder.sandbox, self.baseline) else { return Ok(Vec::new()) };
        let count = match &baseline.head {
            Some(head) => recent.iter().position(|commit| commit.id == *head).unwrap_or_default(),
            None => recent.len(),
        };
        let parent_tree = |at: usize| recent.get(at + 1).map_or(sandbox.empty_tree(), |parent| &parent.tree);
        let steps: Vec<_> = (0..count).map(|at| (parent_tree(at), recent[at].tree.as_str())).collect();
        let touched = sandbox.changed_files(&steps).await?;
        let is_own = |commit: &Commit, files: &[String]| {
            trailer::references(&commit.message).next().is_none() && files.iter().any(|file| own.contains(file))
        };
        Ok(recent
            .iter()
            .zip(&touched)
            .filter(|(commit, files)| is_own(commit, files))
            .map(|(commit, _)| commit)
            .collect())
    }

    /// Newest first. No one diff shows commits that have others between them.
    async fn committed(&self, commits: &[&Commit]) -> Result<Option<Change>, Error> {
        let sandbox = self.recorder.sandbox;
        let (Some(last), Some(first)) = (commits.first(), commits.last()) else { return Ok(None) };
        let base = first.parents.first().map_or(sandbox.empty_tree(), String::as_str);
        let change = sandbox.committed(&format!("{base}..{}", last.id)).await?;
        Ok(Some(change).filter(|change| change.commits.len() == commits.len()))
    }
}

impl From<Change> for Work {
    fn from(change: Change) -> Self {
        Self { change, strays: Vec::new() }
    }
}
