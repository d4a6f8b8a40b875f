//! The only place where ballots become a verdict.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::words::count;
use super::{Rules, Status, Tally};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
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
    /// The verdict before the deadline, if a threshold is reached.
    pub fn by_threshold(rules: &Rules, tally: Tally) -> Option<Self> {
        // Only ballots inherited from the Node plugin can reach both. Doing nothing is the safer.
        let (verdict, votes, needed, noun) = if tally.rejections >= rules.required_rejections {
            (Verdict::Rejected, tally.rejections, rules.required_rejections, "rejection")
        } else if tally.approvals >= rules.required_approvals {
            (Verdict::Approved, tally.approvals, rules.required_approvals, "approval")
        } else {
            return None;
        };
        let reason = format!("reached {votes} of {}", count(needed, noun));
        Some(Self { verdict, reason, tally })
    }

    pub fn at_deadline(rules: &Rules, tally: Tally, changes_rules: bool) -> Self {
        let Tally { approvals, rejections, .. } = tally;
        let majority = format!("majority at the deadline, {approvals} for and {rejections} against");
        let (verdict, reason) = match approvals.cmp(&rejections) {
            _ if tally.ballots() < rules.quorum => {
                let quorum = count(rules.quorum, "ballot");
                (Verdict::Expired, format!("no quorum at the deadline, {} of {quorum}", tally.ballots()))
            }
            Ordering::Greater if changes_rules => {
                let needed = count(rules.required_approvals, "approval");
                (Verdict::Expired, format!("a change of rules needs {needed} and had {approvals}"))
            }
            Ordering::Greater => (Verdict::Approved, majority),
            Ordering::Less => (Verdict::Rejected, majority),
            Ordering::Equal if approvals == 0 => {
                (Verdict::Expired, "nobody approved or rejected by the deadline".to_owned())
            }
            Ordering::Equal => (Verdict::Expired, format!("tied at the deadline, {approvals} each")),
        };
        Self { verdict, reason, tally }
    }
}
