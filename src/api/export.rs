//! The lines of `voter export`, and the webhook payload that carries them.

use serde::Serialize;
use serde_json::Value;

use crate::domain::{
    self, Actor, Ballot, Comment, ComparisonResult, PatchSummary, Policy, ProposalId, RuleChange, Rules, Status, Time,
    Verdict,
};

#[derive(Serialize)]
pub struct Proposal {
    id: ProposalId,
    status: Status,
    proposer: Actor,
    prompt: String,
    details: Option<String>,
    paths: Vec<String>,
    revises: Option<ProposalId>,
    rule_changes: Vec<RuleChange>,
    rules: Option<Rules>,
    created_at: Time,
    voting_ends_at: Time,
    ballots: Vec<Ballot>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    comments: Vec<Comment>,
    verdict: Option<Verdict>,
    decision_reason: Option<String>,
    resolved_at: Option<Time>,
    outcome_at: Option<Time>,
    outcome_reason: Option<String>,
    applied_summary: Option<String>,
    commit_sha: Option<String>,
    preview_url: Option<String>,
    repository: Option<String>,
    patch: Option<PatchSummary>,
    comparison: Option<Comparison>,
    policies: Vec<Policy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    erased_at: Option<Time>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Comparison {
    pub result: ComparisonResult,
    /// The files that differ.
    pub files: Vec<String>,
}

#[derive(Serialize)]
pub struct Event {
    id: i64,
    at: Time,
    kind: String,
    proposal_id: Option<ProposalId>,
    actor: Actor,
    detail: Value,
}

#[derive(Serialize)]
pub struct Payload<T> {
    pub r#type: String,
    pub timestamp: Time,
    pub data: T,
}

#[derive(Serialize)]
pub struct WebhookData {
    pub event: Event,
    pub proposal: Option<Proposal>,
    pub url: Option<String>,
}

impl From<domain::Proposal> for Proposal {
    #[rustfmt::skip]
    fn from(proposal: domain::Proposal) -> Self {
        let domain::Proposal {
            id, status, proposer, prompt, details, paths, revises, rule_changes, rules, created_at, voting_ends_at,
            ballots, verdict, decision_reason, resolved_at, outcome_at, outcome_reason, applied_summary, commit_sha,
            preview_url, repository, patch, comparison, comments, policies, erased_at, ..
        } = proposal;
        Self {
            id, status, proposer, prompt, details, paths, revises, rule_changes, rules, created_at, voting_ends_at,
            ballots, verdict, decision_reason, resolved_at, outcome_at, outcome_reason, applied_summary, commit_sha,
            preview_url, repository, patch, comments, comparison: comparison.map(Into::into), policies: policies.to_vec(),
            erased_at,
        }
    }
}

impl From<domain::Comparison> for Comparison {
    fn from(comparison: domain::Comparison) -> Self {
        Self { result: comparison.result(), files: comparison.files }
    }
}

impl From<domain::Event> for Event {
    fn from(domain::Event { id, at, proposal_id, actor, raw, .. }: domain::Event) -> Self {
        Self { id, at, kind: raw.kind, proposal_id, actor, detail: raw.detail }
    }
}
