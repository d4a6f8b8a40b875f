//! Records with git's own diff in place of the agent's words.

use rmcp::model::CallToolResult;

use super::calls::{Call, Found, replace_in_next_step};
use super::receipts::{SPENT, unwritten};
use super::work::{Search, Work};
use crate::api::arguments::RecordChange;
use crate::api::git::Details;
use crate::api::tools::MAY_FIX;
use crate::client::{Error, Recorder};
use crate::git::{self, Sandbox};

impl Call<'_> {
    /// `None` if git has nothing to add to the agent's words, or the board would refuse them.
    pub async fn record(&self, report: RecordChange) -> Result<Option<CallToolResult>, Error> {
        let RecordChange { proposal_id: id, summary, commit_sha, preview_url, .. } = report;
        let commit = commit_sha.as_deref().map(str::trim).filter(|commit| !commit.eq_ignore_ascii_case("HEAD"));
        let Some(found) = &self.site(id, commit).await? else { return Ok(None) };
        let Found { home, site, listing, approval, policies } = found;
        let recorder = &Recorder { board: self.board, sandbox: &Sandbox::new(&site.git)?, repository: &home.name };
        let mut owners = self.memory.recorded_commits.lock().await;
        let taken = owners.iter().filter(|(_, owner)| **owner != id).map(|(commit, _)| commit.clone()).collect();
        let search = Search { recorder, site, listing, approval, taken };
        let Work { change, strays } =
            match if let Some(commit) = commit { search.up_to(commit).await } else { search.latest().await } {
                Ok(Some(work)) => work,
                Ok(None) | Err(Error::Git(git::Error::Shallow)) => return Ok(None),
                Err(error) => return Err(error),
            };
        let departures = Some(recorder.departures(listing, policies, &change).await?);
        let details = Details { summary, preview_url, departures, strays, commits: Vec::new() };
        let (answer, unfit) = recorder.send(id, &change, details).await?;
        owners.extend(change.commits.iter().map(|commit| (commit.id.clone(), id)));
        // It is kept while the agent may have something to put right.
        if answer.differing_files.as_ref().is_none_or(Vec::is_empty) {
            self.memory.baselines.lock().await.remove(&id);
        }
        let mut steps =
            unfit.map(|unfit| format!("It is recorded without its diff, which {unfit}. ")).unwrap_or_default();
        match self.settle_receipt(found, !change.commits.is_empty()).await {
            Ok(Some(step)) => steps = format!("{steps}{step} "),
            Ok(None) => {}
            Err(error) => steps = format!("{steps}{} ", unwritten(id, &error).trim()),
        }
        let mut result = answer.tool_result;
        let is_open_plan = listing.terms.files.is_none() && listing.has_receipt() && !steps.contains(SPENT);
        if is_open_plan && home.config.writes_receipts() {
            replace_in_next_step(&mut result, "Any other change", &format!("{MAY_FIX} Any other change"));
        }
        replace_in_next_step(&mut result, "Tell the user", &format!("{steps}Tell the user"));
        Ok(Some(result))
    }
}
