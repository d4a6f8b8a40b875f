//! What `voter propose`, `record`, `receipt` and `verify` use.

use axum::Json;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::json::{JsonBody, JsonProblem, JsonResult};
use crate::api::git::{EncodedDiff, Lookup, LookupResult, NewProposal, NewRecord, RecordDetails, Recorded};
use crate::api::receipts::{ReceiptRequest, SignedFile, SignedReceipt};
use crate::api::results::Opened;
use crate::domain::{Draft, PatchRole, ProposalId, Record, Refusal, SubmittedDiff, ValueError, repository_name};
use crate::serve::mcp::call::Call;
use crate::serve::mcp::tools::recorded;
use crate::serve::problem::Problem;
use crate::serve::receipts::{Issued, Signer};

pub async fn propose(call: Call, JsonBody(body): JsonBody<NewProposal>) -> JsonResult<Opened> {
    let draft = Draft::new(Some(&body.prompt), None, &[], body.revises)?.with_diff(decode(body.diff)?)?;
    Ok(Json(call.propose(draft).await?))
}

pub async fn record(
    call: Call,
    Path(id): Path<ProposalId>,
    JsonBody(body): JsonBody<NewRecord>,
) -> JsonResult<Recorded> {
    let RecordDetails { summary, preview_url, commits, mismatches, other_files } = body.details;
    let diff = SubmittedDiff { mismatches, ..decode(body.diff)? }.with_other_files(&other_files)?;
    let record = Record::new(Some(&summary), commits.last().map(String::as_str), preview_url.as_deref())?;
    let comparison = call.record(id, record, diff).await?;
    let tool_result = recorded(&call, id, comparison.as_ref());
    Ok(Json(Recorded { differing_files: comparison.map(|comparison| comparison.files), tool_result }))
}

pub async fn receipt(
    call: Call,
    Path(id): Path<ProposalId>,
    JsonBody(body): JsonBody<ReceiptRequest>,
) -> JsonResult<SignedReceipt> {
    let (repository, proposal) = (repository_name(body.repository.as_deref())?, call.app.store.proposal(id).await?);
    let Issued { file, packed_patch, .. } = Signer::of(&call.app).await?.issue(&proposal, repository).await?;
    Ok(Json(SignedReceipt { file, patch_gz_base64: packed_patch.map(|packed| BASE64_STANDARD.encode(packed)) }))
}

pub async fn board_file(call: Call) -> JsonResult<SignedFile> {
    Ok(Json(Signer::of(&call.app).await?.board_file().await?))
}

pub async fn patch(call: Call, Path(id): Path<ProposalId>, role: PatchRole) -> Result<Response, JsonProblem> {
    let missing = || Problem::new(StatusCode::NOT_FOUND, format!("Proposal #{id} has no such patch."));
    let body = call.app.store.patch(id, role).await?.ok_or_else(missing)?;
    Ok(([(header::CONTENT_TYPE, "text/x-diff"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")], body).into_response())
}

pub async fn lookup(Call { app, agent, .. }: Call, JsonBody(body): JsonBody<Lookup>) -> JsonResult<LookupResult> {
    let Lookup { mut ids, own } = body;
    Refusal::check_count("ids", ids.len(), Lookup::MAX_IDS)?;
    if own {
        ids.extend(app.store.approvals_with_receipts(&agent).await?);
    }
    let proposals = app.store.proposal_infos(&ids).await?.into_iter().map(|(_, info)| info).collect();
    Ok(Json(LookupResult { proposals, policies: app.store.policies().await?.all().to_vec() }))
}

fn decode(EncodedDiff { repository, patch_base64 }: EncodedDiff) -> Result<SubmittedDiff, Refusal> {
    let patch = patch_base64.map(|text| BASE64_STANDARD.decode(text)).transpose();
    SubmittedDiff::new(
        repository.as_deref(),
        patch.map_err(|_| ValueError::Expected("base64").in_field("patch_base64"))?,
    )
}
