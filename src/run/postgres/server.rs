//! Starting the server.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use tokio_util::sync::CancellationToken;

use super::cluster::{self, SIGNALS};
use super::folder::DataFolder;
use super::installation::Installation;
use super::pid_file::PidFile;
use super::socket::Socket;
use crate::run::process::Process;

const SETTINGS: [&str; 9] = [
    "listen_addresses=",
    "unix_socket_permissions=0700",
    "fsync=on",
    "max_connections=30",
    "shared_buffers=16MB",
    "min_wal_size=32MB",
    "max_wal_size=128MB",
    "jit=off",
    "log_checkpoints=off",
];

/// The address of the private PostgreSQL that a `voter run` keeps in `data_dir`.
///
/// # Errors
///
/// If none is running there.
pub fn private_database_url(data_dir: Option<&Path>) -> anyhow::Result<String> {
    let folder = DataFolder::locate(data_dir)?;
    let socket = Socket::of(&folder);
    ensure!(
        socket.is_served_from(&folder),
        "DATABASE_URL is not set, and no `voter run` of this user has its database in {}. \
         Start one, or set VOTER_DATA_DIR or DATABASE_URL",
        folder.path().display()
    );
    Ok(socket.url())
}

/// A data folder that is ours alone until this is dropped, and the programs to serve it with.
pub struct Postgres {
    folder: DataFolder,
    installation: Installation,
    socket: Socket,
    _lock: File,
}

impl Postgres {
    /// Starts no server, so it can be cancelled at any point.
    pub async fn claim(data_dir: Option<&Path>) -> anyhow::Result<Self> {
        let folder = DataFolder::create(data_dir).await?;
        let lock = folder.lock_for_run().await?;
        let installation = Installation::find_for(&folder).await?;
        Ok(Self { socket: Socket::of(&folder), folder, installation, _lock: lock })
    }

    pub fn url(&self) -> String {
        self.socket.url()
    }

    /// Returns the server once it accepts connections, or nothing if `stop` comes first.
    pub async fn start(&self, stop: &CancellationToken) -> anyhow::Result<Option<Process>> {
        cluster::create_if_missing(&self.folder, &self.installation).await?;
        let earlier_log = self.folder.open_log()?.metadata()?.len();
        let Some(mut server) = stop.run_until_cancelled(self.spawn()).await.transpose()? else {
            return Ok(None);
        };
        tokio::select! {
            () = self.ready() => {
                let (major, path) = (self.installation.major, self.folder.path().display());
                tracing::info!("a private PostgreSQL {major} keeps the board in {path}");
                Ok(Some(server))
            }
            () = stop.cancelled() => {
                server.stop().await;
                Ok(None)
            }
            _ = server.exited() => {
                let log = fs::read(self.folder.log())?;
                let stderr = log.get(usize::try_from(earlier_log)?..).unwrap_or_default();
                let stderr = String::from_utf8_lossy(stderr);
                Err(anyhow!("the private PostgreSQL did not start: {}", stderr.trim()))
            }
        }
    }

    /// Starts the server as soon as the last one is gone, and does not wait for it.
    pub async fn spawn(&self) -> anyhow::Result<Process> {
        let lock = self.folder.lock_for_server().await?;
        PidFile::remove_stale(&self.folder)?;
        self.socket.prepare().context("cannot prepare the private PostgreSQL's socket")?;

        let log = self.folder.open_log()?;
        let mut command = self.installation.command("postgres");
        command.arg("-D").arg(self.folder.cluster());
        command.args(self.socket.server_arguments());
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        command.stdin(lock).stdout(log.try_clone()?).stderr(log);
        Process::spawn(command, SIGNALS)
    }

    async fn ready(&self) {
        while !PidFile::read(&self.folder).is_some_and(|file| file.is_ready()) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.socket.clean_up();
    }
}
