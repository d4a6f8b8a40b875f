//! A proposal's paths, as the repository that holds them names them. Only here is it known what an agent means.

use std::path::{Path, PathBuf};

use crate::client::project::{Project, resolve_links};
use crate::git::Checkout;

pub struct RepoPatterns {
    pub patterns: Vec<String>,
    /// The repository that they are all in, if that is not the project's own.
    pub checkout: Option<Checkout>,
}

#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("These paths lie in several repositories, and an approval is for one. Make a proposal for each.")]
    SeveralRepositories,
    #[error(
        "{0:?} is outside the project, where no approval reaches. If you mean a new file in the project, start its \
         path with \"./\"."
    )]
    Outside(String),
}

/// With `is_named`, the agent has said at which repository's root they start, so only an absolute path is changed.
pub fn to_repo_patterns(project: &Project, patterns: &[String], is_named: bool) -> Result<RepoPatterns, PathError> {
    let (mut rewritten, mut repositories) = (Vec::new(), Vec::new());
    for pattern in patterns.iter().map(|pattern| pattern.trim()) {
        let (negation, glob) = pattern.split_at(usize::from(pattern.starts_with('!')));
        let Some(file) = locate(project, glob.trim_start(), is_named)? else {
            rewritten.push(pattern.to_owned());
            continue;
        };
        // A submodule's own name is a file of the repository around it.
        let is_folder = glob.ends_with('/') || file == project.root_for(&file);
        let checkout = project.checkout_of(if is_folder { &file } else { file.parent().unwrap_or(&file) });
        let top = checkout.as_ref().map_or(&project.root, |checkout| &checkout.top);
        let below = file.strip_prefix(top).unwrap_or(&file).to_string_lossy();
        rewritten.push(format!("{negation}./{below}{}", if is_folder { "/" } else { "" }));
        repositories.push(checkout.filter(|found| !project.owns(found)));
    }
    repositories.dedup_by_key(|found| found.as_ref().map(|checkout| checkout.common_dir.clone()));
    if repositories.len() > 1 {
        return Err(PathError::SeveralRepositories);
    }
    Ok(RepoPatterns { patterns: rewritten, checkout: repositories.pop().flatten() })
}

/// Where a pattern points on this machine, if it is anchored.
fn locate(project: &Project, glob: &str, is_named: bool) -> Result<Option<PathBuf>, PathError> {
    let names: Vec<_> = glob.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    if names.is_empty() || names.contains(&"..") || !glob.trim_end_matches('/').contains('/') {
        return Ok(None);
    }
    let from_root = project.root.join(names.join("/"));
    let exists_below =
        |root: &Path, count: usize| names.get(..count).is_some_and(|names| root.join(names.join("/")).exists());
    if glob.starts_with('/') {
        let inside = resolve_links(Path::new(glob)).ok().filter(|file| file.starts_with(project.root_for(file)));
        // A project at `/app` may have a folder `app`, and then `/app/a.rs` means what it does in a `.gitignore`.
        let is_ambiguous = exists_below(&project.root, project.root.iter().count() - 1);
        match inside {
            Some(file) if !is_ambiguous => return Ok(Some(file)),
            None if exists_below(Path::new("/"), 2) && !exists_below(&project.root, 2) => {
                return Err(PathError::Outside(glob.to_owned()));
            }
            _ => {}
        }
    }
    Ok((!is_named && exists_below(&project.root, 1)).then_some(from_root))
}
