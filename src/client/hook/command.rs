//! A shell command, and how likely it is to have written a file. That only picks one among commands that ran at once.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::session::{Session, key};
use crate::client::input::Input;

#[rustfmt::skip]
const READERS: [&str; 22] = [
    "cat", "cd", "cut", "diff", "echo", "file", "find", "grep", "head", "ls", "nl", "pwd", "rg", "sed -n", "sleep", "tail",
    "wc", "git blame", "git diff", "git log", "git show", "git status",
];

#[derive(Serialize, Deserialize)]
pub struct Command {
    pub session: String,
    pub id: String,
    pub turn: Option<String>,
    pub began: SystemTime,
    /// Until a hook follows it, the user may have refused it.
    pub has_run: bool,
    /// It runs in the background, and is watched until the turn ends.
    pub goes_on: bool,
    only_reads: bool,
    /// The keys of its words, as its text may hold a secret.
    words: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Likelihood {
    Reads,
    MayWrite,
    NamesIt,
}

impl Command {
    pub fn new(session: &Session, input: &Input) -> Self {
        let text = input.command();
        let reads =
            |part: &str| part.is_empty() || READERS.iter().any(|it| format!("{part} ").starts_with(&format!("{it} ")));
        let quiet = text.replace("2>/dev/null", "").replace("2>&1", "").replace(">/dev/null", "");
        let only_reads = ![">", "`", "$(", "-exec", "-delete"].iter().any(|sign| quiet.contains(sign))
            && !text.is_empty()
            && quiet.split([';', '&', '|', '\n']).map(str::trim).all(reads);
        let words = text.split(|letter: char| letter.is_whitespace() || "/'\";&|<>()".contains(letter));
        Self {
            session: session.key.clone(),
            id: key(&[&session.key, input.tool_use_id().unwrap_or(text)].concat()),
            turn: input.turn_id.clone(),
            began: SystemTime::now(),
            has_run: false,
            goes_on: input.runs_in_background() && !only_reads,
            only_reads,
            words: words.filter(|word| !word.is_empty()).take(200).map(key).collect(),
        }
    }

    pub fn likelihood(&self, file: &str) -> Likelihood {
        match self.words.contains(&key(file.rsplit('/').next().unwrap_or(file))) {
            _ if self.only_reads => Likelihood::Reads,
            false => Likelihood::MayWrite,
            true => Likelihood::NamesIt,
        }
    }
}
