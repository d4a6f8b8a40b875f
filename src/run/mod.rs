//! `voter run`: keeps `serve` and `resolve` alive, and a private PostgreSQL if no database is given.

mod keep_alive;
mod postgres;
mod process;

use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use anyhow::Context;
use rustix::process::Signal;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use keep_alive::{Ending, keep_alive};
use postgres::Postgres;
pub use postgres::private_database_url;
use process::{Process, Signals};

/// A child that exits with this code (`EX_CONFIG`) has printed why a restart would not help.
pub const EXIT_BAD_SETTING: u8 = 78;

/// Orphans are killed outright, as the next `voter run` needs their port at once.
const SERVICE_SIGNALS: Signals = Signals { stop: Signal::TERM, orphaned: Signal::KILL };

/// What to supervise.
pub struct Plan {
    /// With none, a private PostgreSQL is started in `data_dir`.
    pub database_url: Option<String>,
    pub data_dir: Option<PathBuf>,
    /// Given to both children as environment variables, since any user can read arguments.
    pub settings: Vec<(&'static str, String)>,
}

/// Runs until SIGTERM, SIGINT or a child's [`EXIT_BAD_SETTING`], and returns once every child is gone.
///
/// Await it on the main thread: the children die with the thread that spawned them.
///
/// # Errors
///
/// If the private PostgreSQL cannot be started.
pub async fn supervise(plan: Plan) -> anyhow::Result<ExitCode> {
    let stop = stop_on_signal()?;
    if let Some(url) = &plan.database_url {
        return run_services(url, &plan.settings, &stop).await;
    }

    let claim = Postgres::claim(plan.data_dir.as_deref());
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
        run_services(&postgres.url(), &plan.settings, &stop).await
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
    settings: &[(&'static str, String)],
    stop: &CancellationToken,
) -> anyhow::Result<ExitCode> {
    // Asked once: Linux no longer gives a usable answer after the file has been replaced.
    let program = std::env::current_exe().context("cannot find the voter program itself")?;
    let service = async |name| {
        let start = async || {
            let mut command = Command::new(&program);
            command.arg(name).envs(settings.iter().cloned()).env("DATABASE_URL", database_url).stdin(Stdio::null());
            Process::spawn(command, SERVICE_SIGNALS)
        };
        let ending = keep_alive(name, start, stop).await;
        stop.cancel();
        ending
    };
    Ok(match tokio::join!(service("serve"), service("resolve")) {
        (Ending::Stopped, Ending::Stopped) => ExitCode::SUCCESS,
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
