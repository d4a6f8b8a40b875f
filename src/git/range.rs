//! `BASE..HEAD`, as people and git's hooks write it.

use super::{Error, Oid, Repository};

#[derive(Debug, Clone)]
pub struct Range {
    /// Without one, the range is all of the head's history.
    pub base: Option<Oid>,
    /// A push that deletes a branch has none.
    pub head: Option<Oid>,
}

impl Repository {
    /// A lone revision stands for all its history, as it does for `git log`.
    pub async fn range(&self, text: &str) -> Result<Range, Error> {
        let text = text.trim();
        if text.is_empty() || text.contains("...") {
            return Err(Error::BadRange(text.to_owned()));
        }
        let Some((base, head)) = text.split_once("..") else {
            return Ok(Range { base: None, head: self.resolve(text).await? });
        };
        // Git would read `HEAD`, so a variable that CI left empty would make an empty range, which passes.
        if base.is_empty() {
            return Err(Error::BadRange(text.to_owned()));
        }
        let is_from_nothing = base == self.empty_tree();
        let (base, head) = tokio::join!(self.resolve(base), self.resolve(if head.is_empty() { "HEAD" } else { head }));
        Ok(Range { base: if is_from_nothing { None } else { base? }, head: head? })
    }

    /// What the upstream of the current branch lacks.
    pub async fn unpushed(&self) -> Result<Range, Error> {
        match self.range("@{upstream}..HEAD").await {
            Err(Error::UnknownRevision(_)) => Err(Error::NoUpstream),
            result => result,
        }
    }

    /// The commit that one end of a range names.
    pub async fn resolve(&self, revision: &str) -> Result<Option<Oid>, Error> {
        // Hooks are given zeros for a branch that is new or deleted.
        if matches!(revision.len(), 40 | 64) && revision.bytes().all(|byte| byte == b'0') {
            return Ok(None);
        }
        let peeled = format!("{revision}^{{commit}}");
        let output = self.git(&["rev-parse", "--verify", "--end-of-options", &peeled]).output().await?;
        // A tag wins over a branch, so whoever can push a tag could move the base. Git only warns of that.
        if String::from_utf8_lossy(&output.stderr).contains("is ambiguous") {
            return Err(Error::Ambiguous(revision.to_owned()));
        }
        let id = String::from_utf8_lossy(output.stdout.trim_ascii()).into_owned();
        if output.status.success() && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Ok(Some(id))
        } else if self.is_shallow && !revision.contains('@') {
            Err(Error::Shallow)
        } else {
            Err(Error::UnknownRevision(revision.to_owned()))
        }
    }
}
