//! As much of what voters said as fits a reply.

use std::fmt;

use crate::api::results::{Comment, ReviewComment};
use crate::domain::{Actor, Proposal, Side, text};
use crate::serve::mcp::budget::{Budget, cost, quoted};

const MAX_COMMENTS: usize = 50;
/// What a comment takes besides its quoted text, and what a place in the patch adds to that.
const COMMENT_BYTES: usize = 40;
const PLACE_BYTES: usize = 60;

pub struct Comments {
    pub comments: Vec<Comment>,
    pub review_comments: Vec<ReviewComment>,
    pub more_comments: usize,
}

/// Each gets an even share of what is left, so that no voter's length silences another.
struct Shares<'a> {
    budget: &'a mut Budget,
    reserve: usize,
    left: usize,
}

impl Comments {
    /// It leaves `reserve` bytes of the budget. Ballots' comments come first, and then the newest of the others.
    pub fn new(proposal: &Proposal, budget: &mut Budget, reserve: usize) -> Self {
        let ballots = || proposal.counted_ballots().filter_map(|ballot| Some((ballot, ballot.comment.as_ref()?)));
        let alone = || proposal.comments.iter().filter(|comment| !comment.is_reply());
        let count = ballots().count() + alone().count();
        let mut shares = Shares { budget, reserve, left: count.min(MAX_COMMENTS) };
        let comments = ballots().map_while(|(ballot, comment)| {
            let (voter, comment) = shares.take(&ballot.voter, comment, 0)?;
            Some(Comment { voter, vote: ballot.vote, comment })
        });
        let comments: Vec<_> = comments.collect();
        let review_comments = alone().rev().map_while(|said| {
            let (place, line) = (said.place.as_ref(), said.place.as_ref().and_then(|place| place.line.as_ref()));
            let path = place.map(|place| text::revealed(&text::clip(&place.path, text::PATH.limit)));
            let quote = line.map(|line| text::revealed(&line.text));
            let extra = path.as_deref().map_or(0, |path| PLACE_BYTES + cost(path)) + quote.as_deref().map_or(0, cost);
            let (voter, comment) = shares.take(&said.author, &said.text, extra)?;
            let (line, side) = line.map(|line| (line.number, line.side)).unzip();
            Some(ReviewComment { voter, path, line, side, quote, comment })
        });
        let mut review_comments: Vec<_> = review_comments.collect();
        review_comments.reverse();
        Self { more_comments: count - comments.len() - review_comments.len(), comments, review_comments }
    }
}

impl Shares<'_> {
    /// The author's name and the words, if there is room for them and `extra` bytes.
    fn take(&mut self, author: &Actor, words: &str, extra: usize) -> Option<(String, String)> {
        let name = text::headline(author.label(), text::NAME.limit);
        let has_room = self.left > 0 && self.budget.left() > self.reserve;
        if !(has_room && self.budget.spend(COMMENT_BYTES + cost(&name) + extra)) {
            return None;
        }
        let share = (self.budget.left().saturating_sub(self.reserve) / self.left).max(200);
        self.left -= 1;
        Some((name, self.budget.text(words, share)))
    }
}

impl fmt::Display for ReviewComment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} commented", quoted(&self.voter))?;
        if let Some(path) = &self.path {
            write!(f, " on {}", quoted(path))?;
        }
        if let Some((line, quote)) = self.line.zip(self.quote.as_ref()) {
            let before = if self.side == Some(Side::Old) { " before the change" } else { "" };
            write!(f, ", line {line}{before} ({})", quoted(quote))?;
        }
        write!(f, ": {}", quoted(&self.comment))
    }
}
