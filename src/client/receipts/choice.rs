//! Which receipts a branch needs. `verify`'s own judge says whether a choice is better than another.

use std::collections::BTreeSet;

use super::branch::Branch;
use super::folder::Files;
use super::{Receipts, Request};
use crate::client::Error;
use crate::client::verify::{Boards, Judge, Permit, Reader};
use crate::domain::PolicySet;
use crate::domain::gate::{Approval, Listing};
use crate::domain::patch::Patch;
use crate::git::FileChanges;
use crate::receipt::BoardFile;

/// Of the newest patches that could help, this many are tried alone and in pairs.
const TRIED: usize = 8;

impl Receipts<'_> {
    /// Fetches the receipts that the branch lacks, and takes out those that a newer patch has replaced.
    pub(super) async fn choose(
        &self,
        branch: &Branch<'_>,
        board: BoardFile,
        request: &Request<'_>,
    ) -> Result<Files, Error> {
        let (sandbox, repository, staged) = (&branch.sandbox, self.repository, branch.unlanded().await?);
        let mut boards = Boards::read(sandbox, &Boards::files(sandbox, &branch.base).await?).await?;
        let today = PolicySet::from(board.policies.clone());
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
            current: Some(&today),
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
        let landed = branch.landed(&files).await?;
        let (paths, mut permits): (Vec<_>, _) =
            (judge.differences.keys().map(|file| judge.path(file)).collect(), Vec::new());
        for Listing { name, resolved_at, terms, .. } in own.proposals {
            let (is_patch, approval) = (terms.files.is_some(), Approval::from(terms));
            if !landed.contains(&name.file()) && paths.iter().any(|path| approval.reaches(path)) {
                let patch = if is_patch { Some(self.board.patch(name.id).await?) } else { None };
                permits.push(Permit { name, approved_at: resolved_at.unwrap_or_default(), approval, patch });
            }
        }
        Ok(permits)
    }
}

struct Choice<'a> {
    judge: &'a Judge<'a>,
    /// Those that the branch has, then those that it could get.
    permits: &'a [Permit],
    held: usize,
}

impl Choice<'_> {
    /// The places of those to have. A held one is dropped only for a newer patch of the same files, as when a whole
    /// branch is proposed again.
    async fn make(&self) -> Result<BTreeSet<usize>, Error> {
        let mut newest_first: Vec<_> = (0..self.permits.len()).collect();
        newest_first.sort_by_key(|place| std::cmp::Reverse(self.permits[*place].approved_at));
        let (patches, plans): (Vec<_>, Vec<_>) =
            newest_first.into_iter().partition(|place| self.permits[*place].patch.is_some());
        let is_open = |(rank, place): &(usize, &usize)| {
            let files =
                self.permits[**place].patch.as_deref().and_then(|body| Patch::parse(body).ok()).unwrap_or_default();
            **place >= self.held || patches[..*rank].iter().any(|newer| self.reaches_any(*newer, files.names()))
        };
        let open: Vec<_> = patches.iter().enumerate().filter(is_open).map(|(_, place)| *place).collect();

        let mut chosen = self.start(&patches).await?;
        let mut failing = self.failing(&chosen).await?;
        'improve: while !failing.is_empty() {
            let helpful =
                open.iter().copied().filter(|place| self.reaches_any(*place, failing.iter().map(String::as_str)));
            for toggled in moves(&helpful.collect::<Vec<_>>(), &chosen) {
                let trial = &chosen ^ &toggled;
                let left = self.failing(&trial).await?;
                if left.len() < failing.len() {
                    (chosen, failing) = (trial, left);
                    continue 'improve;
                }
            }
            break;
        }
        for place in plans {
            let covered =
                failing.extract_if(.., |file| self.judge.covers(&self.permits[place], &self.judge.path(file)));
            chosen.extend((covered.count() > 0).then_some(place));
        }
        Ok(chosen)
    }

    /// What is held, unless the newest of the `patches` is the whole change. Then the others go even if they pass here,
    /// since they may not where `verify` takes no plans, or in a clone that lacks what they were made from.
    async fn start(&self, patches: &[usize]) -> Result<BTreeSet<usize>, Error> {
        let mut chosen: BTreeSet<_> = (0..self.held).collect();
        let makes = async |place: usize, differences| {
            let judge = Judge { differences, exact: true, ..*self.judge };
            Ok::<_, Error>(judge.problems(&[&self.permits[place]]).await?.is_empty())
        };
        let (whole, nothing) = (self.judge.differences, &FileChanges::new());
        if let [newest, older @ ..] = patches
            && !whole.is_empty()
            && makes(*newest, whole).await?
        {
            chosen.insert(*newest);
            for place in older.iter().filter(|place| **place < self.held) {
                // A base in the middle of the branch may have a patch, and not yet its receipt.
                if !makes(*place, nothing).await? {
                    chosen.remove(place);
                }
            }
        }
        Ok(chosen)
    }

    fn reaches_any<'a>(&self, place: usize, files: impl IntoIterator<Item = &'a str>) -> bool {
        files.into_iter().any(|file| self.permits[place].approval.reaches(&self.judge.path(file)))
    }

    async fn failing(&self, places: &BTreeSet<usize>) -> Result<BTreeSet<String>, Error> {
        let problems =
            self.judge.problems(&places.iter().map(|place| &self.permits[*place]).collect::<Vec<_>>()).await?;
        Ok(problems.into_iter().flat_map(|problem| problem.files).collect())
    }
}

/// Each is some patches to add or to drop at once. Patches that build on each other help only together.
fn moves(helpful: &[usize], chosen: &BTreeSet<usize>) -> Vec<BTreeSet<usize>> {
    let newest = &helpful[..helpful.len().min(TRIED)];
    let pairs =
        newest.iter().enumerate().flat_map(|(rank, one)| newest[..rank].iter().map(|other| [*one, *other].into()));
    let (to_drop, to_add): (BTreeSet<_>, _) = helpful.iter().partition(|place| chosen.contains(place));
    let wholesale = [to_add, to_drop].into_iter().filter(|all| all.len() > 2);
    newest.iter().map(|place| [*place].into()).chain(pairs).chain(wholesale).collect()
}
