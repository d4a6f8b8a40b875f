//! The files that an edit could really touch, and that need a vote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::session::temporary_folder;
use crate::client::agent;
use crate::client::project::{Project, normalize, resolve_links};
use crate::domain::{FilePath, configures_the_gate};
use crate::git::Checkout;

pub fn targets(project: &Project, cwd: Option<&str>, files: Vec<PathBuf>) -> Result<BTreeSet<PathBuf>> {
    if project.root.is_relative() {
        return Ok(files.into_iter().collect());
    }
    let mut targets = BTreeSet::new();
    for file in &files {
        let follow = |path: &Path| {
            resolve_links(path).map_err(|error| anyhow!("cannot follow {:?}: {error}", file.to_string_lossy()))
        };
        let named = project.root.join(cwd.unwrap_or_default()).join(file);
        // `link/../file` is one file to the system, and another to a tool that tidies the path first.
        let tidy = normalize(&named);
        let mut paths = vec![follow(&named)?, follow(&tidy)?];
        // Some tools take `~` for the home folder.
        if let (Ok(below), Some(home)) = (file.strip_prefix("~"), dirs::home_dir()) {
            paths.push(follow(&home.join(below))?);
        }
        paths.retain(|path| {
            !agent::is_note(path) && (tidy.starts_with(&project.root) || !is_scratch_file(project, path))
        });
        targets.extend(paths);
        // Settings stay protected under their own name, wherever a link keeps them.
        targets.extend(gate_file(project, &tidy));
    }
    Ok(targets)
}

/// In the system's temporary folder, and no part of a project, a repository, anybody's settings or the programs to run.
fn is_scratch_file(project: &Project, path: &Path) -> bool {
    let is_in = |folder: &Path| resolve_links(folder).is_ok_and(|folder| path.starts_with(folder));
    // There `TMPDIR` is each user's own, and agents write to the shared one.
    let is_temporary = is_in(&std::env::temp_dir()) || (cfg!(target_os = "macos") && is_in(Path::new("/tmp")));
    if !is_temporary {
        return false;
    }
    let temporary = resolve_links(&std::env::temp_dir()).unwrap_or_default();
    let programs = std::env::var_os("PATH").unwrap_or_default();
    let variables = agent::ALL.iter().map(|agent| agent.home_variable).chain(["HOME", "XDG_CONFIG_HOME"]);
    let settings = variables.filter_map(std::env::var_os).map(PathBuf::from);
    let mut kept = settings.chain(std::env::split_paths(&programs)).chain(temporary_folder().ok());
    let is_bare_repository = |folder: &Path| folder.join("HEAD").is_file() && folder.join("objects").is_dir();
    !path.starts_with(&project.root)
        && !kept.any(|folder| folder.is_absolute() && !temporary.starts_with(&folder) && is_in(&folder))
        && Checkout::around(path).next().is_none()
        && !path.ancestors().any(is_bare_repository)
        && !FilePath::new(&path.to_string_lossy()).may_configure_an_agent()
}

/// `path` with no links down to the project's root, if from there on it names one of the gate's settings.
fn gate_file(project: &Project, path: &Path) -> Option<PathBuf> {
    path.ancestors().skip(1).find_map(|folder| {
        let (below, folder) = (path.strip_prefix(folder).ok()?, resolve_links(folder).ok()?);
        (configures_the_gate(below.to_str()?) && folder == project.root_for(&folder)).then(|| folder.join(below))
    })
}
