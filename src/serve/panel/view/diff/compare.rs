//! How one text differs from another, and what one patch makes from what another makes.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline, group_diff_ops};

use super::file::{FileDiff, Row, mode_change_note};
use super::interdiff::{self, Segment};
use crate::domain::patch::{FilePatch, FileStatus, Line, LineKind, Patch};

/// After this the comparison is still right, but no longer the shortest.
const COMPARE_TIMEOUT: Duration = Duration::from_millis(300);
/// Of both patches together, in the files that differ.
const MAX_LINES: usize = 200_000;
const CONTEXT: usize = 3;

pub fn texts<'a>(name: &str, old: &'a str, new: &'a str) -> Option<FileDiff<'a>> {
    let sides = [old, new].map(|text| text.lines().map(|line| (line.as_bytes(), false)).collect());
    let rows = rows(&[Segment { sides, offsets: [0, 0] }], Instant::now() + COMPARE_TIMEOUT);
    (!rows.is_empty()).then(|| FileDiff::of_rows(name, Vec::new(), rows))
}

/// An ordinary diff for each file that the two do not leave the same, or `only` for these. `labels` name the two.
/// A file that cannot be compared is shown as the later patch has it, with the reason.
pub fn patches<'a>(
    old: &'a Patch<'a>,
    new: &'a Patch<'a>,
    labels: [&str; 2],
    only: Option<&[String]>,
) -> Vec<FileDiff<'a>> {
    // A rename goes with whatever the other patch does to the file under its old name.
    let mut by_base = BTreeMap::<_, [Vec<&FilePatch>; 2]>::new();
    for (side, patch) in [old, new].into_iter().enumerate() {
        for file in &patch.files {
            let base = if file.kind == FileStatus::Renamed { &file.old_name } else { &file.name };
            by_base.entry(base.as_str()).or_default()[side].push(file);
        }
    }
    let is_shown = |[old, new]: &&[Vec<&FilePatch>; 2]| match only {
        Some(only) => {
            let mut names = old.iter().chain(new).flat_map(|file| file.names());
            names.any(|name| only.binary_search_by(|other| other.as_str().cmp(name)).is_ok())
        }
        None => !FilePatch::are_identical(old, new),
    };
    let mut comparer = Comparer { labels, deadline: Instant::now() + COMPARE_TIMEOUT, lines_left: MAX_LINES };
    let mut diffs = Vec::new();
    for [old, new] in by_base.values().filter(is_shown) {
        match comparer.compare(old, new) {
            Ok(diff) if diff.row_count() > 0 || !diff.notes.is_empty() => diffs.push(diff),
            // The same edit, in hunks of another size.
            Ok(_) if only.is_none() => {}
            Ok(_) => diffs.extend(uncompared(new, &other_base_note(labels))),
            Err(note) if new.is_empty() => diffs.push(FileDiff::of_rows(&old[0].name, vec![note], Vec::new())),
            Err(note) => diffs.extend(uncompared(new, &note)),
        }
    }
    diffs
}

struct Comparer<'l> {
    labels: [&'l str; 2],
    deadline: Instant,
    lines_left: usize,
}

impl Comparer<'_> {
    /// An error says why the file is shown whole instead.
    fn compare<'a>(&mut self, old: &[&'a FilePatch<'a>], new: &[&'a FilePatch<'a>]) -> Result<FileDiff<'a>, String> {
        let [earlier, later] = self.labels;
        let dropped = || format!("{later} no longer changes this file");
        let instead = |why: &str| {
            if new.is_empty() { dropped() } else { format!("{why}, so this is all that {later} does to the file") }
        };
        let (old, new) = match (old, new) {
            ([], _) => return Err(format!("not in {earlier}")),
            ([old], []) if old.kind != FileStatus::Copied => (*old, None),
            ([old], [new]) if has_same_base(old, new) => (*old, Some(*new)),
            ([_], [_]) => return Err(other_base_note(self.labels)),
            _ => return Err(instead("it turns into another kind of file")),
        };
        let notes = [new.is_none().then(dropped), status_note(old, new), mode_note(old, new)];
        let name = new.map_or(if old.kind == FileStatus::Renamed { &old.old_name } else { &old.name }, |new| &new.name);
        if old.binary.is_some() || new.is_some_and(|new| new.binary.is_some()) {
            let differs =
                new.is_none_or(|new| new.binary.map(<[u8]>::trim_ascii) != old.binary.map(<[u8]>::trim_ascii));
            let content = differs.then(|| "binary: its content differs, and cannot be shown".to_owned());
            return match new.filter(|new| new.binary.is_none()) {
                Some(_) => Err(instead(&format!("in {earlier} it is binary"))),
                None => Ok(FileDiff::of_rows(name, notes.into_iter().chain([content]).flatten().collect(), Vec::new())),
            };
        }

        let hunks = [&old.hunks[..], new.map_or(&[], |new| &new.hunks)];
        let size = hunks.into_iter().flatten().map(|hunk| hunk.old_count + hunk.new_count).sum();
        self.lines_left = self.lines_left.checked_sub(size).ok_or_else(|| instead("it is too long to compare"))?;
        let segments = interdiff::segments(hunks).ok_or_else(|| other_base_note(self.labels))?;
        let mut diff = FileDiff::of_rows(name, notes.into_iter().flatten().collect(), rows(&segments, self.deadline));
        (diff.commentable, diff.is_interdiff) = (new.map(commentable).unwrap_or_default(), true);
        Ok(diff)
    }
}

fn other_base_note([earlier, later]: [&str; 2]) -> String {
    format!("{earlier} and {later} start from different versions of this file, so this is all that {later} does to it")
}

fn has_same_base(old: &FilePatch, new: &FilePatch) -> bool {
    let origin = |file: &FilePatch| {
        (file.kind == FileStatus::Added, (file.kind == FileStatus::Copied).then(|| file.old_name.clone()))
    };
    let blobs = old.blobs.zip(new.blobs);
    origin(old) == origin(new) && blobs.is_none_or(|((old, _), (new, _))| old.starts_with(new) || new.starts_with(old))
}

/// Whether the file comes, goes or moves between the two.
fn status_note(old: &FilePatch, new: Option<&FilePatch>) -> Option<String> {
    let before = (old.kind != FileStatus::Deleted).then_some(&old.name);
    let after = match new {
        Some(new) => (new.kind != FileStatus::Deleted).then_some(&new.name),
        None => (old.kind != FileStatus::Added).then_some(&old.old_name),
    };
    match (before, after) {
        (None, Some(_)) => Some("no longer deleted".to_owned()),
        (Some(_), None) => Some("deleted".to_owned()),
        (Some(before), Some(after)) if before != after => Some(format!("renamed from {before}")),
        _ => None,
    }
}

fn mode_note(old: &FilePatch, new: Option<&FilePatch>) -> Option<String> {
    let base = old.old_mode.or(new.and_then(|new| new.old_mode));
    let left_by = |file: Option<&FilePatch>| match file {
        Some(file) if file.kind == FileStatus::Deleted => None,
        file => file.and_then(|file| file.new_mode).or(base),
    };
    let (before, after) = left_by(Some(old)).zip(left_by(new))?;
    (before != after).then(|| mode_change_note(before, after))
}

fn uncompared<'a>(files: &[&'a FilePatch<'a>], note: &str) -> Vec<FileDiff<'a>> {
    let noted = |file: &&'a FilePatch<'a>| {
        let mut diff = FileDiff::of_patch(file);
        diff.notes.insert(0, note.to_owned());
        diff.commentable = commentable(file);
        diff
    };
    files.iter().map(noted).collect()
}

fn commentable(file: &FilePatch) -> Vec<std::ops::Range<usize>> {
    file.hunks.iter().map(|hunk| hunk.new_start..hunk.new_start + hunk.new_count).collect()
}

fn rows<'a>(segments: &[Segment<'a>], deadline: Instant) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for Segment { sides: [old, new], offsets } in segments {
        for group in group_diff_ops(capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline)), CONTEXT) {
            if !rows.is_empty() {
                rows.push(Row::Heading("⋯".into()));
            }
            rows.extend(group.iter().flat_map(|op| op.iter_changes(old, new)).map(|change| {
                let kind = match change.tag() {
                    ChangeTag::Equal => LineKind::Context,
                    ChangeTag::Insert => LineKind::Added,
                    ChangeTag::Delete => LineKind::Removed,
                };
                let old_number = change.old_index().map(|at| offsets[0] + at + 1);
                let new_number = change.new_index().map(|at| offsets[1] + at + 1);
                let (text, no_newline) = change.value();
                Row::Line(Line { kind, old_number, new_number, text, no_newline })
            }));
        }
    }
    rows
}
