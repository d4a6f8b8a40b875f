//! The board: open proposals, the latest ones, the rules and the feed.

use std::sync::Arc;

use askama::Template;

use super::activity::Activity;
use super::card::Card;
use super::markdown::Title;
use super::shared::Fragment;
use super::text::{Escaped, Timestamp};
use super::{Context, RulesForm};
use crate::domain::{Proposal, Time};
use crate::serve::panel::assets::REVISION;

/// With more open than this, each is one row until it is opened.
const EXPANDED_CARDS: usize = 3;
/// Beyond these, cards link to their details instead of holding them.
const CARDS_WITH_DETAILS: usize = 25;
/// Of text on all cards. Past this a card only links to its page, or 500 long proposals would make a page of 100 MB.
const CARDS_BYTES: usize = 512 * 1024;
const LISTED_EVENTS: usize = 12;

#[derive(Template)]
#[template(path = "board_page.html")]
pub struct BoardPage<'a> {
    root: &'a str,
    context: Context<'a>,
    board: BoardView<'a>,
}

#[derive(Template)]
#[template(path = "board.html")]
pub struct BoardView<'a> {
    context: Context<'a>,
    /// Their votes are over, but the page still has their cards.
    ended: &'a [Arc<Proposal>],
    /// Of the post that this answers.
    outcome: Option<&'a str>,
}

/// A proposal in a list.
#[derive(Template)]
#[template(path = "entry.html")]
pub struct ListItem<'a> {
    context: Context<'a>,
    proposal: &'a Proposal,
}

impl<'a> BoardPage<'a> {
    pub fn new(board: BoardView<'a>) -> Self {
        Self { root: board.context.root, context: board.context, board }
    }
}

impl<'a> BoardView<'a> {
    pub fn new(context: Context<'a>, ended: &'a [Arc<Proposal>]) -> Self {
        Self { context, ended, outcome: None }
    }

    pub fn after(self, outcome: &'a str) -> Self {
        Self { outcome: Some(outcome), ..self }
    }

    fn is_expanded(&self) -> bool {
        self.context.board.open.len() <= EXPANDED_CARDS
    }

    fn list(&self, fragment: Fragment, proposals: &[Arc<Proposal>]) -> askama::Result<Arc<str>> {
        self.context.shared.get_or_draw(fragment, || proposals.iter().map(|it| ListItem::new(self.context, it)))
    }

    fn activity(&self) -> askama::Result<Arc<str>> {
        let lines = || Activity::list(self.context, &self.context.board.events).take(LISTED_EVENTS);
        self.context.shared.get_or_draw(Fragment::Activity, lines)
    }

    fn cards(&self) -> Vec<Card<'a>> {
        let proposals = self.context.board.open.iter().chain(self.ended);
        let mut cards: Vec<_> =
            proposals.map(|proposal| Card::new(self.context, proposal, self.is_expanded())).collect();
        cards.sort_by_key(|card| card.vote.rank);
        cards.iter_mut().skip(CARDS_WITH_DETAILS).for_each(Card::leave_out_details);
        let mut bytes = 0;
        for card in &mut cards {
            card.has_body = bytes < CARDS_BYTES;
            bytes += card.weight();
        }
        cards
    }
}

impl<'a> ListItem<'a> {
    pub fn new(context: Context<'a>, proposal: &'a Proposal) -> Self {
        Self { context, proposal }
    }

    fn last_moved(&self) -> Time {
        let Proposal { outcome_at, resolved_at, created_at, .. } = *self.proposal;
        outcome_at.or(resolved_at).unwrap_or(created_at)
    }
}
