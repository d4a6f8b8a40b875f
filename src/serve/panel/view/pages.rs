//! Whole pages.

use askama::Template;
use strum::VariantArray;

use super::card::Card;
use super::text::{Moment, Shown};
use super::{BoardView, Context, Entry, RulesForm};
use crate::domain::{Proposal, ProposalId, Status};
use crate::serve::panel::assets::REVISION;
use crate::serve::panel::fields::Fields;
use crate::serve::problem::Problem;
use crate::store::{Search, Whole};

#[derive(Template)]
#[template(path = "board_page.html")]
pub struct BoardPage<'a> {
    root: &'a str,
    board: BoardView<'a>,
}

impl<'a> BoardPage<'a> {
    pub fn new(board: BoardView<'a>) -> Self {
        Self { root: board.context.root, board }
    }
}

#[derive(Template)]
#[template(path = "proposal_page.html")]
pub struct ProposalPage<'a> {
    root: &'a str,
    context: Context<'a>,
    proposal: &'a Proposal,
    revised_by: &'a [ProposalId],
}

impl<'a> ProposalPage<'a> {
    pub fn new(context: Context<'a>, Whole { proposal, revised_by }: &'a Whole) -> Self {
        Self { root: context.root, context, proposal, revised_by }
    }
}

#[derive(Template)]
#[template(path = "history_page.html")]
pub struct HistoryPage<'a> {
    root: &'a str,
    search: &'a Search,
    found: &'a [Proposal],
    has_older: bool,
}

impl<'a> HistoryPage<'a> {
    pub const SIZE: u16 = 25;

    /// One more than a page in `found` shows that there are older ones.
    pub fn new(root: &'a str, search: &'a Search, found: &'a [Proposal]) -> Self {
        let (found, older) = found.split_at(found.len().min(Self::SIZE.into()));
        Self { root, search, found, has_older: !older.is_empty() }
    }

    /// The query for another page of the same search.
    fn query(&self, before: Option<ProposalId>) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.append_pair("q", &self.search.text);
        query.extend_pairs(self.search.status.map(|status| ("status", status.to_string())));
        query.extend_pairs(before.map(|id| ("before", id.to_string())));
        query.finish()
    }

    fn older(&self) -> Option<String> {
        self.found.last().filter(|_| self.has_older).map(|last| self.query(Some(last.id)))
    }
}

#[derive(Template)]
#[template(path = "problem_page.html")]
pub struct ProblemPage<'a> {
    root: &'a str,
    pub problem: &'a Problem,
    was_post: bool,
    typed: Option<&'a str>,
    form: Option<RulesForm<'a>>,
}

impl<'a> ProblemPage<'a> {
    pub fn for_page(root: &'a str, problem: &'a Problem) -> Self {
        Self { root, problem, was_post: false, typed: None, form: None }
    }

    pub fn for_post(root: &'a str, problem: &'a Problem, sent: &'a Fields, form: Option<RulesForm<'a>>) -> Self {
        let typed = ["comment", "reason", "name"].into_iter().find_map(|name| sent.get(name));
        Self { root, problem, was_post: true, typed, form }
    }
}
