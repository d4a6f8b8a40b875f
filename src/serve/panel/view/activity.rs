//! One event of the feed, as a sentence.

use std::borrow::Borrow;

use askama::Template;

use super::Context;
use super::context::ActorName;
use super::markdown::Title;
use super::text::Timestamp;
use crate::domain::{Choice, Event, EventKind, Principal, text};

#[derive(Template)]
#[template(path = "activity.html")]
pub struct Activity<'a> {
    context: Context<'a>,
    event: &'a Event,
    /// How many comments of one review it stands for.
    count: usize,
}

impl<'a> Activity<'a> {
    pub fn new(context: Context<'a>, event: &'a Event) -> Self {
        Self { context, event, count: 1 }
    }

    /// The events are newest first. Comments that were sent together make one line.
    pub fn list<E: Borrow<Event>>(context: Context<'a>, events: &'a [E]) -> impl Iterator<Item = Self> {
        let is_one_review = |one: &E, other: &E| {
            let [one, other]: [&Event; 2] = [one.borrow(), other.borrow()];
            [one, other].iter().all(|event| matches!(event.kind, EventKind::CommentAdded { .. }))
                && (one.at, one.proposal_id, &one.actor.principal)
                    == (other.at, other.proposal_id, &other.actor.principal)
        };
        let line = move |run: &'a [E]| Self { context, event: run[run.len() - 1].borrow(), count: run.len() };
        events.chunk_by(is_one_review).map(line)
    }

    fn comment_id(&self) -> Option<i64> {
        match self.event.kind {
            EventKind::CommentAdded { comment_id, .. } | EventKind::CommentEdited { comment_id, .. } => comment_id,
            _ => None,
        }
    }

    pub fn who(&self) -> ActorName<'a> {
        let who = self.context.shown_as(&self.event.actor, self.actor());
        let is_reply = matches!(self.event.kind, EventKind::CommentAdded { .. });
        if is_reply { who.or_their_agent(&self.event.actor) } else { who }
    }

    /// Empty where the sentence starts with the proposal.
    fn actor(&self) -> &'a str {
        match (&self.event.kind, &self.event.actor.principal) {
            (EventKind::ProposalExpired(_), _) => "",
            (EventKind::VoterNamed { name, old }, _) => old.as_ref().unwrap_or(name),
            (_, Principal::Team) => "The team",
            (_, Principal::Admin) => "An admin",
            (_, Principal::AnonymousAgent | Principal::Ci) => "The agent",
            (_, Principal::Person(_) | Principal::Agent(_)) => self.event.actor.label(),
        }
    }

    /// The words before the proposal's number.
    pub fn verb(&self) -> &str {
        match &self.event.kind {
            EventKind::ProposalOpened { .. } => "proposed",
            EventKind::VoteCast { vote, .. } => match vote {
                Some(Choice::Approve) => "voted to approve",
                Some(Choice::Reject) => "voted to reject",
                Some(Choice::Abstain) => "abstained on",
                None => "voted on",
            },
            EventKind::VoteRetracted(_) => "retracted a vote on",
            EventKind::CommentAdded { .. } if self.event.actor.principal.is_agent() => "replied on",
            EventKind::CommentAdded { .. } if self.count > 1 => "reviewed",
            EventKind::CommentAdded { .. } => "commented on",
            EventKind::CommentEdited { .. } => "edited a comment on",
            EventKind::CommentDeleted { .. } => "deleted a comment on",
            EventKind::ProposalApproved(_) => "approved",
            EventKind::ProposalRejected(_) => "rejected",
            EventKind::ProposalExpired(_) => "Time ran out for",
            EventKind::ProposalWithdrawn(_) => "withdrew",
            EventKind::ProposalErased(_) => "erased",
            EventKind::ChangeApplied(_) => "applied",
            EventKind::ChangeUpdated(_) => "updated the record of",
            EventKind::ChangeFailed(_) => "could not apply",
            EventKind::SettingsChanged { .. } if self.event.proposal_id.is_some() => "changed the rules with",
            EventKind::SettingsChanged { .. } => "changed the rules",
            EventKind::PolicyAdded(_) => "added a policy",
            EventKind::PolicyRemoved(_) => "removed a policy",
            EventKind::VoterNamed { old: Some(_), .. } => "took a new name",
            EventKind::VoterNamed { .. } | EventKind::MemberJoined {} => "joined",
            EventKind::UnapprovedChange(_) => "changed files without approval",
            EventKind::MemberAdded { .. } => "added a member",
            EventKind::MemberInvited { .. } => "made a sign-in link",
            EventKind::MemberTokenReplaced { .. } => "replaced a token",
            EventKind::MemberRemoved { .. } => "removed a member",
            EventKind::MemberSignedIn {} => "signed in",
            EventKind::MemberSignedOut {} => "signed out",
            EventKind::AdminNamed { .. } => "named an admin",
            EventKind::AdminDismissed { .. } => "dismissed an admin",
            EventKind::InvitationMade {} => "made an invitation",
            EventKind::InvitationEnded {} => "ended an invitation",
            EventKind::LinkEnded { .. } => "ended a sign-in link",
            EventKind::TokenIssued { .. } => "let a machine in",
            EventKind::TokenEnded { .. } => "ended a token",
            EventKind::Unknown => &self.event.raw.kind,
        }
    }

    /// Words of the proposer's.
    fn title(&self) -> Option<Title<'a>> {
        let is_markdown =
            matches!(self.event.kind, EventKind::ProposalOpened { .. }) || self.event.kind.record().is_some();
        self.event.kind.note().filter(|_| is_markdown).map(Title::short)
    }

    fn note(&self) -> Option<String> {
        let note = match &self.event.kind {
            EventKind::SettingsChanged { changes } => {
                let changes: Vec<_> = changes.iter().map(ToString::to_string).collect();
                return Some(changes.join("; ")).filter(|changes| !changes.is_empty());
            }
            EventKind::VoterNamed { name, old } => old.as_ref().and(Some(&**name)),
            EventKind::UnapprovedChange(change) => return Some(text::headline(&change.to_string(), 120)),
            EventKind::PolicyAdded(policy) | EventKind::PolicyRemoved(policy) => {
                return Some(text::headline(&policy.to_string(), 240));
            }
            // What people say is on the proposal's page, where they may since have changed or deleted it.
            EventKind::VoteCast { .. }
            | EventKind::CommentAdded { .. }
            | EventKind::CommentEdited { .. }
            | EventKind::ProposalApproved(_)
            | EventKind::ProposalRejected(_)
            | EventKind::ProposalExpired(_) => None,
            kind => kind.note(),
        };
        note.map(|note| text::headline(note, 120))
    }
}
