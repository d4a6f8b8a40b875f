//! What the hook tells the model.

use std::collections::BTreeSet;

use anyhow::Error;

use crate::domain::ProposalId;
use crate::domain::patch::name_bytes;

const MAX_FILES: usize = 20;
const MAX_NAME_CHARS: usize = 200;

const HOW_TO_FIX: &str = "Either put them back with a shell command, keeping any work that was in them before, or call \
    voter_propose_change with these files in paths and wait for APPROVED. To have the finished diff reviewed, run \
    `voter propose -m PROMPT` instead. If the change is not yours, leave it and tell the user.";

pub fn unchecked(error: &Error) -> String {
    format!("the edit is blocked, as it could not be checked ({error}). If this lasts, tell the user.")
}

pub fn unwatched(error: &Error) -> String {
    format!("Voter: the shell is not watched, as {error}. Changes that commands make still need the team's approval.")
}

pub fn after_command(files: &[String], failure: Option<Error>) -> String {
    let files = list(files);
    match failure {
        None => {
            format!("while it ran, files changed that no approval covers: {files}. The team was told. {HOW_TO_FIX}")
        }
        Some(error) => format!(
            "the command ran, and changed {files}. That could not be checked ({error}). Put back what the team has not \
             approved. If this lasts, tell the user."
        ),
    }
}

pub fn unfinished(files: &[String], unrecorded: &BTreeSet<ProposalId>, failure: Option<&Error>) -> String {
    let mut parts = vec!["before you end your turn:".to_owned()];
    if !files.is_empty() {
        parts.push(format!("No approval covers your changes to {}. {HOW_TO_FIX}", list(files)));
    }
    if !unrecorded.is_empty() {
        let ids: Vec<_> = unrecorded.iter().take(MAX_FILES).map(|id| format!("#{id}")).collect();
        parts.push(format!(
            "Your work under proposal {} is not recorded. Call voter_record_change if it is done, or undo it and call \
             voter_report_failure. If more is to come, say so to the user.",
            ids.join(", ")
        ));
    }
    parts.extend(failure.map(|error| format!("The board could not confirm this ({error}).")));
    parts.join("\n")
}

/// Names are quoted, so that none can pass for words of ours.
fn list(files: &[String]) -> String {
    let more = files.len().saturating_sub(MAX_FILES);
    let quoted = |file: &String| {
        format!("{:?}", String::from_utf8_lossy(&name_bytes(file)).chars().take(MAX_NAME_CHARS).collect::<String>())
    };
    let names = files.iter().take(MAX_FILES).map(quoted).collect::<Vec<_>>().join(", ");
    if more == 0 { names } else { format!("{names} and {more} more, which `git status` or `git log` shows") }
}
