//! Which repository a file is in, by the name that `voter propose` and `voter verify` give it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::client::config::name_of;
use crate::client::project::Project;

pub struct Repositories<'a> {
    project: Option<&'a Project>,
    /// The name that the project's own was given.
    given: Option<&'a str>,
    /// By their common folder, so that git runs once for each.
    names: BTreeMap<PathBuf, Option<String>>,
}

impl<'a> Repositories<'a> {
    pub fn new(project: Option<&'a Project>, given: Option<&'a str>) -> Self {
        Self { project, given, names: BTreeMap::new() }
    }

    /// The name and the top of the innermost one that holds `file`, or else the project.
    /// Given no name, the board goes by the names of folders.
    pub async fn locate(&mut self, file: Option<&Path>) -> (Option<String>, Option<PathBuf>) {
        let own = self.project.and_then(|project| project.checkout.as_ref());
        let found = file.filter(|file| file.is_absolute()).and_then(|file| self.project?.checkout_of(file));
        let Some(checkout) = found.as_ref().or(own) else { return (self.given.map(str::to_owned), None) };
        let name = match (self.given, self.names.get(&checkout.common_dir)) {
            (Some(given), _) if own.is_some_and(|own| own.common_dir == checkout.common_dir) => Some(given.to_owned()),
            (_, Some(known)) => known.clone(),
            (_, None) => name_of(checkout).await.ok(),
        };
        self.names.insert(checkout.common_dir.clone(), name.clone());
        (name, Some(checkout.top.clone()))
    }
}
