//! The routes below `/mcp` for `voter propose`, `record` and `verify`. They carry what a tool call
//! cannot: 8 MiB, bytes that are not UTF-8, and batches.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;

use super::caller::{Agent, JsonProblem};
use super::changes::{about_rules, record_change, recorded};
use super::links::Links;
use crate::api::git::{self as api, Details, Lookup, LookupResult, NewProposal, NewRecord, Recorded, Submitted};
use crate::domain::{Change, Draft, Flaw, PatchRole, ProposalId, Record, Refusal};
use crate::serve::App;
use crate::serve::problem::Problem;
use crate::store::Proposed;

type Shared = State<Arc<App>>;

pub fn routes() -> Router<Arc<App>> {
    let patch_as = |role| get(move |app, caller, id| patch(app, caller, id, role));
    Router::new()
        .route("/mcp/proposals", post(propose))
        .route("/mcp/proposals/{id}/record", post(record))
        .route("/mcp/proposals/{id}/patch", patch_as(PatchRole::Proposed))
        .route("/mcp/proposals/{id}/recorded-patch", patch_as(PatchRole::Recorded))
        .route("/mcp/lookup", post(lookup))
        // `body::within_limits` has already bounded it.
        .layer(DefaultBodyLimit::disable())
}

async fn propose(
    State(app): Shared,
    Agent(caller): Agent,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Submitted>, JsonProblem> {
    let NewProposal { prompt, revises, change } = parse(body)?;
    let draft = Draft::new(Some(&prompt), None, &[], revises)?.bound_to(decode(change)?)?;
    let proposed = app.store.propose(&caller, draft).await?;
    let Proposed { id, voting_ends_at, is_new, withdrew, supersedes, .. } = proposed;
    app.live.catch_up().await;
    Ok(Json(Submitted {
        proposal_id: id,
        uid: proposed.suffix.to_string(),
        is_new,
        voting_ends_at,
        about_rules: about_rules(&proposed, &caller),
        withdrew,
        supersedes,
        link: Links::new(&app, &headers).to(id),
    }))
}

async fn record(
    State(app): Shared,
    Agent(caller): Agent,
    Path(id): Path<ProposalId>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Recorded>, JsonProblem> {
    let NewRecord { details: Details { summary, preview_url, commits, departures, strays }, change } = parse(body)?;
    let change = Change { departures, ..decode(change)? }.with_strays(&strays)?;
    let record = Record::new(Some(&summary), commits.last().map(String::as_str), preview_url.as_deref())?;
    let comparison = record_change(&app, id, &caller, record, change).await?;
    let tool_result = recorded(&app, &Links::new(&app, &headers), id, comparison.clone()).await?;
    Ok(Json(Recorded { differing_files: comparison.map(|comparison| comparison.files), tool_result }))
}

async fn patch(
    State(app): Shared,
    _: Agent,
    Path(id): Path<ProposalId>,
    role: PatchRole,
) -> Result<Response, JsonProblem> {
    let missing = || Problem::new(StatusCode::NOT_FOUND, format!("Proposal #{id} has no such patch."));
    let body = app.store.patch(id, role).await?.ok_or_else(missing)?;
    Ok(([(header::CONTENT_TYPE, "text/x-diff"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")], body).into_response())
}

async fn lookup(State(app): Shared, Agent(caller): Agent, body: Bytes) -> Result<Json<LookupResult>, JsonProblem> {
    let Lookup { mut ids, own } = parse(body)?;
    Refusal::check_count("ids", ids.len(), Lookup::MAX_IDS)?;
    if own {
        ids.extend(app.store.approvals_with_receipts(&caller).await?);
    }
    let proposals = app.store.listings(&ids).await?.into_iter().map(|(_, listing)| listing).collect();
    Ok(Json(LookupResult { proposals, policies: app.store.policies().await?.all().to_vec() }))
}

#[expect(clippy::needless_pass_by_value, reason = "megabytes are freed as soon as they are read")]
fn parse<T: DeserializeOwned>(body: Bytes) -> Result<T, Problem> {
    serde_json::from_slice(&body).map_err(|error| {
        Problem::unprocessable(format!("The body is not the JSON that this route takes, at column {}.", error.column()))
    })
}

fn decode(api::Change { repository, patch_base64 }: api::Change) -> Result<Change, Refusal> {
    let patch = patch_base64.map(|text| BASE64_STANDARD.decode(text)).transpose();
    Change::new(repository.as_deref(), patch.map_err(|_| Flaw::Expected("base64").in_field("patch_base64"))?)
}
