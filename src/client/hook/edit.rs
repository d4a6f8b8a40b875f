//! What the board is asked before a tool runs.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::error::HookError;
use super::repositories::Repositories;
use crate::api::results::EditCheck;
use crate::client::agent::is_scratch_file;
use crate::client::board::{Board, BoardError};
use crate::client::project::{Project, real, tidied};
use crate::domain::{ProposalId, configures_the_gate};

/// Arguments of `voter_check_edit`. With none, it asks for any approval.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Question {
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    root: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unknown_files: bool,
}

impl Question {
    pub fn unknown_files() -> Self {
        Self { unknown_files: true, ..Self::default() }
    }

    pub fn file(&self) -> Option<PathBuf> {
        self.path.as_ref().map(PathBuf::from)
    }

    fn about(path: &Path, root: &Path) -> Self {
        let text = |path: &Path| Some(path.to_string_lossy().into_owned());
        Self { path: text(path), root: text(root), unknown_files: false }
    }
}

/// One for each file that the edit could really touch.
pub fn questions(project: &Project, cwd: Option<&str>, files: &[PathBuf]) -> Result<Vec<Question>, HookError> {
    let mut questions = Vec::new();
    for file in files {
        if project.root.is_relative() {
            questions.push(Question::about(file, &project.root));
            continue;
        }
        let follow = |path: &Path| real(path).map_err(|error| HookError::Path(file.clone(), error));
        let named = project.root.join(cwd.unwrap_or_default()).join(file);
        // `link/../file` is one file to the system, and another to a tool that tidies the path first.
        let tidy = tidied(&named);
        let mut paths = vec![follow(&named)?, follow(&tidy)?];
        // Some tools take `~` for the home folder.
        if let (Ok(below), Some(home)) = (file.strip_prefix("~"), dirs::home_dir()) {
            paths.push(follow(&home.join(below))?);
        }
        paths.retain(|path| !is_scratch_file(path));
        // Settings stay protected under their own name, wherever a link keeps them.
        paths.extend(gate_file(project, &tidy));
        questions.extend(paths.iter().map(|path| Question::about(path, &project.root_for(path))));
    }
    questions.sort();
    questions.dedup();
    Ok(questions)
}

/// `path` with no links down to the project's root, if from there on it names one of the gate's settings.
fn gate_file(project: &Project, path: &Path) -> Option<PathBuf> {
    path.ancestors().skip(1).find_map(|folder| {
        let (below, folder) = (path.strip_prefix(folder).ok()?, real(folder).ok()?);
        (configures_the_gate(below.to_str()?) && folder == project.root_for(&folder)).then(|| folder.join(below))
    })
}

/// An approval that covers a file, with the name and the top of that file's repository.
pub struct Use {
    pub id: ProposalId,
    pub file: Option<PathBuf>,
    pub repository: Option<(String, PathBuf)>,
}

/// The approvals that cover the files, or the reason for the first denial.
pub async fn ask(
    board: &Board,
    questions: &[Question],
    mut repositories: Repositories<'_>,
) -> Result<Result<Vec<Use>, String>, BoardError> {
    let mut used = Vec::new();
    for question in questions {
        let mut arguments = json!(question);
        let (name, top) = repositories.locate(question.file().as_deref()).await;
        if let Some(name) = &name {
            arguments["repository"] = name.as_str().into();
            arguments["repository_root"] = top.as_ref().map(|top| top.to_string_lossy().into_owned()).into();
        }
        let answer: EditCheck = board.call("voter_check_edit", &arguments).await?;
        if !answer.allowed {
            return Ok(Err(answer.next_step));
        }
        let id = answer.proposal_id.filter(|_| *question != Question::default());
        used.extend(id.map(|id| Use { id, file: question.file(), repository: name.zip(top) }));
    }
    Ok(Ok(used))
}
