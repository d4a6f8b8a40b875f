//! `voter mcp`

use std::time::Duration;

use clap::Args;

use super::remote::Remote;
use super::settings::trimmed;
use crate::client::mcp::{self, WAIT_VARIABLE};

#[derive(Args)]
pub struct Options {
    /// How long the agent lets one call wait for a verdict [default: a day for Claude Code and Copilot CLI, else a minute]
    #[arg(long, env = WAIT_VARIABLE, value_name = WAIT_VARIABLE, value_parser = trimmed::<u32>)]
    wait_seconds: Option<u32>,
    #[command(flatten)]
    remote: Remote,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        mcp::serve(self.remote.into(), self.wait_seconds.map(|seconds| Duration::from_secs(seconds.into()))).await
    }
}
