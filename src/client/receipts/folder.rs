//! Writes and stages files in a worktree's `.voter`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::client::Error;
use crate::domain::ReceiptFile;
use crate::git::{self, Repository};

/// By their paths from the repository's root. `None` removes one.
pub type FileUpdates = BTreeMap<String, Option<Vec<u8>>>;

/// Whether a worktree has a board's file.
pub fn keeps_receipts(top: &Path) -> bool {
    top.join(ReceiptFile::BOARDS).is_dir()
}

pub async fn stage(git: &Repository, files: &FileUpdates) -> Result<(), Error> {
    let root = git.root.as_ref().ok_or(git::Error::Bare)?;
    for (path, content) in files {
        write(root, path, content.as_deref()).map_err(|cause| Error::Unwritable { path: path.clone(), cause })?;
    }
    let (written, removed): (Vec<_>, Vec<_>) = files.keys().partition(|path| files[*path].is_some());
    git.stage("--add", &written).await?;
    Ok(git.stage("--force-remove", &removed).await?)
}

/// No link is followed, since a branch can bring one that leads anywhere.
pub fn write(root: &Path, path: &str, content: Option<&[u8]>) -> io::Result<()> {
    let mut folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    if folders.any(|folder| root.join(folder).is_symlink()) {
        return Err(io::Error::other("a link stands in the place of its folder"));
    }
    let file = root.join(path);
    fs::remove_file(&file).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    let Some(content) = content else { return Ok(()) };
    fs::create_dir_all(file.parent().unwrap_or(root))?;
    fs::write(file, content)
}
