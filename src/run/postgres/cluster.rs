//! Creating the database's files.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::process::Stdio;

use anyhow::{Context, bail};

use super::folder::DataFolder;
use super::installation::Installation;
use super::{SIGNALS, account};
use crate::run::process::Process;

pub const USER: &str = "voter";

/// Best first. Under plain `C`, search ignores case in ASCII letters only.
const LOCALES: [&str; 3] = ["C.UTF-8", "en_US.UTF-8", "C"];

/// The major version that wrote the folder's database, if it has one.
pub fn major_version(folder: &DataFolder) -> anyhow::Result<Option<u32>> {
    let path = folder.cluster().join("PG_VERSION");
    let unreadable = || format!("cannot read {}", path.display());
    match fs::read_to_string(&path) {
        Ok(text) => text.trim().parse().map(Some).with_context(unreadable),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(unreadable),
    }
}

pub async fn create_if_missing(folder: &DataFolder, installation: &Installation) -> anyhow::Result<()> {
    let cluster = folder.cluster();
    if cluster.exists() {
        return Ok(());
    }
    // Built aside and then renamed, so that a kill cannot leave half a database in its place.
    let draft = cluster.with_extension("new");
    let mut complaint = String::new();
    for locale in LOCALES {
        let turn = folder.server_turn().await?;
        if draft.exists() {
            fs::remove_dir_all(&draft).with_context(|| format!("cannot remove {}", draft.display()))?;
        }
        account::private_folder(&draft)?;

        let mut initdb = installation.command("initdb");
        initdb
            .arg("--pgdata")
            .arg(&draft)
            .args(["--username", USER, "--encoding", "UTF8", "--locale", locale])
            // The permissions of the socket's folder stand in for a password.
            .args(["--auth-local", "trust", "--auth-host", "reject"])
            .stdin(turn)
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let output = Process::spawn(initdb, SIGNALS)?.output().await?;
        if output.status.success() {
            return fs::rename(&draft, &cluster)
                .and_then(|()| File::open(folder.path())?.sync_all())
                .with_context(|| format!("cannot create {}", cluster.display()));
        }
        complaint = String::from_utf8_lossy(&output.stderr).into_owned();
    }
    bail!("cannot create the private database: {}", complaint.trim())
}
