//! A diff as git prints it, read so that it can be shown and scoped.
//!
//! Git does the applying, and it forgives much: it skips lines that it cannot place, and picks one
//! name where headers disagree. This parser refuses all such input, so what it lists is what git does.

mod compare;
mod cursor;
mod error;
mod file;
mod header;
mod hunk;
mod name;
mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use error::{MAX_BYTES, PatchError};
pub use file::{FilePatch, FileStatus, Mode};
pub use hunk::{Hunk, Line, LineKind};
pub use name::{file_name, is_valid_path, name_bytes};

/// It borrows its text, and splits a hunk into lines only when asked.
#[derive(Debug, Default)]
pub struct Patch<'a> {
    /// A file that turns into a symlink, or back, is here twice: deleted, then added.
    pub files: Vec<FilePatch<'a>>,
}

impl<'a> Patch<'a> {
    /// Reads one diff. A commit's message may stand before it, as `git show` and `git format-patch` print it.
    pub fn parse(text: &'a [u8]) -> Result<Self, PatchError> {
        if text.len() > MAX_BYTES {
            return Err(PatchError::TooLarge(text.len()));
        }
        parse::files(text).map(|files| Self { files })
    }

    /// A report of a change may leave out content or context. A patch to vote on may not.
    pub fn check_complete(&self) -> Result<(), PatchError> {
        for file in &self.files {
            if file.binary.is_some_and(<[u8]>::is_empty) {
                return Err(PatchError::NoBinaryContent(file.name.clone()));
            }
            if file.hunks.iter().any(Hunk::lacks_context) {
                return Err(PatchError::NoContext(file.name.clone()));
            }
        }
        Ok(())
    }

    /// Every file that it touches: both names of a rename, but not the source of a copy.
    pub fn names(&self) -> BTreeSet<&str> {
        self.files.iter().flat_map(FilePatch::names).collect()
    }

    /// What to hand to `git apply`: the files as they were read, and none of the text around them.
    pub fn to_applicable(&self) -> Vec<u8> {
        let mut text = Vec::new();
        self.files.iter().for_each(|file| file.write(&mut text));
        text
    }
}
