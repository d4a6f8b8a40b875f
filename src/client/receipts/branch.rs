//! Where a worktree's branch stands: what it has that has not landed, and what merging it would change.

use std::collections::BTreeSet;

use futures_util::future::try_join;

use super::folder::FileUpdates;
use crate::client::verify::BoardFiles;
use crate::client::{Config, Error};
use crate::domain::{ReceiptFile, ReceiptName};
use crate::git::{FileChanges, Merge, Oid, Repository, Sandbox, Snapshot, TreeEntries};
use crate::receipt::{BoardFile, MAX_FILE_BYTES, Receipt};

pub struct Branch<'a> {
    git: &'a Repository,
    pub sandbox: Sandbox,
    head: Option<Oid>,
    pub base: Oid,
    /// What it shares with the base.
    pub merge_base: Oid,
    /// It is the main branch and has no remote. There only its record lands a receipt.
    pub is_own_base: bool,
}

impl<'a> Branch<'a> {
    /// Without a `base`, it goes to the main branch's upstream, or else to that branch. On that branch itself, it starts
    /// at the last commit to bring a receipt.
    pub async fn of(git: &'a Repository, config: &Config, base: Option<Oid>) -> Result<Self, Error> {
        let head = async { Ok::<_, Error>(git.commit("HEAD").await?) };
        let given = async { if base.is_some() { Ok(base) } else { merge_target(git, config.main.as_deref()).await } };
        let ((head, given), sandbox) = (try_join(head, given).await?, Sandbox::new(git)?);
        let is_own_base = given.is_none();
        let base =
            if is_own_base { git.last_commit_adding(ReceiptFile::FOLDER).await?.or(head.clone()) } else { given };
        let merge_base = match base.as_ref().zip(head.as_ref()) {
            Some((base, head)) if base == head => Some(head.clone()),
            Some((base, head)) if base != git.empty_tree() => git.merge_base(base, head).await?,
            _ => None,
        };
        let [base, merge_base] = [base, merge_base].map(|id| id.unwrap_or_else(|| git.empty_tree().to_owned()));
        Ok(Self { git, sandbox, head, base, merge_base, is_own_base })
    }

    /// How `.voter` would differ from the merge base, if what is staged were committed.
    pub async fn staged(&self) -> Result<FileChanges, Error> {
        Ok(self.git.diff_index(ReceiptFile::FOLDER, &self.merge_base).await?)
    }

    /// Like [`Branch::staged`], without what the base has by now.
    pub async fn unlanded(&self) -> Result<FileChanges, Error> {
        self.without_landed(self.staged().await?).await
    }

    pub async fn without_landed(&self, mut changes: FileChanges) -> Result<FileChanges, Error> {
        let landed = self.landed(&changes.keys().collect::<Vec<_>>()).await?;
        changes.retain(|path, _| !landed.contains_key(path));
        Ok(changes)
    }

    /// Those of the files that the base has.
    pub async fn landed(&self, files: &[impl AsRef<str>]) -> Result<TreeEntries, Error> {
        Ok(self.sandbox.entries(&self.base, files).await?)
    }

    /// The sound receipts among some files that were added, whoever signed them.
    pub async fn receipts_in(&self, added: &FileChanges) -> Result<Vec<Receipt>, Error> {
        let mut receipts = Vec::new();
        for (path, file) in added {
            if let (Some(name), None, Some(new)) = (ReceiptName::of_file(path), &file.old, &file.new) {
                let text = self.sandbox.blob(&new.id, MAX_FILE_BYTES).await?.unwrap_or_default();
                receipts.extend(Receipt::open(&text).ok().map(|(receipt, _)| receipt).filter(|it| it.name == name));
            }
        }
        Ok(receipts)
    }

    /// Its work, committed or not.
    pub async fn changed_files(&self) -> Result<BTreeSet<String>, Error> {
        let committed =
            self.sandbox.diff_tree(&self.merge_base, self.head.as_ref().unwrap_or(&self.merge_base)).await?;
        let now = Snapshot::take(self.git, None).await?;
        let files = committed.into_keys().chain(now.dirty.into_keys());
        Ok(files.filter(|file| ReceiptFile::parse(file).is_none()).collect())
    }

    /// What the base has and the branch has changed or removed, as a revert does. An old patch or an old board's file
    /// may have been deleted on purpose, and stays so.
    pub async fn restorations(&self, staged: &FileChanges) -> Result<FileUpdates, Error> {
        let (sandbox, mut files) = (&self.sandbox, FileUpdates::new());
        for (path, file) in staged {
            let is_needed = match ReceiptFile::parse(path) {
                None => false,
                Some(_) if file.old.is_none() => false,
                Some(ReceiptFile::Patch(name)) if file.new.is_none() => staged.contains_key(&name.file()),
                Some(ReceiptFile::Board(id, serial)) if file.new.is_none() => {
                    !BoardFiles::in_tree(sandbox, &self.merge_base).await?.has(&id, serial + 1)
                }
                Some(_) => true,
            };
            if let Some(old) = file.old.as_ref().filter(|_| is_needed) {
                files.insert(path.clone(), sandbox.blob(&old.id, MAX_FILE_BYTES).await?);
            }
        }
        Ok(files)
    }

    /// The removal of its receipts that are void, staged or not.
    pub async fn void_removals(&self, board: &BoardFile, staged: &FileChanges) -> Result<FileUpdates, Error> {
        let is_here = |file: &String| staged.contains_key(file) || self.git.has_file(file);
        let mut here: Vec<_> = board.void.iter().flat_map(ReceiptName::files).filter(is_here).collect();
        // What is void was never recorded.
        if !self.is_own_base {
            let (inherited, landed) = (self.sandbox.entries(&self.merge_base, &here).await?, self.landed(&here).await?);
            here.retain(|file| !inherited.contains_key(file) && !landed.contains_key(file));
        }
        Ok(here.into_iter().map(|file| (file, None)).collect())
    }

    /// What `verify` would judge, without receipts: where it starts, and what changes.
    pub async fn merge_changes(&self, is_committed: bool) -> Result<(Oid, FileChanges), Error> {
        let tip = match &self.head {
            Some(head) if is_committed => head.clone(),
            head => self.sandbox.commit_tree(&self.sandbox.working_tree().await?, head.as_ref()).await?,
        };
        let (start, end) = match self.sandbox.merge(&self.base, &tip).await? {
            Merge::Clean(tree) => (&self.base, tree),
            Merge::Conflict(_) => (&self.merge_base, tip),
        };
        let mut changes = self.sandbox.diff_tree(start, &end).await?;
        changes.retain(|path, _| ReceiptFile::parse(path).is_none());
        Ok((start.clone(), changes))
    }
}

/// `None` if there is no place but the branch that is checked out.
async fn merge_target(git: &Repository, main: Option<&str>) -> Result<Option<Oid>, Error> {
    let Some(main) = git.main_branch(main).await? else { return Ok(None) };
    if let Some(upstream) = git.upstream(&main).await? {
        return Ok(Some(upstream));
    }
    let own = format!("refs/heads/{main}");
    Ok(if git.branch().await?.as_ref() == Some(&own) { None } else { git.commit(&own).await? })
}
