//! Who PostgreSQL runs as: our own user, or `nobody` when that is root, which it refuses.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, chown};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, ensure};
use rustix::process::geteuid;
use tokio::process::Command;

/// The user id and the group id alike.
const NOBODY: u32 = if cfg!(target_os = "macos") { u32::MAX - 1 } else { 65534 };

/// All that PostgreSQL sees of our environment, whose `PG…` variables would steer it.
const INHERITED: [&str; 3] = ["PATH", "LD_LIBRARY_PATH", "LOCALE_ARCHIVE"];

/// The id of `nobody`, if PostgreSQL has to run under it.
pub fn unprivileged_id() -> Option<u32> {
    geteuid().is_root().then_some(NOBODY)
}

pub fn command(program: impl AsRef<OsStr>) -> Command {
    let inherited = INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(inherited)
        // On macOS the server does not start without a locale in its environment.
        .env("LC_ALL", "C")
        .current_dir("/")
        .stdin(Stdio::null())
        // Out of reach of Ctrl-C, which would stop it before its clients.
        .process_group(0);
    if let Some(id) = unprivileged_id() {
        command.uid(id).gid(id);
    }
    command
}

pub async fn can_enter(folder: &Path) -> bool {
    let mut probe = command("/bin/sh");
    probe.args(["-c", ":"]).current_dir(folder);
    probe.status().await.is_ok()
}

/// Makes sure of a folder that only PostgreSQL's user can enter. One planted by another user is refused.
pub fn ensure_private_folder(path: &Path) -> anyhow::Result<()> {
    if let Err(error) = DirBuilder::new().mode(0o700).create(path)
        && error.kind() != ErrorKind::AlreadyExists
    {
        return Err(error).with_context(|| format!("cannot create {}", path.display()));
    }
    let found = fs::symlink_metadata(path)?;
    let ours = found.uid() == geteuid().as_raw() || Some(found.uid()) == unprivileged_id();
    ensure!(found.is_dir() && ours, "{} is not a folder of this user's", path.display());
    fs::set_permissions(path, Permissions::from_mode(0o700))?;
    chown(path, unprivileged_id(), unprivileged_id())
        .with_context(|| format!("cannot give {} to the user nobody", path.display()))
}
