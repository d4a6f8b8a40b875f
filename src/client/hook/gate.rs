//! The edit gate: whether a tool may run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::Instant;

use super::invocation::{Invocation, TIMEOUT, with_deadline};
use super::journal;
use super::receipts::{self, ApprovedFiles};
use super::session::AgentSession;
use super::targets::targets;
use crate::api::results::EditCheck;
use crate::api::tools::Tool;
use crate::client::agent::{self, ToolEffect};
use crate::client::config::checkout_name;
use crate::client::project::Project;
use crate::client::receipts::Upstream;
use crate::client::{BoardClient, Config};

/// What needs an approval.
enum Check {
    File(PathBuf),
    UnknownFiles,
    /// Any approval allows it.
    Command,
}

/// The board's words, if it denies the tool. An error keeps the tool from running too.
pub async fn denial(invocation: &Arc<Invocation>, deadline: Instant) -> Result<Option<String>> {
    // The file system can hang as well as stdin.
    let found = spawn_blocking({
        let invocation = invocation.clone();
        move || checks(&invocation)
    });
    let (project, checks) = with_deadline(deadline, async { found.await? }).await?;
    if checks.is_empty() {
        return Ok(None);
    }
    // An approved edit goes through even if the watch will not hear of it.
    let session =
        project.clone().filter(|_| invocation.options.watch).and_then(|it| AgentSession::open(invocation, it).ok());
    let config = &match (&session, &project) {
        (Some(session), _) => session.config()?,
        (None, Some(project)) => Config::read(&project.root)?,
        (None, None) => Config::default(),
    };
    let (board, given_name) =
        (&invocation.options.flags.board(config, TIMEOUT)?, invocation.options.flags.repository(config));
    let mut gate = Gate {
        board,
        session: session.as_ref(),
        project: project.as_ref(),
        given_name,
        names: BTreeMap::new(),
        upstreams: BTreeMap::new(),
    };
    let (mut ids, mut approved) = (Vec::new(), Vec::<ApprovedFiles>::new());
    for check in &checks {
        let (answer, repository) = with_deadline(deadline, gate.ask(check, invocation.run())).await?;
        if !answer.allowed {
            return Ok(Some(answer.next_step));
        }
        let Some(id) = answer.proposal_id.filter(|_| !matches!(check, Check::Command)) else { continue };
        ids.push(id);
        let Some((repository, top)) = repository else { continue };
        let file = check.file().and_then(|file| Some(file.strip_prefix(&top).ok()?.to_str()?.to_owned()));
        match approved.last_mut() {
            Some(last) if last.id == id && last.top == top => last.files.extend(file),
            _ => approved.push(ApprovedFiles { id, repository, top, files: file.into_iter().collect() }),
        }
    }
    let Some(session) = &session else { return Ok(None) };
    let _ = journal::expect_writes(session, checks.iter().filter_map(Check::file));
    let _ = session.update(|state| state.used.extend(ids));
    // With no deadline, since no approved edit should fail for the sake of its receipt.
    for approved in approved {
        Box::pin(receipts::stage(session, config, board, approved)).await;
    }
    Ok(None)
}

fn checks(invocation: &Invocation) -> Result<(Option<Project>, Vec<Check>)> {
    Ok(match agent::tool_effect(&invocation.input)? {
        ToolEffect::Nothing | ToolEffect::Voter(_) => (None, Vec::new()),
        ToolEffect::Shell if invocation.options.watch && !invocation.options.strict => (None, Vec::new()),
        ToolEffect::Shell => (invocation.project().ok(), vec![Check::Command]),
        ToolEffect::Unknown => (invocation.project().ok(), vec![Check::UnknownFiles]),
        ToolEffect::Edit(files) => {
            let project = invocation.project()?;
            let files = targets(&project, invocation.input.cwd(), files)?;
            (Some(project), files.into_iter().map(Check::File).collect())
        }
    })
}

impl Check {
    fn file(&self) -> Option<&Path> {
        if let Self::File(file) = self { Some(file) } else { None }
    }
}

struct Gate<'a> {
    board: &'a BoardClient,
    session: Option<&'a AgentSession<'a>>,
    project: Option<&'a Project>,
    /// That of the project's own repository.
    given_name: Option<&'a str>,
    /// By their common folders and by their tops, so that git runs once for each.
    names: BTreeMap<PathBuf, Option<String>>,
    upstreams: BTreeMap<PathBuf, Option<Upstream>>,
}

impl Gate<'_> {
    /// With the name and the top of the repository that it is about.
    async fn ask(&mut self, check: &Check, run: Option<String>) -> Result<(EditCheck, Option<(String, PathBuf)>)> {
        let (file, (name, top)) = (check.file(), self.locate(check.file()).await);
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let arguments = json!({
            "path": file.map(text),
            "root": file.zip(self.project).map(|(file, project)| text(&project.root_for(file))),
            "unknown_files": matches!(check, Check::UnknownFiles).then_some(true),
            "repository": name,
            "repository_root": name.as_ref().and(top.as_deref()).map(text),
            "run": run,
        });
        // Git works while the board does, as every edit waits for both. Starting it blocks, so it gets a thread.
        let (answer, discovered) = tokio::join!(self.board.call(Tool::CheckEdit, &arguments), async {
            if let Some(top) = top.as_ref().filter(|top| !self.upstreams.contains_key(*top)) {
                let (runtime, folder) = (Handle::current(), top.clone());
                let upstream = spawn_blocking(move || runtime.block_on(Upstream::discover(&folder))).await?;
                self.upstreams.insert(top.clone(), upstream);
            }
            anyhow::Ok(())
        });
        discovered?;
        let answer = match top.as_ref().and_then(|top| self.upstreams[top].as_ref()) {
            Some(upstream) => self.recheck(upstream, arguments, answer?).await?,
            None => answer?,
        };
        Ok((answer, name.zip(top)))
    }

    /// The name and the top of the innermost repository that holds `file`, or else of the project's.
    /// Given no name, the board goes by the names of folders.
    async fn locate(&mut self, file: Option<&Path>) -> (Option<String>, Option<PathBuf>) {
        let own = self.project.and_then(|project| project.checkout.as_ref());
        let found = file.filter(|file| file.is_absolute()).and_then(|file| self.project?.checkout_of(file));
        let Some(checkout) = found.as_ref().or(own) else { return (self.given_name.map(str::to_owned), None) };
        let name = match (self.given_name, self.names.get(&checkout.common_dir)) {
            (Some(given), _) if own.is_some_and(|own| own.common_dir == checkout.common_dir) => Some(given.to_owned()),
            (_, Some(known)) => known.clone(),
            (_, None) => checkout_name(checkout).await.ok(),
        };
        self.names.insert(checkout.common_dir.clone(), name.clone());
        (name, Some(checkout.top.clone()))
    }

    /// The board cannot see that a receipt has landed, which ends its approval, or that a recorded plan's has not.
    async fn recheck(&self, upstream: &Upstream, mut arguments: Value, mut answer: EditCheck) -> Result<EditCheck> {
        while self.record_if_landed(upstream, answer.receipt.as_ref()).await? {
            answer = self.board.call(Tool::CheckEdit, &arguments).await?;
        }
        let on_branch =
            if answer.allowed { Vec::new() } else { upstream.unlanded_receipts().await.unwrap_or_default() };
        if on_branch.is_empty() {
            return Ok(answer);
        }
        arguments["on_branch"] = json!(on_branch);
        Ok(self.board.call(Tool::CheckEdit, &arguments).await?)
    }

    /// One edit after another asks the same, and a commit never changes, so git answers only the first.
    async fn record_if_landed(&self, upstream: &Upstream, receipt: Option<&String>) -> Result<bool> {
        let Some(question) = upstream.commit.clone().zip(receipt.cloned()) else { return Ok(false) };
        let known = self.session.and_then(|session| session.update(|state| state.unlanded.clone()).ok()?);
        if known.as_ref() == Some(&question) {
            return Ok(false);
        }
        let has_landed = !upstream.record_landed(self.board, slice::from_ref(&question.1)).await?.is_empty();
        if let Some(session) = self.session.filter(|_| !has_landed) {
            let _ = session.update(|state| state.unlanded = Some(question));
        }
        Ok(has_landed)
    }
}
