//! Commits, as they are stored. Each question is one process, however long the range.

use std::collections::BTreeSet;

use super::{Error, Git, Oid, Range, Sandbox, fields};

#[derive(Debug)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub message: String,
}

impl Sandbox {
    /// Parents come before their children.
    pub async fn commits(&self, range: &Range) -> Result<Vec<Commit>, Error> {
        let Some(head) = &range.head else { return Ok(Vec::new()) };
        let base = range.base.iter().map(|base| format!("^{base}"));
        self.log(self.log_command().args(["--topo-order", "--reverse", head]).args(base)).await
    }

    /// The commit and its ancestors whose messages hold `word`, in any case.
    pub async fn mentions(&self, commit: &str, word: &str) -> Result<Vec<Commit>, Error> {
        self.log(self.log_command().args(["--fixed-strings", "--regexp-ignore-case", "--grep", word, commit])).await
    }

    /// The commit, its first parent and so on, as far as `count` commits.
    pub async fn first_parents(&self, commit: &str, count: usize) -> Result<Vec<Commit>, Error> {
        // Only the repository knows where a shallow history ends.
        let ids = self
            .repository
            .git(&["rev-list", "--first-parent", &format!("--max-count={count}"), commit])
            .text()
            .await?;
        self.log(self.log_command().args(["--no-walk=unsorted", "--stdin"]).input(ids + "\n")).await
    }

    /// Just these, of which there must be some.
    pub async fn commits_by_id(&self, ids: &[&str]) -> Result<Vec<Commit>, Error> {
        self.log(self.log_command().args(["--no-walk", "--stdin"]).input(ids.join("\n") + "\n")).await
    }

    /// Whether `base` holds none of `from..commit`.
    pub async fn is_outside(&self, commit: &str, from: &str, base: &str) -> Result<bool, Error> {
        let count = || self.git(&["rev-list", "--count", commit, "--not", from]);
        let (all, outside) = tokio::try_join!(count().text(), count().args([base]).text())?;
        Ok(all == outside)
    }

    /// The tree of each commit.
    pub async fn trees(&self, commits: &[&str]) -> Result<Vec<Oid>, Error> {
        let lines: Vec<_> = commits.iter().map(|commit| format!("{commit}^{{tree}}\n")).collect();
        let trees = self.git(&["cat-file", "--buffer", "--batch-check=%(objectname)"]).input(lines.concat());
        let trees: Vec<_> = trees.text().await?.lines().map(str::to_owned).collect();
        if trees.len() != commits.len() || trees.iter().any(|tree| tree.contains(' ')) {
            return Err(self.or_shallow(Error::Unexpected("cat-file")));
        }
        Ok(trees)
    }

    /// The commits that `commits` build on, less those that another of them already holds.
    /// Only where there is one does a diff from it show all that `commits` bring.
    pub async fn starts(&self, commits: &[&Commit]) -> Result<Vec<Oid>, Error> {
        let own: BTreeSet<_> = commits.iter().map(|commit| &commit.id).collect();
        let parents = commits.iter().flat_map(|commit| &commit.parents);
        let outside: BTreeSet<_> = parents.filter(|parent| !own.contains(parent)).collect();
        if outside.len() < 2 {
            return Ok(outside.into_iter().cloned().collect());
        }
        let newest = self.git(&["merge-base", "--independent"]).args(outside).text().await;
        Ok(newest.map_err(|error| self.or_shallow(error))?.lines().map(str::to_owned).collect())
    }

    /// A partial clone fetches objects when they are first read, which the sandbox cannot do for it.
    pub async fn fetch_content(&self, commits: &[Commit]) -> Result<(), Error> {
        let promisors = ["config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"];
        if self.repository.git(&promisors).optional().await?.is_some() {
            let ids: Vec<_> = commits.iter().map(|commit| format!("{}\n", commit.id)).collect();
            let read = self.repository.git(&["diff-tree", "--stdin", "-r", "-m", "--root", "--shortstat"]);
            read.input(ids.concat()).bytes().await?;
        }
        Ok(())
    }

    fn log_command(&self) -> Git {
        self.git(&["log", "-z", "--no-mailmap", "--no-notes", "--format=%H %T %P%n%B"])
    }

    async fn log(&self, command: Git) -> Result<Vec<Commit>, Error> {
        let output = command.bytes().await.map_err(|error| self.or_shallow(error))?;
        let commit = |record| {
            let record = String::from_utf8_lossy(record);
            let (ids, message) = record.split_once('\n')?;
            let mut ids = ids.split_whitespace().map(str::to_owned);
            Some(Commit { id: ids.next()?, tree: ids.next()?, parents: ids.collect(), message: message.to_owned() })
        };
        fields(&output).map(commit).collect::<Option<_>>().ok_or(Error::Unexpected("log"))
    }

    /// The sandbox knows of no shallow boundary, so a walk that reaches one fails instead of ending early.
    pub(super) fn or_shallow(&self, error: Error) -> Error {
        if self.repository.is_shallow { Error::Shallow } else { error }
    }
}
