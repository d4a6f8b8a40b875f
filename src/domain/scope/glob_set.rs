//! Many globs, matched at once. One pass over a path finds those whose literal text it holds, and only they are tried.
//!
//! `globset` compiles whole globs to automata, which took 70 ms for one costly scope and match nothing past a size limit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::file::FilePath;
use super::glob::Glob;

/// Trying so few in turn costs less than compiling them.
const MAX_UNINDEXED: usize = 8;
/// Enough to tell globs apart, and it keeps the automaton small however long they are.
const KEY_BYTES: usize = 32;

/// Each glob belongs to an owner, such as a policy, which is known by its number.
#[derive(Debug, Default)]
pub struct GlobSet {
    globs: Vec<(usize, Glob)>,
    /// Made at the first match.
    index: OnceLock<Option<Index>>,
}

#[derive(Debug)]
struct Index {
    keys: AhoCorasick,
    /// For each key, the globs that cannot match a path without it, each with another key that it needs.
    globs: Vec<Vec<(usize, usize)>>,
}

impl GlobSet {
    pub fn add(&mut self, owner: usize, globs: impl IntoIterator<Item = Glob>) {
        self.globs.extend(globs.into_iter().map(|glob| (owner, glob)));
        self.index.take();
    }

    pub fn iter(&self) -> impl Iterator<Item = &(usize, Glob)> {
        self.globs.iter()
    }

    pub fn into_globs(self) -> impl Iterator<Item = Glob> {
        self.globs.into_iter().map(|(_, glob)| glob)
    }

    /// Those who have a glob that `is_wanted` and matches the file.
    pub fn owners(&self, file: &FilePath, is_wanted: impl Fn(usize, &Glob) -> bool) -> BTreeSet<usize> {
        let mut owners = BTreeSet::new();
        let check = |(owner, glob): &(usize, Glob)| {
            if is_wanted(*owner, glob) && !owners.contains(owner) && glob.matches(file) {
                owners.insert(*owner);
            }
        };
        match self.index.get_or_init(|| Index::new(&self.globs)) {
            Some(index) => index.candidates(file).into_iter().map(|position| &self.globs[position]).for_each(check),
            None => self.globs.iter().for_each(check),
        }
        owners
    }
}

impl Index {
    fn new(globs: &[(usize, Glob)]) -> Option<Self> {
        if globs.len() <= MAX_UNINDEXED {
            return None;
        }
        let literal_masks: Vec<_> = globs.iter().map(|(_, glob)| glob.literal_mask()).collect();
        let mut counts = HashMap::<_, usize>::new();
        literal_masks
            .iter()
            .flat_map(|literal_mask| pieces(literal_mask))
            .for_each(|piece| *counts.entry(piece).or_default() += 1);

        let (mut keys, mut globs) = (HashMap::new(), Vec::new());
        for (position, literal_mask) in literal_masks.iter().enumerate() {
            // The two rarest, so that a folder which they all share sets off none.
            let mut pieces: Vec<_> = pieces(literal_mask).into_iter().collect();
            pieces.sort_by_cached_key(|piece| (counts[piece], Reverse(piece.len())));
            let [rarest, next] = [*pieces.first()?, *pieces.get(1).unwrap_or(&pieces[0])].map(|piece| {
                let unused = keys.len();
                *keys.entry(piece).or_insert(unused)
            });
            globs.resize(keys.len(), Vec::new());
            globs[rarest].push((position, next));
        }
        let in_order: BTreeMap<_, _> = keys.into_iter().map(|(piece, key)| (key, piece)).collect();
        let keys = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(in_order.values()).ok()?;
        Some(Self { keys, globs })
    }

    fn candidates(&self, file: &FilePath) -> Vec<usize> {
        let FilePath { path, folded, .. } = file;
        let text = if path == folded { format!("/{path}/") } else { format!("/{path}/{folded}/") };
        let found: BTreeSet<_> = self.keys.find_overlapping_iter(&text).map(|key| key.pattern().as_usize()).collect();
        let candidates = found.iter().flat_map(|key| &self.globs[*key]);
        candidates.filter(|(_, other)| found.contains(other)).map(|(position, _)| *position).collect()
    }
}

/// Every path that the glob matches holds them all.
fn pieces(literal_mask: &str) -> BTreeSet<&[u8]> {
    literal_mask.split('*').flat_map(|literal| literal.as_bytes().chunks(KEY_BYTES)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    #[test]
    fn a_file_is_tried_against_few_of_many_globs() {
        let shared = "services/billing/src/main/generated/protocol";
        for pattern in
            ["SHARED/partN/*.rs", "SHARED/*/modelN_*.rs", "**/N/SHARED/**", "*.typeN", "SHARED/*/[a-z]*_N.rs"]
        {
            let glob =
                |n: usize| Glob::exclusion(&pattern.replace("SHARED", shared).replace('N', &n.to_string()), false);
            let index = Index::new(&(0..2_000).map(|n| (n, glob(n))).collect::<Vec<_>>()).unwrap();
            let tried = index.candidates(&FilePath::new(&format!("{shared}/part7/model7_a.rs"))).len();
            assert!(tried <= 10, "{pattern}: {tried}");
        }
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn a_set_matches_what_its_globs_do(
            patterns in prop::collection::vec((r"(([abÉ.*?\[\]]|\[ab\]|\[!a\]){1,3}/|\*\*/){0,2}([abÉ*?]|\[ab\]){1,3}/?", any::<(bool, bool)>()), 9..60),
            paths in prop::collection::vec(r"[abAÉé.\[\]]{1,3}(/[abAÉé]{1,2}){0,3}", 40),
        ) {
            let mut set = GlobSet::default();
            for (owner, (pattern, (is_exclusion, is_anchored))) in patterns.iter().enumerate() {
                set.add(owner, [if *is_exclusion { Glob::exclusion } else { Glob::inclusion }(pattern, *is_anchored)]);
            }
            for file in paths.iter().map(|path| FilePath::new(path)) {
                let one_by_one = set.iter().filter(|(_, glob)| glob.matches(&file)).map(|(owner, _)| *owner).collect();
                prop_assert_eq!(set.owners(&file, |_, _| true), one_by_one, "{}", file.path);
            }
        }
    }
}
