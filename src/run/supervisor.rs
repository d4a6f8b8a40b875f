//! Starting the children, and stopping them in order.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;
use rustix::process::Signal;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::keep_alive::{Exit, keep_alive};
use super::postgres::Postgres;
use super::process::{EXIT_BAD_SETTING, Process, Signals};

/// Tells `serve` and `resolve` that their stdin is a socket between the two.
pub const SUPERVISED: &str = "VOTER_SUPERVISED";

/// Orphans are killed outright, as the next `voter run` needs their port at once.
const SERVICE_SIGNALS: Signals = Signals { stop: Signal::TERM, orphaned: Signal::KILL };

/// Runs until SIGTERM, SIGINT or a child's [`EXIT_BAD_SETTING`], and returns once every child is gone.
///
/// With no `database_url`, a private PostgreSQL is started in `data_dir`. The children get their `settings` as
/// variables, since any user can read arguments.
///
/// Await it on the main thread: the children die with the thread that spawned them.
///
/// # Errors
///
/// If the private PostgreSQL cannot be started.
pub async fn supervise(
    database_url: Option<&str>,
    data_dir: Option<&Path>,
    settings: &[(OsString, OsString)],
) -> anyhow::Result<ExitCode> {
    let stop = stop_on_signal()?;
    if let Some(url) = database_url {
        return run_services(url, settings, &stop).await;
    }

    let claim = Postgres::claim(data_dir);
    let Some(postgres) = stop.run_until_cancelled(claim).await.transpose()? else {
        return Ok(ExitCode::SUCCESS);
    };
    let Some(server) = postgres.start(&stop).await? else {
        return Ok(ExitCode::SUCCESS);
    };

    // The database goes last, so that the services can finish their writes.
    let services_gone = CancellationToken::new();
    let services = async {
        let _guard = services_gone.drop_guard_ref();
        run_services(&postgres.url(), settings, &stop).await
    };
    let mut first = Some(server);
    let next_server = async || match first.take() {
        Some(server) => Ok(server),
        None => postgres.spawn().await,
    };
    let database = keep_alive("postgres", next_server, &services_gone);
    tokio::join!(services, database).0
}

async fn run_services(
    database_url: &str,
    settings: &[(OsString, OsString)],
    stop: &CancellationToken,
) -> anyhow::Result<ExitCode> {
    // Asked once: Linux no longer gives a usable answer after the file has been replaced.
    let program = std::env::current_exe().context("cannot find the voter program itself")?;
    // Held here, so that a message waits for a `resolve` that is being restarted.
    let (from_serve, to_resolve) = UnixDatagram::pair().context("cannot make a socket")?;
    let service = async |name, socket: UnixDatagram| {
        let start = async || {
            let mut command = Command::new(&program);
            command.arg(name).envs(settings.iter().cloned()).env("DATABASE_URL", database_url);
            command.env(SUPERVISED, "1").stdin(OwnedFd::from(socket.try_clone()?));
            Process::spawn(command, SERVICE_SIGNALS)
        };
        let ending = keep_alive(name, start, stop).await;
        stop.cancel();
        ending
    };
    Ok(match tokio::join!(service("serve", from_serve), service("resolve", to_resolve)) {
        (Exit::Stopped, Exit::Stopped) => ExitCode::SUCCESS,
        _ => ExitCode::from(EXIT_BAD_SETTING),
    })
}

pub fn stop_on_signal() -> anyhow::Result<CancellationToken> {
    let mut terminate = signal(SignalKind::terminate()).context("cannot listen for SIGTERM")?;
    let mut interrupt = signal(SignalKind::interrupt()).context("cannot listen for SIGINT")?;
    let stop = CancellationToken::new();
    let trigger = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        trigger.cancel();
    });
    Ok(stop)
}
