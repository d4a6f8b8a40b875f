//! `voter hook`: judges a tool before it runs and, when watching, a shell command after it has run.

mod claim;
mod command;
mod coverage;
mod edit;
mod error;
mod gate;
mod journal;
mod receipts;
mod repositories;
mod session;
mod watch;
mod wording;

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};

use super::agent::{self, HookOutput, Host};
use super::agent::{HookEvent, HookInput, ToolEffect};
use super::config::Flags;
use error::HookError;
use gate::project;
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

impl Hook {
    pub async fn run(&self) -> HookOutput {
        let deadline = Instant::now() + TIMEOUT;
        let input = &match within(deadline, async { Ok(HookInput::parse(&blocking(read_stdin).await??)?) }).await {
            Ok(input) => Arc::new(input),
            Err(error) => return Host::of(None).deny_tool(wording::refusal(error)),
        };
        let host = Host::of(Some(input));
        if input.event() == HookEvent::BeforeTool {
            match within(deadline, self.admit(input)).await {
                // Past the deadline of the verdict, since no approved edit should fail for the sake of its receipt.
                Ok(Some(edit)) => Box::pin(edit.deliver_receipts()).await,
                Ok(None) => {}
                Err(error) => return host.deny_tool(wording::refusal(error)),
            }
        } else {
            // If this fails, a denial says how to try again.
            let _ = within(deadline, self.claim(input)).await;
        }
        self.watch(host, input).await
    }

    async fn watch(&self, host: Host, input: &HookInput) -> HookOutput {
        let (event, called) = (input.event(), SystemTime::now());
        let is_shell = matches!(agent::tool_effect(input), Ok(ToolEffect::Shell));
        if !self.watch || !(is_shell || event == HookEvent::Stop) {
            return HookOutput::default();
        }
        let watched = within(Instant::now() + WATCH_TIMEOUT, async {
            let project = project(self.project.clone(), input)?;
            let session = Session::open(Some(&project), input, &self.flags.fingerprint())?;
            let watch = Watch { flags: &self.flags, project, session, input, called };
            match event {
                HookEvent::BeforeTool => watch.before_command().await.map(|()| None),
                HookEvent::AfterTool => watch.after_command().await,
                HookEvent::Stop => watch.stop().await,
                HookEvent::Other => Ok(None),
            }
        });
        match watched.await {
            Ok(Some(words)) if event == HookEvent::Stop => host.block_stop(words),
            Ok(Some(words)) => host.warn_after_tool(words),
            // A watch that cannot see must not take the shell away, or hold the agent.
            Err(error) if event != HookEvent::BeforeTool && is_first_notice(input, &error) => {
                host.notify(input, &wording::unwatched(&error))
            }
            Ok(None) | Err(_) => HookOutput::default(),
        }
    }
}

/// What the board calls the conversation.
fn run_of(input: &HookInput) -> Option<String> {
    input.run().map(session::key)
}

/// True once for each conversation and cause.
fn is_first_notice(input: &HookInput, cause: &HookError) -> bool {
    let name = format!("notice-{}", session::key(&format!("{:?} {cause}", input.run())));
    let marker = session::temporary_folder().map(|folder| File::create_new(folder.join(name)));
    !matches!(marker, Ok(Err(error)) if error.kind() == io::ErrorKind::AlreadyExists)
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
