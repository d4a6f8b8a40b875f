//! The unix socket that is the only way in to the private PostgreSQL.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use super::folder::DataFolder;
use super::{account, cluster};

/// Only a part of the socket's name: no TCP port is opened.
const PORT: u16 = 5432;
/// A socket's path has 103 bytes on macOS, of which its own name takes 14.
const MAX_FOLDER_BYTES: usize = 89;

pub struct Socket {
    folder: String,
}

impl Socket {
    /// In the data folder where that fits, else in a folder of `/tmp` that is named after it. A comma does not fit, since
    /// the server and the address both take a list here.
    pub fn of(data: &DataFolder) -> Self {
        let folder = match data.path().join("socket").to_str() {
            Some(inside) if inside.len() <= MAX_FOLDER_BYTES && !inside.contains(',') => inside.to_owned(),
            _ => {
                let digest = Sha256::digest(data.path().as_os_str().as_bytes());
                format!("/tmp/voter-{}", hex::encode(&digest[..12]))
            }
        };
        Self { folder }
    }

    pub fn url(&self) -> String {
        let host = utf8_percent_encode(&self.folder, NON_ALPHANUMERIC);
        let user = cluster::USER;
        format!("postgres://{user}@{host}:{PORT}/postgres?voter_private=true")
    }

    pub fn server_arguments(&self) -> [String; 4] {
        ["-k".into(), self.folder.clone(), "-p".into(), PORT.to_string()]
    }

    /// Call this only while holding [`DataFolder::lock_for_server`].
    pub fn prepare(&self) -> anyhow::Result<()> {
        account::ensure_private_folder(Path::new(&self.folder))?;
        // A killed server leaves this behind, and it names a pid that may have been reused.
        let _ = fs::remove_file(self.path().with_added_extension("lock"));
        Ok(())
    }

    /// Anyone can make a folder in `/tmp`, so it must belong to the database's owner.
    pub fn is_served_from(&self, data: &DataFolder) -> bool {
        let owner = |path: &Path| Some(fs::symlink_metadata(path).ok()?.uid());
        owner(Path::new(&self.folder)) == owner(&data.cluster()) && UnixStream::connect(self.path()).is_ok()
    }

    /// Removes the folder if the server has left it empty.
    pub fn clean_up(&self) {
        let _ = fs::remove_dir(&self.folder);
    }

    fn path(&self) -> PathBuf {
        Path::new(&self.folder).join(format!(".s.PGSQL.{PORT}"))
    }
}
