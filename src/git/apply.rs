//! Has git apply a patch. Its index holds only the patch's files, so the size of the repository costs nothing.

use super::trees::{index_line, parse_entries};
use super::{Error, Sandbox, TreeEntries, fields};
use crate::domain::patch::{FileStatus, Patch};

impl Sandbox {
    /// Changes `entries` as `git apply --3way` does. False, with nothing changed, if the patch does not apply.
    ///
    /// As in any rebase, only the line on either side of a change must be as voters saw it. Where the rest of the context
    /// differs, git needs the blob that the patch was made from, which a clone may lack.
    pub async fn apply(&self, entries: &mut TreeEntries, patch: &Patch<'_>) -> Result<bool, Error> {
        // With `--3way`, a rename or a copy replaces whatever has its new name, and voters saw none of that go.
        let mut moved = patch.files.iter().filter(|file| matches!(file.kind, FileStatus::Renamed | FileStatus::Copied));
        if moved.any(|file| entries.contains_key(&file.name)) {
            return Ok(false);
        }
        let names = || patch.files.iter().flat_map(|file| [&file.old_name, &file.name]);
        let before: TreeEntries = names().filter_map(|name| Some((name.clone(), entries.get(name)?.clone()))).collect();
        if self.is_partial {
            let mut ids = Vec::new();
            for file in &patch.files {
                // A submodule's commit is not to be had from this remote.
                if let Some(entry) = before.get(&file.old_name).filter(|entry| entry.mode != "160000") {
                    ids.extend([entry.id.as_str()].into_iter().chain(file.blobs.map(|(origin, _)| origin)));
                }
            }
            ids.retain(|id| id.bytes().any(|digit| digit != b'0'));
            for id in ids {
                self.blob(id, 0).await?;
            }
        }

        // Even with `--cached`, git checks out a file that the patch adds and the tree already has.
        let (scratch, index) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let git =
            |arguments| self.git(arguments).folder(scratch.path()).env("GIT_INDEX_FILE", index.path().join("index"));
        let lines = before.iter().flat_map(|(name, entry)| index_line(name, Some(entry), ""));
        git(&["update-index", "-z", "--index-info"]).input(lines.collect::<Vec<_>>()).bytes().await?;
        let apply = git(&["apply", "--cached", "--3way", "--whitespace=nowarn", "--numstat", "-z", "--apply"]);
        let output = apply.input(patch.to_applicable()).output().await?;
        // At binary content that does not inflate, git drops the rest of the patch and still succeeds.
        if !output.status.success() || fields(&output.stdout).count() != patch.files.len() {
            return Ok(false);
        }
        let after = parse_entries(&git(&["ls-files", "--stage", "-z"]).bytes().await?, 1)?;
        for name in before.keys() {
            entries.remove(name);
        }
        entries.extend(after);
        Ok(true)
    }
}
