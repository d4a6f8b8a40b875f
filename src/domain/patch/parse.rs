//! Splits a patch into its files.

use std::collections::HashSet;

use super::cursor::Cursor;
use super::error::{MAX_FILES, PatchError, SyntaxError};
use super::file::{FilePatch, FileStatus};
use super::header::{self, FILE_START};
use super::hunk::{Hunk, LineKind, take_line};

pub(super) fn files(text: &[u8]) -> Result<Vec<FilePatch<'_>>, PatchError> {
    let mut cursor = Cursor::new(text);
    while !cursor.is_at(FILE_START) {
        if cursor.is_at("@@ -") {
            return Err(cursor.error(SyntaxError::MissingHeader));
        }
        cursor.take().ok_or(PatchError::NoDiff)?;
    }
    let mut files = Vec::new();
    while cursor.is_at(FILE_START) {
        if files.len() == MAX_FILES {
            let lines = std::iter::from_fn(|| cursor.take());
            let more = lines.filter(|line| line.starts_with(FILE_START.as_bytes())).count();
            return Err(PatchError::TooManyFiles(MAX_FILES + more));
        }
        files.push(file(&mut cursor)?);
        while cursor.skip("") {}
    }
    // `git format-patch` signs with its version.
    let mut signed = cursor;
    if signed.skip("-- ") && signed.take().is_some_and(|version| version.first().is_some_and(u8::is_ascii_digit)) {
        cursor = signed;
    }
    if !cursor.is_at_end() {
        return Err(cursor.error(SyntaxError::StrayLine));
    }
    check_each_is_changed_once(&files)?;
    Ok(files)
}

fn file<'a>(cursor: &mut Cursor<'a>) -> Result<FilePatch<'a>, PatchError> {
    let start = *cursor;
    let (mut file, has_hunks) = header::parse(cursor)?;
    if has_hunks {
        hunks(cursor, &mut file)?;
    } else if cursor.is_at("GIT binary patch") {
        file.binary = Some(binary(cursor)?);
    } else if cursor.take_after("Binary files ").is_some() {
        file.binary = Some(&[]);
    } else if file.kind == FileStatus::Modified && file.mode_change().is_none() {
        return Err(start.error(SyntaxError::Header));
    }
    Ok(file)
}

fn hunks<'a>(cursor: &mut Cursor<'a>, file: &mut FilePatch<'a>) -> Result<(), PatchError> {
    // For the old side and the new: how many lines the hunks have passed, and whether the file has ended.
    let mut passed = [0, 0];
    let mut has_ended = [file.kind == FileStatus::Added, file.kind == FileStatus::Deleted];
    while file.hunks.is_empty() || cursor.is_at("@@ -") {
        let misnumbered = cursor.error(SyntaxError::Numbers);
        let hunk = cursor.take().and_then(Hunk::from_header);
        let (mut hunk, gap) =
            hunk.and_then(|hunk| unchanged_before(&hunk, passed).map(|gap| (hunk, gap))).ok_or(misnumbered)?;
        let start = *cursor;
        let mut left = [hunk.old_count, hunk.new_count];
        if gap > 0 && has_ended.contains(&true) {
            return Err(cursor.error(SyntaxError::AfterEndOfFile));
        }
        passed = [0, 1].map(|side| passed[side] + gap + left[side]);
        while left != [0, 0] {
            let at = *cursor;
            let line = take_line(cursor).ok_or_else(|| at.error(SyntaxError::Counts))?;
            let is_on = [line.kind != LineKind::Added, line.kind != LineKind::Removed];
            for side in (0..2).filter(|side| is_on[*side]) {
                left[side] = left[side].checked_sub(1).ok_or_else(|| at.error(SyntaxError::Counts))?;
                // Git would join this line to the one before.
                if std::mem::replace(&mut has_ended[side], line.no_newline) {
                    return Err(at.error(SyntaxError::AfterEndOfFile));
                }
            }
            file.added += usize::from(line.kind == LineKind::Added);
            file.removed += usize::from(line.kind == LineKind::Removed);
        }
        hunk.body = cursor.since(start);
        file.hunks.push(hunk);
    }
    Ok(())
}

/// How many unchanged lines lie before the hunk. Readers go by the old numbers and git by the new.
fn unchanged_before(hunk: &Hunk, passed: [usize; 2]) -> Option<usize> {
    let old = hunk.old_range().start.checked_sub(passed[0])?;
    let new = hunk.new_range().start.checked_sub(passed[1])?;
    (old == new && hunk.old_count + hunk.new_count > 0).then_some(old)
}

/// One block that leads to the new content, and perhaps one that leads back.
fn binary<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8], PatchError> {
    let start = *cursor;
    let starts_block = |cursor: &Cursor| cursor.is_at("literal ") || cursor.is_at("delta ");
    if !cursor.skip("GIT binary patch") || !starts_block(cursor) {
        return Err(cursor.error(SyntaxError::Binary));
    }
    for _ in 0..2 {
        if starts_block(cursor) {
            cursor.take();
            // A letter for the length, then groups of five characters.
            while let (at, Some(line @ [_, ..])) = (*cursor, cursor.take()) {
                if line.len() % 5 != 1 || !line[0].is_ascii_alphabetic() || !line.iter().all(u8::is_ascii_graphic) {
                    return Err(at.error(SyntaxError::Binary));
                }
            }
        }
    }
    Ok(cursor.since(start))
}

/// Git would apply a second change on top of the first, and a reader would see neither result.
fn check_each_is_changed_once(files: &[FilePatch]) -> Result<(), PatchError> {
    let mut seen = HashSet::new();
    for (index, file) in files.iter().enumerate() {
        let follows_its_deletion =
            || files[..index].last().is_some_and(|last| last.kind == FileStatus::Deleted && last.name == file.name);
        let changes_type = file.kind == FileStatus::Added && follows_its_deletion();
        if let Some(name) = file.names().find(|name| !seen.insert(*name) && !changes_type) {
            return Err(PatchError::DuplicateFile(name.to_owned()));
        }
    }
    Ok(())
}
