//! All that was said and done on a proposal and its other rounds, in the order in which it happened.

use std::sync::Arc;

use askama::Template;

use super::Context;
use super::activity::Activity;
use super::context::Avatar;
use super::diff::RenderBudget;
use super::markdown::{Markdown, Title};
use super::shared::Fragment;
use super::text::{Escaped, Timestamp};
use crate::domain::{Actor, Ballot, Choice, Comment, Event, Place, Proposal, ProposalId, Side, Status, Time, text};
use crate::store::RevisionChain;

/// What a card shows. The proposal's page has all.
const LISTED: usize = Proposal::LISTED_COMMENTS;
const LISTED_CHARACTERS: usize = 400;
/// Of all other rounds together. Each one's own page has the rest.
const MAX_OF_OTHER_ROUNDS: usize = 500;

#[derive(Template)]
#[template(path = "timeline.html")]
pub struct Timeline<'a> {
    context: Context<'a>,
    /// The one whose card or page this is.
    id: ProposalId,
    entries: Vec<Entry<'a>>,
    is_on_card: bool,
    /// How many entries it leaves out.
    more: usize,
}

enum Entry<'a> {
    Opened(&'a Proposal),
    Remark(Remark<'a>),
    Verdict(&'a Proposal, Time),
    /// A record, a failure or a withdrawal.
    Outcome(&'a Event),
}

/// A ballot, a comment or a reply.
struct Remark<'a> {
    on: &'a Proposal,
    author: &'a Actor,
    at: Time,
    text: Option<&'a str>,
    is_edited: bool,
    kind: RemarkKind<'a>,
}

enum RemarkKind<'a> {
    Ballot(&'a Ballot),
    Comment(&'a Comment),
}

impl<'a> Timeline<'a> {
    /// Viewers share it, but for those whose own words are in it, since [`Timeline::may_edit`] gives them a form.
    pub fn draw_for_card(context: Context<'a>, proposal: &'a Proposal) -> askama::Result<Arc<str>> {
        let is_own =
            |entry| matches!(entry, Entry::Remark(Remark { text: Some(_), author, .. }) if context.is_me(author));
        // A proposal whose vote is over may have been read for this viewer alone.
        if proposal.status != Status::Voting || remarks(proposal).any(is_own) {
            return Ok(Self::of_card(context, proposal).render()?.into());
        }
        context.shared.get_or_draw(Fragment::Timeline(proposal.id), || [Self::of_card(context, proposal)])
    }

    fn of_card(context: Context<'a>, proposal: &'a Proposal) -> Self {
        let mut entries: Vec<_> = remarks(proposal).collect();
        entries.sort_by_key(Entry::at);
        let more = entries.len().saturating_sub(LISTED);
        entries.drain(..more);
        let more = more + proposal.comments_left_out + proposal.earlier_comments.len();
        Self { context, id: proposal.id, entries, is_on_card: true, more }
    }

    pub fn of_page(context: Context<'a>, chain: &'a RevisionChain) -> Self {
        let (id, rounds) = (chain.proposal().id, chain.rounds.iter());
        let mut entries: Vec<_> = rounds.clone().filter(|round| round.id != id).flat_map(remarks).collect();
        entries.sort_by_key(Entry::at);
        let more = entries.len().saturating_sub(MAX_OF_OTHER_ROUNDS);
        entries.drain(..more);
        // What happened at one instant stays in this order.
        entries.extend(remarks(chain.proposal()));
        entries.extend(rounds.clone().filter_map(|it| it.verdict.and(Some(Entry::Verdict(it, it.resolved_at?)))));
        let opens_a_round = |event: &Event| chain.rounds.iter().any(|round| round.created_at == event.at);
        let is_told = |event: &&Event| event.kind.new_status() != Some(Status::Withdrawn) || !opens_a_round(event);
        entries.extend(chain.outcomes.iter().filter(is_told).map(Entry::Outcome));
        entries.extend(rounds.map(Entry::Opened));
        entries.sort_by_key(Entry::at);
        Self { context, id, entries, is_on_card: false, more }
    }

    pub fn comment_count(&self) -> usize {
        self.entries.iter().filter(|entry| matches!(entry, Entry::Remark(Remark { text: Some(_), .. }))).count()
    }

    fn words(&self, text: &str) -> String {
        match text::clip(text, LISTED_CHARACTERS) {
            // Laid out, the beginning of a diff or a table would pass for all of it.
            start if self.is_on_card && start != text => format!("<p>{}</p>", Escaped(text::one_line(&start))),
            _ => Markdown(text, RenderBudget::CARD).to_string(),
        }
    }

    fn is_cut(&self) -> bool {
        let is_long = |entry: &Entry| matches!(entry, Entry::Remark(Remark { text: Some(text), .. }) if text.chars().nth(LISTED_CHARACTERS).is_some());
        self.more > 0 || (self.is_on_card && self.entries.iter().any(is_long))
    }

    fn may_edit(&self, remark: &Remark) -> bool {
        let is_open = remark.on.status == Status::Voting && !remark.on.is_overdue(self.context.now);
        is_open && remark.text.is_some() && self.context.is_me(remark.author)
    }

    /// Whether it is a reply at the place of the entry before it, which need not be named again.
    fn answers_in_place(&self, index: usize) -> bool {
        matches!(
            &self.entries[index.saturating_sub(1)..=index],
            [Entry::Remark(one), Entry::Remark(other)] if other.author.principal.is_agent() && one.place() == other.place()
        )
    }

    /// Whether it was sent together with the entry before it, as part of one review.
    fn continues(&self, index: usize) -> bool {
        matches!(
            &self.entries[index.saturating_sub(1)..=index],
            [Entry::Remark(one), Entry::Remark(other)] if (one.at, &one.author.principal) == (other.at, &other.author.principal)
        )
    }
}

fn remarks(on: &Proposal) -> impl Iterator<Item = Entry<'_>> {
    let ballots = on.ballots.iter().map(move |it| Remark {
        on,
        author: &it.voter,
        at: it.at,
        text: it.comment.as_deref(),
        is_edited: it.edited_at.is_some(),
        kind: RemarkKind::Ballot(it),
    });
    let comments = on.comments.iter().map(move |it| Remark {
        on,
        author: &it.author,
        at: it.at,
        text: Some(&it.text),
        is_edited: it.edited_at.is_some(),
        kind: RemarkKind::Comment(it),
    });
    ballots.chain(comments).map(Entry::Remark)
}

impl Entry<'_> {
    fn at(&self) -> Time {
        match self {
            Self::Opened(round) => round.created_at,
            Self::Remark(Remark { at, .. }) | Self::Verdict(_, at) | Self::Outcome(Event { at, .. }) => *at,
        }
    }
}

impl<'a> Remark<'a> {
    /// Its id on the page.
    fn anchor(&self) -> String {
        match self.kind {
            RemarkKind::Ballot(ballot) => format!("ballot-{}-{}", self.on.id, hex::encode(ballot.voter.principal.id())),
            RemarkKind::Comment(comment) => format!("comment-{}", comment.id),
        }
    }

    /// Its id in the route that edits it.
    fn key(&self) -> String {
        if let RemarkKind::Comment(comment) = self.kind { comment.id.to_string() } else { "reason".to_owned() }
    }

    fn class(&self) -> &'static str {
        match self.kind {
            RemarkKind::Ballot(Ballot { counted: false, .. }) => "ballot",
            RemarkKind::Ballot(Ballot { vote: Choice::Approve, .. }) => "ballot approve",
            RemarkKind::Ballot(Ballot { vote: Choice::Reject, .. }) => "ballot reject",
            RemarkKind::Ballot(_) => "ballot abstain",
            RemarkKind::Comment(comment) if comment.is_reply() => "comment reply",
            RemarkKind::Comment(_) => "comment",
        }
    }

    fn verb(&self) -> String {
        match self.kind {
            RemarkKind::Ballot(ballot) if ballot.counted => ballot.vote.past_tense().to_owned(),
            RemarkKind::Ballot(ballot) => format!("{} after voting had closed; not counted", ballot.vote.past_tense()),
            RemarkKind::Comment(Comment { earlier_vote: Some(vote), .. }) => {
                format!("wrote with an earlier vote to {vote}")
            }
            RemarkKind::Comment(comment) => if comment.is_reply() { "replied" } else { "commented" }.to_owned(),
        }
    }

    /// Between its deed and the number of its round.
    fn preposition(&self) -> &'static str {
        let takes_none = matches!(self.kind, RemarkKind::Ballot(it) if it.counted && it.vote != Choice::Abstain);
        if takes_none { "" } else { " on" }
    }

    fn place(&self) -> Option<&'a Place> {
        if let RemarkKind::Comment(comment) = self.kind { comment.place.as_ref() } else { None }
    }
}
