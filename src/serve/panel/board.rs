//! Drawing the board. It answers every vote, so it stays on the server's own thread while it is short.

use std::sync::Arc;

use axum::response::Response;

use super::request::{PanelRequest, html};
use super::view::{BoardPage, BoardView};
use super::viewer::{Viewer, pinned_cards};
use crate::domain::{Board, Time};
use crate::serve::problem::Problem;
use crate::serve::threads::ThreadGroup;

/// What a card takes besides its proposal's text.
const CARD_BYTES: usize = 300;

pub enum Layout {
    Page,
    Fragment,
    /// A fragment, with what came of the post that it answers.
    Answer(String),
}

pub async fn draw(
    request: PanelRequest,
    (board, now): (Arc<Board>, Time),
    layout: Layout,
) -> Result<Response, Problem> {
    let group = if matches!(layout, Layout::Answer(_)) { ThreadGroup::Answers } else { ThreadGroup::Pages };
    let needs_a_query = pinned_cards(&request).iter().any(|id| board.find(*id).is_none());
    let bytes = board.listed().map(|proposal| CARD_BYTES + proposal.weight()).sum();
    let draw = async move {
        let viewer = Viewer::new(&request, (board, now)).await;
        let ended = if matches!(layout, Layout::Page) { Vec::new() } else { viewer.ended_cards().await? };
        let view = BoardView::new(viewer.context(""), &ended);
        Ok(match &layout {
            Layout::Page => html(&BoardPage::new(view)),
            Layout::Fragment => html(&view),
            Layout::Answer(outcome) => html(&view.after(outcome)),
        })
    };
    if needs_a_query { group } else { group.if_heavy(bytes) }.run(draw).await?
}
