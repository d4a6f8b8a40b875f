//! Which receipts a branch needs. `verify`'s own check says whether a selection is better than another.

use std::collections::BTreeSet;

use super::branch::Branch;
use super::folder::FileUpdates;
use crate::client::verify::{BoardFiles, LoadedReceipt, ReceiptReader, TreeChecker};
use crate::client::{BoardClient, Error, Worktree};
use crate::domain::gate::{Approval, ProposalInfo};
use crate::domain::patch::Patch;
use crate::domain::{PolicySet, ProposalId};
use crate::git::FileChanges;
use crate::receipt::BoardFile;

/// Of the newest patches that could help, this many are tried alone and in pairs.
const MAX_TRIED: usize = 8;

/// Fetches the receipts that the branch lacks, and takes out those that a newer patch has replaced.
pub async fn select(
    worktree: &Worktree,
    branch: &Branch<'_>,
    board_file: BoardFile,
    ids: &[ProposalId],
    is_committed: bool,
) -> Result<FileUpdates, Error> {
    let (sandbox, repository, staged) = (&branch.sandbox, &*worktree.repository, branch.unlanded().await?);
    let mut boards = BoardFiles::in_tree(sandbox, &branch.base).await?;
    let today = PolicySet::from(board_file.policies.clone());
    boards.extend([board_file]);
    let present = ReceiptReader { sandbox, repository, trusted: &boards, boards: &boards }.read(&staged).await?.valid;
    let mut receipts: Vec<_> = present.into_iter().map(|(_, receipt)| receipt).collect();
    let present = receipts.len();
    if !ids.is_empty() && present <= ids.len() {
        return Ok(FileUpdates::new());
    }

    let (base, changes) = &branch.merge_changes(is_committed).await?;
    let checker = &TreeChecker {
        sandbox,
        repository,
        base,
        changes,
        boards: &boards.policies(),
        current: Some(&today),
        exact: false,
    };
    if ids.is_empty() {
        let mut candidates = candidates(&worktree.board, branch, checker).await?;
        candidates.retain(|candidate| receipts.iter().all(|receipt| receipt.name != candidate.name));
        receipts.extend(candidates);
    }
    let (chosen, mut files) = (Selector { checker, receipts: &receipts, present }.select().await?, FileUpdates::new());
    for (index, LoadedReceipt { name, .. }) in receipts.iter().enumerate() {
        if index >= present && chosen.contains(&index) {
            files.extend(worktree.board.receipt(name.id, repository).await?.1);
        } else if index < present && !chosen.contains(&index) && !ids.contains(&name.id) {
            files.extend(name.files().map(|file| (file, None)));
        }
    }
    Ok(files)
}

/// The caller's approvals that have not landed, and that reach a file which the branch changes.
async fn candidates(
    board: &BoardClient,
    branch: &Branch<'_>,
    checker: &TreeChecker<'_>,
) -> Result<Vec<LoadedReceipt>, Error> {
    let own = board.look_up(&[], true).await?;
    let files: Vec<_> = own.proposals.iter().map(|info| info.name.file()).collect();
    let landed = branch.landed(&files).await?;
    let (paths, mut receipts): (Vec<_>, _) =
        (checker.changes.keys().map(|file| checker.path(file)).collect(), Vec::new());
    for ProposalInfo { name, resolved_at, terms, .. } in own.proposals {
        let (is_patch, approval) = (terms.files.is_some(), Approval::from(terms));
        if !landed.contains_key(&name.file()) && paths.iter().any(|path| approval.includes(path)) {
            let patch = if is_patch { Some(board.patch(name.id).await?) } else { None };
            receipts.push(LoadedReceipt { name, approved_at: resolved_at.unwrap_or_default(), approval, patch });
        }
    }
    Ok(receipts)
}

struct Selector<'a> {
    checker: &'a TreeChecker<'a>,
    /// Those that the branch has, then those that it could get.
    receipts: &'a [LoadedReceipt],
    present: usize,
}

impl Selector<'_> {
    /// The indices of those to have. One that is present is dropped only for a newer patch of the same files, as when a whole
    /// branch is proposed again.
    async fn select(&self) -> Result<BTreeSet<usize>, Error> {
        let mut newest_first: Vec<_> = (0..self.receipts.len()).collect();
        newest_first.sort_by_key(|index| std::cmp::Reverse(self.receipts[*index].approved_at));
        let (patches, plans): (Vec<_>, Vec<_>) =
            newest_first.into_iter().partition(|index| self.receipts[*index].patch.is_some());
        let may_toggle = |(rank, index): &(usize, &usize)| {
            let files =
                self.receipts[**index].patch.as_deref().and_then(|body| Patch::parse(body).ok()).unwrap_or_default();
            **index >= self.present || patches[..*rank].iter().any(|newer| self.reaches_any(*newer, files.names()))
        };
        let toggleable: Vec<_> = patches.iter().enumerate().filter(may_toggle).map(|(_, index)| *index).collect();

        let mut chosen = self.initial(&patches).await?;
        let mut failing = self.failing(&chosen).await?;
        'improve: while !failing.is_empty() {
            let helpful =
                toggleable.iter().copied().filter(|index| self.reaches_any(*index, failing.iter().map(String::as_str)));
            for toggled in toggles(&helpful.collect::<Vec<_>>(), &chosen) {
                let trial = &chosen ^ &toggled;
                let left = self.failing(&trial).await?;
                if left.len() < failing.len() {
                    (chosen, failing) = (trial, left);
                    continue 'improve;
                }
            }
            break;
        }
        for index in plans {
            let covered =
                failing.extract_if(.., |file| self.checker.covers(&self.receipts[index], &self.checker.path(file)));
            chosen.extend((covered.count() > 0).then_some(index));
        }
        Ok(chosen)
    }

    /// What is present, unless the newest of the `patches` is the whole change. Then the others go even if they pass here,
    /// since they may not where `verify` takes no plans, or in a clone that lacks what they were made from.
    async fn initial(&self, patches: &[usize]) -> Result<BTreeSet<usize>, Error> {
        let mut chosen: BTreeSet<_> = (0..self.present).collect();
        let makes = async |index: usize, changes| {
            let checker = TreeChecker { changes, exact: true, ..*self.checker };
            Ok::<_, Error>(checker.violations(&[&self.receipts[index]]).await?.is_empty())
        };
        let (whole, nothing) = (self.checker.changes, &FileChanges::new());
        if let [newest, older @ ..] = patches
            && !whole.is_empty()
            && makes(*newest, whole).await?
        {
            chosen.insert(*newest);
            for index in older.iter().filter(|index| **index < self.present) {
                // A base in the middle of the branch may have a patch, and not yet its receipt.
                if !makes(*index, nothing).await? {
                    chosen.remove(index);
                }
            }
        }
        Ok(chosen)
    }

    fn reaches_any<'a>(&self, index: usize, files: impl IntoIterator<Item = &'a str>) -> bool {
        files.into_iter().any(|file| self.receipts[index].approval.includes(&self.checker.path(file)))
    }

    async fn failing(&self, indices: &BTreeSet<usize>) -> Result<BTreeSet<String>, Error> {
        let violations =
            self.checker.violations(&indices.iter().map(|index| &self.receipts[*index]).collect::<Vec<_>>()).await?;
        Ok(violations.into_iter().flat_map(|violation| violation.files).collect())
    }
}

/// Each is some patches to add or to drop at once. Patches that build on each other help only together.
fn toggles(helpful: &[usize], chosen: &BTreeSet<usize>) -> Vec<BTreeSet<usize>> {
    let newest = &helpful[..helpful.len().min(MAX_TRIED)];
    let pairs =
        newest.iter().enumerate().flat_map(|(rank, one)| newest[..rank].iter().map(|other| [*one, *other].into()));
    let (to_drop, to_add): (BTreeSet<_>, _) = helpful.iter().partition(|index| chosen.contains(index));
    let wholesale = [to_add, to_drop].into_iter().filter(|all| all.len() > 2);
    newest.iter().map(|index| [*index].into()).chain(pairs).chain(wholesale).collect()
}
