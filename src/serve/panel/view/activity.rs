//! One event of the feed, as a sentence.

use askama::Template;

use super::Context;
use super::context::Who;
use super::text::Moment;
use crate::domain::{Choice, Event, EventKind, Principal, text};

#[derive(Template)]
#[template(path = "activity.html")]
pub struct Activity<'a> {
    context: Context<'a>,
    event: &'a Event,
}

impl<'a> Activity<'a> {
    pub fn new(context: Context<'a>, event: &'a Event) -> Self {
        Self { context, event }
    }

    pub fn who(&self) -> Who<'a> {
        self.context.shown_as(&self.event.actor, self.actor())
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
    fn deed(&self) -> &str {
        match &self.event.kind {
            EventKind::ProposalOpened { .. } => "proposed",
            EventKind::VoteCast { vote, .. } => match vote {
                Some(Choice::Approve) => "voted to approve",
                Some(Choice::Reject) => "voted to reject",
                Some(Choice::Abstain) => "abstained on",
                None => "voted on",
            },
            EventKind::VoteRetracted(_) => "retracted a vote on",
            EventKind::CommentAdded { .. } => "commented on",
            EventKind::ProposalApproved(_) => "approved",
            EventKind::ProposalRejected(_) => "rejected",
            EventKind::ProposalExpired(_) => "Time ran out for",
            EventKind::ProposalWithdrawn(_) => "withdrew",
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
            kind => kind.note(),
        };
        note.map(|note| text::headline(note, 120))
    }
}
