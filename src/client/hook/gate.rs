//! The edit gate: whether a tool may run.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::edit::{self, Question, Use};
use super::error::HookError;
use super::journal::Expected;
use super::receipts::{Courier, Work};
use super::repositories::Repositories;
use super::session::{Locked, Session};
use super::{Hook, TIMEOUT, blocking, run_of};
use crate::client::agent::{HookInput, ToolEffect};
use crate::client::project::Project;
use crate::client::{Board, Config, agent};

pub struct ApprovedEdit {
    board: Board,
    project: Project,
    config: Config,
    session: Session,
    used: Vec<Use>,
}

impl ApprovedEdit {
    pub async fn deliver_receipts(&self) {
        let Self { board, project, config, session, used } = self;
        for same in used.chunk_by(|one, other| (one.id, &one.repository) == (other.id, &other.repository)) {
            if let Use { id, repository: Some((repository, top)), .. } = &same[0] {
                let files = same.iter().filter_map(|used| used.file.as_ref()?.strip_prefix(top).ok()?.to_str());
                let files = &files.map(str::to_owned).collect::<Vec<_>>();
                Courier { board, project, config, session }.deliver(&Work { id: *id, repository, top, files }).await;
            }
        }
    }
}

impl Hook {
    /// Any error keeps the tool from running. `None` if it uses no approval that this hook follows.
    pub(super) async fn admit(&self, input: &Arc<HookInput>) -> Result<Option<ApprovedEdit>, HookError> {
        let (watch, strict, folder, tool) = (self.watch, self.strict, self.project.clone(), input.clone());
        // The file system can hang as well as stdin.
        let (project, questions) = blocking(move || {
            Ok::<_, HookError>(match agent::tool_effect(&tool)? {
                ToolEffect::Nothing | ToolEffect::Voter(_) => (None, Vec::new()),
                ToolEffect::Shell if watch && !strict => (None, Vec::new()),
                ToolEffect::Shell => (project(folder, &tool).ok(), vec![Question::default()]),
                ToolEffect::Unknown => (project(folder, &tool).ok(), vec![Question::unknown_files()]),
                ToolEffect::Edit(files) => {
                    let project = project(folder, &tool)?;
                    let questions = edit::questions(&project, tool.cwd(), &files)?;
                    (Some(project), questions)
                }
            })
        })
        .await??;
        if questions.is_empty() {
            return Ok(None);
        }
        // An approved edit goes through even if the watch will not hear of it.
        let session = watch.then(|| Session::open(project.as_ref(), input, &self.flags.fingerprint()).ok()).flatten();
        let config = match (&project, &session) {
            (Some(project), Some(session)) => session.config(project)?,
            (Some(project), None) => Config::read(&project.root)?,
            (None, _) => Config::default(),
        };
        let repositories = Repositories::new(project.as_ref(), self.flags.repository(&config));
        let board = self.flags.board(&config, TIMEOUT)?;
        let used = edit::ask(&board, &questions, run_of(input), repositories).await?;
        let Some((project, session)) = project.zip(session) else { return Ok(None) };
        let files = questions.iter().filter_map(Question::file);
        let files = files.map(|file| (file, (session.key.clone(), SystemTime::now())));
        let _ = Locked::update(session.folder.join("expected"), |expected: &mut Expected| expected.extend(files));
        let _ = session.update(|ledger| ledger.used.extend(used.iter().map(|used| used.id)));
        Ok((!used.is_empty()).then_some(ApprovedEdit { board, project, config, session, used }))
    }
}

pub fn project(folder: Option<PathBuf>, input: &HookInput) -> Result<Project, HookError> {
    let folder = folder.map(std::path::absolute).transpose()?.or_else(|| agent::start_folder(input));
    Ok(Project::around(&folder.ok_or(HookError::NoRoot)?)?)
}
