//! Commits, as they are stored. Each question is one process, however long the range.

use super::{Error, Git, Oid, Range, Sandbox};

const FORMAT: &str = "--format=%m %H %T %P";

#[derive(Debug)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// The other side has a commit with the same diff. Only [`Sandbox::commits_to_rebase`] looks for one.
    pub(super) is_duplicate: bool,
}

impl Sandbox {
    /// Parents come before their children.
    pub async fn commits(&self, range: &Range) -> Result<Vec<Commit>, Error> {
        let Some(head) = &range.head else { return Ok(Vec::new()) };
        let base = range.base.iter().map(|base| format!("^{base}"));
        self.reject_shallow(log(self.git(&["log", FORMAT, "--topo-order", "--reverse", head]).args(base)).await?)
    }

    /// The commit, its first parent and so on, as far as `count` commits.
    pub async fn first_parents(&self, commit: &str, count: usize) -> Result<Vec<Commit>, Error> {
        log(self.git(&["log", FORMAT, "--first-parent", &format!("--max-count={count}"), commit])).await
    }

    /// In the order in which `git rebase` takes them.
    pub(super) async fn commits_to_rebase(&self, base: &str, head: &str) -> Result<Vec<Commit>, Error> {
        let sides = format!("{base}...{head}");
        let options =
            ["log", FORMAT, "--topo-order", "--reverse", "--no-merges", "--right-only", "--cherry-mark", &sides];
        self.reject_shallow(log(self.prefetched(&options).await?).await?)
    }

    /// Where a shallow clone ends among the commits that only one side has, a nearer merge base may lie beyond.
    pub(super) async fn check_depth(&self, one: &str, other: &str) -> Result<(), Error> {
        if !self.shallow_commits.is_empty() {
            self.reject_shallow(log(self.git(&["log", FORMAT, &format!("{one}...{other}")])).await?)?;
        }
        Ok(())
    }

    /// A commit at which a shallow clone ends would pass for one that adds every file.
    fn reject_shallow(&self, commits: Vec<Commit>) -> Result<Vec<Commit>, Error> {
        if commits.iter().any(|commit| self.shallow_commits.contains(&commit.id)) {
            Err(Error::Shallow)
        } else {
            Ok(commits)
        }
    }
}

async fn log(git: Git) -> Result<Vec<Commit>, Error> {
    let commit = |line: &str| {
        let mut words = line.split_whitespace().map(str::to_owned);
        Some(Commit {
            is_duplicate: words.next()? == "=",
            id: words.next()?,
            tree: words.next()?,
            parents: words.collect(),
        })
    };
    git.text().await?.lines().map(commit).collect::<Option<_>>().ok_or(Error::Unexpected("log"))
}
