//! Who may do what. Whether a proposal's status allows it is for `ProposalState` to say.

use super::{Choice, Principal, ProposalState, Refusal, Time};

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
    ImposeRules,
}

pub fn authorize(principal: &Principal, action: Action) -> Result<(), Refusal> {
    use Action::{Comment, ImposeRules, Propose, Reply, RequestRules, Vote, Withdraw, WorkOn};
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
        | (Admin, ImposeRules) => Ok(()),
        _ => Err(Refusal::WrongPrincipal),
    }
}
