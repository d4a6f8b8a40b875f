//! One run of git.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::{Output, Stdio};

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use super::Error;
use crate::domain::patch::name_bytes;

/// Other values would run the repository's programs, write into it, or change what git reports.
const SETTINGS: [&str; 8] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.commitGraph=false",
    "core.quotePath=false",
    "core.warnAmbiguousRefs=true",
    "color.ui=never",
];

/// A git command that is yet to run. Dropping its future ends the process.
pub struct Git {
    command: Command,
    name: String,
    input: Vec<u8>,
}

impl Git {
    /// Of git's own variables, only those in `inherited` are passed on.
    pub(super) fn new(folder: &Path, arguments: &[&str], inherited: impl Fn(&str) -> bool) -> Self {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("GIT_") && !inherited(name)) {
                command.env_remove(name);
            }
        }
        command.envs([
            ("LC_ALL", "C"),
            ("GIT_NO_REPLACE_OBJECTS", "1"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_LITERAL_PATHSPECS", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
            // Otherwise a batch is written one record at a time.
            ("GIT_FLUSH", "0"),
        ]);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        Self { command, name: arguments.first().copied().unwrap_or_default().to_owned(), input: Vec::new() }
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(super) fn folder(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// What it prints. Any exit but 0 is an error.
    pub async fn bytes(self) -> Result<Vec<u8>, Error> {
        let command = self.name.clone();
        let output = self.output().await?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(command, &output)) }
    }

    /// What it prints, without the last line's end.
    pub async fn text(self) -> Result<String, Error> {
        Ok(trim_newline(&self.bytes().await?))
    }

    /// Like `text`, for a command whose exit 1 means "there is none".
    pub async fn optional(self) -> Result<Option<String>, Error> {
        let command = self.name.clone();
        let output = self.output().await?;
        match output.status.code() {
            Some(0) => Ok(Some(trim_newline(&output.stdout))),
            Some(1) => Ok(None),
            _ => Err(failure(command, &output)),
        }
    }

    /// For a process that is asked one thing after another.
    pub(super) fn spawn(mut self, stderr: std::fs::File) -> Result<Child, Error> {
        Ok(self.command.stderr(stderr).spawn()?)
    }

    pub async fn output(mut self) -> Result<Output, Error> {
        let mut child = self.command.spawn()?;
        let stdin = child.stdin.take();
        // A git that stops reading early says why in its exit code.
        let write = async { stdin?.write_all(&self.input).await.ok() };
        Ok(tokio::join!(write, child.wait_with_output()).1?)
    }
}

/// The fields of output that was asked for with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_inclusive(|byte| *byte == 0).map(|field| field.strip_suffix(b"\0").unwrap_or(field))
}

/// The input of a command that takes names with `-z --stdin`.
pub fn nul_terminated(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    names.into_iter().flat_map(|name| name_bytes(name.as_ref()).into_iter().chain([0])).collect()
}

/// A file's name, as the system has it.
pub fn os_name(name: &str) -> OsString {
    OsString::from_vec(name_bytes(name))
}

fn trim_newline(output: &[u8]) -> String {
    String::from_utf8_lossy(output.strip_suffix(b"\n").unwrap_or(output)).into_owned()
}

pub(super) fn failure(command: String, output: &Output) -> Error {
    Error::Failed { command, stderr: trim_newline(&output.stderr) }
}
