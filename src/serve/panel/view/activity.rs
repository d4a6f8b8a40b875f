//! One event of the feed, as a sentence.

use askama::Template;

use super::text::{Moment, Shown};
use crate::domain::{Choice, Event, EventKind, TEAM, text};

#[derive(Template)]
#[template(path = "activity.html")]
pub struct Activity<'a> {
    event: &'a Event,
}

impl<'a> Activity<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self { event }
    }

    /// Empty where the sentence starts with the proposal.
    fn actor(&self) -> &str {
        match (&self.event.kind, self.event.actor.id.as_str()) {
            (EventKind::ProposalExpired, _) => "",
            (EventKind::VoterNamed, _) => self.event.text("old").or(self.event.text("name")).unwrap_or_default(),
            (kind, TEAM) if !kind.is_ballot() => "The team",
            _ if self.event.detail["by_admin"] == true => "An admin",
            (_, crate::domain::AGENT) => "The agent",
            _ => self.event.actor.label(),
        }
    }

    /// The words before the proposal's number.
    fn deed(&self) -> &str {
        match &self.event.kind {
            EventKind::ProposalOpened => "proposed",
            EventKind::VoteCast => match self.event.text("vote").and_then(|vote| vote.parse().ok()) {
                Some(Choice::Approve) => "voted to approve",
                Some(Choice::Reject) => "voted to reject",
                Some(Choice::Abstain) => "abstained on",
                None => "voted on",
            },
            EventKind::VoteRetracted => "retracted a vote on",
            EventKind::ProposalApproved => "approved",
            EventKind::ProposalRejected => "rejected",
            EventKind::ProposalExpired => "Time ran out for",
            EventKind::ProposalWithdrawn => "withdrew",
            EventKind::ChangeApplied => "applied",
            EventKind::ChangeUpdated => "updated the record of",
            EventKind::ChangeFailed => "could not apply",
            EventKind::SettingsChanged if self.event.proposal_id.is_some() => "changed the rules with",
            EventKind::SettingsChanged => "changed the rules",
            EventKind::VoterNamed if self.event.text("old").is_some() => "took a new name",
            EventKind::VoterNamed => "joined",
            EventKind::Other(kind) => kind,
        }
    }

    fn note(&self) -> Option<String> {
        let event = self.event;
        let note = match event.kind {
            EventKind::SettingsChanged => {
                let changes: Vec<_> = event.rule_changes().iter().map(ToString::to_string).collect();
                return Some(changes.join("; ")).filter(|changes| !changes.is_empty());
            }
            EventKind::VoterNamed => event.text("old").and(event.text("name")),
            _ => ["prompt", "comment", "reason", "summary"].into_iter().find_map(|key| event.text(key)),
        };
        note.map(|note| text::headline(note, 120))
    }
}
