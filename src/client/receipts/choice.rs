//! Which receipts a branch needs. `verify`'s own judge says whether a choice is better than another.

use std::collections::BTreeSet;

use crate::client::Error;
use crate::client::verify::{Judge, Permit};
use crate::domain::patch::Patch;

/// Of the newest patches that could help, this many are tried alone and in pairs.
const TRIED: usize = 8;

pub struct Choice<'a> {
    pub judge: &'a Judge<'a>,
    /// Those that the branch has, then those that it could get.
    pub permits: &'a [Permit],
    pub held: usize,
}

impl Choice<'_> {
    /// The places of those to have. A held one is dropped only for a newer patch of the same files, as when a whole
    /// branch is proposed again.
    pub async fn make(&self) -> Result<BTreeSet<usize>, Error> {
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

        let mut chosen: BTreeSet<_> = (0..self.held).collect();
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
