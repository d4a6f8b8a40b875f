//! The user's repository: where it is, what it is called, and what its refs point at.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::command::{Git, fields, os_name};
use super::{Error, Oid};

/// Where objects are. A `pre-receive` hook finds those of a push only through these.
const OBJECT_VARIABLES: [&str; 2] = ["GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"];
/// How the user reaches a remote, as a partial clone must for what it lacks. Each is the start of a name.
const TRANSPORT_VARIABLES: [&str; 8] = [
    "GIT_SSH",
    "GIT_ASKPASS",
    "GIT_SSL_",
    "GIT_HTTP_",
    "GIT_PROXY_",
    "GIT_ALLOW_PROTOCOL",
    "GIT_NO_LAZY_FETCH",
    "GIT_LFS_",
];
const LOCATION_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM"];

/// All its paths are absolute.
#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the working files. A bare repository has none.
    pub root: Option<PathBuf>,
    /// This worktree's own, with its `HEAD` and `index`.
    pub git_dir: PathBuf,
    /// Shared by all worktrees.
    pub common_dir: PathBuf,
    pub(super) objects: PathBuf,
    pub(super) object_format: String,
    pub is_shallow: bool,
}

impl Repository {
    /// The repository that `folder` is in, or [`Error::NoRepository`].
    pub async fn discover(folder: &Path) -> Result<Self, Error> {
        let arguments = "rev-parse --path-format=absolute --git-dir --git-common-dir --git-path objects \
                         --show-object-format --is-shallow-repository --show-toplevel";
        let arguments: Vec<_> = arguments.split(' ').collect();
        let inherited = |name: &str| is_inherited(name) || LOCATION_VARIABLES.contains(&name);
        let output = Git::new(folder, &arguments, inherited).output().await?;
        // Without working files the last question fails, after the others are answered.
        let lines: Vec<_> = output.stdout.split(|byte| *byte == b'\n').collect();
        let [git_dir, common_dir, objects, format, shallow, ref root @ .., b""] = lines[..] else {
            let cause = String::from_utf8_lossy(&output.stderr);
            return Err(Error::NoRepository(cause.trim().trim_start_matches("fatal: ").to_owned()));
        };
        if root.len() > 1 || !git_dir.starts_with(b"/") {
            return Err(Error::Unexpected("rev-parse"));
        }
        let path = |line: &[u8]| PathBuf::from(OsStr::from_bytes(line));
        Ok(Self {
            root: root.first().copied().map(path),
            git_dir: path(git_dir),
            common_dir: path(common_dir),
            objects: path(objects),
            object_format: String::from_utf8_lossy(format).into_owned(),
            is_shallow: shallow == b"true",
        })
    }

    /// Runs at the root. The user's settings are read, since they say which files are ignored and how a
    /// file becomes a blob, so use plumbing or spell out each option that a setting could change.
    pub fn git(&self, arguments: &[&str]) -> Git {
        let folder = self.root.as_ref().unwrap_or(&self.git_dir);
        let git = Git::new(folder, arguments, is_inherited).env("GIT_DIR", &self.git_dir);
        // No file can be there, and unlike with an empty one git does not warn that grafts are deprecated.
        let git = git.env("GIT_GRAFT_FILE", "/dev/null/none");
        match &self.root {
            Some(root) => git.env("GIT_WORK_TREE", root),
            None => git,
        }
    }

    /// The commit that `revision` names, if there is one.
    pub async fn commit(&self, revision: &str) -> Result<Option<Oid>, Error> {
        let peeled = format!("{revision}^{{commit}}");
        let id = self.git(&["rev-parse", "--quiet", "--verify", "--end-of-options", &peeled]).optional().await?;
        Ok(id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())))
    }

    /// Before the first commit, the empty tree.
    pub async fn head(&self) -> Result<Oid, Error> {
        Ok(self.commit("HEAD").await?.unwrap_or_else(|| self.empty_tree().to_owned()))
    }

    pub fn empty_tree(&self) -> &'static str {
        match self.object_format.as_str() {
            "sha256" => "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
            _ => "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
        }
    }

    pub async fn name(&self) -> Result<String, Error> {
        name(&self.common_dir).await
    }

    /// A file's text in a commit, if it is there.
    pub async fn file(&self, commit: &str, name: &str) -> Result<Option<String>, Error> {
        let blob = self.git(&["rev-parse", "--quiet", "--verify", &format!("{commit}:{name}")]).optional().await?;
        let Some(blob) = blob else { return Ok(None) };
        self.git(&["cat-file", "blob", &blob]).text().await.map(Some)
    }

    /// The configured one, or else the default branch of `origin`, `main`, `master` or the one that is checked out.
    pub async fn main_branch(&self, configured: Option<&str>) -> Result<Option<String>, Error> {
        if let Some(branch) = configured {
            return Ok(Some(branch.to_owned()));
        }
        let target = async |name, prefix| {
            let target = self.git(&["symbolic-ref", "--quiet", name]).optional().await?;
            Ok::<_, Error>(target.and_then(|target| target.strip_prefix(prefix).map(str::to_owned)))
        };
        if let Some(branch) = target("refs/remotes/origin/HEAD", "refs/remotes/origin/").await? {
            return Ok(Some(branch));
        }
        for branch in ["main", "master"] {
            if self.commit(&format!("refs/heads/{branch}")).await?.is_some() {
                return Ok(Some(branch.to_owned()));
            }
        }
        target("HEAD", "refs/heads/").await
    }

    /// The commit of a branch's upstream, or else of its namesake on `origin`.
    pub async fn upstream(&self, branch: &str) -> Result<Option<Oid>, Error> {
        let (own, on_origin) = (format!("refs/heads/{branch}"), format!("refs/remotes/origin/{branch}"));
        let listing =
            self.git(&["for-each-ref", "--format=%(refname) %(objectname) %(upstream)", "--", &own, &on_origin]);
        let listing = listing.text().await?;
        let column = |name: &str, at| {
            let row = listing.lines().find(|line| line.split(' ').next() == Some(name))?;
            row.split(' ').nth(at).filter(|text| !text.is_empty())
        };
        let configured = match column(&own, 2).filter(|upstream| *upstream != on_origin) {
            Some(upstream) => self.commit(upstream).await?,
            None => None,
        };
        Ok(configured.or(column(&on_origin, 1).map(str::to_owned)))
    }

    /// The one that is checked out.
    pub async fn branch(&self) -> Result<Option<String>, Error> {
        self.git(&["symbolic-ref", "--quiet", "HEAD"]).optional().await
    }

    /// This one first, and none that is gone.
    pub async fn worktrees(&self) -> Result<Vec<Self>, Error> {
        let listing = self.git(&["worktree", "list", "--porcelain", "-z"]).bytes().await?;
        let mut worktrees = vec![self.clone()];
        for root in fields(&listing).filter_map(|line| line.strip_prefix(b"worktree ")) {
            let root = Path::new(OsStr::from_bytes(root));
            if Some(root) != self.root.as_deref() {
                worktrees.extend(Self::discover(root).await.ok().filter(|found| found.root.as_deref() == Some(root)));
            }
        }
        Ok(worktrees)
    }

    /// The newest commit that both hold.
    pub async fn merge_base(&self, one: &str, other: &str) -> Result<Option<Oid>, Error> {
        self.git(&["merge-base", one, other]).optional().await
    }

    /// The newest commit of this branch that added this file, or one in this folder.
    pub async fn last_commit_adding(&self, path: &str) -> Result<Option<Oid>, Error> {
        let log = self.git(&["log", "-1", "--format=%H", "--no-show-signature", "--no-follow", "--no-renames"]);
        let id = log.args(["--diff-filter=A", "--ignore-missing", "HEAD", "--", path]).text().await?;
        Ok(Some(id).filter(|id| !id.is_empty()))
    }

    /// Where a working file lies.
    pub fn path(&self, file: &str) -> PathBuf {
        self.root.as_ref().unwrap_or(&self.git_dir).join(os_name(file))
    }

    /// Among its working files.
    pub fn has_file(&self, file: &str) -> bool {
        self.root.is_some() && self.path(file).symlink_metadata().is_ok()
    }

    pub async fn tracks(&self, file: &str) -> Result<bool, Error> {
        Ok(!self.git(&["ls-files", "--", file]).bytes().await?.is_empty())
    }
}

/// The same in every clone and worktree, and on the server: the last part of the address of
/// `origin`, or of the first remote, or else of the repository's own folder.
pub(super) async fn name(common_dir: &Path) -> Result<String, Error> {
    let arguments = ["config", "--file=config", "-z", "--get-regexp", r"^remote\..*\.url$"];
    let remotes = Git::new(common_dir, &arguments, is_inherited).optional().await?.unwrap_or_default();
    let urls = || remotes.split('\0').filter_map(|remote| remote.split_once('\n'));
    let url = urls().find(|(key, _)| *key == "remote.origin.url").or_else(|| urls().next());
    let folder = common_dir.to_string_lossy();
    Ok(url.and_then(|(_, url)| last_part(url)).or_else(|| last_part(&folder)).unwrap_or("repository").to_owned())
}

/// `safe.directory` may be given through the variables for settings.
fn is_inherited(name: &str) -> bool {
    OBJECT_VARIABLES.contains(&name)
        || name.starts_with("GIT_CONFIG_")
        || name == "GIT_EXEC_PATH"
        || TRANSPORT_VARIABLES.iter().any(|start| name.starts_with(start))
}

fn last_part(address: &str) -> Option<&str> {
    let parts = address.trim().rsplit(['/', ':', '\\']).map(|part| part.strip_suffix(".git").unwrap_or(part));
    parts.into_iter().find(|part| !matches!(*part, "" | "." | ".." | ".bare"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_of_a_repository_gives_one_name() {
        for address in ["git@host:shop.git", "https://host/team/shop/", "/srv/shop.git", "/home/a/shop/.git", "../shop"]
        {
            assert_eq!(last_part(address), Some("shop"), "{address}");
        }
    }

    #[tokio::test]
    async fn a_repository_is_found_from_any_folder_bare_or_not() {
        let temporary = tempfile::tempdir().unwrap();
        let top = temporary.path().canonicalize().unwrap();
        assert!(matches!(Repository::discover(&top).await, Err(Error::NoRepository(_))));
        for line in [
            "init shop",
            "-C shop -c user.name=a -c user.email=a@b -c commit.gpgSign=false commit --allow-empty -m a",
            "-C shop worktree add ../linked",
            "clone --bare shop copy.git",
        ] {
            Git::new(&top, &line.split(' ').collect::<Vec<_>>(), |_| false).bytes().await.unwrap();
        }
        std::fs::create_dir(top.join("linked/deep")).unwrap();
        for (folder, root) in [("shop", Some("shop")), ("linked/deep", Some("linked")), ("copy.git/refs", None)] {
            let repository = Repository::discover(&top.join(folder)).await.unwrap();
            assert_eq!(repository.root, root.map(|root| top.join(root)));
            assert_eq!(repository.name().await.unwrap(), "shop");
            assert!(repository.commit("HEAD").await.unwrap().is_some());
            assert_eq!(repository.commit("--all").await.unwrap(), None);
        }
    }
}
