//! What two diffs show of whether they make the same change.
//!
//! Only git can tell a rebase from the same edit in another place. So this says only what git would not deny.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Patch;
use super::file::{FilePatch, Mode};
use super::hunk::{Hunk, LineKind};

impl Patch<'_> {
    /// The files that the two surely change differently, and those that only git could judge.
    pub fn differing_and_unclear(&self, other: &Patch) -> (Vec<String>, Vec<String>) {
        let (ours, theirs) = (self.by_name(), other.by_name());
        let (mut differing, mut unclear) = (Vec::new(), Vec::new());
        for name in ours.keys().chain(theirs.keys()).copied().collect::<BTreeSet<_>>() {
            match (ours.get(name).map(Vec::as_slice), theirs.get(name).map(Vec::as_slice)) {
                (Some(ours), Some(theirs)) if FilePatch::are_identical(ours, theirs) => {}
                (Some([ours]), Some([theirs])) if ours.contradicts(theirs) => differing.push(name.to_owned()),
                (Some(_), Some(_)) => unclear.push(name.to_owned()),
                _ => differing.push(name.to_owned()),
            }
        }
        (differing, unclear)
    }

    fn by_name(&self) -> BTreeMap<&str, Vec<&FilePatch<'_>>> {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for file in &self.files {
            file.names().for_each(|name| files.entry(name).or_default().push(file));
        }
        files
    }
}

impl FilePatch<'_> {
    /// Line for line, and in the same place. Their `index` lines could say anything, so those count for nothing.
    pub fn are_identical(ours: &[&FilePatch], theirs: &[&FilePatch]) -> bool {
        let is_identical = |(ours, theirs): (&&FilePatch, &&FilePatch)| {
            (ours.kind, &ours.old_name, &ours.name) == (theirs.kind, &theirs.old_name, &theirs.name)
                && ours.changed_mode() == theirs.changed_mode()
                && ours.binary.map(<[u8]>::trim_ascii) == theirs.binary.map(<[u8]>::trim_ascii)
                && ours.hunks.iter().flat_map(Hunk::lines).eq(theirs.hunks.iter().flat_map(Hunk::lines))
        };
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_identical)
    }

    fn contradicts(&self, other: &FilePatch) -> bool {
        let has_other_content = match (self.binary, other.binary, self.blobs.zip(other.blobs)) {
            (None, None, _) => self.net_lines() != other.net_lines(),
            (_, _, Some(((_, ours), (_, theirs)))) => !ours.starts_with(theirs) && !theirs.starts_with(ours),
            _ => false,
        };
        // One diff may show as a rename what the other shows as two files.
        (self.kind, &self.old_name) == (other.kind, &other.old_name)
            && (has_other_content || self.changed_mode() != other.changed_mode())
    }

    fn changed_mode(&self) -> Option<Mode> {
        self.new_mode.filter(|mode| self.old_mode != Some(*mode))
    }

    /// How many more of each line the file has afterwards, which is the same however the diff is drawn.
    fn net_lines(&self) -> HashMap<(&[u8], bool), isize> {
        let mut counts = HashMap::new();
        for line in self.hunks.iter().flat_map(Hunk::lines).filter(|line| line.kind != LineKind::Context) {
            *counts.entry((line.text, line.no_newline)).or_default() +=
                if line.kind == LineKind::Added { 1 } else { -1 };
        }
        counts.retain(|_, count| *count != 0);
        counts
    }
}
