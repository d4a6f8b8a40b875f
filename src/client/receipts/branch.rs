//! Where a worktree's branch stands: what it has that has not landed, and what merging it would change.

use std::collections::BTreeSet;

use super::folder::Files;
use crate::client::Error;
use crate::client::verify::Boards;
use crate::domain::{ReceiptFile, ReceiptName};
use crate::git::{FileChanges, Merge, Oid, Repository, Sandbox, Snapshot};
use crate::receipt::{BoardFile, MAX_FILE_BYTES, Receipt};

pub struct Branch<'a> {
    git: &'a Repository,
    pub sandbox: Sandbox,
    head: Option<Oid>,
    pub base: Oid,
    /// What it shares with the base.
    pub fork: Oid,
    /// It is the main branch and has no remote. There only its record lands a receipt.
    pub is_own_base: bool,
}

impl<'a> Branch<'a> {
    /// Without a `base`, it goes to the main branch's upstream, or else to that branch. On that branch itself, it starts
    /// at the last commit to bring a receipt.
    pub async fn of(git: &'a Repository, main: Option<&str>, base: Option<Oid>) -> Result<Self, Error> {
        let (sandbox, head) = (Sandbox::new(git)?, git.commit("HEAD").await?);
        let given = if base.is_some() { base } else { landing_place(git, main).await? };
        let is_own_base = given.is_none();
        let base =
            if is_own_base { git.last_commit_adding(ReceiptFile::FOLDER).await?.or(head.clone()) } else { given };
        let fork = match base.as_ref().zip(head.as_ref()) {
            Some((base, head)) if base != git.empty_tree() => git.merge_base(base, head).await?,
            _ => None,
        };
        let [base, fork] = [base, fork].map(|id| id.unwrap_or_else(|| git.empty_tree().to_owned()));
        Ok(Self { git, sandbox, head, base, fork, is_own_base })
    }

    /// How `.voter` would differ from the fork, if what is staged were committed.
    pub async fn staged(&self) -> Result<FileChanges, Error> {
        Ok(self.git.diff_index(ReceiptFile::FOLDER, &self.fork).await?)
    }

    /// Like [`Branch::staged`], without what the base has by now.
    pub async fn unlanded(&self) -> Result<FileChanges, Error> {
        let mut staged = self.staged().await?;
        let landed = self.landed(staged.keys()).await?;
        staged.retain(|path, _| !landed.contains(path));
        Ok(staged)
    }

    /// Those of the files that the base has.
    pub async fn landed(&self, files: impl IntoIterator<Item = &String>) -> Result<BTreeSet<String>, Error> {
        let files: Vec<_> = files.into_iter().map(String::as_str).collect();
        Ok(self.sandbox.entries(&self.base, &files).await?.into_keys().collect())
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
        let committed = self.sandbox.diff_tree(&self.fork, self.head.as_ref().unwrap_or(&self.fork)).await?;
        let now = Snapshot::take(self.git, None).await?;
        let files = committed.into_keys().chain(now.dirty.into_keys());
        Ok(files.filter(|file| ReceiptFile::parse(file).is_none()).collect())
    }

    /// What the base has and the branch has changed or removed, as a revert does. An old patch or an old board's file
    /// may have been deleted on purpose, and stays so.
    pub async fn lost(&self, staged: &FileChanges) -> Result<Files, Error> {
        let (sandbox, mut files) = (&self.sandbox, Files::new());
        for (path, file) in staged {
            let is_needed = match ReceiptFile::parse(path) {
                None => false,
                Some(_) if file.old.is_none() => false,
                Some(ReceiptFile::Patch(name)) if file.new.is_none() => staged.contains_key(&name.file()),
                Some(ReceiptFile::Board(id, serial)) if file.new.is_none() => {
                    !Boards::read(sandbox, &Boards::files(sandbox, &self.fork).await?).await?.has(&id, serial + 1)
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
    pub async fn void(&self, board: &BoardFile, staged: &FileChanges) -> Result<Files, Error> {
        let is_here = |file: &String| staged.contains_key(file) || self.git.has_file(file);
        let mut here: Vec<_> =
            board.void.iter().flat_map(|name| [name.file(), name.patch_file()]).filter(is_here).collect();
        // What is void was never recorded.
        if !self.is_own_base {
            let names: Vec<_> = here.iter().map(String::as_str).collect();
            let (forked, landed) = (self.sandbox.entries(&self.fork, &names).await?, self.landed(&here).await?);
            here.retain(|file| !forked.contains_key(file) && !landed.contains(file));
        }
        Ok(here.into_iter().map(|file| (file, None)).collect())
    }

    /// What `verify` would judge, without receipts: where it starts, and what changes.
    pub async fn result(&self, is_committed: bool) -> Result<(Oid, FileChanges), Error> {
        let tip = match &self.head {
            Some(head) if is_committed => head.clone(),
            head => self.sandbox.commit_tree(&self.sandbox.working_tree().await?, head.as_ref()).await?,
        };
        let (start, end) = match self.sandbox.merge(&self.base, &tip).await? {
            Merge::Clean(tree) => (&self.base, tree),
            Merge::Conflict(_) => (&self.fork, tip),
        };
        let mut differences = self.sandbox.diff_tree(start, &end).await?;
        differences.retain(|path, _| ReceiptFile::parse(path).is_none());
        Ok((start.clone(), differences))
    }
}

/// `None` if there is no place but the branch that is checked out.
async fn landing_place(git: &Repository, main: Option<&str>) -> Result<Option<Oid>, Error> {
    let Some(main) = git.main_branch(main).await? else { return Ok(None) };
    if let Some(upstream) = git.upstream(&main).await? {
        return Ok(Some(upstream));
    }
    let own = format!("refs/heads/{main}");
    Ok(if git.branch().await?.as_ref() == Some(&own) { None } else { git.commit(&own).await? })
}
