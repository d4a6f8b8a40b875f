//! `voter hook`: Claude Code's command hook. Only exit code 2 blocks an edit, so every failure is one.

mod files;
mod recipe;

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use clap::Args;
use reqwest::header::ACCEPT;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::print;
use super::settings::trimmed;
use crate::web_client;
use files::Edit;

pub const EXIT_BLOCKED: u8 = 2;
const PATIENCE: Duration = Duration::from_secs(4);

const EDIT_TOOLS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];
const SHELL_TOOLS: [&str; 2] = ["Bash", "PowerShell"];
/// Under a broad matcher the agent must still be able to look, and to ask for an approval.
const READING_TOOLS: [&str; 3] = ["Read", "Glob", "Grep"];

#[derive(Args)]
pub struct Options {
    /// Voter's MCP address
    #[arg(long, default_value = "http://127.0.0.1:8080/mcp", value_parser = web_client::parse_url)]
    url: Url,
    /// The bearer token, if the server asks for one
    #[arg(long, env = "VOTER_TOKEN", value_name = "VOTER_TOKEN", hide_env_values = true)]
    #[arg(value_parser = trimmed::<String>)]
    token: Option<String>,
    /// The proposer, if the MCP client sends one as `x-withvibe-user-id`
    #[arg(long, value_name = "ID", value_parser = trimmed::<String>)]
    user: Option<String>,
    /// Print the settings that install this hook, for `.claude/settings.json`
    #[arg(long)]
    pub print_settings: bool,
    /// Make those settings gate the shell as well
    #[arg(long)]
    strict: bool,
}

#[derive(Deserialize)]
struct Input {
    tool_name: String,
    #[serde(default)]
    tool_input: ToolInput,
    cwd: Option<String>,
}

#[derive(Default, Deserialize)]
struct ToolInput {
    file_path: Option<String>,
    notebook_path: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    allowed: bool,
    next_step: String,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        if self.print_settings {
            return Ok(print(format_args!("{:#}", recipe::settings(&self)?))?);
        }
        std::panic::set_hook(Box::new(|_| {
            let _ = writeln!(io::stderr(), "voter: the edit is blocked, as the hook broke down. Tell the user.");
            std::process::exit(EXIT_BLOCKED.into());
        }));
        let denial = tokio::time::timeout(PATIENCE, self.denial()).await;
        match denial.unwrap_or_else(|_| Err(anyhow!("no answer within {PATIENCE:?}"))) {
            Ok(None) => Ok(()),
            Ok(Some(reason)) => bail!(reason),
            Err(error) => {
                bail!("the edit is blocked, as it could not be checked ({error:#}). If this lasts, tell the user.")
            }
        }
    }

    async fn denial(&self) -> anyhow::Result<Option<String>> {
        // The file system can hang as well as stdin.
        for edit in tokio::task::spawn_blocking(edits_on_stdin).await?? {
            let answer = self.ask(&edit).await?;
            if !answer.allowed {
                return Ok(Some(answer.next_step));
            }
        }
        Ok(None)
    }

    async fn ask(&self, edit: &Edit) -> anyhow::Result<Answer> {
        let server = self.url.origin().ascii_serialization();
        let unreached = |error| anyhow!("cannot reach Voter at {server}: {}", web_client::cause(error));
        let call = json!({
            "jsonrpc": "2.0", "id": 1, "method": "tools/call",
            "params": { "name": "voter_check_edit", "arguments": edit },
        });
        let client = web_client::builder(&self.url, PATIENCE).no_proxy().build().map_err(unreached)?;
        let mut request = client.post(self.url.clone()).header(ACCEPT, "application/json").json(&call);
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        if let Some(user) = &self.user {
            request = request.header("x-withvibe-user-id", user);
        }
        let response = request.send().await.map_err(unreached)?;
        let status = response.status();
        let setting =
            if status == reqwest::StatusCode::UNAUTHORIZED { "VOTER_TOKEN" } else { "that --url ends in /mcp" };
        let reply: Value = response.json().await.unwrap_or_default();
        let answer = Answer::deserialize(&reply["result"]["structuredContent"]).ok().filter(|_| status.is_success());
        answer.with_context(|| format!("{server} answered {status} and no verdict; check {setting}"))
    }
}

/// Everything that needs an approval before this tool may run.
fn edits_on_stdin() -> anyhow::Result<Vec<Edit>> {
    let input: Input = serde_json::from_reader(io::stdin().lock()).context("stdin is not a hook's JSON")?;
    let tool = input.tool_name.trim();
    let is_among = |tools: &[&str]| tools.iter().any(|name| name.eq_ignore_ascii_case(tool));
    if is_among(&READING_TOOLS) || (tool.starts_with("mcp__") && tool.contains("__voter_")) {
        return Ok(Vec::new());
    }
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let Some(path) = given(input.tool_input.file_path).or(given(input.tool_input.notebook_path)) else {
        return if is_among(&EDIT_TOOLS) { Err(anyhow!("{tool} names no file")) } else { Ok(vec![Edit::default()]) };
    };
    let root = given(std::env::var("CLAUDE_PROJECT_DIR").ok()).or(given(input.cwd));
    let root = root.context("neither CLAUDE_PROJECT_DIR nor cwd gives the project's root")?;
    files::reached_by(path.trim(), root.trim()).with_context(|| format!("cannot follow {path:?}"))
}
