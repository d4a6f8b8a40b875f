//! `voter propose`, and what is asked of a proposal later. Git makes the diff, so that no model retypes it.

use std::time::{Duration, Instant, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{Board, BoardError, Error};
use crate::api::git::{self as api, Lookup, LookupResult, NewProposal, Submitted};
use crate::api::watch::{Coverage, CoverageQuestion, MAX_FILES_PER_QUESTION};
use crate::domain::patch::Patch;
use crate::domain::{Binding, ProposalId, Status, Tally};
use crate::git::Change;

/// A board that restarts must not end the wait for a verdict.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// The part of `voter_await_decision`'s result that a person reads.
#[derive(Deserialize)]
pub struct Decision {
    pub status: Status,
    pub tally: Tally,
    pub seconds_left: Option<i64>,
    pub comments: Vec<Comment>,
    #[serde(default)]
    pub review_comments: Vec<Comment>,
}

#[derive(Deserialize)]
pub struct Comment {
    pub voter: String,
    pub comment: String,
    pub path: Option<String>,
    pub line: Option<i32>,
}

impl Board {
    /// Also returns the files that the commits touch and the patch does not, which `verify` will not pass.
    pub async fn propose(
        &self,
        prompt: String,
        revises: Option<ProposalId>,
        repository: &str,
        change: &Change,
    ) -> Result<(Submitted, Vec<String>), Error> {
        if change.diff.is_empty() {
            return Err(Error::NoChange);
        }
        let patch = Patch::parse(&change.diff)?;
        let names = patch.names();
        let reverted = change.touched.iter().filter(|file| !names.contains(file.as_str())).cloned().collect();
        let proposal = NewProposal { prompt, revises, change: encode(repository, change, true) };
        Ok((self.fixed_route(self.request(Method::POST, "proposals").json(&proposal)).await?, reverted))
    }

    pub(super) async fn look_up(&self, lookup: &Lookup) -> Result<LookupResult, BoardError> {
        self.fixed_route(self.request(Method::POST, "lookup").json(lookup)).await
    }

    /// Which of the files that changed `since` then are covered. With `shared`, anybody's approval counts.
    pub(super) async fn coverage(
        &self,
        repository: Option<&str>,
        files: &[String],
        since: SystemTime,
        shared: bool,
    ) -> Result<Coverage, BoardError> {
        let mut all = Coverage::default();
        for files in files.chunks(MAX_FILES_PER_QUESTION) {
            let age_ms = since.elapsed().unwrap_or_default().as_millis().try_into().unwrap_or(u32::MAX);
            let question =
                CoverageQuestion { repository: repository.map(str::to_owned), files: files.to_vec(), age_ms, shared };
            let part: Coverage = self.json(self.request(Method::POST, "coverage").json(&question)).await?;
            all.unapproved.extend(part.unapproved);
            all.used.extend(part.used);
        }
        Ok(all)
    }

    pub(super) async fn binding(&self, id: ProposalId) -> Result<Option<Binding>, BoardError> {
        Ok(self.look_up(&Lookup { ids: vec![id], commits: Vec::new() }).await?.proposals.pop())
    }

    /// The one that was proposed.
    pub(super) async fn patch(&self, id: ProposalId) -> Result<Vec<u8>, BoardError> {
        self.bytes(self.request(Method::GET, &format!("proposals/{id}/patch"))).await
    }

    /// Waits as long as one call does.
    pub async fn decision(&self, id: ProposalId) -> Result<Decision, BoardError> {
        let mut first_failure = None;
        loop {
            match self.call("voter_await_decision", &json!({ "proposal_id": id })).await {
                Err(error)
                    if error.may_pass()
                        && first_failure.get_or_insert_with(Instant::now).elapsed() < OUTAGE_TIMEOUT =>
                {
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
                result => return result,
            }
        }
    }
}

pub(super) fn encode(repository: &str, change: &Change, with_patch: bool) -> api::Change {
    api::Change {
        repository: Some(repository.to_owned()),
        commits: change.commits.iter().map(|commit| commit.id.clone()).collect(),
        patch_base64: with_patch.then(|| BASE64_STANDARD.encode(&change.diff)),
    }
}
