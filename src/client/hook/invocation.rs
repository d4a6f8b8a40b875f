//! One run of the hook, and the time that it has.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, timeout_at};

use crate::client::Flags;
use crate::client::agent::{self, HookInput};
use crate::client::project::Project;

/// For a verdict on an edit, and for any one request.
pub const TIMEOUT: Duration = Duration::from_secs(4);

pub struct HookOptions {
    pub flags: Flags,
    pub watch: bool,
    pub strict: bool,
    pub project: Option<PathBuf>,
}

pub struct Invocation {
    pub options: HookOptions,
    pub input: HookInput,
}

impl Invocation {
    pub fn project(&self) -> Result<Project> {
        let given = self.options.project.as_ref().map(std::path::absolute).transpose()?;
        let folder = given.or_else(|| agent::start_folder(&self.input));
        Ok(Project::around(&folder.context("neither CLAUDE_PROJECT_DIR nor cwd gives the project's root")?)?)
    }

    /// What the board calls the conversation.
    pub fn run(&self) -> Option<String> {
        self.input.run().map(short_hash)
    }
}

/// A file's name for any text, too short to give a token away.
pub fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

pub async fn with_deadline<T>(deadline: Instant, work: impl Future<Output = Result<T>>) -> Result<T> {
    timeout_at(deadline, Box::pin(work)).await.unwrap_or_else(|_| Err(anyhow!("no answer in time")))
}
