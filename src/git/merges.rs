//! The tree that a branch would become, by git's own merge or by a rebase.

use std::collections::{BTreeSet, HashMap};

use super::command::failure;
use super::{Commit, Error, Oid, Sandbox, fields};
use crate::domain::patch::file_name;

#[derive(PartialEq)]
pub enum Merge {
    Clean(Oid),
    /// Some conflicts belong to no file.
    Conflict(Vec<String>),
}

impl Sandbox {
    /// `base` is a commit, or the empty tree.
    pub async fn merge(&self, base: &str, head: &str) -> Result<Merge, Error> {
        if base == self.empty_tree() {
            return Ok(Merge::Clean(self.tree_of(head).await?));
        }
        // A fast-forward ships the tree as it is. A merge would tidy one that was made by hand.
        let sides =
            self.plumbing(&["rev-parse", &format!("{head}^{{tree}}"), &format!("{base}...{head}")]).text().await?;
        let merge_bases: Vec<_> = sides.lines().filter_map(|line| line.strip_prefix('^')).collect();
        if merge_bases == [base] {
            return Ok(Merge::Clean(sides.lines().next().unwrap_or_default().to_owned()));
        }
        if merge_bases != [head] {
            self.check_depth(base, head).await?;
        }
        self.merge_tree(base, head).await
    }

    /// What a forge's rebase may give. Some leave out the commits whose diff the base has already and some do not, so
    /// there may be two. One that would stop at a conflict gives nothing. A conflict that it would go on through, with
    /// both sides' lines, is returned.
    pub async fn rebases(&self, base: &str, head: &str) -> Result<Vec<Merge>, Error> {
        if base == self.empty_tree() {
            return Ok(Vec::new());
        }
        let commits = self.commits_to_rebase(base, head).await?;
        let mut results = Vec::from_iter(self.replay(base, &commits, |_| true).await?);
        if commits.iter().any(|commit| commit.is_duplicate) {
            results.extend(self.replay(base, &commits, |commit| !commit.is_duplicate).await?);
        }
        results.dedup();
        Ok(results)
    }

    /// A commit that only the sandbox has.
    pub async fn commit_tree(&self, tree: &str, parent: Option<&Oid>) -> Result<Oid, Error> {
        let parent = parent.into_iter().flat_map(|parent| ["-p", parent]);
        self.git(&["commit-tree", "-m", "Voter", tree]).args(parent).text().await
    }

    async fn replay(
        &self,
        base: &str,
        commits: &[Commit],
        is_kept: impl Fn(&Commit) -> bool,
    ) -> Result<Option<Merge>, Error> {
        let mut tree = self.tree_of(base).await?;
        let mut trees: HashMap<_, _> = commits.iter().map(|commit| (commit.id.as_str(), commit.tree.clone())).collect();
        trees.insert(base, tree.clone());
        for commit in commits.iter().filter(|commit| is_kept(commit)) {
            let parent = commit.parents.first();
            if parent.and_then(|parent| trees.get(parent.as_str())) == Some(&tree) {
                tree.clone_from(&commit.tree);
                continue;
            }
            // Put on the commit's own parent, the tree so far merges with it as in a cherry-pick.
            match self.merge_tree(&self.commit_tree(&tree, parent).await?, &commit.id).await? {
                Merge::Clean(next) => tree = next,
                Merge::Conflict(files) => {
                    let mut blocking: BTreeSet<_> = files.iter().cloned().collect();
                    // Which one's attributes a forge reads depends on its version of git.
                    for side in [base, &tree, &commit.tree] {
                        blocking = &blocking - &self.merged_by_union(side, &files).await?.into_iter().collect();
                    }
                    return Ok((blocking.is_empty() && !files.is_empty()).then_some(Merge::Conflict(files)));
                }
            }
        }
        Ok(Some(Merge::Clean(tree)))
    }

    async fn merge_tree(&self, ours: &str, theirs: &str) -> Result<Merge, Error> {
        let options = [
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
            "--allow-unrelated-histories",
            ours,
            theirs,
        ];
        let output = self.prefetched(&options).await?.output().await?;
        let mut fields = fields(&output.stdout).map(file_name);
        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok(Merge::Clean(tree)),
            (Some(1), Some(_)) => Ok(Merge::Conflict(fields.filter(|file| !file.is_empty()).collect())),
            _ => Err(failure("merge-tree".into(), &output)),
        }
    }

    async fn tree_of(&self, commit: &str) -> Result<Oid, Error> {
        self.plumbing(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).text().await
    }
}
