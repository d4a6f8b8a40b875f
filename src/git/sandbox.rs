//! A temporary bare repository that borrows the user's objects and nothing else.
//!
//! It has no refs, grafts or settings, and it overrules every `.gitattributes`.
//! So its answers depend on object ids alone, and what it writes is gone when it is dropped.
//!
//! No merge driver runs, so a merge that needs one is a conflict.

use std::collections::HashSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use tempfile::TempDir;
use tokio::sync::Mutex;

use super::blobs::BlobReader;
use super::command::failure;
use super::{Error, Git, Oid, Repository};

const ATTRIBUTES: &str =
    "* !diff !merge !text !eol !crlf !filter !ident !whitespace !working-tree-encoding !conflict-marker-size\n";

pub struct Sandbox {
    folder: TempDir,
    pub(super) repository: Repository,
    /// The commits whose parents a shallow clone lacks.
    pub(super) shallow_commits: HashSet<Oid>,
    pub(super) is_partial: bool,
    reader: Mutex<Option<BlobReader>>,
}

impl Sandbox {
    pub fn new(repository: &Repository) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("voter-").tempdir()?;
        let at = |name| folder.path().join(name);
        for name in ["objects/info", "refs", "info"] {
            fs::create_dir_all(at(name))?;
        }
        let config = format!(
            "[core]\nrepositoryFormatVersion = 1\nbare = true\nattributesFile = /dev/null\nfsync = none\n\
             [extensions]\nobjectFormat = {}\n[user]\nname = Voter\nemail = voter@localhost\n",
            repository.object_format
        );
        fs::write(at("config"), config)?;
        fs::write(at("HEAD"), "ref: refs/heads/none\n")?;
        fs::write(at("info/attributes"), ATTRIBUTES)?;
        fs::write(at("objects/info/alternates"), repository.objects.as_os_str().as_bytes())?;
        let mut shallow_commits = String::new();
        if repository.is_shallow {
            shallow_commits = fs::read_to_string(repository.common_dir.join("shallow"))?;
            fs::write(at("shallow"), &shallow_commits)?;
        }
        let mut packs = fs::read_dir(repository.common_dir.join("objects/pack")).into_iter().flatten().flatten();
        Ok(Self {
            folder,
            repository: repository.clone(),
            shallow_commits: shallow_commits.lines().map(str::to_owned).collect(),
            is_partial: packs.any(|file| file.path().extension().is_some_and(|kind| kind == "promisor")),
            reader: Mutex::default(),
        })
    }

    /// Give it object ids: it knows no names.
    pub fn git(&self, arguments: &[&str]) -> Git {
        let inherited = |name: &str| matches!(name, "GIT_ALTERNATE_OBJECT_DIRECTORIES" | "GIT_EXEC_PATH");
        Git::new(self.folder.path(), arguments, inherited)
            .env("GIT_DIR", self.folder.path())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
    }

    /// For plumbing that reads objects, and that no setting changes. A partial clone fetches those that it lacks, into
    /// the sandbox.
    pub(super) fn plumbing(&self, arguments: &[&str]) -> Git {
        if self.is_partial { self.in_repository(arguments) } else { self.git(arguments) }
    }

    /// For a command that settings do change. A partial clone runs it first, only to fetch what it reads.
    pub(super) async fn prefetched(&self, arguments: &[&str]) -> Result<Git, Error> {
        if self.is_partial {
            let output = self.in_repository(arguments).output().await?;
            if !matches!(output.status.code(), Some(0 | 1)) {
                return Err(failure(arguments[0].to_owned(), &output));
            }
        }
        Ok(self.git(arguments))
    }

    fn in_repository(&self, arguments: &[&str]) -> Git {
        self.repository.git(arguments).env("GIT_OBJECT_DIRECTORY", self.path("objects"))
    }

    /// The tree that `git add --all` would stage, kept in the sandbox.
    pub async fn working_tree(&self) -> Result<Oid, Error> {
        self.repository.root.as_ref().ok_or(Error::Bare)?;
        let (original, index) = (self.repository.git_dir.join("index"), self.path("working-index"));
        if let Ok(metadata) = fs::metadata(&original) {
            fs::copy(&original, &index)?;
            // By the index's own time git knows which files may have changed within the same instant.
            fs::File::options().write(true).open(&index)?.set_modified(metadata.modified()?)?;
        }
        let git = |arguments| self.in_repository(arguments).env("GIT_INDEX_FILE", &index);
        git(&["add", "--all"]).bytes().await?;
        git(&["write-tree"]).text().await
    }

    /// `None` if there is no such blob, or it is longer than `limit`.
    pub async fn blob(&self, id: &str, limit: usize) -> Result<Option<Vec<u8>>, Error> {
        let (mut slot, log) = (self.reader.lock().await, self.path("reader.log"));
        // A read that was cut off takes its process with it.
        let mut reader = match slot.take() {
            Some(reader) => reader,
            None => BlobReader::new(self.plumbing(&["cat-file", "--batch-command"]).spawn(fs::File::create(&log)?)?),
        };
        let Ok(blob) = reader.read(id, limit).await else {
            return Err(Error::Failed { command: "cat-file".into(), stderr: fs::read_to_string(log)? });
        };
        *slot = Some(reader);
        Ok(blob)
    }

    pub fn empty_tree(&self) -> &'static str {
        self.repository.empty_tree()
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}
