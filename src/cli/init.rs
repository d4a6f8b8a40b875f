//! `voter init`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::ensure;
use clap::Args;
use futures_util::future::{OptionFuture, try_join_all};

use super::login::log_in;
use super::print;
use super::remote::Remote;
use super::settings::{choice, trimmed};
use crate::client::agent;
use crate::client::ci::{CiJob, Forge};
use crate::client::init::{Init, is_present};
use crate::client::project::Project;
use crate::client::release::{self, PinnedRelease};
use crate::client::{BoardError, Config};

#[derive(Args)]
pub struct Options {
    #[arg(long = "agent", value_name = "NAME", value_delimiter = ',', value_parser = parse_agent)]
    #[arg(help = format!("{}; may be repeated [default: those that are installed, or have settings here]", agent_names()))]
    agents: Vec<&'static str>,
    /// Change nothing, and exit 1 if a gate is off
    #[arg(long)]
    check: bool,
    /// The branch that work goes to [default: origin's, else `main` or `master`]
    #[arg(long, value_name = "BRANCH", value_parser = trimmed::<String>)]
    main: Option<String>,
    /// Also write the job that runs `voter verify` on `github`, `gitea` or `gitlab`
    #[arg(long, value_name = "FORGE", value_parser = choice::<Forge>, conflicts_with_all = ["check", "no_receipts"])]
    ci: Option<Forge>,
    /// Have that job ask the board too
    #[arg(long, requires = "ci")]
    online: bool,
    /// The address of the release that the job installs [default: this program's own, unless it was built from source]
    #[arg(long, value_name = "URL", requires = "ci", value_parser = trimmed::<String>)]
    release: Option<String>,
    /// Only vote: write no board's file, and no receipt unasked
    #[arg(long)]
    no_receipts: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let project = Project::here()?;
        let mut agents = agent::ALL.to_vec();
        agents.retain(
            |it| if self.agents.is_empty() { is_present(&project, it) } else { self.agents.contains(&it.name) },
        );
        ensure!(!agents.is_empty(), "found no coding agent; name yours with --agent, one of: {}", agent_names());
        let (main, receipts) = (self.main.filter(|name| !name.is_empty()), self.no_receipts.then_some(false));
        let init =
            Init::new(project, self.remote.into(), Config { main, receipts, ..Config::default() }, &agents).await?;
        let release = self.release.as_deref().or(release::OWN_URL).filter(|url| self.ci.is_some() && !url.is_empty());
        let release = OptionFuture::from(release.map(PinnedRelease::fetch)).await.transpose()?;
        let job = self.ci.map(|forge| CiJob { forge, is_online: self.online, release });
        let (url, ask) = (init.url(), || try_join_all(agents.iter().map(|agent| init.status(agent))));
        let mut statuses = ask().await?;
        if !self.check {
            let mut written = init.apply(&statuses, job.as_ref())?;
            let is_interactive = io::stdin().is_terminal() && io::stdout().is_terminal();
            if is_interactive
                && matches!(statuses[0].caller, Err(BoardError::Unauthorized { is_token_given: false, .. }))
            {
                log_in(&url).await?;
                print("")?;
                statuses = ask().await?;
            }
            if statuses[0].caller.is_ok() {
                written.extend(init.add_board_file().await?);
            }
            for file in &written {
                print(format_args!("Wrote {}", init.relative(file).display()))?;
            }
            print(if written.is_empty() { "Nothing to change.\n" } else { "" })?;
        }

        let mut is_any_off = false;
        for status in &statuses {
            let todos = init.todos(status)?;
            let is_off = todos.iter().any(|todo| todo.is_blocker);
            is_any_off |= is_off;
            print(format_args!("{}: the gate is {}", status.agent.title, if is_off { "OFF" } else { "on" }))?;
            print(match status.caller.as_ref().map(|caller| caller.user.as_ref()) {
                Ok(Some(user)) => format!("  The board at {url} takes you for {}.", user.escape_debug()),
                Ok(None) => {
                    format!(
                        "  The board at {url} takes you for the anonymous agent. VOTER_USER, or a member's token, names you."
                    )
                }
                Err(_) => format!("  The board at {url} did not say whom it takes you for, and will approve no edit."),
            })?;
            for todo in todos {
                print(format_args!("  {}: {}", if todo.is_blocker { "To do" } else { "Note" }, todo.text))?;
            }
        }
        if let Some(job) = job {
            print("\nOnce these files are on the main branch, make the job binding:")?;
            job.steps(init.main_for_job()?).iter().try_for_each(|step| print(format_args!("  {step}")))?;
        }
        statuses.into_iter().try_for_each(|status| status.caller.map(drop))?;
        Ok(ExitCode::from(u8::from(self.check && is_any_off)))
    }
}

fn agent_names() -> String {
    agent::ALL.map(|agent| agent.name).join(", ")
}

fn parse_agent(text: &str) -> Result<&'static str, String> {
    let found = agent::ALL.iter().find(|agent| agent.name.eq_ignore_ascii_case(text.trim()));
    found.map(|agent| agent.name).ok_or_else(|| format!("it must be one of: {}", agent_names()))
}
