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
use crate::client::input::{Action, Input};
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
    pub(super) async fn admit(&self, input: &Arc<Input>) -> Result<Option<ApprovedEdit>, HookError> {
        let (watch, strict, folder, tool) = (self.watch, self.strict, self.project.clone(), input.clone());
        // The file system can hang as well as stdin.
        let (project, questions) = blocking(move || {
            Ok::<_, HookError>(match agent::action(&tool)? {
                Action::Nothing | Action::Own(_) => (None, Vec::new()),
                Action::Shell if watch && !strict => (None, Vec::new()),
                Action::Shell => (project(folder, watch, &tool).ok(), vec![Question::default()]),
                Action::Unknown => (project(folder, watch, &tool).ok(), vec![Question::unknown_files()]),
                Action::Edit(files) => {
                    let project = project(folder, watch, &tool)?;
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
            (Some(project), None) => Config::of(project)?,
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

/// Settings without `--watch` keep the root that they have always had.
pub fn project(folder: Option<PathBuf>, watch: bool, input: &Input) -> Result<Project, HookError> {
    Ok(match folder {
        Some(folder) => Project::around(&std::path::absolute(folder)?)?,
        None if watch => Project::around(&agent::start_folder(input).ok_or(HookError::NoRoot)?)?,
        None => Project::at(&agent::start_folder(input).ok_or(HookError::NoRoot)?)?,
    })
}
