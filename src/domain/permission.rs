//! Who may do what, and when.

use super::{Choice, Principal, ProposalState, Refusal, Ruling, Status, Time};

#[derive(Clone, Copy)]
pub enum Action<'a> {
    Propose,
    /// Revising it, or reporting how it went.
    WorkOn(&'a ProposalState),
    Withdraw(&'a ProposalState, Time),
    /// `None` retracts.
    Vote(&'a ProposalState, Option<Choice>),
    Comment,
    Reply(&'a ProposalState),
    RequestRules,
    ForceRules,
}

pub fn authorize(principal: &Principal, action: Action) -> Result<(), Refusal> {
    use Action::{Comment, ForceRules, Propose, Reply, RequestRules, Vote, Withdraw, WorkOn};
    use Principal::{Admin, Agent, AnonymousAgent, Ci, Person};
    match (principal, action) {
        (Agent(_) | AnonymousAgent | Ci, WorkOn(state) | Withdraw(state, _) | Reply(state))
            if state.changes_rules() =>
        {
            Err(Refusal::NotWork(state.id))
        }
        (Agent(_) | AnonymousAgent | Ci, Withdraw(state, _)) if !state.is_from(principal) => {
            Err(Refusal::NotProposer(state.id))
        }
        (Agent(_) | AnonymousAgent | Ci, Reply(state)) if !state.is_from(principal) => {
            Err(Refusal::NotReplier(state.id))
        }
        (Person(_), Withdraw(state, now)) if !state.is_from(principal) && !state.is_abandoned(now) => {
            Err(Refusal::NotAbandoned(state.id))
        }
        (Person(_), Vote(state, Some(Choice::Approve)))
            if !state.rules.proposer_may_approve && state.is_from(principal) =>
        {
            Err(Refusal::OwnApproval)
        }
        (Agent(_) | AnonymousAgent | Ci, Propose | WorkOn(_) | Withdraw(..) | Reply(_))
        | (Person(_), Vote(..) | Withdraw(..) | Comment | RequestRules)
        | (Admin, ForceRules) => Ok(()),
        _ => Err(Refusal::WrongPrincipal),
    }
}

/// Where a principal stands at the moment of a write.
#[derive(Debug, Clone, Copy, Default)]
pub struct Membership {
    /// The server admits only members.
    pub members_only: bool,
    pub is_member: bool,
    pub is_admin: bool,
}

impl Membership {
    pub fn admit(self, principal: &Principal) -> Result<(), Refusal> {
        match principal.user() {
            Some(user) if self.members_only && !self.is_member => Err(Refusal::NotMember(user.to_string())),
            _ => Ok(()),
        }
    }

    /// Elsewhere an agent's id is its own word, and one agent may finish what another began.
    pub fn check_reporter(self, agent: &Principal, proposal: &ProposalState) -> Result<(), Refusal> {
        if self.members_only && !proposal.is_from(agent) { Err(Refusal::NotReporter(proposal.id)) } else { Ok(()) }
    }

    /// An admin's agent is no admin.
    pub fn check_admin(self, principal: &Principal) -> Result<(), Refusal> {
        match principal {
            Principal::Admin => Ok(()),
            Principal::Person(_) if self.is_admin => Ok(()),
            _ => Err(Refusal::NotAdmin),
        }
    }
}

impl ProposalState {
    /// Replaces a person's ballot, which is kept under `id`, and returns the verdict if that settles it.
    pub fn cast(
        &mut self,
        voter: &Principal,
        id: &str,
        new: Option<Choice>,
        now: Time,
    ) -> Result<Option<Ruling>, Refusal> {
        self.check_open(now)?;
        authorize(voter, Action::Vote(self, new))?;
        self.ballots.retain(|(other, _)| **other != *id);
        self.ballots.extend(new.map(|choice| (id.into(), choice)));
        Ok(Ruling::of(self, now))
    }

    pub fn check_open(&self, now: Time) -> Result<(), Refusal> {
        if self.status != Status::Voting {
            return Err(Refusal::VotingClosed(self.id, self.status));
        }
        match now {
            _ if now >= self.voting_ends_at => Err(Refusal::PastDeadline(self.id)),
            _ if now >= self.closes_at() => Err(Refusal::PastHold(self.id)),
            _ => Ok(()),
        }
    }

    /// `outcome` is `Applied` or `Failed`. Reporting the same outcome again is allowed.
    pub fn check_report(&self, principal: &Principal, outcome: Status) -> Result<(), Refusal> {
        authorize(principal, Action::WorkOn(self))?;
        // A record that is sent again would bring back what was taken out.
        if self.is_erased {
            return Err(Refusal::Erased(self.id));
        }
        let is_due = self.status == outcome || self.status.may_become(outcome);
        if is_due { Ok(()) } else { Err(Refusal::NotApproved { id: self.id, status: self.status, outcome }) }
    }

    pub fn check_withdrawal(&self, principal: &Principal, now: Time) -> Result<(), Refusal> {
        // An agent whose reply was lost sends the call again.
        let is_repeat = self.status == Status::Withdrawn && principal.is_agent() && self.is_from(principal);
        if !is_repeat && !self.status.may_become(Status::Withdrawn) {
            return Err(Refusal::NotWithdrawable(self.id, self.status));
        }
        authorize(principal, Action::Withdraw(self, now))
    }
}
