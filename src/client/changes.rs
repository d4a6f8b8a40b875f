//! `voter propose`, and what is asked of a proposal later. Git makes the diff, so that no model retypes it.

use std::time::{Duration, Instant, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{Board, BoardError, Error};
use crate::api::git::{self as api, Lookup, LookupResult, NewProposal, Submitted};
use crate::api::watch::{Coverage, CoverageQuestion, MAX_FILES_PER_QUESTION};
use crate::domain::gate::Listing;
use crate::domain::patch::Patch;
use crate::domain::{PolicySet, ProposalId, Side, Status, Tally};
use crate::git::Changeset;

/// A board that restarts must not end the wait for a verdict.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(30);
pub(super) const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// The part of `voter_await_decision`'s result that a person reads.
#[derive(Deserialize)]
pub struct Decision {
    pub status: Status,
    pub tally: Tally,
    pub seconds_left: Option<i64>,
    pub comments: Vec<Comment>,
    #[serde(default)]
    pub review_comments: Vec<Comment>,
    comments_from: Option<usize>,
}

#[derive(Deserialize)]
pub struct Comment {
    pub voter: String,
    pub comment: String,
    pub path: Option<String>,
    pub line: Option<i32>,
    pub side: Option<Side>,
    pub quote: Option<String>,
    pub on_proposal: Option<ProposalId>,
}

impl Board {
    pub async fn propose(
        &self,
        prompt: String,
        revises: Option<ProposalId>,
        repository: &str,
        change: &Changeset,
    ) -> Result<Submitted, Error> {
        if change.diff.is_empty() {
            return Err(Error::NoChange);
        }
        Patch::parse(&change.diff)?;
        let proposal = NewProposal { prompt, revises, change: encode(repository, change, true) };
        Ok(self.fixed_route(self.request(Method::POST, "proposals").json(&proposal)).await?)
    }

    /// With `own`, also the caller's approvals that have a receipt.
    pub(super) async fn look_up(&self, ids: &[ProposalId], own: bool) -> Result<LookupResult, BoardError> {
        let (mut batches, mut all) = (ids.chunks(Lookup::MAX_IDS), LookupResult::default());
        for ids in [batches.next().unwrap_or_default()].into_iter().chain(batches) {
            let request = self.request(Method::POST, "lookup").json(&Lookup { ids: ids.to_vec(), own });
            let LookupResult { proposals, policies } = self.fixed_route(request).await?;
            all.proposals.extend(proposals);
            all.policies = policies;
        }
        Ok(all)
    }

    /// Which of the question's files are covered, given that they may have changed `since` then.
    pub(super) async fn coverage(
        &self,
        mut question: CoverageQuestion,
        since: SystemTime,
    ) -> Result<Coverage, BoardError> {
        let mut all = Coverage::default();
        for files in std::mem::take(&mut question.files).chunks(MAX_FILES_PER_QUESTION) {
            question.age_ms = since.elapsed().unwrap_or_default().as_millis().try_into().unwrap_or(u32::MAX);
            question.files = files.to_vec();
            let part: Coverage = self.json(self.request(Method::POST, "coverage").json(&question)).await?;
            all.unapproved.extend(part.unapproved);
            all.used.extend(part.used);
        }
        Ok(all)
    }

    /// With the policies as they are now.
    pub(super) async fn listing(&self, id: ProposalId) -> Result<Option<(Listing, PolicySet)>, BoardError> {
        let LookupResult { mut proposals, policies } = self.look_up(&[id], false).await?;
        Ok(proposals.pop().map(|listing| (listing, policies.into())))
    }

    /// The one that was proposed.
    pub(super) async fn patch(&self, id: ProposalId) -> Result<Vec<u8>, BoardError> {
        self.bytes(self.request(Method::GET, &format!("proposals/{id}/patch"))).await
    }

    /// Waits as long as one call does. It has every comment, uncut.
    pub async fn decision(&self, id: ProposalId, uid: &str) -> Result<Decision, BoardError> {
        let ask = async |from: Option<usize>| -> Result<Decision, BoardError> {
            let arguments = json!({ "proposal_id": id, "uid": uid, "comments_from": from });
            ride_out_outage(|| self.call("voter_await_decision", &arguments), |_| false).await
        };
        let mut decision = ask(None).await?;
        if decision.comments_from.is_some() {
            (decision.comments, decision.review_comments) = Default::default();
        }
        while decision.comments_from.is_some() {
            let page = ask(decision.comments_from).await?;
            decision.comments.extend(page.comments);
            decision.review_comments.extend(page.review_comments);
            decision.comments_from = page.comments_from;
        }
        Ok(decision)
    }
}

/// Asks again while the error may pass, or the answer `is_failure`, up to [`OUTAGE_TIMEOUT`].
pub(super) async fn ride_out_outage<T, F: Future<Output = Result<T, BoardError>>>(
    ask: impl Fn() -> F,
    is_failure: impl Fn(&T) -> bool,
) -> F::Output {
    let mut first_failure = None;
    loop {
        let answer = ask().await;
        let may_pass = answer.as_ref().map_or_else(BoardError::may_pass, &is_failure);
        if !may_pass || first_failure.get_or_insert_with(Instant::now).elapsed() >= OUTAGE_TIMEOUT {
            return answer;
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

pub(super) fn encode(repository: &str, change: &Changeset, with_patch: bool) -> api::Change {
    api::Change {
        repository: Some(repository.to_owned()),
        patch_base64: with_patch.then(|| BASE64_STANDARD.encode(&change.diff)),
    }
}
