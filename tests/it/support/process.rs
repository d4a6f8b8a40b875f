use std::fmt::Write;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{PATIENCE, assert_has, eventually};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_voter");

/// The real program, with none of this machine's settings.
pub fn voter(arguments: &str) -> Command {
    voter_at(PROGRAM, arguments)
}

pub fn voter_at(program: &str, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(shlex::split(arguments).unwrap()).env_clear().env("PATH", std::env::var("PATH").unwrap());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command
}

pub struct Process {
    child: Child,
    /// Both streams.
    output: Arc<Mutex<String>>,
    readers: [JoinHandle<()>; 2],
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let output = Arc::default();
        let readers = [collect(child.stdout.take().unwrap(), &output), collect(child.stderr.take().unwrap(), &output)];
        Self { child, output, readers }
    }

    pub fn output(&self) -> String {
        self.output.lock().unwrap().clone()
    }

    pub async fn says(&self, text: &str) {
        let has_ended = || self.readers.iter().all(JoinHandle::is_finished);
        eventually(&format!("it says {text:?}"), async || has_ended() || self.output().contains(text)).await;
        assert_has(&self.output(), text);
    }

    /// Waits until it is ready, and reads its address from the lines that it prints.
    pub async fn url(&self) -> String {
        self.says("/mcp").await;
        let output = self.output();
        output.split_whitespace().rev().find_map(|word| word.strip_suffix("/ui")).unwrap().to_owned()
    }

    /// Waits for a word that holds `part`, such as a link.
    pub async fn word(&self, part: &str) -> String {
        self.says(part).await;
        self.output().split_whitespace().find(|word| word.contains(part)).unwrap().to_owned()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().unwrap().cast_signed()).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// The child whose command line holds `word`.
    pub fn child(&self, word: &str) -> Option<Pid> {
        let children = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.pid())).unwrap();
        let is_it = |pid: &&str| {
            let line = std::fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            line.split('\0').any(|part| part == word)
        };
        Pid::from_raw(children.split_whitespace().find(is_it)?.parse().unwrap())
    }

    #[allow(dead_code, reason = "for the tests of the real agents")]
    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub async fn exit_code(&mut self) -> Option<i32> {
        let status = timeout(PATIENCE, self.child.wait()).await.expect("it did not exit").unwrap();
        eventually("its output ends", async || self.readers.iter().all(JoinHandle::is_finished)).await;
        status.code()
    }
}

impl Drop for Process {
    /// A test that fails because a server died sees only a closed connection.
    #[expect(clippy::disallowed_macros, reason = "the harness shows what a failed test printed with it")]
    fn drop(&mut self) {
        if std::thread::panicking()
            && let Ok(Some(status)) = self.child.try_wait()
        {
            eprintln!("A process had ended with {status}, after saying:\n{}", self.output());
        }
    }
}

fn collect(stream: impl AsyncRead + Send + Unpin + 'static, output: &Arc<Mutex<String>>) -> JoinHandle<()> {
    let output = output.clone();
    tokio::spawn(async move {
        let mut lines = BufReader::new(stream).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            writeln!(output.lock().unwrap(), "{line}").unwrap();
        }
    })
}

impl Finished {
    pub async fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command.spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes()).await;
        let output = timeout(PATIENCE, child.wait_with_output()).await.expect("it did not exit").unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn succeeded(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn failed(&self, code: i32, cause: &str) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(code), ""), "{self:?}");
        assert_has(&self.stderr, cause);
    }
}

/// A figure from one of a process's files in `/proc`, unless it has ended.
pub fn kibibytes(pid: impl std::fmt::Display, file: &str, name: &str) -> Option<u32> {
    let figures = std::fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    let line = figures.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    line.trim().trim_end_matches(" kB").parse().ok()
}
