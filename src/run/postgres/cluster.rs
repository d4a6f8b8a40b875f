//! Creating the database's files.

use std::fs::{self, File};
use std::process::Stdio;

use anyhow::{Context, bail};
use rustix::process::Signal;

use super::account;
use super::folder::DataFolder;
use super::installation::{self, Installation};
use crate::run::process::{Process, Signals};

/// SIGINT is PostgreSQL's fast shutdown; on SIGTERM it would wait for every client to leave.
pub const SIGNALS: Signals = Signals { stop: Signal::INT, orphaned: Signal::INT };

pub const USER: &str = "voter";

/// Best first. Under plain `C`, search ignores case in ASCII letters only.
const LOCALES: [&str; 3] = ["C.UTF-8", "en_US.UTF-8", "C"];

pub async fn create_if_missing(folder: &DataFolder, installation: &Installation) -> anyhow::Result<()> {
    let cluster = folder.cluster();
    if cluster.exists() {
        return Ok(());
    }
    // Built aside and then renamed, so that a kill cannot leave half a database in its place.
    let staging = cluster.with_extension("new");
    let mut failure_message = String::new();
    for locale in LOCALES {
        let lock = folder.lock_for_server().await?;
        if staging.exists() {
            fs::remove_dir_all(&staging).with_context(|| format!("cannot remove {}", staging.display()))?;
        }
        account::ensure_private_folder(&staging)?;

        let mut initdb = installation.command("initdb");
        initdb
            .arg("--pgdata")
            .arg(&staging)
            .args(["--username", USER, "--encoding", "UTF8", "--locale", locale])
            // The permissions of the socket's folder stand in for a password.
            .args(["--auth-local", "trust", "--auth-host", "reject"])
            .stdin(lock)
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let output = Process::spawn(initdb, SIGNALS)?.output().await?;
        if output.status.success() {
            return fs::rename(&staging, &cluster)
                .and_then(|()| File::open(folder.path())?.sync_all())
                .with_context(|| format!("cannot create {}", cluster.display()));
        }
        failure_message = installation::failure_message(&output);
    }
    bail!("cannot create the private database: {failure_message}")
}
