//! The board, and who is looking at it.

use std::sync::Arc;

use super::request::{PINNED_CARDS, PanelRequest};
use super::token;
use super::view::{Context, SharedFragments};
use crate::domain::{Board, Proposal, ProposalId, Time, UserId, parse_id};
use crate::serve::problem::Problem;

/// More than a page can have.
const MAX_PINNED_CARDS: usize = 1_000;
const MAX_ENDED_CARDS: usize = 50;

pub struct Viewer<'a> {
    pub request: &'a PanelRequest,
    board: Arc<Board>,
    now: Time,
    voter: Result<&'a UserId, Problem>,
    token: String,
    shared: Arc<SharedFragments>,
}

pub fn pinned_cards(request: &PanelRequest) -> Vec<ProposalId> {
    let pinned = request.headers.get(PINNED_CARDS).and_then(|ids| ids.to_str().ok()).unwrap_or_default();
    pinned.split(',').filter_map(parse_id).take(MAX_PINNED_CARDS).collect()
}

impl<'a> Viewer<'a> {
    pub async fn new(request: &'a PanelRequest, (board, now): (Arc<Board>, Time)) -> Self {
        let voter = request.caller.voter();
        let token = match &voter {
            Ok(id) => token::issue(request, id).await.unwrap_or_default(),
            Err(_) => String::new(),
        };
        Self { request, shared: request.app.fragments.of(&board), board, now, voter, token }
    }

    pub async fn of(request: &'a PanelRequest) -> Result<Self, Problem> {
        Ok(Self::new(request, request.app.live.settled_board().await?).await)
    }

    /// `root` is the way up to the mount from the page that will show it.
    pub fn context<'b>(&'b self, root: &'b str) -> Context<'b> {
        let Self { request, board, now, voter, token, shared } = self;
        let (identity, headers) = (&request.app.config.identity, &request.headers);
        Context { root, now: *now, board, identity, voter, token, headers, shared }
    }

    pub async fn ended_cards(&self) -> Result<Vec<Arc<Proposal>>, Problem> {
        let mut ids = pinned_cards(self.request);
        ids.sort_unstable();
        ids.dedup();
        ids.retain(|id| !self.board.open.iter().any(|open| open.id == *id));
        ids.truncate(MAX_ENDED_CARDS);
        let mut cards: Vec<_> = ids.iter().filter_map(|id| self.board.find(*id).cloned()).collect();
        ids.retain(|id| self.board.find(*id).is_none());
        if !ids.is_empty() {
            cards.extend(self.request.app.store.listed(&ids).await?.into_iter().map(Arc::new));
        }
        Ok(cards)
    }
}
