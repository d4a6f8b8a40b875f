//! A proposal's paths, as the repository that holds them names them. Only here is it known what an agent means.

use std::path::{Path, PathBuf};

use crate::client::project::{Project, resolve_links};
use crate::git::Checkout;

pub struct Placed {
    pub patterns: Vec<String>,
    /// The repository that they are all in, if that is not the project's own.
    pub elsewhere: Option<Checkout>,
}

#[derive(Debug, thiserror::Error)]
pub enum Misplaced {
    #[error("These paths lie in several repositories, and an approval is for one. Make a proposal for each.")]
    SeveralRepositories,
    #[error(
        "{0:?} is outside the project, where no approval reaches. If you mean a new file in the project, start its \
         path with \"./\"."
    )]
    Outside(String),
}

/// With `is_named`, the agent has said at which repository's root they start, so only an absolute path is changed.
pub fn place(project: &Project, patterns: &[String], is_named: bool) -> Result<Placed, Misplaced> {
    let (mut placed, mut homes) = (Vec::new(), Vec::new());
    for pattern in patterns.iter().map(|pattern| pattern.trim()) {
        let (negation, glob) = pattern.split_at(usize::from(pattern.starts_with('!')));
        let Some(file) = locate(project, glob.trim_start(), is_named)? else {
            placed.push(pattern.to_owned());
            continue;
        };
        // A submodule's own name is a file of the repository around it.
        let is_folder = glob.ends_with('/') || file == project.root_for(&file);
        let checkout = project.checkout_of(if is_folder { &file } else { file.parent().unwrap_or(&file) });
        let top = checkout.as_ref().map_or(&project.root, |checkout| &checkout.top);
        let below = file.strip_prefix(top).unwrap_or(&file).to_string_lossy();
        placed.push(format!("{negation}./{below}{}", if is_folder { "/" } else { "" }));
        let is_own = |found: &Checkout| project.checkout.as_ref().is_some_and(|own| found.is_worktree_of(own));
        homes.push(checkout.filter(|found| !is_own(found)));
    }
    homes.dedup_by_key(|home| home.as_ref().map(|checkout| checkout.common_dir.clone()));
    if homes.len() > 1 {
        return Err(Misplaced::SeveralRepositories);
    }
    Ok(Placed { patterns: placed, elsewhere: homes.pop().flatten() })
}

/// Where a pattern points on this machine, if it is anchored.
fn locate(project: &Project, glob: &str, is_named: bool) -> Result<Option<PathBuf>, Misplaced> {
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
                return Err(Misplaced::Outside(glob.to_owned()));
            }
            _ => {}
        }
    }
    Ok((!is_named && exists_below(&project.root, 1)).then_some(from_root))
}
