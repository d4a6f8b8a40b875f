//! A diff as git prints it, read so that it can be shown and scoped.
//!
//! Git does the applying, and it forgives much: it skips lines that it cannot place, and picks one
//! name where headers disagree. This parser refuses all such input, so what it lists is what git does.

mod compare;
mod error;
mod header;
mod hunk;
mod name;
mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

pub use error::{Fault, PatchError};
pub use hunk::{Hunk, Line, LineKind};
pub use name::{file_name, is_clean, name_bytes};

pub const MAX_BYTES: usize = 8 << 20;
pub const MAX_FILES: usize = 3_000;

/// It borrows its text, and splits a hunk into lines only when asked.
#[derive(Debug, Default)]
pub struct Patch<'a> {
    /// A file that turns into a symlink, or back, is here twice: deleted, then added.
    pub files: Vec<File<'a>>,
}

#[derive(Debug)]
pub struct File<'a> {
    pub kind: Kind,
    /// The same as `name`, unless it is renamed or copied.
    pub old_name: String,
    pub name: String,
    /// Absent if the file is new, or if the patch does not say.
    pub old_mode: Option<Mode>,
    /// Absent if the file is deleted, or if the patch does not say.
    pub new_mode: Option<Mode>,
    /// The blobs before and after, in hex, perhaps abbreviated.
    pub blobs: Option<(&'a str, &'a str)>,
    /// The encoded content of a binary file. It is empty if the diff says only that the files differ.
    pub binary: Option<&'a [u8]>,
    pub hunks: Vec<Hunk<'a>>,
    pub added: usize,
    pub removed: usize,
    /// All before the first hunk or the binary content.
    header: &'a [u8],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Added,
    Deleted,
    Modified,
    Renamed,
    Copied,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
pub enum Mode {
    #[strum(serialize = "100644")]
    Regular,
    #[strum(serialize = "100755")]
    Executable,
    #[strum(serialize = "120000")]
    Symlink,
    #[strum(serialize = "160000")]
    Submodule,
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
        self.files.iter().flat_map(File::names).collect()
    }

    /// What to hand to `git apply`: the files as they were read, and none of the text around them.
    pub fn to_applicable(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for file in &self.files {
            push_lines(&mut text, file.header);
            if let Some(content) = file.binary {
                push_lines(&mut text, content);
                text.push(b'\n');
            }
            file.hunks.iter().for_each(|hunk| hunk.write(&mut text));
        }
        text
    }
}

impl File<'_> {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let old_name = (self.kind == Kind::Renamed).then_some(self.old_name.as_str());
        old_name.into_iter().chain([self.name.as_str()])
    }

    /// The same for the same edit of the same file, in the same place.
    pub fn digest(&self) -> [u8; 32] {
        let Self { kind, old_name, name, old_mode, new_mode, .. } = self;
        let mut hash = Sha256::new_with_prefix(format!("{kind:?} {old_name:?} {name:?} {old_mode:?} {new_mode:?}"));
        hash.update(self.binary.unwrap_or_default());
        for hunk in &self.hunks {
            hash.update(format!("@@ {}\n", hunk.old_start));
            hash.update(hunk.body);
        }
        hash.finalize().into()
    }

    /// Both modes, if they differ.
    pub fn mode_change(&self) -> Option<(Mode, Mode)> {
        self.old_mode.zip(self.new_mode).filter(|(old, new)| old != new)
    }
}

/// A shell's `$(…)` takes away the end of a patch's last line.
fn push_lines(text: &mut Vec<u8>, lines: &[u8]) {
    text.extend(lines);
    if !lines.ends_with(b"\n") {
        text.push(b'\n');
    }
}
