//! The data folder: where it is, what is in it, and who may use it now.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use super::account;

/// Root's own home is closed to `nobody`.
const ROOT_DEFAULT: &str = "/var/lib/voter";
/// A `voter run` that was killed a moment ago may still be on its way out.
const RUN_LOCK_TIMEOUT: Duration = Duration::from_secs(2);
const SERVER_LOCK_TIMEOUT: Duration = Duration::from_secs(30);

pub struct DataFolder(PathBuf);

impl DataFolder {
    /// Gives the same path however it is spelled, once the folder exists.
    pub fn locate(given: Option<&Path>) -> anyhow::Result<Self> {
        let path = match given {
            Some(path) => path.to_owned(),
            None if account::unprivileged_id().is_some() => ROOT_DEFAULT.into(),
            None => dirs::data_local_dir().context("this user has no home folder; set VOTER_DATA_DIR")?.join("voter"),
        };
        Ok(Self(path.canonicalize().unwrap_or(path)))
    }

    pub async fn create(given: Option<&Path>) -> anyhow::Result<Self> {
        let Self(path) = Self::locate(given)?;
        let path = create_private(&path)
            .with_context(|| format!("cannot use {} as the data folder (VOTER_DATA_DIR)", path.display()))?;
        ensure!(
            account::unprivileged_id().is_none() || account::can_enter(&path).await,
            "PostgreSQL refuses to run as root, and the user nobody cannot reach {}. \
             Set VOTER_DATA_DIR to a folder outside any private one, such as {ROOT_DEFAULT}",
            path.display()
        );
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// What PostgreSQL calls its data directory.
    pub fn cluster(&self) -> PathBuf {
        self.0.join("cluster")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("postgres.log")
    }

    pub fn open_log(&self) -> anyhow::Result<File> {
        open_private(&self.log())
    }

    /// The lock that a `voter run` holds for its whole life.
    pub async fn lock_for_run(&self) -> anyhow::Result<File> {
        let held = lock(&self.0.join("run.lock"), RUN_LOCK_TIMEOUT).await?;
        held.with_context(|| {
            format!(
                "another `voter run` is using {}. Stop it, or set VOTER_DATA_DIR to another folder",
                self.0.display()
            )
        })
    }

    /// The lock to give a server as its standard input. All its processes inherit it, so unlike
    /// a pid it tells for certain when the last of them has gone.
    pub async fn lock_for_server(&self) -> anyhow::Result<File> {
        let held = lock(&self.0.join("server.lock"), SERVER_LOCK_TIMEOUT).await?;
        held.with_context(|| {
            format!(
                "the PostgreSQL of an earlier `voter run` is still running. Stop it with `pg_ctl stop -D '{}'`",
                self.cluster().display()
            )
        })
    }
}

/// A folder that holds something already may be shared, so its permissions stay as they are.
fn create_private(path: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(path)?;
    if fs::read_dir(path)?.next().is_none() {
        let group = account::unprivileged_id();
        let mode = if group.is_some() { 0o710 } else { 0o700 };
        // A mounted volume may refuse both. What we put inside is private by itself.
        let _ = chown(path, None, group);
        let _ = fs::set_permissions(path, Permissions::from_mode(mode));
    }
    path.canonicalize()
}

fn open_private(path: &Path) -> anyhow::Result<File> {
    File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)
        .with_context(|| format!("cannot write {}", path.display()))
}

async fn lock(path: &Path, timeout: Duration) -> anyhow::Result<Option<File>> {
    let file = open_private(path)?;
    let began = Instant::now();
    while began.elapsed() < timeout {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(20)).await,
            Err(TryLockError::Error(error)) => {
                return Err(error).with_context(|| format!("cannot lock {}", path.display()));
            }
        }
    }
    Ok(None)
}
