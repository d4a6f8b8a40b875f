//! Finds the work that an agent reports, so that git makes its diff and no model retypes it.

use std::collections::{BTreeSet, HashMap};

use rmcp::model::{CallToolResult, ContentBlock};

use crate::api::arguments::RecordChange;
use crate::client::record::is_named;
use crate::client::{Error, Recorder};
use crate::domain::gate::Approval;
use crate::domain::{Binding, ProposalId, Status, commit_id};
use crate::git::{self, Change, Oid, Repository, Snapshot};

impl Recorder<'_> {
    /// `None` if git has nothing to add to the agent's words, or the board would refuse them.
    pub(super) async fn record_work(
        &self,
        RecordChange { proposal_id: id, summary, commit_sha, preview_url, .. }: RecordChange,
        git: &Repository,
        baselines: &HashMap<ProposalId, Snapshot>,
    ) -> Result<Option<CallToolResult>, Error> {
        let is_recordable = |binding: &Binding| {
            matches!(binding.status, Status::Approved | Status::Applied)
                && binding.terms.repository.as_deref().is_none_or(|name| name.eq_ignore_ascii_case(self.repository))
        };
        let Some(binding) = self.board.binding(id).await?.filter(is_recordable) else { return Ok(None) };
        let change = match commit_sha {
            Some(named) => self.named_work(&binding, git, named.trim()).await,
            // A later record that only adds a preview must not replace the diff with whatever is here by now.
            None if binding.status == Status::Applied && !binding.recorded.is_empty() => Ok(None),
            None => self.latest_work(&binding, git, baselines.get(&id)).await,
        };
        let change = match change {
            Ok(Some(change)) => change,
            Ok(None) | Err(Error::Git(git::Error::Shallow | git::Error::SeveralStarts(_))) => return Ok(None),
            Err(error) => return Err(error),
        };
        let departures = self.departures(&binding, &change).await?;
        let (mut recorded, unfit) = self.send(id, summary, preview_url, departures, &change).await?;
        let notice = unfit.map(|unfit| ContentBlock::text(format!("It is recorded without its diff, which {unfit}.")));
        recorded.tool_result.content.extend(notice);
        Ok(Some(recorded.tool_result))
    }

    async fn named_work(&self, binding: &Binding, git: &Repository, named: &str) -> Result<Option<Change>, Error> {
        let revision = commit_id(named).or_else(|| named.eq_ignore_ascii_case("HEAD").then(|| "HEAD".into()));
        let Some(revision) = revision else { return Ok(None) };
        let Some(commit) = git.commit(&revision).await? else { return Ok(None) };
        self.commits_up_to(binding, commit).await.map(Some)
    }

    /// The commits that name the proposal, or else the uncommitted work, or else a commit made since it was proposed.
    async fn latest_work(
        &self,
        binding: &Binding,
        git: &Repository,
        baseline: Option<&Snapshot>,
    ) -> Result<Option<Change>, Error> {
        let head = git.commit("HEAD").await?;
        if let Some(head) = &head
            && self.names(binding, head).await?
        {
            return self.commits_up_to(binding, head.clone()).await.map(Some);
        }
        let edited = self.edited_for(binding, git, baseline).await?;
        // The user's other work stays on this machine.
        let (terms, approval) = (&binding.terms, Approval::from(binding.terms.clone()));
        let has_bounds = terms.files.is_some() || !terms.paths.is_empty();
        let is_work = |file: &str| edited.contains(file) || (has_bounds && approval.reaches_file(file));
        let uncommitted = self.sandbox.uncommitted_in(is_work).await?;
        let last = match head.filter(|head| baseline.is_some_and(|baseline| baseline.head.as_ref() != Some(head))) {
            Some(head) => Some(self.sandbox.committed(&head).await?).filter(|last| !last.touched.is_disjoint(&edited)),
            None => None,
        };
        let has_uncommitted_edits = !uncommitted.touched.is_disjoint(&edited);
        Ok(last.filter(|_| !has_uncommitted_edits).or(Some(uncommitted).filter(|change| !change.diff.is_empty())))
    }

    /// The files edited since it was proposed, but for those that belong to another approval.
    async fn edited_for(
        &self,
        binding: &Binding,
        git: &Repository,
        baseline: Option<&Snapshot>,
    ) -> Result<BTreeSet<String>, Error> {
        let Some(baseline) = baseline else { return Ok(BTreeSet::new()) };
        let edits = Snapshot::take(git, Some(baseline)).await?.edits_since(baseline, git).await?;
        let approval = Approval::from(binding.terms.clone());
        let (own, others): (Vec<_>, Vec<_>) = edits.into_keys().partition(|file| approval.reaches_file(file));
        let strays = self.board.coverage(Some(self.repository), &others, baseline.taken_at, false).await?.unapproved;
        Ok(own.into_iter().chain(strays).collect())
    }

    /// `last`, with the commits right before it that name the proposal.
    async fn commits_up_to(&self, binding: &Binding, last: Oid) -> Result<Change, Error> {
        let mut first = last.clone();
        let base = loop {
            match self.sandbox.commits_by_id(&[&first]).await?.pop().and_then(|it| it.parents.into_iter().next()) {
                Some(parent) if self.names(binding, &parent).await? => first = parent,
                parent => break parent.unwrap_or_else(|| self.sandbox.empty_tree().to_owned()),
            }
        };
        Ok(self.sandbox.committed(&format!("{base}..{last}")).await?)
    }

    async fn names(&self, binding: &Binding, commit: &str) -> Result<bool, Error> {
        Ok(self.sandbox.commits_by_id(&[commit]).await?.iter().any(|commit| is_named(binding, commit)))
    }
}
