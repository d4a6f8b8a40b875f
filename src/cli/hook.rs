//! `voter hook`. Only exit code 2 blocks an edit, so every failure is one.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use serde_json::json;
use url::Url;

use super::print;
use super::remote::Remote;
use crate::client::agent::{HookOutput, claude};
use crate::client::hook::{self, HookOptions};
use crate::client::{Flags, env_var};

pub const EXIT_BLOCKED: u8 = 2;

#[derive(Args)]
pub struct Options {
    /// Let shell commands run, and object when one changed a file that no approval covers
    #[arg(long)]
    watch: bool,
    /// Make every shell command need an approval. That blocks searching too, which Claude Code does through the shell
    #[arg(long)]
    strict: bool,
    /// A folder of the project, for an agent that names none. Paths start at its repository's root
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,
    /// Print the hooks that `voter init` writes for Claude Code, with the options that are given here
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
        let HookOutput { json, error } = hook::run(HookOptions { flags: remote.into(), watch, strict, project }).await;
        json.map(print).transpose()?;
        error.map_or(Ok(()), |words| bail!(words))
    }

    fn print_settings(self) -> anyhow::Result<()> {
        let Flags { url, user, repository, .. } = self.remote.into();
        // The hook reads the variable itself.
        let user = user.filter(|user| env_var("VOTER_USER").as_ref() != Some(user));
        if user.is_some() {
            tracing::warn!("these settings name you: put them in .claude/settings.local.json");
        }
        let mut flags = String::from(if self.strict { " --strict" } else { "" });
        let (url, project) = (url.map(Url::into), self.project.map(|folder| folder.display().to_string()));
        for (flag, value) in [("--url", url), ("--user", user), ("--repository", repository), ("--project", project)] {
            if let Some(value) = value {
                flags = format!("{flags} {flag} {}", shlex::try_quote(&value)?);
            }
        }
        let hooks = claude::AGENT.hooks.entries(&flags);
        Ok(print(format_args!("{:#}", json!({ "hooks": hooks, "permissions": { "allow": [claude::PERMISSION] } })))?)
    }
}
