//! `voter hook`: judges a tool before it runs and, when watching, a shell command after it has run.

mod command;
mod coverage;
mod gate;
mod invocation;
mod journal;
mod messages;
mod receipts;
mod runs;
mod session;
mod targets;
mod watch;

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::task::spawn_blocking;
use tokio::time::Instant;

use super::agent::{self, HookEvent, HookInput, HookOutput, HookRunner, ToolEffect};
pub use invocation::HookOptions;
use invocation::{Invocation, TIMEOUT, short_hash, with_deadline};
use session::AgentSession;

/// Git may take long in a large repository, but an agent ends a hook after 30 seconds.
const WATCH_TIMEOUT: Duration = Duration::from_secs(25);

pub async fn run(options: HookOptions) -> HookOutput {
    let deadline = Instant::now() + TIMEOUT;
    let invocation = match with_deadline(deadline, async { spawn_blocking(read_input).await? }).await {
        Ok(input) => Arc::new(Invocation { options, input }),
        Err(error) => return HookRunner::of(None).deny_tool(messages::unchecked(&error)),
    };
    let host = HookRunner::of(Some(&invocation.input));
    if invocation.input.event() == HookEvent::BeforeTool {
        let denial = Box::pin(gate::denial(&invocation, deadline)).await;
        if let Some(denial) = denial.unwrap_or_else(|error| Some(messages::unchecked(&error))) {
            return host.deny_tool(denial);
        }
    } else {
        // If this fails, a denial says how to try again.
        let _ = with_deadline(deadline, runs::report(&invocation)).await;
    }
    watch(host, &invocation).await
}

async fn watch(host: HookRunner, invocation: &Invocation) -> HookOutput {
    let (input, event, started) = (&invocation.input, invocation.input.event(), SystemTime::now());
    let is_shell = matches!(agent::tool_effect(input), Ok(ToolEffect::Shell));
    if !invocation.options.watch || !(is_shell || event == HookEvent::Stop) {
        return HookOutput::default();
    }
    let watched = with_deadline(Instant::now() + WATCH_TIMEOUT, async {
        let session = &AgentSession::open(invocation, invocation.project()?)?;
        match event {
            HookEvent::BeforeTool => watch::before_command(session, started).await.map(|()| None),
            HookEvent::AfterTool => watch::after_command(session, started).await,
            HookEvent::Stop => watch::stop(session, started).await,
            HookEvent::Other => Ok(None),
        }
    });
    match watched.await {
        Ok(Some(message)) if event == HookEvent::Stop => host.block_stop(message),
        Ok(Some(message)) => host.warn_after_tool(message),
        // A watch that cannot see must not take the shell away, or hold the agent.
        Err(error) if event != HookEvent::BeforeTool && is_first_notice(input, &error) => {
            host.notify(input, &messages::unwatched(&error))
        }
        Ok(None) | Err(_) => HookOutput::default(),
    }
}

/// True once for each conversation and cause.
fn is_first_notice(input: &HookInput, cause: &anyhow::Error) -> bool {
    let name = format!("notice-{}", short_hash(&format!("{:?} {cause}", input.run())));
    let marker = session::temporary_folder().map(|folder| File::create_new(folder.join(name)));
    !matches!(marker, Ok(Err(error)) if error.kind() == io::ErrorKind::AlreadyExists)
}

fn read_input() -> anyhow::Result<HookInput> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(HookInput::parse(&bytes)?)
}
