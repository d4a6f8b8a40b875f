//! `voter receipt`: gives a branch the receipts that it needs, and stages them. Nothing outside `.voter` is touched.

mod branch;
mod choice;
mod folder;
mod landing;
mod moving;
mod revision;

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;

use super::{Board, BoardError, Error};
use crate::api::receipts::{ReceiptRequest, SignedFile, SignedReceipt};
use crate::domain::{ProposalId, ReceiptName};
use crate::git::{FileChanges, Oid, Repository};
use crate::receipt::BoardFile;
use branch::Branch;
pub use folder::write;
use folder::{Files, stage};
pub use landing::Landing;

/// One worktree, and the board that signs for it.
#[derive(Clone, Copy)]
pub struct Receipts<'a> {
    pub board: &'a Board,
    pub git: &'a Repository,
    pub repository: &'a str,
    /// The branch that work goes to.
    pub main: Option<&'a str>,
}

#[derive(Default)]
pub struct Request<'a> {
    pub ids: &'a [ProposalId],
    /// The work is there to be judged. So a patch may replace older ones, and no `ids` means those of the caller's
    /// approvals that the branch needs.
    pub has_work: bool,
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

impl Receipts<'_> {
    pub async fn update(&self, request: Request<'_>) -> Result<Update, Error> {
        let branch = &Branch::of(self.git, self.main, request.base.clone()).await?;
        let (mut update, mut files, mut brings_a_patch) = (Update::default(), Files::new(), false);
        for id in request.ids {
            let (receipt, patch) = self.fetch(*id).await?;
            if branch.landed([&receipt.0]).await?.is_empty() {
                if patch.is_some() {
                    brings_a_patch = true;
                    files.extend(self.replaced_by(*id, branch).await?);
                }
                files.extend([receipt].into_iter().chain(patch));
            } else if !branch.is_own_base {
                update.spent.push(*id);
            }
        }
        // Asked for last, so that it is no older than any of them.
        let (board, signed) = self.board.board_file().await?;
        files.insert(signed.path, Some(signed.content.into_bytes()));
        let before = branch.staged().await?;
        files.extend(branch.lost(&before).await?);
        files.extend(branch.void(&board, &before).await?);
        stage(self.git, &files).await?;

        if request.has_work && (request.ids.is_empty() || brings_a_patch) {
            stage(self.git, &Box::pin(self.choose(branch, board, &request)).await?).await?;
        }
        let after = branch.staged().await?;
        for path in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let staged = |own: &FileChanges, other: &FileChanges| {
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

    /// The receipt's file, and its patch's.
    async fn fetch(&self, id: ProposalId) -> Result<(File, Option<File>), Error> {
        let request = self.board.request(Method::POST, &format!("proposals/{id}/receipt"));
        let request = request.json(&ReceiptRequest { repository: Some(self.repository.to_owned()) });
        let SignedReceipt { file: SignedFile { path, content }, patch_gz_base64 } = self.board.json(request).await?;
        // The board chooses no other place to write to.
        let name = ReceiptName::of_file(&path).ok_or_else(|| self.board.nonsense())?;
        let packed =
            patch_gz_base64.map(|text| BASE64_STANDARD.decode(text)).transpose().map_err(|_| self.board.nonsense())?;
        Ok(((path, Some(content.into_bytes())), packed.map(|packed| (name.patch_file(), Some(packed)))))
    }
}

type File = (String, Option<Vec<u8>>);

impl Board {
    /// The newest, read and as it is to be written.
    pub async fn board_file(&self) -> Result<(BoardFile, SignedFile), BoardError> {
        let signed: SignedFile = self.fixed_route(self.request(Method::GET, "board")).await?;
        let board = BoardFile::open(signed.content.as_bytes()).ok().filter(|board| board.path() == signed.path);
        Ok((board.ok_or_else(|| self.nonsense())?, signed))
    }
}
