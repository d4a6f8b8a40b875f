//! Who is looking at what, and from where.

use askama::Template;
use axum::http::HeaderMap;

use super::shared::SharedFragments;
use super::text::Escaped;
use crate::domain::{
    Action, Actor, Ballot, Board, Choice, Principal, Proposal, ProposalState, Status, Time, UserId, authorize,
};
use crate::serve::Identity;
use crate::serve::problem::Problem;

/// The life of the agent's token in WithVibe.
const AGENT_TURN_SECONDS: i32 = 30 * 60;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The way from the page up to the mount.
    pub root: &'a str,
    pub now: Time,
    pub board: &'a Board,
    pub identity: &'a Identity,
    pub voter: &'a Result<&'a UserId, Problem>,
    /// For each form.
    pub token: &'a str,
    pub headers: &'a HeaderMap,
    pub shared: &'a SharedFragments,
}

/// Somebody's name, and their id too if the name is not theirs alone.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<bdi title="{{ id }}">{{ Escaped(label) }}</bdi>{% if is_their_agent %}’s agent{% endif %}
        {%- if has_namesake %} <span class="namesake">({{ Escaped(id) }})</span>{% endif %}"#
)]
pub struct ActorName<'a> {
    id: &'a str,
    label: &'a str,
    has_namesake: bool,
    is_their_agent: bool,
}

/// Somebody's initials, on a colour that goes by their id.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<span class="avatar hue-{{ hue() }}{% if is_agent %} agent{% endif %}" data-initials="{% for letter in initials() %}{{ letter }}{% endfor %}" aria-hidden="true"></span>"#
)]
pub struct Avatar<'a> {
    pub id: &'a str,
    pub label: &'a str,
    pub is_agent: bool,
}

impl askama::filters::HtmlSafe for Avatar<'_> {}

impl<'a> Avatar<'a> {
    pub fn of(actor: &'a Actor) -> Self {
        let label = if actor.principal.user().is_some() { actor.label() } else { "A I" };
        Self { id: actor.principal.id(), label, is_agent: actor.principal.is_agent() }
    }

    fn hue(&self) -> u8 {
        self.id.bytes().fold(0_u8, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.to_ascii_lowercase())) % 7
    }

    fn initials(&self) -> impl Iterator<Item = char> {
        let mut is_new_word = true;
        let firsts = self.label.chars().take_while(|&next| next != '@').filter(move |next| {
            is_new_word |= matches!(next, ' ' | '.' | '_' | '-');
            next.is_alphanumeric() && std::mem::take(&mut is_new_word)
        });
        firsts.take(2).flat_map(char::to_uppercase)
    }
}

impl ActorName<'_> {
    /// For where it matters that the agent spoke, and not the person.
    pub fn or_their_agent(self, actor: &Actor) -> Self {
        Self { is_their_agent: matches!(actor.principal, Principal::Agent(_)), ..self }
    }
}

impl askama::filters::HtmlSafe for ActorName<'_> {}

impl<'a> Context<'a> {
    /// Whether the viewer's vote is still wanted. The title, the notifications and the order of cards all go by this.
    pub fn awaits_vote(&self, state: &ProposalState) -> bool {
        state.status == Status::Voting
            && self.now < state.voting_ends_at
            && self.voter_id().is_some_and(|id| state.needs(id, self.now))
            && !self.may_not_approve(state)
    }

    pub fn awaiting(&self) -> Vec<&'a Proposal> {
        let unanswered = self.board.open.iter().map(|open| &**open).filter(|open| self.my_ballot(open).is_none());
        unanswered.filter(|open| self.awaits_vote(&open.state())).collect()
    }

    pub fn my_ballot<'p>(&self, proposal: &'p Proposal) -> Option<&'p Ballot> {
        let id = self.voter_id()?;
        proposal.counted_ballots().find(|ballot| ballot.voter.is(id))
    }

    pub fn may_not_approve(&self, state: &ProposalState) -> bool {
        let approve = Action::Vote(state, Some(Choice::Approve));
        self.voter_id().is_some_and(|id| authorize(&Principal::Person(id.clone()), approve).is_err())
    }

    pub fn who<'p>(&self, actor: &'p Actor) -> ActorName<'p> {
        self.shown_as(actor, actor.label())
    }

    pub fn shown_as<'p>(&self, actor: &'p Actor, label: &'p str) -> ActorName<'p> {
        let who = self.called(actor.principal.id(), label);
        ActorName { has_namesake: who.has_namesake && actor.principal.user().is_some(), ..who }
    }

    pub fn called<'p>(&self, id: &'p str, label: &'p str) -> ActorName<'p> {
        ActorName { id, label, has_namesake: self.shared.namesakes.contains(id), is_their_agent: false }
    }

    pub fn own_avatar(&self, id: &'a str) -> Avatar<'a> {
        Avatar { id, label: self.voter_name().unwrap_or(id), is_agent: false }
    }

    pub fn is_me(&self, actor: &Actor) -> bool {
        !actor.principal.is_agent() && self.voter_id().is_some_and(|id| actor.is(id))
    }

    pub fn voter_id(&self) -> Option<&'a UserId> {
        self.voter.as_ref().ok().copied()
    }

    pub fn voter_name(&self) -> Option<&'a str> {
        self.board.names.get(&**self.voter_id()?).map(String::as_str)
    }

    pub fn may_act(&self) -> bool {
        self.voter.is_ok()
    }

    pub fn is_open(&self) -> bool {
        self.identity.is_open()
    }

    pub fn is_for_members(&self) -> bool {
        self.identity.is_for_members()
    }

    pub fn outlives_a_turn(&self, window_seconds: i32) -> bool {
        self.is_in_withvibe() && window_seconds > AGENT_TURN_SECONDS
    }

    pub fn is_in_withvibe(&self) -> bool {
        matches!(self.identity, Identity::WithVibe(_))
    }
}
