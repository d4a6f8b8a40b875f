//! Receipts for an agent: through `voter_get_receipt`, and through the routes that `voter receipt` uses.

use std::fmt::Write;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::Call;
use super::budget::{REPLY_BYTES, quoted};
use super::caller::{Agent, JsonBody, JsonProblem, read};
use super::reply::Reply;
use crate::api::arguments::GetReceipt;
use crate::api::receipts::{ReceiptRequest, SignedFile, SignedReceipt};
use crate::api::results::Receipt;
use crate::api::tools::success;
use crate::domain::{ProposalId, repository_name};
use crate::serve::App;
use crate::serve::problem::Problem;
use crate::serve::receipts::{Issued, Signer};

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/mcp/board", get(board_file)).route("/mcp/proposals/{id}/receipt", post(receipt))
}

async fn board_file(State(app): State<Arc<App>>, _: Agent) -> Result<Json<SignedFile>, JsonProblem> {
    Ok(Json(Signer::of(&app).await?.board_file().await?))
}

async fn receipt(
    State(app): State<Arc<App>>,
    _: Agent,
    Path(id): Path<ProposalId>,
    body: JsonBody<ReceiptRequest>,
) -> Result<Json<SignedReceipt>, JsonProblem> {
    let repository = repository_name(read(body)?.repository.as_deref())?;
    let proposal = app.store.proposal(id).await?;
    let Issued { file, packed_patch, .. } = Signer::of(&app).await?.issue(&proposal, repository).await?;
    Ok(Json(SignedReceipt { file, patch_gz_base64: packed_patch.map(|packed| BASE64_STANDARD.encode(packed)) }))
}

pub async fn get_receipt(Call { app, arguments, .. }: Call<'_>) -> Reply {
    let GetReceipt { proposal_id: id, repository } = arguments.parse()?;
    let (repository, proposal) = (repository_name(repository.as_deref())?, app.store.proposal(id).await?);
    let needs_the_program = |cause: &str| {
        let advice = format!("Run `voter receipt {id}` in the repository, or ask the user to.");
        Problem::new(StatusCode::CONFLICT, format!("{cause} {advice}"))
    };
    if proposal.patch.is_some() && proposal.receipt_serial(chrono::Utc::now()).is_ok() {
        return Err(needs_the_program("A patch's receipt comes with a binary file, which no reply can carry."));
    }
    let signer = Signer::of(app).await?;
    let Issued { repository, file, .. } = signer.issue(&proposal, repository).await?;
    let files = vec![file, signer.board_file().await?];
    if files.iter().map(|file| file.content.len()).sum::<usize>() > REPLY_BYTES * 3 / 2 {
        return Err(needs_the_program("These files are too long for a reply."));
    }

    let next_step = format!(
        "Write each file that is not there yet, exactly as given, from the root of the repository {}. Commit them with \
         the work, or leave them with it. If you wrote a receipt for a proposal that was since withdrawn, revised or \
         reported as failed, delete that one unless it has been merged.",
        quoted(&repository)
    );
    let mut text = String::new();
    for SignedFile { path, content } in &files {
        let _ = writeln!(text, "{path}:\n```\n{content}```");
    }
    Ok(success(format!("{text}Next: {next_step}"), &Receipt { repository, files, next_step }))
}
