//! Sees to a proposal's receipt, so that the agent need know nothing of it.

use rmcp::model::CallToolResult;
use serde_json::{Value, json};

use super::baseline::Baseline;
use super::calls::{Call, Found, Home};
use crate::api::tools::success;
use crate::client::Error;
use crate::client::receipts::{Receipts, Request, Update};
use crate::domain::gate::Listing;
use crate::domain::{ProposalId, Status, holds_in};
use crate::git::Repository;

pub const SPENT: &str =
    "Its receipt is in the main branch already, and so spent. Work that is not there yet needs a new proposal.";

impl Call<'_> {
    /// Keeps the worktrees in step with what the board has told of a proposal. Returns what the agent is to do about
    /// its receipt, unless that is for the board to say.
    pub async fn follow(&self, id: ProposalId, told: &Value) -> Result<Option<String>, Error> {
        let (status, is_approved) = (&told["status"], told["status"] == "approved");
        let has_ended = status == "withdrawn" || status == "failed";
        let mut baselines = self.memory.baselines.lock().await;
        let superseded = told["supersedes"].as_i64().filter(|_| is_approved);
        // The work under the earlier approval is this one's now.
        if let Some(earlier) = superseded.and_then(|earlier| baselines.remove(&earlier)) {
            baselines.insert(id, earlier);
        }
        let wants_baseline =
            baselines.get(&id).map_or(is_approved || status == "voting", |it| is_approved && !it.is_at_approval);
        if !wants_baseline && !is_approved && !has_ended {
            return Ok(None);
        }
        let Some(home) = &self.home(id).await? else { return Ok(None) };
        if wants_baseline && let Ok(baseline) = Baseline::take(&home.worktrees, is_approved).await {
            baselines.insert(id, baseline);
        }
        drop(baselines);
        let earlier = if let Some(earlier) = superseded { self.board.listing(earlier).await? } else { None };
        let earlier = earlier.map(|(listing, _)| listing);
        let holds_work = |git: &&Repository| earlier.as_ref().is_some_and(|it| git.has_file(&it.name.file()));
        let place_of_work = home.worktrees.iter().find(holds_work);
        if let Some(Listing { name, status: Status::Withdrawn, .. }) = &earlier {
            self.take_out(name.id, home).await?;
        }
        if has_ended && self.take_out(id, home).await? {
            return Ok(Some(format!("The receipt of #{id} is void. Its removal is staged: commit that. ")));
        }
        let Some(file) = told["receipt"].as_str().filter(|_| is_approved && told["is_yours"] == true) else {
            return Ok(None);
        };
        if !home.config.writes_receipts() {
            return Ok(Some(String::new()));
        }
        if !holds_in(told["approved"]["repository"].as_str(), Some(&home.name)) {
            return Ok(None);
        }
        let git = home.worktrees.iter().find(|git| git.has_file(file)).or(place_of_work).unwrap_or(&home.worktrees[0]);
        Ok(Some(format!(" {}", self.deliver(id, home, git).await?)))
    }

    pub async fn get_receipt(&self, id: ProposalId) -> Result<Option<CallToolResult>, Error> {
        let Some(Found { home, site, .. }) = &self.site(id, None).await? else { return Ok(None) };
        let next_step = self.deliver(id, home, &site.git).await?;
        let data = json!({ "repository": home.name, "files": [], "next_step": next_step });
        Ok(Some(success(format!("Next: {next_step}"), &data)))
    }

    /// Brings the receipt to where the work turned out to be. Returns what the agent must know of it, if anything.
    pub async fn settle_receipt(&self, found: &Found, is_committed: bool) -> Result<Option<&'static str>, Error> {
        let Found { home, site, listing, .. } = found;
        if !listing.has_receipt() || !home.config.writes_receipts() || listing.status != Status::Approved {
            return Ok(None);
        }
        let (receipts, name) = (self.receipts(home, &site.git), &listing.name);
        let update = receipts.update(Request { ids: &[name.id], has_work: true, ..Request::default() }).await?;
        receipts.gather(name).await?;
        if !update.spent.is_empty() {
            return Ok(Some(SPENT));
        }
        let is_left_behind = is_committed && site.git.file("HEAD", &name.file()).await?.is_none();
        Ok(is_left_behind.then_some("Its receipt is staged in .voter/, and in no commit yet: commit it."))
    }

    /// Returns the agent's next step.
    async fn deliver(&self, id: ProposalId, home: &Home, git: &Repository) -> Result<&'static str, Error> {
        let Update { spent, .. } =
            self.receipts(home, git).update(Request { ids: &[id], ..Request::default() }).await?;
        Ok(if spent.is_empty() { "Its receipt is staged in .voter/: commit that with the work." } else { SPENT })
    }

    /// Takes an ended approval's receipt out of every worktree. Returns whether one had committed it.
    async fn take_out(&self, id: ProposalId, home: &Home) -> Result<bool, Error> {
        let Some((Listing { name, .. }, _)) = &self.board.listing(id).await? else { return Ok(false) };
        let mut was_committed = false;
        for git in home.worktrees.iter().filter(|git| git.has_file(&name.file())) {
            let receipts = self.receipts(home, git);
            receipts.take_back(name).await?;
            if git.has_file(&name.file()) && home.config.writes_receipts() {
                was_committed |= receipts.update(Request::default()).await?.removed.contains(&name.file());
            }
        }
        Ok(was_committed)
    }

    fn receipts<'a>(&'a self, home: &'a Home, git: &'a Repository) -> Receipts<'a> {
        Receipts { board: self.board, git, repository: &home.name, main: home.config.main.as_deref() }
    }
}

pub fn unwritten(id: ProposalId, error: &Error) -> String {
    format!(" Its receipt could not be written ({error}). Run `voter receipt {id}` before you commit.")
}
