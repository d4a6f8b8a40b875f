//! What the templates show.

mod activity;
mod card;
mod pages;
mod rules;
mod text;

use askama::Template;

pub use pages::{BoardPage, HistoryPage, ProblemPage, ProposalPage};
pub use rules::RulesForm;

use crate::domain::{Board, Proposal, Time};
use crate::serve::Identity;
use crate::serve::problem::Problem;
use activity::Activity;
use card::Card;
use text::{Moment, Shown};

/// The life of the agent's token in WithVibe.
const AGENT_TURN_SECONDS: i32 = 30 * 60;
/// Beyond these, cards link to their details instead of holding them.
const CARDS_WITH_DETAILS: usize = 25;

/// Who is looking at what, and from where.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The way from the page up to the mount.
    pub root: &'a str,
    pub now: Time,
    pub board: &'a Board,
    pub identity: &'a Identity,
    pub voter: &'a Result<String, Problem>,
}

impl<'a> Context<'a> {
    fn voter_id(&self) -> Option<&'a str> {
        self.voter.as_deref().ok()
    }

    fn voter_name(&self) -> Option<&'a str> {
        self.board.names.get(self.voter_id()?).map(String::as_str)
    }

    /// Someone who could not be checked just now may try; someone who was refused may not.
    fn may_act(&self) -> bool {
        self.voter.as_ref().err().is_none_or(Problem::is_passing)
    }

    fn is_open(&self) -> bool {
        matches!(self.identity, Identity::Open)
    }

    fn outlives_a_turn(&self, window_seconds: i32) -> bool {
        self.is_in_withvibe() && window_seconds > AGENT_TURN_SECONDS
    }

    fn is_in_withvibe(&self) -> bool {
        matches!(self.identity, Identity::WithVibe(_))
    }
}

#[derive(Template)]
#[template(path = "board.html")]
pub struct BoardView<'a> {
    pub context: Context<'a>,
}

/// A proposal in a list.
#[derive(Template)]
#[template(path = "entry.html")]
struct Entry<'a> {
    root: &'a str,
    proposal: &'a Proposal,
}

impl<'a> Entry<'a> {
    fn new(root: &'a str, proposal: &'a Proposal) -> Self {
        Self { root, proposal }
    }

    fn last_moved(&self) -> Time {
        let Proposal { outcome_at, resolved_at, created_at, .. } = *self.proposal;
        outcome_at.or(resolved_at).unwrap_or(created_at)
    }
}
