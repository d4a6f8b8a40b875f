//! `voter hook`. Only exit code 2 blocks an edit, so every failure is one.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::Args;
use serde_json::json;

use super::print;
use super::remote::Remote;
use crate::client::agent::{Answer, claude};
use crate::client::hook::Hook;
use crate::client::init::program_on_path;
use crate::client::project::Project;
use crate::client::settings::Hooks;
use crate::client::{Config, Flags};

pub const EXIT_BLOCKED: u8 = 2;

#[derive(Args)]
pub struct Options {
    /// Let shell commands run, and object when one changed a file that no approval covers. Paths then
    /// start at the repository's root
    #[arg(long)]
    watch: bool,
    /// Make every shell command need an approval. That blocks searching too, which Claude Code does through the shell
    #[arg(long)]
    strict: bool,
    /// A folder of the project, for an agent that names none. Paths start at its repository's root
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,
    /// Print Claude Code settings that install this hook. `voter init` does that and more
    #[arg(long)]
    pub print_settings: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        if self.print_settings {
            return self.print_settings();
        }
        std::panic::set_hook(Box::new(|_| {
            let _ = writeln!(io::stderr(), "voter: the edit is blocked, as the hook broke down. Tell the user.");
            std::process::exit(EXIT_BLOCKED.into());
        }));
        let Self { watch, strict, project, remote, .. } = self;
        let Answer { json, objection } = (Hook { flags: remote.into(), watch, strict, project }).run().await;
        json.map(print).transpose()?;
        objection.map_or(Ok(()), |words| bail!(words))
    }

    fn print_settings(self) -> anyhow::Result<()> {
        let flags = Flags::from(self.remote);
        let own = std::env::current_exe().context("cannot find the voter program itself")?;
        let is_on_path =
            program_on_path("voter").and_then(|found| found.canonicalize().ok()) == own.canonicalize().ok();
        let program = if is_on_path { "voter".into() } else { own.to_string_lossy() };
        // The hook reads the variable itself.
        let user = flags.user.as_deref().filter(|user| std::env::var("VOTER_USER").as_deref() != Ok(user));
        let url = flags.url(&Config::of(&Project::here()?)?);
        let mut words = vec![&program, "hook", "--url", url.as_str()];
        words.extend(user.iter().flat_map(|user| ["--user", user]));
        words.extend(flags.repository.iter().flat_map(|name| ["--repository", name]));
        words.extend(self.watch.then_some("--watch"));
        words.extend((self.watch && self.strict).then_some("--strict"));
        let command = shlex::try_join(words)?;

        let hooks = if self.watch {
            claude::hooks(command).entries()
        } else {
            let shells = if self.strict { &claude::SHELL_TOOLS[..] } else { &[] };
            let hook = json!({ "type": "command", "command": command + Hooks::FAIL_CLOSED, "timeout": 30 });
            json!({ "PreToolUse": [{ "matcher": ([&claude::EDIT_TOOLS, shells].concat().join("|")), "hooks": [hook] }] })
        };
        print(format_args!("{:#}", json!({ "hooks": hooks, "permissions": { "allow": [claude::PERMISSION] } })))?;
        if !is_on_path || user.is_some() {
            tracing::warn!("these settings name you or a path of yours: put them in .claude/settings.local.json");
        }
        if self.strict {
            tracing::warn!(
                "with no approval, --strict also blocks searching, which Claude Code does through the shell"
            );
        }
        Ok(())
    }
}
