//! `voter record`: reports the commits that hold an approved change, with their real diff.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::verify::mismatches;
use super::{Error, Worktree};
use crate::api::git::{RecordDetails, Recorded};
use crate::domain::gate::{Approval, ProposalInfo};
use crate::domain::patch::{Patch, PatchError};
use crate::domain::{FilePath, PolicySet, ProposalId, ReceiptFile, ReceiptName, Status};
use crate::git::{self, Changeset, FileChanges, Sandbox};

pub struct Recorder<'a> {
    worktree: &'a Worktree,
    pub(super) sandbox: Sandbox,
}

impl<'a> Recorder<'a> {
    pub fn new(worktree: &'a Worktree) -> Result<Self, Error> {
        Ok(Self { worktree, sandbox: Sandbox::new(&worktree.git)? })
    }

    /// Without `revisions`, the last commit. A diff that the board would not take is left out, and this also
    /// returns why.
    pub async fn record(
        &self,
        id: ProposalId,
        summary: String,
        revisions: Option<&str>,
    ) -> Result<(Recorded, Option<PatchError>), Error> {
        let changeset = &self.sandbox.committed(revisions.unwrap_or("HEAD")).await?;
        let mut mismatches = None;
        let mut known = self.worktree.board.look_up(&[id], false).await?;
        // The board says what is wrong with a proposal that it lacks.
        if let Some(info) = known.proposals.pop() {
            let found = self.mismatches(&info, &known.policies.into(), changeset).await?;
            let is_the_patch = info.terms.files.is_some() && found.is_empty();
            if revisions.is_none() && info.status == Status::Approved && !is_the_patch {
                self.check_committed(info, changeset).await?;
            }
            mismatches = Some(found);
        }
        self.send(id, changeset, RecordDetails { summary, mismatches, ..RecordDetails::default() }).await
    }

    pub(super) async fn send(
        &self,
        id: ProposalId,
        changeset: &Changeset,
        details: RecordDetails,
    ) -> Result<(Recorded, Option<PatchError>), Error> {
        let patch_error = Patch::parse(&changeset.diff).err().filter(|_| !changeset.diff.is_empty());
        let commits = changeset.commits.last().map(|commit| commit.id.clone()).into_iter().collect();
        let (Worktree { board, repository, .. }, patch) =
            (self.worktree, patch_error.is_none().then_some(&*changeset.diff));
        Ok((board.record(id, RecordDetails { commits, ..details }, Some(repository), patch).await?, patch_error))
    }

    /// The files that are not what git makes of the approved patch. A plan has none.
    pub(super) async fn mismatches(
        &self,
        info: &ProposalInfo,
        policies: &PolicySet,
        changeset: &Changeset,
    ) -> Result<Vec<String>, Error> {
        if info.terms.files.is_none() {
            return Ok(Vec::new());
        }
        let (approved, changes) = (
            self.worktree.board.patch(info.name.id).await?,
            self.sandbox.diff_tree(&changeset.start, &changeset.tree).await?,
        );
        let needs_no_vote = |file: &str| !policies.needs_vote(&FilePath::new(file));
        let compare = async |bodies: &[&[u8]]| {
            let patches = bodies.iter().map(|body| Patch::parse(body)).collect::<Result<_, _>>()?;
            Ok::<_, Error>(mismatches(&self.sandbox, &changeset.start, &changes, patches, needs_no_vote).await?.files)
        };
        let mut found = compare(&[&approved]).await?;
        let own = info.terms.files.as_deref().unwrap_or_default();
        if found.iter().any(|file| own.contains(file)) {
            // As in `verify`, a file may hold the changes of several patches.
            let together = self.patches_beside(info, changeset, &changes).await?;
            if together.len() > 1 {
                let left = compare(&together.iter().map(Vec::as_slice).collect::<Vec<_>>()).await?;
                found.retain(|file| !own.contains(file) || left.contains(file));
            }
        }
        Ok(found.into_iter().collect())
    }

    /// The proposal's patch, and the others whose receipts the change brings or has staged, in the order of approval.
    async fn patches_beside(
        &self,
        own: &ProposalInfo,
        changeset: &Changeset,
        changes: &FileChanges,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let staged = self.worktree.git.diff_index(ReceiptFile::FOLDER, &changeset.start).await?;
        let added = changes.iter().chain(&staged).filter(|(_, file)| file.old.is_none());
        let names: BTreeSet<_> =
            added.filter_map(|(path, _)| ReceiptName::of_file(path)).chain([own.name.clone()]).collect();
        let mut known =
            self.worktree.board.look_up(&names.iter().map(|name| name.id).collect::<Vec<_>>(), false).await?.proposals;
        known.retain(|it| names.contains(&it.name) && it.terms.files.is_some() && it.status.is_approval());
        known.sort_by_key(|it| it.resolved_at);
        Ok(try_join_all(known.iter().map(|it| self.worktree.board.patch(it.name.id))).await?)
    }

    /// A record that came before the commit would show other work, and end the approval's edits.
    async fn check_committed(
        &self,
        ProposalInfo { name, terms, .. }: ProposalInfo,
        last: &Changeset,
    ) -> Result<(), Error> {
        let working = match self.sandbox.working_tree().await {
            Err(git::Error::Bare) => return Ok(()),
            tree => tree?,
        };
        if self.sandbox.diff_tree(&last.start, &last.tree).await?.contains_key(&name.file()) {
            return Ok(());
        }
        let (approval, mut files) = (Approval::from(terms), self.sandbox.diff_tree(&last.tree, &working).await?);
        files.retain(|file, _| approval.includes(&self.worktree.repo_path(file)));
        if files.is_empty() {
            Ok(())
        } else {
            Err(Error::Uncommitted { id: name.id, files: files.into_keys().collect() })
        }
    }
}
