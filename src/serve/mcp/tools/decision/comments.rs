//! As much of what voters said as fits a reply.

use std::fmt;

use crate::api::results::{BallotComment, ReviewComment};
use crate::domain::{self, Ballot, Proposal, ProposalId, Side, Time, text};
use crate::serve::mcp::tools::budget::{ByteBudget, cost, quoted};

const MAX_COMMENTS: usize = 50;
/// What a comment takes besides its quoted text, and what a place in the patch adds to that.
const COMMENT_BYTES: usize = 40;
const PLACE_BYTES: usize = 60;
/// A comment with less room than this is left out instead.
const LEAST_SHARE: usize = 200;
/// Enough for the longest comment in any script.
const WHOLE_BYTES: usize = 4 * text::COMMENT.limit + 2;

#[derive(Default)]
pub struct Comments {
    pub comments: Vec<BallotComment>,
    pub review_comments: Vec<ReviewComment>,
    pub more_comments: usize,
    pub comments_from: Option<usize>,
}

#[derive(Clone, Copy)]
enum QuotedComment<'a> {
    Reason(&'a Ballot, &'a str),
    /// With the earlier proposal that it is on.
    Comment(Option<ProposalId>, &'a domain::Comment),
}

impl Comments {
    /// It leaves `reserve` bytes of the budget. Ballots' reasons come first, and then the newest comments. Only the
    /// longest are cut, so that no voter's length silences another. Of earlier rounds it has what came after `since`.
    pub fn fitted(proposal: &Proposal, since: Option<Time>, budget: &mut ByteBudget, reserve: usize) -> Self {
        let is_wanted = |remark: &QuotedComment| match remark {
            QuotedComment::Comment(Some(_), comment) => Some(comment.edited_at.unwrap_or(comment.at)) > since,
            _ => true,
        };
        let mut wanted: Vec<_> = remarks(proposal).filter(is_wanted).collect();
        let (count, reasons) = (wanted.len(), wanted.partition_point(|it| matches!(it, QuotedComment::Reason(..))));
        wanted[reasons..].reverse();

        let (mut room, mut least) = (budget.left().saturating_sub(reserve), 0);
        let fits = |remark: &&QuotedComment| {
            least += remark.overhead() + cost(remark.words()).min(LEAST_SHARE);
            least <= room
        };
        wanted.truncate(wanted.iter().take(MAX_COMMENTS).take_while(fits).count());
        room -= wanted.iter().map(|remark| remark.overhead()).sum::<usize>();
        let share = largest_share(wanted.iter().map(|remark| cost(remark.words())).collect(), room);

        let mut fitted = Self { more_comments: count - wanted.len(), ..Self::default() };
        let is_whole = fitted.more_comments == 0 && share == usize::MAX;
        for remark in wanted {
            budget.spend(remark.overhead());
            fitted.push(remark, budget.text(remark.words(), share));
        }
        fitted.review_comments.reverse();
        Self { comments_from: (!is_whole).then_some(1), ..fitted }
    }

    /// As many as fit uncut, and at least one. The first of all is number 1.
    pub fn page(proposal: &Proposal, from: usize, mut room: usize) -> Self {
        let (mut page, mut next) = (Self::default(), from);
        for remark in remarks(proposal).skip(from - 1).take(MAX_COMMENTS) {
            let size = remark.overhead() + cost(remark.words());
            if size > room && next > from {
                break;
            }
            (room, next) = (room.saturating_sub(size), next + 1);
            page.push(remark, ByteBudget::new(WHOLE_BYTES).text(remark.words(), WHOLE_BYTES));
        }
        let more_comments = remarks(proposal).skip(next - 1).count();
        Self { more_comments, comments_from: (more_comments > 0).then_some(next), ..page }
    }

    fn push(&mut self, remark: QuotedComment, comment: String) {
        let voter = remark.author();
        match remark {
            QuotedComment::Reason(ballot, _) => self.comments.push(BallotComment { voter, vote: ballot.vote, comment }),
            QuotedComment::Comment(on_proposal, domain::Comment { place, earlier_vote, .. }) => {
                let line = place.as_ref().and_then(|place| place.line.as_ref());
                self.review_comments.push(ReviewComment {
                    voter,
                    on_proposal,
                    earlier_vote: *earlier_vote,
                    path: place
                        .as_ref()
                        .map(|place| text::escape_invisible(&text::clip(&place.path, text::PATH.limit))),
                    line: line.map(|line| line.number),
                    side: line.map(|line| line.side),
                    quote: line.map(|line| text::escape_invisible(&line.text)),
                    comment,
                });
            }
        }
    }
}

/// The reasons, and then the comments from the oldest on.
fn remarks(proposal: &Proposal) -> impl Iterator<Item = QuotedComment<'_>> {
    let reasons = proposal.counted_ballots().filter_map(|it| Some(QuotedComment::Reason(it, it.comment.as_ref()?)));
    let earlier = proposal.earlier_comments.iter().map(|(id, comment)| QuotedComment::Comment(Some(*id), comment));
    let own = proposal.comments.iter().filter(|comment| !comment.is_reply());
    reasons.chain(earlier).chain(own.map(|comment| QuotedComment::Comment(None, comment)))
}

/// The most that any one may take, if all are to fit. What a short one leaves goes to the longer ones.
fn largest_share(mut sizes: Vec<usize>, mut room: usize) -> usize {
    sizes.sort_unstable();
    for (served, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - served);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

impl<'a> QuotedComment<'a> {
    fn words(self) -> &'a str {
        match self {
            Self::Reason(_, reason) => reason,
            Self::Comment(_, comment) => &comment.text,
        }
    }

    fn author(self) -> String {
        let (Self::Reason(Ballot { voter: author, .. }, _) | Self::Comment(_, domain::Comment { author, .. })) = self;
        text::headline(author.label(), text::NAME.limit)
    }

    fn overhead(self) -> usize {
        let place = if let Self::Comment(_, comment) = self { comment.place.as_ref() } else { None };
        let path = place.map_or(0, |place| PLACE_BYTES + cost(&text::clip(&place.path, text::PATH.limit)));
        let quote = place.and_then(|place| place.line.as_ref()).map_or(0, |line| cost(&line.text));
        COMMENT_BYTES + cost(&self.author()) + path + quote
    }
}

impl fmt::Display for ReviewComment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} commented", quoted(&self.voter))?;
        if let Some(vote) = self.earlier_vote {
            write!(f, " with an earlier vote to {vote}")?;
        }
        if let Some(path) = &self.path {
            write!(f, " on {}", quoted(path))?;
        }
        if let Some((line, quote)) = self.line.zip(self.quote.as_ref()) {
            let before = if self.side == Some(Side::Old) { " before the change" } else { "" };
            write!(f, ", line {line}{before} ({})", quoted(quote))?;
        }
        if let Some(id) = self.on_proposal {
            write!(f, ", in the earlier round #{id}")?;
        }
        write!(f, ": {}", quoted(&self.comment))
    }
}
