//! Drawing the board. It answers every vote, so it stays on the server's own thread while it is short.

use std::sync::Arc;

use axum::response::Response;

use super::view::{BoardPage, BoardView};
use super::viewer::{Viewer, pinned_cards};
use super::visit::{Visit, html};
use crate::domain::{Board, Time};
use crate::serve::lanes::Lane;
use crate::serve::problem::Problem;

/// What a card takes besides its proposal's text.
const CARD_BYTES: usize = 300;

pub enum Form {
    Page,
    Fragment,
    /// A fragment, with what came of the post that it answers.
    Answer(String),
}

pub async fn draw(visit: Visit, (board, now): (Arc<Board>, Time), form: Form) -> Result<Response, Problem> {
    let lane = if matches!(form, Form::Answer(_)) { Lane::Answers } else { Lane::Pages };
    let needs_a_query = pinned_cards(&visit).iter().any(|id| board.find(*id).is_none());
    let bytes = board.listed().map(|proposal| CARD_BYTES + proposal.weight()).sum();
    let draw = async move {
        let viewer = Viewer::new(&visit, (board, now)).await;
        let ended = if matches!(form, Form::Page) { Vec::new() } else { viewer.ended_cards().await? };
        let view = BoardView::new(viewer.context(""), &ended);
        Ok(match &form {
            Form::Page => html(&BoardPage::new(view)),
            Form::Fragment => html(&view),
            Form::Answer(outcome) => html(&view.after(outcome)),
        })
    };
    if needs_a_query { lane } else { lane.if_heavy(bytes) }.run(draw).await?
}
