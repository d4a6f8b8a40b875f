//! Arguments and printing.

mod csv_cell;
mod erase;
mod export;
mod hook;
mod init;
mod logging;
mod login;
mod mcp;
mod member;
mod policy;
mod propose;
mod receipt;
mod record;
mod remote;
mod repository;
mod restored;
mod rules;
mod services;
mod settings;
mod status;
mod verify;
mod webhook;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use futures_util::future::LocalBoxFuture;
use futures_util::{FutureExt, TryFutureExt};

use crate::run::{EXIT_BAD_SETTING, supervise};
use crate::serve::trim_soon;
use settings::{DatabaseArgs, ServerArgs};

/// Makes an AI coding agent wait for its team: it proposes a change over MCP, and the team votes.
#[derive(Parser)]
#[command(name = "voter", version, after_help = "Example:\n  voter run")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Keep `serve` and `resolve` alive, with a private PostgreSQL if no database is given
    #[command(after_help = "Example:\n  voter run --port 9000")]
    Run {
        #[command(flatten)]
        server: ServerArgs,
        #[command(flatten)]
        database: DatabaseArgs,
    },
    /// Serve MCP, the panel and votes
    #[command(after_help = "Example:\n  DATABASE_URL=postgres://voter@localhost/voter voter serve")]
    Serve {
        #[command(flatten)]
        server: ServerArgs,
        #[command(flatten)]
        database: DatabaseArgs,
    },
    /// Rule on deadlines and deliver webhooks
    #[command(after_help = "Example:\n  voter resolve --once")]
    Resolve {
        /// Do all that is due now, print a line for each, and exit
        #[arg(long)]
        once: bool,
        #[command(flatten)]
        database: DatabaseArgs,
    },
    /// Show the rules, the open proposals, and what is wrong with the board
    #[command(after_help = "Example:\n  voter status --json")]
    Status(status::Options),
    /// Print the rules, or set them without a vote
    #[command(after_help = "Example:\n  voter rules --required-approvals 2 --proposer-may-approve false")]
    Rules(rules::Options),
    /// Invite and remove members, and name admins, without the panel
    #[command(after_help = "Example:\n  voter member invite")]
    Member(member::Options),
    /// Say who decides which files
    #[command(after_help = "Example:\n  voter policy add database --path db/ --reviewer ada")]
    Policy(policy::Options),
    /// Stream every proposal, or the feed
    #[command(after_help = "Example:\n  voter export --format csv > proposals.csv")]
    Export(export::Options),
    /// Remove a proposal's texts, patches and comments for good, as when one holds a secret
    #[command(after_help = "Example:\n  voter erase 7 --reason \"It held an API key\"")]
    Erase(erase::Options),
    /// Tell other services when a proposal opens, is decided and ends
    #[command(after_help = "Example:\n  voter webhook add https://example.com/voter")]
    Webhook(webhook::Options),
    /// Set this project up, so that its coding agents wait for the team
    #[command(after_help = "Example:\n  voter init --agent claude --url https://voter.example.com/mcp")]
    Init(init::Options),
    /// Get this machine a token for your agents, by confirming a code in the panel
    #[command(after_help = "Example:\n  voter login --url https://voter.example.com")]
    Login(login::Options),
    /// End this machine's token
    #[command(after_help = "Example:\n  voter logout")]
    Logout(login::Options),
    /// Offer the board's tools over stdio: the MCP server that `init` sets up
    #[command(after_help = "Example:\n  claude mcp add voter -- voter mcp")]
    Mcp(mcp::Options),
    /// Put uncommitted work, or some commits, to the vote as an exact patch
    #[command(after_help = "Example:\n  voter propose -m \"Round totals to cents\" --wait")]
    Propose(propose::Options),
    /// Write and stage the signed receipts that let this branch ship
    #[command(after_help = "Example:\n  voter receipt 7")]
    Receipt(receipt::Options),
    /// Record an approved change with its real diff
    #[command(after_help = "Example:\n  voter record 7 -m \"Totals are rounded\"")]
    Record(record::Options),
    /// Check that the team approved all that a merge would ship: for CI, `pre-push` and `pre-receive`
    #[command(after_help = "Example:\n  voter verify --offline origin/main..HEAD")]
    Verify(verify::Options),
    /// Block an agent's edits until the team approves: the hook that `init` installs
    #[command(after_help = "Example:\n  voter hook --url http://127.0.0.1:8080/mcp --print-settings")]
    Hook(hook::Options),
    /// After a restore from a backup, move the numbers on, so that none is given out twice
    ///
    /// Back up again afterwards, so that a second restore does not repeat them either.
    #[command(after_help = "Example:\n  voter restored --skip 5000")]
    Restored(restored::Options),
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Example:\n  source <(voter completions bash)")]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

type Work = LocalBoxFuture<'static, anyhow::Result<ExitCode>>;

/// Runs the `voter` program with this process's arguments and environment.
#[must_use]
pub fn main() -> ExitCode {
    let matches = settings::ignoring_blank_variables(Cli::command()).get_matches();
    let Cli { command, logging } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let failure = match command {
        Command::Hook(hook::Options { print_settings: false, .. }) => hook::EXIT_BLOCKED,
        Command::Init(_) | Command::Propose(_) | Command::Receipt(_) | Command::Record(_) | Command::Verify(_) => {
            repository::EXIT_UNKNOWN
        }
        Command::Run { .. } | Command::Serve { .. } | Command::Resolve { once: false, .. } => EXIT_BAD_SETTING,
        _ => 1,
    };
    match start(command, &matches, &logging) {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) && failure == 1 => ExitCode::SUCCESS,
        Err(error) => {
            logging.fatal(&error);
            ExitCode::from(failure)
        }
    }
}

fn start(command: Command, matches: &ArgMatches, logging: &logging::Options) -> anyhow::Result<ExitCode> {
    logging.start();
    // One thread: an idle board costs less, and `run` must spawn its children from the main one.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(dispatch(command, matches));
    // A read of stdin or a name lookup may still be blocked.
    runtime.shutdown_background();
    result
}

/// Each is boxed. As one future they would share a stack frame, which every idle board would pay for three times.
fn dispatch(command: Command, matches: &ArgMatches) -> Work {
    match command {
        Command::Run { database, .. } => {
            let variables = settings::as_variables(Cli::command(), matches);
            service(async move { supervise(database.url.as_deref(), database.data_dir.as_deref(), &variables).await })
        }
        Command::Serve { server, database } => {
            service(succeeds(async move { services::serve(server, &database).await }))
        }
        Command::Resolve { once: false, database } => {
            service(succeeds(async move { services::resolve(&database).await }))
        }
        Command::Resolve { once: true, database } => succeeds(async move { services::resolve_once(&database).await }),
        Command::Init(options) => options.run().boxed_local(),
        Command::Propose(options) => may_be_refused(options.run()),
        Command::Receipt(options) => may_be_refused(options.run()),
        Command::Record(options) => may_be_refused(options.run()),
        Command::Verify(options) => options.run().boxed_local(),
        Command::Status(options) => succeeds(options.run()),
        Command::Rules(options) => succeeds(options.run()),
        Command::Member(options) => succeeds(options.run()),
        Command::Policy(options) => succeeds(options.run()),
        Command::Export(options) => succeeds(options.run()),
        Command::Erase(options) => succeeds(options.run()),
        Command::Webhook(options) => succeeds(options.run()),
        Command::Login(options) => succeeds(options.log_in()),
        Command::Logout(options) => succeeds(options.log_out()),
        Command::Mcp(options) => succeeds(options.run()),
        Command::Hook(options) => succeeds(options.run()),
        Command::Restored(options) => succeeds(options.run()),
        Command::Completions { shell } => succeeds(async move { print_completions(shell) }),
    }
}

fn succeeds(work: impl Future<Output = anyhow::Result<()>> + 'static) -> Work {
    work.map_ok(|()| ExitCode::SUCCESS).boxed_local()
}

fn may_be_refused(work: impl Future<Output = anyhow::Result<ExitCode>> + 'static) -> Work {
    work.map(|result| result.or_else(repository::refusal_as_no)).boxed_local()
}

/// It lives long, so it gives back what its start took.
fn service(work: impl Future<Output = anyhow::Result<ExitCode>> + 'static) -> Work {
    Box::pin(async {
        tokio::spawn(trim_soon());
        work.await
    })
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // `generate` would panic at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "voter", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// Unlike `println!`, this does not panic when the reader has gone.
fn print(text: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
