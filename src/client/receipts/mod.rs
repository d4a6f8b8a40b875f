//! `voter receipt`: gives a branch the receipts that it needs, and stages them. Nothing outside `.voter` is touched.

mod choice;
mod folder;

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;

use super::verify::{Boards, Judge, Permit, Reader};
use super::{Board, BoardError, Error};
use crate::api::receipts::{ReceiptRequest, SignedFile, SignedReceipt};
use crate::domain::gate::{Approval, Listing};
use crate::domain::{PolicySet, ProposalId, ReceiptFile, ReceiptName, RepoPath};
use crate::git::{Differences, Merge, Oid, Repository, Sandbox, Snapshot};
use crate::receipt::{BoardFile, MAX_FILE_BYTES};
use choice::Choice;
pub use folder::write;
use folder::{Files, stage};

/// One worktree, and the board that signs for it.
pub struct Receipts<'a> {
    pub board: &'a Board,
    pub git: &'a Repository,
    pub repository: &'a str,
    /// The branch that work goes to.
    pub main: Option<&'a str>,
}

#[derive(Default)]
pub struct Request<'a> {
    /// With none, the caller's approvals that the branch needs.
    pub ids: &'a [ProposalId],
    /// What the branch is to be merged into, if not the main one.
    pub base: Option<Oid>,
    /// Only what is committed is meant to ship.
    pub is_committed: bool,
}

#[derive(Default)]
pub struct Update {
    /// How the staged `.voter` differs from what it was.
    pub staged: Vec<String>,
    pub removed: Vec<String>,
    /// Those that were asked for, and that the base has.
    pub spent: Vec<ProposalId>,
}

/// Where a branch stands.
struct Branch<'a> {
    sandbox: &'a Sandbox,
    head: Option<Oid>,
    base: Oid,
    /// What it shares with the base.
    fork: Oid,
}

impl Receipts<'_> {
    pub async fn update(&self, request: Request<'_>) -> Result<Update, Error> {
        let (sandbox, head) = (&Sandbox::new(self.git)?, self.git.commit("HEAD").await?);
        let base =
            if request.base.is_some() { request.base.clone() } else { self.landing_place().await?.or(head.clone()) };
        let fork = match base.as_ref().zip(head.as_ref()) {
            Some((base, head)) if base != sandbox.empty_tree() => self.git.merge_base(base, head).await?,
            _ => None,
        };
        let [base, fork] = [base, fork].map(|id| id.unwrap_or_else(|| sandbox.empty_tree().to_owned()));
        let branch = &Branch { sandbox, head, base, fork };

        let (mut update, mut files, mut brings_a_patch) = (Update::default(), Files::new(), false);
        for id in request.ids {
            let (receipt, patch) = self.fetch(*id).await?;
            if sandbox.entries(&branch.base, &[&receipt.0]).await?.is_empty() {
                brings_a_patch |= patch.is_some();
                files.extend([receipt].into_iter().chain(patch));
            } else {
                update.spent.push(*id);
            }
        }
        // Asked for last, so that it is no older than any of them.
        let (board, signed) = self.board.board_file().await?;
        files.insert(signed.path, Some(signed.content.into_bytes()));
        let before = self.staged(branch).await?;
        files.extend(branch.lost(&before).await?);
        files.extend(self.void(branch, &board, &before).await?);
        stage(self.git, &files).await?;

        if request.ids.is_empty() || brings_a_patch {
            stage(self.git, &Box::pin(self.choose(branch, board, &request)).await?).await?;
        }
        let after = self.staged(branch).await?;
        for path in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let staged = |own: &Differences, other: &Differences| {
                own.get(path).map_or_else(|| other[path].old.clone(), |it| it.new.clone())
            };
            match (staged(&before, &after), staged(&after, &before)) {
                (old, new) if old == new => {}
                (_, Some(_)) => update.staged.push(path.clone()),
                (_, None) => update.removed.push(path.clone()),
            }
        }
        Ok(update)
    }

    /// The upstream of the main branch, or else that branch. On that branch itself, the last commit to bring a receipt.
    async fn landing_place(&self) -> Result<Option<Oid>, Error> {
        let main = if let Some(main) = self.main { Some(main.to_owned()) } else { self.git.main_branch().await? };
        let Some(main) = main else { return Ok(None) };
        let own = format!("refs/heads/{main}");
        let about = self.git.git(&["for-each-ref", "--format=%(HEAD)%(upstream)", "--", &own]).text().await?;
        let (mark, upstream) = about.split_at_checked(1).unwrap_or_default();
        for name in [upstream, &format!("refs/remotes/origin/{main}")].into_iter().filter(|name| !name.is_empty()) {
            if let Some(commit) = self.git.commit(name).await? {
                return Ok(Some(commit));
            }
        }
        Ok(if mark == "*" { self.git.last_addition(ReceiptFile::FOLDER).await? } else { self.git.commit(&own).await? })
    }

    async fn staged(&self, branch: &Branch<'_>) -> Result<Differences, Error> {
        Ok(self.git.staged_in(ReceiptFile::FOLDER, &branch.fork).await?)
    }

    /// The receipt's file, and its patch's.
    async fn fetch(&self, id: ProposalId) -> Result<(File, Option<File>), Error> {
        let request = self.board.request(Method::POST, &format!("proposals/{id}/receipt"));
        let request = request.json(&ReceiptRequest { repository: Some(self.repository.to_owned()) });
        let SignedReceipt { file: SignedFile { path, content }, patch_gz_base64 } = self.board.json(request).await?;
        // The board chooses no other place to write to.
        let Some(ReceiptFile::Receipt(name)) = ReceiptFile::parse(&path) else {
            return Err(self.board.nonsense().into());
        };
        let packed =
            patch_gz_base64.map(|text| BASE64_STANDARD.decode(text)).transpose().map_err(|_| self.board.nonsense())?;
        Ok(((path, Some(content.into_bytes())), packed.map(|packed| (name.patch_file(), Some(packed)))))
    }

    /// This branch's receipts that are void, staged or not.
    async fn void(&self, branch: &Branch<'_>, board: &BoardFile, staged: &Differences) -> Result<Files, Error> {
        let is_here = |file: &String| staged.contains_key(file) || self.git.has_file(file);
        let here: Vec<_> =
            board.void.iter().flat_map(|name| [name.file(), name.patch_file()]).filter(is_here).collect();
        let names: Vec<_> = here.iter().map(String::as_str).collect();
        let mut landed = branch.sandbox.entries(&branch.base, &names).await?;
        landed.extend(branch.sandbox.entries(&branch.fork, &names).await?);
        Ok(here.into_iter().filter(|file| !landed.contains_key(file)).map(|file| (file, None)).collect())
    }

    /// Fetches the receipts that the branch lacks, and takes out those that a newer patch has replaced.
    async fn choose(&self, branch: &Branch<'_>, board: BoardFile, request: &Request<'_>) -> Result<Files, Error> {
        let (Branch { sandbox, .. }, repository) = (branch, self.repository);
        let mut staged = self.staged(branch).await?;
        let landed = sandbox.entries(&branch.base, &staged.keys().map(String::as_str).collect::<Vec<_>>()).await?;
        staged.retain(|path, _| !landed.contains_key(path));
        let mut boards = Boards::read(sandbox, &Boards::files(sandbox, &branch.base).await?).await?;
        let current = &PolicySet::from(board.policies.clone());
        boards.extend([board]);
        let held = Reader { sandbox, repository, trusted: &boards, boards: &boards }.read(&staged).await?.counting;
        let mut permits: Vec<_> = held.into_iter().map(|(_, permit)| permit).collect();
        let held = permits.len();
        if !request.ids.is_empty() && held <= request.ids.len() {
            return Ok(Files::new());
        }

        let (base, differences) = &branch.result(request.is_committed).await?;
        let judge = &Judge {
            sandbox,
            repository,
            base,
            differences,
            boards: &boards.policies(),
            current: Some(current),
            exact: false,
        };
        if request.ids.is_empty() {
            let mut candidates = self.candidates(branch, judge).await?;
            candidates.retain(|candidate| permits.iter().all(|permit| permit.name != candidate.name));
            permits.extend(candidates);
        }
        let (chosen, mut files) = (Choice { judge, permits: &permits, held }.make().await?, Files::new());
        for (place, Permit { name, .. }) in permits.iter().enumerate() {
            if place >= held && chosen.contains(&place) {
                let (receipt, patch) = self.fetch(name.id).await?;
                files.extend([receipt].into_iter().chain(patch));
            } else if place < held && !chosen.contains(&place) && !request.ids.contains(&name.id) {
                files.extend([(name.file(), None), (name.patch_file(), None)]);
            }
        }
        Ok(files)
    }

    /// The caller's approvals that have not landed, and that reach a file which the branch changes.
    async fn candidates(&self, branch: &Branch<'_>, judge: &Judge<'_>) -> Result<Vec<Permit>, Error> {
        let own = self.board.look_up(&[], true).await?;
        let files: Vec<_> = own.proposals.iter().map(|listing| listing.name.file()).collect();
        let landed =
            branch.sandbox.entries(&branch.base, &files.iter().map(String::as_str).collect::<Vec<_>>()).await?;
        let (paths, mut permits): (Vec<_>, _) =
            (judge.differences.keys().map(|file| judge.path(file)).collect(), Vec::new());
        for Listing { name, resolved_at, terms, .. } in own.proposals {
            let (is_patch, approval) = (terms.files.is_some(), Approval::from(terms));
            if !landed.contains_key(&name.file()) && paths.iter().any(|path| approval.reaches(path)) {
                let patch = if is_patch { Some(self.board.patch(name.id).await?) } else { None };
                let (approved_at, policies) = (resolved_at.unwrap_or_default(), own.policies.clone().into());
                permits.push(Permit { name, approved_at, approval, policies, patch });
            }
        }
        Ok(permits)
    }
}

type File = (String, Option<Vec<u8>>);

impl Branch<'_> {
    /// What the base has and the branch has changed or removed, as a revert does. An old patch or an old board's file
    /// may have been deleted on purpose, and stays so.
    async fn lost(&self, staged: &Differences) -> Result<Files, Error> {
        let mut files = Files::new();
        for (path, file) in staged {
            let is_needed = match ReceiptFile::parse(path) {
                None => false,
                Some(_) if file.old.is_none() => false,
                Some(ReceiptFile::Patch(name)) if file.new.is_none() => staged.contains_key(&name.file()),
                Some(ReceiptFile::Board(id, serial)) if file.new.is_none() => {
                    !Boards::read(self.sandbox, &Boards::files(self.sandbox, &self.fork).await?)
                        .await?
                        .has(&id, serial + 1)
                }
                Some(_) => true,
            };
            if let Some(old) = file.old.as_ref().filter(|_| is_needed) {
                files.insert(path.clone(), self.sandbox.blob(&old.id, MAX_FILE_BYTES).await?);
            }
        }
        Ok(files)
    }

    /// What `verify` would judge, without receipts: where it starts, and what changes.
    async fn result(&self, is_committed: bool) -> Result<(Oid, Differences), Error> {
        let tip = match &self.head {
            Some(head) if is_committed => head.clone(),
            head => self.sandbox.commit_tree(&self.sandbox.working_tree().await?, head.as_ref()).await?,
        };
        let (start, end) = match self.sandbox.merge(&self.base, &tip).await? {
            Merge::Clean(tree) => (&self.base, tree),
            Merge::Conflict(_) => (&self.fork, tip),
        };
        let mut differences = self.sandbox.differences(start, &end).await?;
        differences.retain(|path, _| ReceiptFile::parse(path).is_none());
        Ok((start.clone(), differences))
    }
}

/// Takes an uncommitted receipt out of a worktree where the work is not, or is no longer to be. A board's file that
/// came only for its sake goes with it.
pub async fn take_back(
    git: &Repository,
    name: &ReceiptName,
    unless_used: Option<(&Approval, &str)>,
) -> Result<(), Error> {
    if !git.has_file(&name.file()) {
        return Ok(());
    }
    let head = git.commit("HEAD").await?.unwrap_or_else(|| git.empty_tree().to_owned());
    let mut added = git.staged_in(ReceiptFile::FOLDER, &head).await?;
    added.retain(|_, file| file.old.is_none());
    if let Some((approval, repository)) = unless_used {
        let is_work = |path: RepoPath| !path.is_receipt_file() && approval.reaches(&path);
        if Snapshot::take(git, None).await?.dirty_files().any(|file| is_work(RepoPath::new(Some(repository), file))) {
            return Ok(());
        }
    }
    let (own, others): (Vec<_>, Vec<_>) =
        added.into_keys().partition(|path| [name.file(), name.patch_file()].contains(path));
    let are_only_boards =
        !own.is_empty() && others.iter().all(|path| matches!(ReceiptFile::parse(path), Some(ReceiptFile::Board(..))));
    stage(
        git,
        &own.into_iter().chain(others.into_iter().filter(|_| are_only_boards)).map(|path| (path, None)).collect(),
    )
    .await
}

impl Board {
    /// The newest, read and as it is to be written.
    pub async fn board_file(&self) -> Result<(BoardFile, SignedFile), BoardError> {
        let signed: SignedFile = self.fixed_route(self.request(Method::GET, "board")).await?;
        let board = BoardFile::open(signed.content.as_bytes()).ok().filter(|board| board.path() == signed.path);
        Ok((board.ok_or_else(|| self.nonsense())?, signed))
    }
}
