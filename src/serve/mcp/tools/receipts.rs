//! `voter_get_receipt`.

use std::fmt::Write;

use axum::http::StatusCode;

use super::budget::{REPLY_BYTES, quoted};
use super::reply::ToolResult;
use crate::api::arguments::GetReceipt;
use crate::api::receipts::SignedFile;
use crate::api::results::ReceiptFiles;
use crate::api::tools::success;
use crate::domain::repository_name;
use crate::serve::mcp::call::Call;
use crate::serve::problem::Problem;
use crate::serve::receipts::{Issued, Signer};

pub async fn get_receipt(call: &Call, GetReceipt { proposal_id: id, repository }: GetReceipt) -> ToolResult {
    let needs_the_program = |cause: &str| {
        let advice = format!("Run `voter receipt {id}` in the repository, or ask the user to.");
        Problem::new(StatusCode::CONFLICT, format!("{cause} {advice}"))
    };
    let proposal = call.app.store.proposal(id).await?;
    if proposal.patch.is_some() && proposal.receipt_serial(chrono::Utc::now()).is_ok() {
        return Err(needs_the_program("A patch's receipt comes with a binary file, which no reply can carry."));
    }
    let (repository, signer) = (repository_name(repository.as_deref())?, Signer::of(&call.app).await?);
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
    Ok(success(format!("{text}Next: {next_step}"), &ReceiptFiles { repository, files, next_step }))
}
