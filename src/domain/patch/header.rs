//! The lines from `diff --git` to `+++`, in the order in which git prints them.

use super::cursor::Cursor;
use super::error::{PatchError, SyntaxError};
use super::file::{FilePatch, FileStatus, Mode};
use super::name::{PrefixedName, file_name, is_valid_path, unquote};
use crate::domain::text::is_object_id;

pub(super) const FILE_START: &str = "diff --git ";

/// The file without its content, and whether the header announces hunks.
pub(super) fn parse<'a>(cursor: &mut Cursor<'a>) -> Result<(FilePatch<'a>, bool), PatchError> {
    let start = *cursor;
    let raw = RawHeader::take(cursor);
    let header = cursor.since(start);
    if header.contains(&b'\r') {
        return Err(start.error(SyntaxError::CarriageReturn));
    }
    let file = raw.validate(header).map_err(|cause| start.error(cause))?;
    Ok((file, raw.minus.is_some()))
}

struct RawHeader<'a> {
    names: &'a [u8],
    old_mode: Option<&'a [u8]>,
    new_mode: Option<&'a [u8]>,
    deleted: Option<&'a [u8]>,
    created: Option<&'a [u8]>,
    copy: [Option<&'a [u8]>; 2],
    rename: [Option<&'a [u8]>; 2],
    index: Option<&'a [u8]>,
    minus: Option<&'a [u8]>,
    plus: Option<&'a [u8]>,
}

impl<'a> RawHeader<'a> {
    fn take(cursor: &mut Cursor<'a>) -> Self {
        let mut next = |prefix| cursor.take_after(prefix);
        let names = next(FILE_START).unwrap_or_default();
        let [old_mode, new_mode, deleted, created, _, _] = [
            "old mode ",
            "new mode ",
            "deleted file mode ",
            "new file mode ",
            "similarity index ",
            "dissimilarity index ",
        ]
        .map(&mut next);
        let copy = ["copy from ", "copy to "].map(&mut next);
        let rename = ["rename from ", "rename to "].map(&mut next);
        let [index, minus, plus] = ["index ", "--- ", "+++ "].map(next);
        Self { names, old_mode, new_mode, deleted, created, copy, rename, index, minus, plus }
    }

    fn validate(&self, header: &'a [u8]) -> Result<FilePatch<'a>, SyntaxError> {
        let (kind, moved) = match (self.created, self.deleted, self.copy, self.rename) {
            (None, None, [None, None], [None, None]) => (FileStatus::Modified, None),
            (Some(_), None, [None, None], [None, None]) => (FileStatus::Added, None),
            (None, Some(_), [None, None], [None, None]) => (FileStatus::Deleted, None),
            (None, None, [Some(from), Some(to)], [None, None]) => (FileStatus::Copied, Some((from, to))),
            (None, None, [None, None], [Some(from), Some(to)]) => (FileStatus::Renamed, Some((from, to))),
            _ => return Err(SyntaxError::Header),
        };
        let (old_name, name) = self.names(kind, moved).ok_or(SyntaxError::Names)?;
        if !is_valid_path(&old_name) || !is_valid_path(&name) {
            return Err(SyntaxError::Path);
        }
        let index = self.index.map(|line| index(line).ok_or(SyntaxError::Header)).transpose()?;
        let (old_mode, new_mode) = self.modes(index.and_then(|index| index.mode)).ok_or(SyntaxError::Header)?;
        let blobs = index.map(|index| index.blobs);
        let (binary, hunks) = (None, Vec::new());
        Ok(FilePatch { kind, old_name, name, old_mode, new_mode, blobs, binary, hunks, added: 0, removed: 0, header })
    }

    /// A header gives each name up to three times.
    fn names(&self, kind: FileStatus, moved: Option<(&[u8], &[u8])>) -> Option<(String, String)> {
        let space = moved.map_or(self.names.len() / 2, |(from, _)| from.len() + "a/".len());
        let (old, new) = PrefixedName::pair(self.names, space)?;
        let moves_agree = match moved {
            Some((from, to)) => *unquote(from)? == old.name && *unquote(to)? == new.name && old.name != new.name,
            None => old.name == new.name,
        };
        let agrees = |label: &[u8], side: &PrefixedName, is_absent: bool| {
            // Git ends a name that has a space with a tab.
            let label = label.strip_suffix(b"\t").unwrap_or(label);
            if is_absent { label == b"/dev/null" } else { PrefixedName::parse(label).as_ref() == Some(side) }
        };
        let labels_agree = match (self.minus, self.plus) {
            (Some(minus), Some(plus)) => {
                agrees(minus, &old, kind == FileStatus::Added) && agrees(plus, &new, kind == FileStatus::Deleted)
            }
            (minus, plus) => minus == plus,
        };
        (moves_agree && labels_agree).then(|| (file_name(&old.name), file_name(&new.name)))
    }

    fn modes(&self, unchanged: Option<Mode>) -> Option<(Option<Mode>, Option<Mode>)> {
        match (self.old_mode, self.new_mode, self.deleted, self.created, unchanged) {
            (None, None, None, None, mode) => Some((mode, mode)),
            (Some(old), Some(new), None, None, None) => Some((Some(mode(old)?), Some(mode(new)?))),
            (None, None, Some(old), None, None) => Some((Some(mode(old)?), None)),
            (None, None, None, Some(new), None) => Some((None, Some(mode(new)?))),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
struct IndexLine<'a> {
    blobs: (&'a str, &'a str),
    mode: Option<Mode>,
}

/// Reads `1f3a9c2..8d0e4b7 100644`.
fn index(line: &[u8]) -> Option<IndexLine<'_>> {
    let line = str::from_utf8(line).ok()?;
    let (blobs, mode) = match line.split_once(' ') {
        Some((blobs, mode)) => (blobs, Some(mode.parse().ok()?)),
        None => (line, None),
    };
    let (old, new) = blobs.split_once("..")?;
    (is_object_id(old) && is_object_id(new)).then_some(IndexLine { blobs: (old, new), mode })
}

fn mode(text: &[u8]) -> Option<Mode> {
    str::from_utf8(text).ok()?.parse().ok()
}
