//! What `voter propose` and `voter record` send: one diff, and the commits that it stands for.

use super::trees::index_line;
use super::{Commit, Error, Merge, Oid, Range, Sandbox};

#[derive(Debug)]
pub struct Changeset {
    pub diff: Vec<u8>,
    /// The commit that the diff leads from, or the empty tree.
    pub start: Oid,
    /// The tree that it leads to.
    pub tree: Oid,
    /// Oldest first. Uncommitted work has none.
    pub commits: Vec<Commit>,
}

impl Sandbox {
    /// The working files, new ones included, against `HEAD` or an earlier commit.
    pub async fn uncommitted(&self, start: Option<Oid>) -> Result<Changeset, Error> {
        let start = if let Some(start) = start { start } else { self.repository.head().await? };
        self.changeset(start, self.working_tree().await?, Vec::new()).await
    }

    /// Adds what is uncommitted in the wanted files to some commits, or to none. `None` if there is any, and those
    /// commits do not end at `HEAD`.
    pub async fn with_uncommitted(
        &self,
        committed: Option<Changeset>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Option<Changeset>, Error> {
        let head = self.repository.head().await?;
        let mut wanted = self.diff_tree(&head, &self.working_tree().await?).await?;
        wanted.retain(|name, _| is_wanted(name));
        let (start, commits) = match committed {
            _ if wanted.is_empty() => return Ok(committed),
            Some(change) if change.commits.last().is_some_and(|last| last.id != head) => return Ok(None),
            Some(Changeset { start, commits, .. }) => (start, commits),
            None => (head.clone(), Vec::new()),
        };
        let lines: Vec<_> = wanted.iter().flat_map(|(name, file)| index_line(name, file.new.as_ref(), &head)).collect();
        self.git(&["read-tree", &head]).bytes().await?;
        self.git(&["update-index", "--replace", "-z", "--index-info"]).input(lines).bytes().await?;
        let tree = self.git(&["write-tree", "--missing-ok"]).text().await?;
        self.changeset(start, tree, commits).await.map(Some)
    }

    /// `revisions` is `BASE..HEAD`, or one commit. The diff is what merging them would do to BASE, which is what
    /// `verify` judges. Where that has conflicts, it starts where the commits do.
    pub async fn committed(&self, revisions: &str) -> Result<Changeset, Error> {
        let mut range = self.repository.range(revisions).await?;
        if let (Some(head), false) = (&range.head, revisions.contains("..")) {
            range = Range { base: self.repository.commit(&format!("{head}^")).await?, ..range };
        }
        let commits = self.commits(&range).await?;
        let last = commits.last().ok_or_else(|| Error::EmptyRange(revisions.to_owned()))?;
        let base = range.base.unwrap_or_else(|| self.empty_tree().to_owned());
        let (start, tree) = match self.merge(&base, &last.id).await? {
            Merge::Clean(tree) => (base, tree),
            Merge::Conflict(_) => {
                let fork = self.repository.merge_base(&base, &last.id).await?;
                (fork.unwrap_or_else(|| self.empty_tree().to_owned()), last.tree.clone())
            }
        };
        self.changeset(start, tree, commits).await
    }

    async fn changeset(&self, start: Oid, tree: Oid, commits: Vec<Commit>) -> Result<Changeset, Error> {
        Ok(Changeset { diff: self.patch(&start, &tree).await?, start, tree, commits })
    }
}
