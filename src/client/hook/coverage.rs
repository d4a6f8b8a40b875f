//! Asks the board about files that have changed. A plan counts until its receipt lands, recorded or not.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use super::error::HookError;
use super::journal::Suspect;
use crate::api::watch::{Coverage, CoverageQuestion};
use crate::client::Board;
use crate::client::receipts::Landing;
use crate::domain::ReceiptName;

pub struct Inquiry<'a> {
    pub board: &'a Board,
    pub repository: &'a str,
    pub run: Option<String>,
    pub suspects: &'a mut BTreeMap<String, Suspect>,
}

impl Inquiry<'_> {
    pub async fn about(self, files: &[String], top: &Path) -> Result<Coverage, HookError> {
        let (coverage, landing) = tokio::join!(self.ask(files, &[]), Landing::at(top));
        let Some(landing) = landing else { return coverage };
        let coverage = coverage?;
        if !coverage.used.is_empty() && !landing.report_all(self.board).await?.is_empty() {
            // That approval is recorded as of now, and covers only what has landed with it.
            let landed = landing.entries(&files.iter().map(String::as_str).collect::<Vec<_>>()).await?;
            let now = SystemTime::now();
            for (file, suspect) in self.suspects.iter_mut().filter(|(file, _)| files.binary_search(file).is_ok()) {
                suspect.since = if landed.get(file) == suspect.edit.new.as_ref() { suspect.since } else { now };
            }
        } else if coverage.unapproved.is_empty() {
            return Ok(coverage);
        }
        self.ask(files, &landing.on_branch().await?).await
    }

    async fn ask(&self, files: &[String], on_branch: &[ReceiptName]) -> Result<Coverage, HookError> {
        let (mut groups, mut all) = (BTreeMap::<_, Vec<String>>::new(), Coverage::default());
        for file in files {
            groups.entry((self.suspects[file].since, self.suspects[file].is_shared)).or_default().push(file.clone());
        }
        for ((since, shared), files) in groups {
            let (repository, run, on_branch) = (Some(self.repository.to_owned()), self.run.clone(), on_branch.to_vec());
            let question = CoverageQuestion { repository, files, age_ms: 0, shared, run, on_branch };
            let Coverage { unapproved, used } = self.board.coverage(question, since).await?;
            all.unapproved.extend(unapproved);
            all.used.extend(used);
        }
        Ok(all)
    }
}
