//! `voter record`: reports the commits that hold an approved change, with their real diff.

use reqwest::Method;

use super::changes::encode;
use super::{Board, Error};
use crate::api::git::{Details, NewRecord, Recorded};
use crate::domain::gate::Approval;
use crate::domain::patch::{Patch, PatchError};
use crate::domain::{Binding, ProposalId, Status, trailer};
use crate::git::{self, Change, Commit, Sandbox};

pub struct Recorder<'a> {
    pub board: &'a Board,
    pub sandbox: &'a Sandbox,
    pub repository: &'a str,
}

impl Recorder<'_> {
    /// Without `revisions`, the last commit. A diff that the board would not take is left out, and this also
    /// returns why.
    pub async fn record(
        &self,
        id: ProposalId,
        summary: String,
        revisions: Option<&str>,
    ) -> Result<(Recorded, Option<PatchError>), Error> {
        let change = &self.sandbox.committed(revisions.unwrap_or("HEAD")).await?;
        let mut departures = None;
        // The board says what is wrong with a proposal that it lacks.
        if let Some(binding) = self.board.binding(id).await? {
            departures = self.departures(&binding, change).await?;
            let is_its_own = departures.as_ref().is_some_and(Vec::is_empty)
                || change.commits.iter().any(|commit| is_named(&binding, commit));
            if revisions.is_none() && binding.status == Status::Approved && !is_its_own {
                self.check_committed(&binding.terms.into(), change).await?;
            }
        }
        self.send(id, change, Details { summary, departures, ..Details::default() }).await
    }

    pub(super) async fn send(
        &self,
        id: ProposalId,
        change: &Change,
        details: Details,
    ) -> Result<(Recorded, Option<PatchError>), Error> {
        let unfit = Patch::parse(&change.diff).err().filter(|_| !change.diff.is_empty());
        let record = NewRecord { details, change: encode(self.repository, change, unfit.is_none()) };
        let request = self.board.request(Method::POST, &format!("proposals/{id}/record")).json(&record);
        Ok((self.board.json(request).await?, unfit))
    }

    /// The files that are not what git makes of the approved patch, if there is one and it applies.
    pub(super) async fn departures(
        &self,
        Binding { terms, .. }: &Binding,
        change: &Change,
    ) -> Result<Option<Vec<String>>, Error> {
        if terms.files.is_none() {
            return Ok(None);
        }
        let approved = self.board.patch(terms.id).await?;
        if approved == change.diff {
            return Ok(Some(Vec::new()));
        }
        let Some(expected) = self.sandbox.apply(&change.start, &[&Patch::parse(&approved)?]).await? else {
            return Ok(None);
        };
        Ok(Some(self.sandbox.changed_files(&[(&expected, &change.tree)]).await?.concat()))
    }

    /// The first record ties its commits for good, so one that came too early would spend the approval on older work.
    async fn check_committed(&self, approval: &Approval, last: &Change) -> Result<(), Error> {
        let working = match self.sandbox.working_tree().await {
            Err(git::Error::Bare) => return Ok(()),
            tree => tree?,
        };
        let mut files = self.sandbox.changed_files(&[(&last.tree, &working)]).await?.concat();
        files.retain(|file| approval.reaches_file(file));
        if files.is_empty() { Ok(()) } else { Err(Error::Uncommitted { id: approval.id, files }) }
    }
}

pub(super) fn is_named(binding: &Binding, commit: &Commit) -> bool {
    let mut references = trailer::references(&commit.message).flatten();
    binding.proposed.contains(&commit.id)
        || references.any(|reference| reference.id == binding.terms.id && reference.fits(&binding.suffix))
}
