//! `voter hook`: judges a tool before it runs and, when watching, a shell command after it has run.

mod edit;
mod error;
mod ledger;
mod receipts;
mod repositories;
mod session;
mod watch;
mod wording;

use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};

use super::agent;
use super::board::Board;
use super::config::{Config, Flags};
use super::input::{Action, Event, Input};
use super::project::Project;
use edit::{Question, Use};
use error::HookError;
use receipts::{Courier, Work};
use repositories::Repositories;
use session::Session;
use watch::Watch;

/// For a verdict on an edit, and for any one request.
const TIMEOUT: Duration = Duration::from_secs(4);
/// Git may take long in a large repository, but an agent ends a hook after 30 seconds.
const WATCH_TIMEOUT: Duration = Duration::from_secs(25);

pub struct Hook {
    pub flags: Flags,
    pub watch: bool,
    pub strict: bool,
    pub project: Option<PathBuf>,
}

pub enum Outcome {
    Pass,
    /// Passes, with JSON for stdout.
    Notice(serde_json::Value),
    /// Blocks a tool, or holds the agent, with words for the model.
    Block(String),
}

struct ApprovedEdit {
    board: Board,
    project: Project,
    config: Config,
    session: Session,
    used: Vec<Use>,
}

impl ApprovedEdit {
    async fn deliver_receipts(&self) {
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
    pub async fn run(&self) -> Outcome {
        let deadline = Instant::now() + TIMEOUT;
        let judged = within(deadline, async {
            let input = Input::parse(&blocking(read_stdin).await??)?;
            match input.event() {
                Event::BeforeTool => self.before_tool(input).await,
                _ => Ok(Ok((input, None))),
            }
        });
        match judged.await {
            Ok(Ok((_, Some(edit)))) => {
                // Past the deadline of the verdict, since no approved edit should fail for the sake of its receipt.
                Box::pin(edit.deliver_receipts()).await;
                Outcome::Pass
            }
            Ok(Ok((input, None))) if self.watch => self.watch(&input).await,
            Ok(Ok(_)) => Outcome::Pass,
            Ok(Err(denial)) => Outcome::Block(denial),
            Err(error) => Outcome::Block(wording::unchecked_edit(&error)),
        }
    }

    /// Hands the input back if the tool may run, or else gives the board's reason.
    async fn before_tool(&self, input: Input) -> Result<Result<(Input, Option<ApprovedEdit>), String>, HookError> {
        let (watch, strict, folder) = (self.watch, self.strict, self.project.clone());
        // The file system can hang as well as stdin.
        let (input, project, questions) = blocking(move || {
            let (project, questions) = match agent::action(&input)? {
                Action::Nothing => (None, Vec::new()),
                Action::Shell if watch && !strict => (None, Vec::new()),
                Action::Shell => (project(folder, watch, &input).ok(), vec![Question::default()]),
                Action::Unknown => (project(folder, watch, &input).ok(), vec![Question::unknown_files()]),
                Action::Edit(files) => {
                    let project = project(folder, watch, &input)?;
                    let questions = edit::questions(&project, input.cwd(), &files)?;
                    (Some(project), questions)
                }
            };
            Ok::<_, HookError>((input, project, questions))
        })
        .await??;
        if questions.is_empty() {
            return Ok(Ok((input, None)));
        }
        // An approved edit goes through even if the watch will not hear of it.
        let session =
            self.watch.then(|| Session::open(project.as_ref(), &input, &self.flags.fingerprint()).ok()).flatten();
        let config = match (&project, &session) {
            (Some(project), Some(session)) => session.config(project)?,
            (Some(project), None) => Config::of(project)?,
            (None, _) => Config::default(),
        };
        let repositories = Repositories::new(project.as_ref(), self.flags.repository(&config));
        let board = self.flags.board(&config, TIMEOUT)?;
        let used = match edit::ask(&board, &questions, repositories).await? {
            Ok(used) => used,
            Err(denial) => return Ok(Err(denial)),
        };
        if let Some(session) = &session {
            let _ = session.update(|ledger| {
                ledger.used.extend(used.iter().map(|used| used.id));
                ledger.begin_tool(questions.iter().filter_map(Question::file));
            });
        }
        let edit = project.zip(session).filter(|_| !used.is_empty());
        Ok(Ok((input, edit.map(|(project, session)| ApprovedEdit { board, project, config, session, used }))))
    }

    async fn watch(&self, input: &Input) -> Outcome {
        let event = input.event();
        let is_shell = matches!(agent::action(input), Ok(Action::Shell));
        if !(is_shell || (event == Event::Stop && !input.stop_hook_active)) {
            return Outcome::Pass;
        }
        let watched = within(Instant::now() + WATCH_TIMEOUT, async {
            let project = project(self.project.clone(), true, input)?;
            let session = Session::open(Some(&project), input, &self.flags.fingerprint())?;
            let watch = Watch { flags: &self.flags, project, session, input };
            match event {
                Event::BeforeTool => watch.before_command().await.map(|()| None),
                Event::AfterTool => watch.after_command().await,
                Event::Stop => watch.stop().await,
                Event::Other => Ok(None),
            }
        });
        match watched.await {
            Ok(Some(words)) => Outcome::Block(words),
            // A watch that cannot see must not take the shell away, or hold the agent.
            Err(error) if event == Event::AfterTool && session::is_first_notice(input, &error.to_string()) => {
                let words = wording::unwatched(&error);
                let context = json!({ "hookEventName": input.event, "additionalContext": words });
                Outcome::Notice(json!({ "systemMessage": words, "hookSpecificOutput": context }))
            }
            Ok(None) | Err(_) => Outcome::Pass,
        }
    }
}

/// Settings without `--watch` keep the root that they have always had.
fn project(folder: Option<PathBuf>, watch: bool, input: &Input) -> Result<Project, HookError> {
    Ok(match folder {
        Some(folder) => Project::around(&std::path::absolute(folder)?)?,
        None if watch => Project::around(&agent::start_folder(input).ok_or(HookError::NoRoot)?)?,
        None => Project::at(&agent::start_folder(input).ok_or(HookError::NoRoot)?)?,
    })
}

fn read_stdin() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    Ok(spawn_blocking(work).await?)
}

async fn within<T>(deadline: Instant, work: impl Future<Output = Result<T, HookError>>) -> Result<T, HookError> {
    timeout_at(deadline, Box::pin(work)).await.unwrap_or(Err(HookError::Timeout))
}
