//! The tree that a branch would become, by git's own merge or by a rebase.

use std::collections::HashMap;

use super::command::failure;
use super::{Commit, Error, Oid, Sandbox, fields};
use crate::domain::patch::file_name;

const TREES_PER_COMMAND: usize = 200;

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
        let sides = self.read(&["rev-parse", &format!("{head}^{{tree}}"), &format!("{base}...{head}")]).text().await?;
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
    /// there may be two. One that would stop at a conflict gives nothing.
    pub async fn rebases(&self, base: &str, head: &str) -> Result<Vec<Merge>, Error> {
        if base == self.empty_tree() {
            return Ok(Vec::new());
        }
        let commits = self.commits_to_rebase(base, head).await?;
        let mut results = vec![self.replay(base, &commits, |_| true).await?];
        if commits.iter().any(|commit| commit.is_duplicate) {
            results.push(self.replay(base, &commits, |commit| !commit.is_duplicate).await?);
        }
        results.dedup();
        let is_clean = |result: &Merge| matches!(result, Merge::Clean(_));
        let trees: Vec<_> = commits.iter().map(|commit| commit.tree.as_str()).chain([base]).collect();
        if !results.iter().all(is_clean) && !self.may_merge_by_union(&trees).await? {
            results.retain(is_clean);
        }
        Ok(results)
    }

    /// `merge=union` needs no setting, so a forge obeys it, and goes on through a conflict with both sides' lines.
    async fn may_merge_by_union(&self, trees: &[&str]) -> Result<bool, Error> {
        for trees in trees.chunks(TREES_PER_COMMAND) {
            let search = [&["grep", "-laF", "union"], trees, &["--", ":(top,glob,icase)**/.gitattributes"]].concat();
            if self.read(&search).env("GIT_LITERAL_PATHSPECS", "0").optional().await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A commit that only the sandbox has.
    pub async fn commit_tree(&self, tree: &str, parent: Option<&Oid>) -> Result<Oid, Error> {
        let parent = parent.into_iter().flat_map(|parent| ["-p", parent]);
        self.git(&["commit-tree", "-m", "Voter", tree]).args(parent).text().await
    }

    async fn replay(&self, base: &str, commits: &[Commit], is_kept: impl Fn(&Commit) -> bool) -> Result<Merge, Error> {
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
                conflict @ Merge::Conflict(_) => return Ok(conflict),
            }
        }
        Ok(Merge::Clean(tree))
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
        let output = self.fetching(&options).await?.output().await?;
        let mut fields = fields(&output.stdout).map(file_name);
        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok(Merge::Clean(tree)),
            (Some(1), Some(_)) => Ok(Merge::Conflict(fields.filter(|file| !file.is_empty()).collect())),
            _ => Err(failure("merge-tree".into(), &output)),
        }
    }

    async fn tree_of(&self, commit: &str) -> Result<Oid, Error> {
        self.read(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).text().await
    }
}
