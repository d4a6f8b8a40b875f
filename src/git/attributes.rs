//! The one attribute that changes a merge's result with no setting, and so on every forge.

use std::collections::BTreeSet;
use std::fs;

use super::command::nul_terminated;
use super::trees::index_line;
use super::{Error, Sandbox, fields};
use crate::domain::patch::file_name;

impl Sandbox {
    /// Those of the files that have `merge=union` in that tree.
    pub(super) async fn merged_by_union(&self, tree: &str, files: &[String]) -> Result<Vec<String>, Error> {
        let folders = files.iter().flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..=end]));
        let names: BTreeSet<_> = folders.chain([""]).map(|folder| format!("{folder}.gitattributes")).collect();
        let mut lines = Vec::new();
        for (name, entry) in self.entries(tree, &Vec::from_iter(names)).await? {
            // A partial clone fetches it now.
            self.blob(&entry.id, 0).await?;
            lines.extend(index_line(&name, Some(&entry), ""));
        }
        let with_attributes = Self::new(&self.repository)?;
        fs::remove_file(with_attributes.path("info/attributes"))?;
        let git = |arguments| with_attributes.git(arguments).env("GIT_OBJECT_DIRECTORY", self.path("objects"));
        git(&["update-index", "-z", "--index-info"]).input(lines).bytes().await?;
        let check = git(&["check-attr", "--cached", "-z", "--stdin", "merge"]);
        let output = check.input(nul_terminated(files)).bytes().await?;
        let fields: Vec<_> = fields(&output).collect();
        let unions = fields.as_chunks().0.iter().filter(|[_, _, value]| *value == b"union");
        Ok(unions.map(|[name, ..]| file_name(name)).collect())
    }
}
