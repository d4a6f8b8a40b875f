//! What `voter propose` and `voter record` send: one diff, and the commits that it stands for.

use std::collections::BTreeSet;

use super::{Commit, Error, Oid, Range, Sandbox, fields};
use crate::domain::patch::file_name;

#[derive(Debug)]
pub struct Change {
    pub diff: Vec<u8>,
    /// The commit or the tree that the diff leads from.
    pub start: Oid,
    /// The tree that it leads to.
    pub tree: Oid,
    /// Oldest first. Uncommitted work has none.
    pub commits: Vec<Commit>,
    /// What the commits touch one by one, merges aside. A later one may have put a file back.
    pub touched: BTreeSet<String>,
}

impl Sandbox {
    /// Staged or not, new files included.
    pub async fn uncommitted(&self) -> Result<Change, Error> {
        let start = self.head().await?;
        let tree = self.working_tree().await?;
        let diff = self.diff(&start, &tree).await?;
        Ok(Change { diff, start, tree, commits: Vec::new(), touched: BTreeSet::new() })
    }

    /// Adds what is uncommitted in the wanted files to some commits, or to none. `None` if there is any, and those
    /// commits do not end at `HEAD`.
    pub async fn with_uncommitted(
        &self,
        committed: Option<Change>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Option<Change>, Error> {
        let (head, working) = (self.head().await?, self.working_tree().await?);
        let listing = self.git(&["diff-tree", "-r", "-z", "--raw", "--no-renames", &head, &working]).bytes().await?;
        let (mut fields, mut entries) = (fields(&listing), Vec::new());
        while let (Some(summary), Some(name)) = (fields.next(), fields.next()) {
            let [_, mode, _, blob, _] = summary.split(|byte| *byte == b' ').collect::<Vec<_>>()[..] else {
                return Err(Error::Unexpected("diff-tree"));
            };
            if is_wanted(&file_name(name)) {
                entries.extend([mode, b" ", blob, b"\t", name, b"\0"].concat());
            }
        }
        let (start, commits, touched) = match committed {
            _ if entries.is_empty() => return Ok(committed),
            Some(change) if change.commits.last().is_some_and(|last| last.id != head) => return Ok(None),
            Some(Change { start, commits, touched, .. }) => (start, commits, touched),
            None => (head.clone(), Vec::new(), BTreeSet::new()),
        };
        self.git(&["read-tree", &head]).bytes().await?;
        self.git(&["update-index", "--replace", "-z", "--index-info"]).input(entries).bytes().await?;
        let tree = self.git(&["write-tree", "--missing-ok"]).text().await?;
        Ok(Some(Change { diff: self.diff(&start, &tree).await?, start, tree, commits, touched }))
    }

    /// Before the first commit, the empty tree.
    async fn head(&self) -> Result<Oid, Error> {
        Ok(self.repository.commit("HEAD").await?.unwrap_or_else(|| self.empty_tree().to_owned()))
    }

    /// `revisions` is `BASE..HEAD`, or one commit. The diff starts where the commits do, so a base that
    /// has moved on since does not show in it.
    pub async fn committed(&self, revisions: &str) -> Result<Change, Error> {
        let mut range = self.repository.range(revisions).await?;
        if let (Some(head), false) = (&range.head, revisions.contains("..")) {
            range = Range { base: self.repository.commit(&format!("{head}^")).await?, ..range };
        }
        let commits = self.commits(&range).await?;
        let tree = commits.last().ok_or_else(|| Error::EmptyRange(revisions.to_owned()))?.tree.clone();
        self.fetch_content(&commits).await?;
        let start = match self.starts(&commits.iter().collect::<Vec<_>>()).await?.as_slice() {
            [] => self.empty_tree().to_owned(),
            [start] => start.clone(),
            _ => return Err(Error::SeveralStarts(revisions.to_owned())),
        };
        let diff = self.diff(&start, &tree).await?;
        let ids: Vec<_> = commits.iter().map(|commit| commit.id.as_str()).collect();
        let names = self.git(&["diff-tree", "--stdin", "-r", "-z", "--root", "--no-commit-id", "--name-only"]);
        let names = names.input(ids.join("\n") + "\n").bytes().await?;
        Ok(Change { diff, start, tree, commits, touched: fields(&names).map(file_name).collect() })
    }
}
