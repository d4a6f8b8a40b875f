//! Which files an edit could really touch. Only the hook can see symbolic links.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

use crate::domain::configures_the_gate;
use crate::domain::gate::Target;

/// The arguments of `voter_check_edit`.
#[derive(Default, PartialEq, Serialize)]
pub struct Edit {
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    root: Option<PathBuf>,
}

pub fn reached_by(path: &str, root: &str) -> io::Result<Vec<Edit>> {
    let as_given = Edit { path: Some(path.into()), root: Some(root.into()) };
    let whole = Path::new(root).join(path);
    // Paths of another system, such as `C:\project`, can only be compared as text.
    let is_foreign = matches!(Target::new(Some(path), None), Ok(Target::Unrooted(_))) && !path.starts_with('/');
    let tidied = match Target::new(whole.to_str(), Some("/")) {
        Ok(Target::InProject(file)) if whole.is_absolute() && !is_foreign => format!("/{file}"),
        _ => return Ok(vec![as_given]),
    };

    // `link/../file` is one file to the system, and another to a tool that tidies the path first.
    let mut edits = Vec::new();
    for path in [&whole, Path::new(&tidied)] {
        edits.push(Edit { path: Some(real(path)?), root: Some(real(Path::new(root))?) });
    }
    edits.dedup();
    if configures_the_gate(&tidied) {
        edits.push(as_given);
    }
    Ok(edits)
}

/// Follows every link, even to a file that does not exist yet.
fn real(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), path.parent(), path.components().next_back()) {
        (Err(error), Some(parent), Some(last)) if error.kind() == io::ErrorKind::NotFound => {
            let parent = real(parent)?;
            let path = parent.join(last);
            fs::read_link(&path).map_or(Ok(path), |target| real(&parent.join(target)))
        }
        (found, ..) => found,
    }
}
