//! `voter record`: reports the commits that hold an approved change, with their real diff.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use reqwest::Method;

use super::changes::encode;
use super::verify::departures;
use super::{Board, Error};
use crate::api::git::{Details, NewRecord, Recorded};
use crate::domain::gate::{Approval, Listing};
use crate::domain::patch::{Patch, PatchError};
use crate::domain::{FilePath, PolicySet, ProposalId, ReceiptFile, ReceiptName, RepoPath, Status};
use crate::git::{self, Change, Differences, Sandbox};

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
        if let Some((listing, policies)) = self.board.listing(id).await? {
            let found = self.departures(&listing, &policies, change).await?;
            let is_the_patch = listing.terms.files.is_some() && found.is_empty();
            if revisions.is_none() && listing.status == Status::Approved && !is_the_patch {
                self.check_committed(listing, change).await?;
            }
            departures = Some(found);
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
        let commits = change.commits.last().map(|commit| commit.id.clone()).into_iter().collect();
        let record = NewRecord {
            details: Details { commits, ..details },
            change: encode(self.repository, change, unfit.is_none()),
        };
        let request = self.board.request(Method::POST, &format!("proposals/{id}/record")).json(&record);
        Ok((self.board.json(request).await?, unfit))
    }

    /// The files that are not what git makes of the approved patch. A plan has none.
    pub(super) async fn departures(
        &self,
        listing: &Listing,
        policies: &PolicySet,
        change: &Change,
    ) -> Result<Vec<String>, Error> {
        if listing.terms.files.is_none() {
            return Ok(Vec::new());
        }
        let (approved, differences) =
            (self.board.patch(listing.name.id).await?, self.sandbox.differences(&change.start, &change.tree).await?);
        let needs_no_vote = |file: &str| ReceiptFile::parse(file).is_some() || policies.frees(&FilePath::new(file));
        let judge = async |bodies: &[&[u8]]| {
            let patches = bodies.iter().map(|body| Patch::parse(body)).collect::<Result<_, _>>()?;
            Ok::<_, Error>(departures(self.sandbox, &change.start, &differences, patches, needs_no_vote).await?.files)
        };
        let mut found = judge(&[&approved]).await?;
        let own = listing.terms.files.as_deref().unwrap_or_default();
        if found.iter().any(|file| own.contains(file)) {
            // As in `verify`, a file may hold the changes of several patches.
            let together = self.patches_beside(listing, change, &differences).await?;
            if together.len() > 1 {
                let left = judge(&together.iter().map(Vec::as_slice).collect::<Vec<_>>()).await?;
                found.retain(|file| !own.contains(file) || left.contains(file));
            }
        }
        Ok(found.into_iter().collect())
    }

    /// The proposal's patch, and the others whose receipts the change brings or has staged, in the order of approval.
    async fn patches_beside(
        &self,
        own: &Listing,
        change: &Change,
        differences: &Differences,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let staged = self.sandbox.repository.staged_in(ReceiptFile::FOLDER, &change.start).await?;
        let added = differences.iter().chain(&staged).filter(|(_, file)| file.old.is_none());
        let names: BTreeSet<_> =
            added.filter_map(|(path, _)| ReceiptName::of_file(path)).chain([own.name.clone()]).collect();
        let mut known =
            self.board.look_up(&names.iter().map(|name| name.id).collect::<Vec<_>>(), false).await?.proposals;
        known.retain(|it| names.contains(&it.name) && it.terms.files.is_some() && it.status.is_approval());
        known.sort_by_key(|it| it.resolved_at);
        Ok(try_join_all(known.iter().map(|it| self.board.patch(it.name.id))).await?)
    }

    /// A record that came before the commit would show other work, and end the approval's edits.
    async fn check_committed(&self, Listing { name, terms, .. }: Listing, last: &Change) -> Result<(), Error> {
        let working = match self.sandbox.working_tree().await {
            Err(git::Error::Bare) => return Ok(()),
            tree => tree?,
        };
        if self.sandbox.differences(&last.start, &last.tree).await?.contains_key(&name.file()) {
            return Ok(());
        }
        let (approval, mut files) = (Approval::from(terms), self.sandbox.differences(&last.tree, &working).await?);
        files.retain(|file, _| approval.reaches(&RepoPath::new(Some(self.repository), file)));
        if files.is_empty() {
            Ok(())
        } else {
            Err(Error::Uncommitted { id: name.id, files: files.into_keys().collect() })
        }
    }
}
