//! The user's index. Only receipts and boards' files are ever staged.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};

use super::command::nul_terminated;
use super::trees::parse_raw_diff;
use super::{Error, FileChanges, Repository};

impl Repository {
    /// How a folder would differ from that commit or tree, if what is staged were committed.
    pub async fn diff_index(&self, folder: &str, since: &str) -> Result<FileChanges, Error> {
        let git = self.git(&["diff-index", "--cached", "-z", "--raw", "--no-renames", since, "--", folder]);
        parse_raw_diff(&git.bytes().await?)
    }

    /// Gives the files to `update-index` with that option, which takes them even if they are ignored.
    pub async fn stage(&self, option: &str, files: &[impl AsRef<str>]) -> Result<(), Error> {
        if files.is_empty() {
            return Ok(());
        }
        let stage = || self.git(&["update-index", option, "-z", "--stdin"]).input(nul_terminated(files)).bytes();
        // The agent's own git may be at work.
        let pauses = ConstantBuilder::new().with_delay(Duration::from_millis(100)).with_max_times(20);
        let is_locked = |error: &Error| matches!(error, Error::Failed { stderr, .. } if stderr.contains("index.lock"));
        stage.retry(pauses).when(is_locked).await.map(drop)
    }
}
