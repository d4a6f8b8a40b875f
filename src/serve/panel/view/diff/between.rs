//! How one text, or one patch, differs from another.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline, group_diff_ops};

use super::file::{FileDiff, Row, heading, notes};
use crate::domain::patch::{File, Hunk, Line, LineKind, Patch};

/// After this the comparison is still right, but no longer the shortest.
const COMPARE_TIMEOUT: Duration = Duration::from_millis(300);
/// Of both patches together, in the files that differ.
const MAX_LINES: usize = 200_000;
const CONTEXT: usize = 2;

pub fn texts<'a>(name: &str, old: &'a str, new: &'a str) -> Option<FileDiff<'a>> {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let rows = rows(&old, &new, Instant::now() + COMPARE_TIMEOUT, |kind, from, to, text| {
        let (old_number, new_number) = (from.map(|at| at + 1), to.map(|at| at + 1));
        Row::Line(Line { kind, old_number, new_number, text: text.as_bytes(), no_newline: false })
    });
    (!rows.is_empty()).then(|| FileDiff::of_rows(name, Vec::new(), rows))
}

/// What is compared of a hunk. Its lines' numbers follow from its heading.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key<'a> {
    Heading(String),
    Line(u8, &'a [u8], bool),
}

/// A diff of the two diffs, for each file that is not the same in both, or `only` for these. `labels` name the two.
pub fn patches<'a>(
    old: &'a Patch<'a>,
    new: &'a Patch<'a>,
    labels: [&str; 2],
    only: Option<&[String]>,
) -> Vec<FileDiff<'a>> {
    let mut sides = BTreeMap::<_, [Vec<&File>; 2]>::new();
    for (side, patch) in [old, new].into_iter().enumerate() {
        patch.files.iter().for_each(|file| sides.entry(file.name.as_str()).or_default()[side].push(file));
    }
    let (deadline, mut lines_left) = (Instant::now() + COMPARE_TIMEOUT, MAX_LINES);
    let compare = |name: String| {
        let sides = sides.get(name.as_str())?;
        let mut notes = describe(sides, labels);
        let [ours, theirs] = sides.each_ref().map(|files| files.iter().find_map(|file| file.binary));
        if ours.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs && !theirs.is_empty()) {
            notes.push("its content differs".to_owned());
        }
        let hunks = sides.each_ref().map(|files| files.iter().flat_map(|file| &file.hunks));
        let size = hunks.iter().cloned().flatten().map(|hunk| hunk.old_count + hunk.new_count).sum();
        let Some(left) = lines_left.checked_sub(size) else {
            notes.push("too long to compare line by line".to_owned());
            return Some(FileDiff::of_rows(&name, notes, Vec::new()));
        };
        lines_left = left;
        let [(old_keys, old), (new_keys, new)]: [(Vec<_>, Vec<_>); 2] =
            hunks.map(|hunks| hunks.flat_map(keyed).unzip());
        let rows = rows(&old_keys, &new_keys, deadline, |kind, from, to, key| {
            match (key, to.map_or_else(|| old[from.unwrap_or_default()], |at| new[at])) {
                (Key::Heading(text), _) => Row::ComparedHeading(kind, text),
                (Key::Line(..), line) => Row::Compared(kind, line.expect("only a heading has no line")),
            }
        });
        Some(FileDiff::of_rows(&name, notes, rows))
    };
    let is_shown = |(name, [old, new]): &(&&str, &[Vec<&File>; 2])| match only {
        Some(only) => only.binary_search_by(|other| other.as_str().cmp(name)).is_ok(),
        None => !File::are_identical(old, new),
    };
    sides.iter().filter(is_shown).map(|(name, _)| (*name).to_owned()).filter_map(compare).collect()
}

fn keyed<'a>(hunk: &Hunk<'a>) -> impl Iterator<Item = (Key<'a>, Option<Line<'a>>)> + use<'a> {
    let lines = hunk.lines().map(|line| (Key::Line(line.kind as u8, line.text, line.no_newline), Some(line)));
    [(Key::Heading(heading(hunk)), None)].into_iter().chain(lines)
}

fn describe(sides: &[Vec<&File>; 2], labels: [&str; 2]) -> Vec<String> {
    let notes = sides.each_ref().map(|files| files.iter().flat_map(|file| notes(file)).collect::<Vec<_>>());
    let of_side = |side: usize| {
        let only = sides[1 - side].is_empty().then(|| format!("only in {}", labels[side]));
        only.into_iter().chain(notes[side].iter().map(move |note| format!("in {}: {note}", labels[side])))
    };
    if notes[0] == notes[1] && !sides.iter().any(Vec::is_empty) {
        return notes[0].clone();
    }
    of_side(0).chain(of_side(1)).collect()
}

fn rows<'a, T: Hash + Eq + Clone>(
    old: &[T],
    new: &[T],
    deadline: Instant,
    row: impl Fn(LineKind, Option<usize>, Option<usize>, T) -> Row<'a>,
) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for group in group_diff_ops(capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline)), CONTEXT) {
        if !rows.is_empty() {
            rows.push(Row::Heading("⋯".into()));
        }
        for change in group.iter().flat_map(|op| op.iter_changes(old, new)) {
            let kind = match change.tag() {
                ChangeTag::Equal => LineKind::Context,
                ChangeTag::Insert => LineKind::Added,
                ChangeTag::Delete => LineKind::Removed,
            };
            rows.push(row(kind, change.old_index(), change.new_index(), change.value()));
        }
    }
    rows
}
