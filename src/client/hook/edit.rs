//! What the board is asked before a tool runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::error::HookError;
use super::repositories::Repositories;
use crate::api::results::EditCheck;
use crate::api::tools::Tool;
use crate::client::agent;
use crate::client::board::{Board, BoardError};
use crate::client::project::{Project, real, tidied};
use crate::client::receipts::Landing;
use crate::domain::{FilePath, ProposalId, configures_the_gate};
use crate::git::Checkout;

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
        paths.retain(|path| {
            !agent::is_own_note(path) && (tidy.starts_with(&project.root) || !is_scratch_file(project, path))
        });
        // Settings stay protected under their own name, wherever a link keeps them.
        paths.extend(gate_file(project, &tidy));
        questions.extend(paths.iter().map(|path| Question::about(path, &project.root_for(path))));
    }
    questions.sort();
    questions.dedup();
    Ok(questions)
}

/// In the system's temporary folder, and no part of a project, a repository, anybody's settings or the programs to run.
fn is_scratch_file(project: &Project, path: &Path) -> bool {
    let is_in = |folder: &Path| real(folder).is_ok_and(|folder| path.starts_with(folder));
    // There `TMPDIR` is each user's own, and agents write to the shared one.
    let is_temporary = is_in(&std::env::temp_dir()) || (cfg!(target_os = "macos") && is_in(Path::new("/tmp")));
    if !is_temporary {
        return false;
    }
    let temporary = real(&std::env::temp_dir()).unwrap_or_default();
    let programs = std::env::var_os("PATH").unwrap_or_default();
    let settings = agent::HOME_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from);
    let mut kept = settings.chain(std::env::split_paths(&programs)).chain(super::session::temporary_folder().ok());
    let is_bare_repository = |folder: &Path| folder.join("HEAD").is_file() && folder.join("objects").is_dir();
    !path.starts_with(&project.root)
        && !kept.any(|folder| folder.is_absolute() && !temporary.starts_with(&folder) && is_in(&folder))
        && Checkout::around(path).next().is_none()
        && !path.ancestors().any(is_bare_repository)
        && !FilePath::new(&path.to_string_lossy()).may_configure_an_agent()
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

/// The approvals that cover the files.
pub async fn ask(
    board: &Board,
    questions: &[Question],
    run: Option<String>,
    mut repositories: Repositories<'_>,
) -> Result<Vec<Use>, HookError> {
    let (mut used, mut landings) = (Vec::new(), BTreeMap::new());
    for question in questions {
        let mut arguments = json!(question);
        arguments["run"] = run.clone().into();
        let (name, top) = repositories.locate(question.file().as_deref()).await;
        if let Some(name) = &name {
            arguments["repository"] = name.as_str().into();
            arguments["repository_root"] = top.as_ref().map(|top| top.to_string_lossy().into_owned()).into();
        }
        // Git works while the board does, as every edit waits for both.
        let (answer, ()) = tokio::join!(check(board, &arguments), async {
            if let Some(top) = top.as_ref().filter(|top| !landings.contains_key(*top)) {
                landings.insert(top.clone(), Landing::at(top).await);
            }
        });
        let answer = match top.as_ref().and_then(|top| landings[top].as_ref()) {
            Some(landing) => reconsider(board, landing, arguments, answer?).await?,
            None => answer?,
        };
        if !answer.allowed {
            return Err(HookError::Denied(answer.next_step));
        }
        let id = answer.proposal_id.filter(|_| *question != Question::default());
        used.extend(id.map(|id| Use { id, file: question.file(), repository: name.zip(top) }));
    }
    Ok(used)
}

/// The board cannot see that a receipt has landed, which ends its approval, or that a recorded plan's has not.
async fn reconsider(
    board: &Board,
    landing: &Landing,
    mut arguments: Value,
    mut answer: EditCheck,
) -> Result<EditCheck, HookError> {
    while let Some(receipt) = &answer.receipt
        && !landing.report(board, &[receipt]).await?.is_empty()
    {
        answer = check(board, &arguments).await?;
    }
    let on_branch = if answer.allowed { Vec::new() } else { landing.on_branch().await.unwrap_or_default() };
    if on_branch.is_empty() {
        return Ok(answer);
    }
    arguments["on_branch"] = json!(on_branch);
    Ok(check(board, &arguments).await?)
}

async fn check(board: &Board, arguments: &Value) -> Result<EditCheck, BoardError> {
    board.call(Tool::CheckEdit.into(), arguments).await
}
