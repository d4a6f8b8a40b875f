//! The only place where ballots become a verdict.

use std::cmp::Ordering;
use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::words::{count, listed};
use super::{Choice, ProposalState, Status, Tally, Time};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Approved,
    Rejected,
    Expired,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Approved => Self::Approved,
            Verdict::Rejected => Self::Rejected,
            Verdict::Expired => Self::Expired,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ruling {
    pub verdict: Verdict,
    pub reason: String,
    pub tally: Tally,
}

impl Ruling {
    /// The verdict that an open proposal's ballots give at that time. From the deadline on there is always one.
    pub fn of(state: &ProposalState, now: Time) -> Option<Self> {
        let (rules, tally) = (&state.rules, state.tally());
        let ruling = |verdict, reason| Some(Self { verdict, reason, tally });
        let reached = |votes, needed, noun| {
            // A policy or `min_vote_seconds` may have held it past its number.
            if votes > needed {
                format!("reached {}", count(votes, noun))
            } else {
                format!("reached {votes} of {}", count(needed, noun))
            }
        };

        // Where ballots have reached both thresholds, doing nothing is the safer.
        if tally.rejections >= rules.required_rejections {
            return ruling(Verdict::Rejected, reached(tally.rejections, rules.required_rejections, "rejection"));
        }
        let vetoed = state.policies.iter().find(|policy| state.who(Choice::Reject).any(|id| policy.has_reviewer(id)));
        if let Some(policy) = vetoed {
            return ruling(Verdict::Rejected, format!("a reviewer of the policy {} rejected it", policy.name));
        }

        let (has_enough, is_over) = (tally.approvals >= state.required_approvals(), now >= state.voting_ends_at);
        if !is_over && (!has_enough || state.held_until(now).is_some() || state.unmet_policies().next().is_some()) {
            return None;
        }
        let lacks = state
            .awaited()
            .into_iter()
            .map(|it| format!("the policy {} lacked {}", it.policy, it.describe(&HashMap::new())));
        let lacks: Vec<_> = lacks.collect();
        if has_enough && lacks.is_empty() {
            return ruling(Verdict::Approved, reached(tally.approvals, state.required_approvals(), "approval"));
        }
        match at_deadline(state, tally) {
            (verdict, reason) if lacks.is_empty() || verdict == Verdict::Rejected => ruling(verdict, reason),
            (Verdict::Expired, reason) if !has_enough => {
                ruling(Verdict::Expired, format!("{reason}; {}", listed(&lacks, "and")))
            }
            _ => ruling(Verdict::Expired, format!("at the deadline {}", listed(&lacks, "and"))),
        }
    }
}

impl ProposalState {
    /// When the clock ends the vote, with the ballots as they are. From then on they stand, however late the ruling.
    pub fn closes_at(&self) -> Time {
        self.passes_at().map_or(self.voting_ends_at, |at| at.min(self.voting_ends_at))
    }

    /// What the deadline would decide with the ballots as they are.
    pub fn forecast(&self) -> Ruling {
        Ruling::of(self, self.voting_ends_at).expect("the deadline always gives a verdict")
    }

    /// The verdict that the passing of time has brought, if there is none yet.
    pub fn due_ruling(&self, now: Time) -> Option<Ruling> {
        Ruling::of(self, now).filter(|_| self.status == Status::Voting)
    }

    /// When the ballots as they are pass it, if only `min_vote_seconds` has held it back.
    pub fn passes_at(&self) -> Option<Time> {
        let passes = |end: &Time| self.due_ruling(*end).is_some_and(|ruling| ruling.verdict == Verdict::Approved);
        self.held_until(self.opened_at).filter(passes)
    }
}

fn at_deadline(state: &ProposalState, tally: Tally) -> (Verdict, String) {
    let (rules, Tally { approvals, rejections, .. }) = (&state.rules, tally);
    let majority = format!("majority at the deadline, {approvals} for and {rejections} against");
    match approvals.cmp(&rejections) {
        _ if !rules.majority_decides => {
            let needed = count(state.required_approvals(), "approval");
            (Verdict::Expired, format!("{approvals} of {needed} at the deadline"))
        }
        _ if tally.ballots() < rules.quorum => {
            let quorum = count(rules.quorum, "ballot");
            (Verdict::Expired, format!("no quorum at the deadline, {} of {quorum}", tally.ballots()))
        }
        Ordering::Greater if state.changes_rules() => {
            let needed = count(rules.required_approvals, "approval");
            (Verdict::Expired, format!("a change of rules needs {needed} and had {approvals}"))
        }
        Ordering::Greater if approvals - state.extra_approvals() <= rejections => (
            Verdict::Expired,
            format!("what CI proposes needs a majority of two, and it had {approvals} for and {rejections} against"),
        ),
        Ordering::Greater => (Verdict::Approved, majority),
        Ordering::Less => (Verdict::Rejected, majority),
        Ordering::Equal if approvals == 0 => {
            (Verdict::Expired, "nobody approved or rejected by the deadline".to_owned())
        }
        Ordering::Equal => (Verdict::Expired, format!("tied at the deadline, {approvals} each")),
    }
}
