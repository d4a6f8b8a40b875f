//! What a patch does to one file.

use sha2::{Digest, Sha256};

use super::hunk::{Hunk, push_lines};

#[derive(Debug)]
pub struct FilePatch<'a> {
    pub kind: FileStatus,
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
    pub(super) header: &'a [u8],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileStatus {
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

impl FilePatch<'_> {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let old_name = (self.kind == FileStatus::Renamed).then_some(self.old_name.as_str());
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

    pub(super) fn write(&self, text: &mut Vec<u8>) {
        push_lines(text, self.header);
        if let Some(content) = self.binary {
            push_lines(text, content);
            text.push(b'\n');
        }
        self.hunks.iter().for_each(|hunk| hunk.write(text));
    }
}
