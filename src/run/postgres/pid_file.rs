//! `postmaster.pid`, in which a server describes itself, one fact a line.

use std::fs;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::folder::DataFolder;

const PORT_LINE: usize = 3;
const SOCKET_FOLDER_LINE: usize = 4;
const STATUS_LINE: usize = 7;

pub struct PidFile(String);

impl PidFile {
    pub fn read(folder: &DataFolder) -> Option<Self> {
        let bytes = fs::read(path(folder)).ok()?;
        Some(Self(String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// PostgreSQL would refuse to start if the pid in it had been reused since.
    /// Call this only while holding [`DataFolder::lock_for_server`].
    pub fn remove_stale(folder: &DataFolder) -> anyhow::Result<()> {
        let Some(file) = Self::read(folder) else {
            return Ok(());
        };
        ensure!(
            !file.accepts_connections(),
            "a PostgreSQL that Voter did not start is using {}. Stop it first",
            folder.cluster().display()
        );
        let path = path(folder);
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
    }

    pub fn is_ready(&self) -> bool {
        self.line(STATUS_LINE) == "ready"
    }

    fn accepts_connections(&self) -> bool {
        let name = format!(".s.PGSQL.{}", self.line(PORT_LINE));
        UnixStream::connect(Path::new(self.line(SOCKET_FOLDER_LINE)).join(name)).is_ok()
    }

    fn line(&self, index: usize) -> &str {
        self.0.lines().nth(index).unwrap_or_default().trim()
    }
}

fn path(folder: &DataFolder) -> PathBuf {
    folder.cluster().join("postmaster.pid")
}
