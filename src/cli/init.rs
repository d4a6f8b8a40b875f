//! `voter init`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::bail;
use clap::Args;
use futures_util::future::try_join_all;

use super::login::log_in;
use super::print;
use super::remote::Remote;
use super::settings::{choice, trimmed};
use crate::client::BoardError;
use crate::client::agent::Agent;
use crate::client::init::{Init, agents_found};
use crate::client::project::Project;

#[derive(Args)]
pub struct Options {
    /// `claude`, `codex` or `gemini`; may be repeated [default: those that are installed, or have settings here]
    #[arg(long = "agent", value_name = "NAME", value_delimiter = ',', value_parser = choice::<Agent>)]
    agents: Vec<Agent>,
    /// Change nothing, and exit 1 if a gate is off
    #[arg(long)]
    check: bool,
    /// The branch that work goes to [default: origin's, else `main` or `master`]
    #[arg(long, value_name = "BRANCH", value_parser = trimmed::<String>)]
    main: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let project = Project::here()?;
        let mut agents = if self.agents.is_empty() { agents_found(&project) } else { self.agents };
        agents.sort();
        agents.dedup();
        if agents.is_empty() {
            bail!("found no coding agent; name yours with --agent claude, --agent codex or --agent gemini");
        }
        let init = Init::new(project, self.remote.into(), self.main.filter(|name| !name.is_empty()), &agents).await?;
        let (url, plan) = (init.url(), || try_join_all(agents.iter().map(|agent| init.plan(*agent))));
        let mut plans = plan().await?;
        if !self.check {
            let written = init.apply(&plans)?;
            for file in &written {
                print(format_args!("Wrote {}", init.shown(file).display()))?;
            }
            print(if written.is_empty() { "Nothing to change.\n" } else { "" })?;
            let is_attended = io::stdin().is_terminal() && io::stdout().is_terminal();
            if is_attended && matches!(plans[0].caller, Err(BoardError::Unauthorized { is_token_given: false, .. })) {
                log_in(&url).await?;
                print("")?;
                plans = plan().await?;
            }
        }

        let mut is_any_off = false;
        for plan in &plans {
            let todos = init.todos(plan)?;
            let is_off = todos.iter().any(|todo| todo.is_blocker);
            is_any_off |= is_off;
            print(format_args!("{}: the gate is {}", plan.agent.title(), if is_off { "OFF" } else { "on" }))?;
            print(match plan.caller.as_ref().map(|caller| caller.user.as_ref()) {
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
        plans.into_iter().try_for_each(|plan| plan.caller.map(drop))?;
        Ok(ExitCode::from(u8::from(self.check && is_any_off)))
    }
}
