//! A shell command, and how likely it is to have written a file. That only picks one among commands that ran at once.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::invocation::short_hash;
use super::session::AgentSession;

#[rustfmt::skip]
const READERS: [&str; 22] = [
    "cat", "cd", "cut", "diff", "echo", "file", "find", "grep", "head", "ls", "nl", "pwd", "rg", "sed -n", "sleep", "tail",
    "wc", "git blame", "git diff", "git log", "git show", "git status",
];
const WRITERS: [&str; 7] = ["cp", "mv", "rm", "tee", "touch", "-i", "--write"];

#[derive(Clone, Serialize, Deserialize)]
pub struct ShellCommand {
    pub session: String,
    pub id: String,
    pub turn: Option<String>,
    pub began: SystemTime,
    /// Until a hook follows it, the user may have refused it.
    pub has_run: bool,
    /// It runs in the background, and is watched until the turn ends.
    #[serde(rename = "goes_on")]
    pub is_background: bool,
    pub only_reads: bool,
    /// If it plainly writes, the hashes of the files' names in it. Its text may hold a secret.
    pub targets: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Likelihood {
    Reads,
    MayWrite,
    WritesIt,
}

impl ShellCommand {
    pub fn new(session: &AgentSession) -> Self {
        let input = &session.invocation.input;
        let text = &input.command().replace("2>&1", "").replace(">/dev/null", "").replace("> /dev/null", "");
        let reads = |part: &str| READERS.iter().any(|it| format!("{part} ").starts_with(&format!("{it} ")));
        let writes = text.contains('>') || words(text).any(|word| WRITERS.contains(&word));
        let is_plain = !text.is_empty() && !["`", "$(", "-exec", "-delete", ">"].iter().any(|sign| text.contains(sign));
        let only_reads =
            is_plain && text.split([';', '&', '|', '\n']).map(str::trim).all(|it| it.is_empty() || reads(it));
        let (id, turn) =
            (short_hash(&[&session.key, input.tool_use_id().unwrap_or(text)].concat()), input.turn_id.clone());
        let (session, began, is_background) =
            (session.key.clone(), SystemTime::now(), input.runs_in_background() && !only_reads);
        let targets = words(text).filter(|_| writes).map(name_hash).collect();
        Self { session, id, turn, began, has_run: false, is_background, only_reads, targets }
    }

    pub fn likelihood(&self, file: &str) -> Likelihood {
        match self.targets.contains(&name_hash(file)) {
            _ if self.only_reads => Likelihood::Reads,
            false => Likelihood::MayWrite,
            true => Likelihood::WritesIt,
        }
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || "'\";&|<>()".contains(it)).filter(|word| !word.is_empty()).take(200)
}

fn name_hash(path: &str) -> String {
    short_hash(path.rsplit('/').next().unwrap_or(path))
}
