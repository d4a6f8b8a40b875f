//! What trees hold, and how two differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::command::{Git, fields, os_name};
use super::{Error, Oid, Repository, Sandbox};
use crate::domain::ReceiptFile;
use crate::domain::patch::{file_name, name_bytes};

pub(super) const NAMES_PER_COMMAND: usize = 200;

/// A file, a link or a submodule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeEntry {
    pub mode: String,
    pub id: Oid,
}

pub type TreeEntries = BTreeMap<String, TreeEntry>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileChange {
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
}

/// A rename is its two names.
pub type FileChanges = BTreeMap<String, FileChange>;

impl Sandbox {
    /// The diff that turns one tree into the other, with all that is needed to apply it. Receipts and boards' files are
    /// no part of it.
    pub async fn patch(&self, old: &str, new: &str) -> Result<Vec<u8>, Error> {
        let files = self.diff_tree(old, new).await?.into_keys().filter(|file| ReceiptFile::parse(file).is_some());
        let options =
            ["diff-tree", "-r", "--patch", "--binary", "--full-index", "-M", "--ignore-submodules=none", old, new];
        let git = self.prefetched(&options).await?.env("GIT_LITERAL_PATHSPECS", "0");
        git.args(["--"]).args(files.map(|file| format!(":(top,literal,exclude){file}"))).bytes().await
    }

    /// Each side is a commit or a tree.
    pub async fn diff_tree(&self, old: &str, new: &str) -> Result<FileChanges, Error> {
        let git =
            self.plumbing(&["diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", old, new]);
        parse_raw_diff(&git.bytes().await?)
    }

    /// Those of these files that the tree has. A name that ends in `/` stands for the files right in that folder.
    pub async fn entries(&self, tree: &str, names: &[impl AsRef<str>]) -> Result<TreeEntries, Error> {
        entries(|arguments| self.plumbing(arguments), tree, names).await
    }
}

impl Repository {
    /// Like [`Sandbox::entries`], where that is all that is asked.
    pub async fn entries(&self, tree: &str, names: &[impl AsRef<str>]) -> Result<TreeEntries, Error> {
        entries(|arguments| self.git(arguments), tree, names).await
    }
}

async fn entries(git: impl Fn(&[&str]) -> Git, tree: &str, names: &[impl AsRef<str>]) -> Result<TreeEntries, Error> {
    let mut entries = TreeEntries::new();
    for names in names.chunks(NAMES_PER_COMMAND) {
        let names = names.iter().map(|name| os_name(name.as_ref()));
        let listing = git(&["ls-tree", "-z", "--full-tree", tree, "--"]).args(names).bytes().await?;
        entries.extend(parse_entries(&listing, 2)?.into_iter().filter(|(_, entry)| entry.mode != "040000"));
    }
    Ok(entries)
}

/// Reads what `--raw -z` prints.
pub(super) fn parse_raw_diff(output: &[u8]) -> Result<FileChanges, Error> {
    let (mut fields, mut changes) = (fields(output), FileChanges::new());
    while let (Some(summary), Some(name)) = (fields.next(), fields.next()) {
        let summary = String::from_utf8_lossy(summary);
        let [old_mode, mode, old_id, id, _] = summary.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] else {
            return Err(Error::Unexpected("diff"));
        };
        let entry = |mode: &str, id: &str| (mode != "000000").then(|| TreeEntry { mode: mode.into(), id: id.into() });
        let mut name = file_name(name);
        // A tree that was made by hand can have a name twice. No approval covers a name with a NUL.
        if changes.contains_key(&name) {
            name.push('\0');
        }
        changes.insert(name, FileChange { old: entry(old_mode, old_id), new: entry(mode, id) });
    }
    Ok(changes)
}

/// Reads a listing whose lines start with a mode, have the id in that column, and end with a tab and a name.
pub(super) fn parse_entries(output: &[u8], id_column: usize) -> Result<TreeEntries, Error> {
    let entry = |line: &[u8]| {
        let (columns, name) = line.split_at(line.iter().position(|byte| *byte == b'\t')?);
        let columns: Vec<_> = str::from_utf8(columns).ok()?.split(' ').collect();
        Some((file_name(&name[1..]), TreeEntry { mode: columns[0].into(), id: (*columns.get(id_column)?).into() }))
    };
    fields(output).map(entry).collect::<Option<_>>().ok_or(Error::Unexpected("ls-tree"))
}

/// A line for `update-index --index-info`. No entry takes the file out.
pub(super) fn index_line(name: &str, entry: Option<&TreeEntry>, any_id: &str) -> Vec<u8> {
    let (mode, id) = entry.map_or(("0", any_id), |entry| (&entry.mode, &entry.id));
    [format!("{mode} {id}\t").into_bytes(), name_bytes(name), vec![0]].concat()
}
