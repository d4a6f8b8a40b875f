use std::fmt;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use strum::{IntoStaticStr, VariantArray};

use super::words::{count, duration};
use super::{Principal, Refusal, ValueError};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rules {
    pub vote_window_seconds: i32,
    pub required_approvals: i32,
    pub required_rejections: i32,
    pub quorum: i32,
    pub proposer_may_approve: bool,
    pub rule_changes_need_vote: bool,
    // Rules that release 0.2 froze with a proposal lack these two.
    #[serde(default)]
    pub min_vote_seconds: i32,
    #[serde(default)]
    pub approval_valid_seconds: i32,
    // Those that release 0.3 froze lack this one.
    #[serde(default = "yes")]
    pub majority_decides: bool,
}

fn yes() -> bool {
    true
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[expect(clippy::enum_variant_names, reason = "each variant spells its rule's public name")]
pub enum Rule {
    VoteWindowSeconds,
    RequiredApprovals,
    RequiredRejections,
    Quorum,
    ProposerMayApprove,
    RuleChangesNeedVote,
    MinVoteSeconds,
    ApprovalValidSeconds,
    MajorityDecides,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RuleValue {
    Number(i32),
    Switch(bool),
}

/// All that the panel's form and `voter rules` say of a rule.
pub struct RuleSpec {
    pub label: &'static str,
    pub hint: &'static str,
    /// The numbers that a new value may have. A switch has none.
    pub range: Option<RangeInclusive<i32>>,
}

/// A value that somebody asks for.
#[derive(Debug, Clone, Copy)]
pub struct RuleEdit {
    pub rule: Rule,
    pub wanted: RuleValue,
    /// What their form showed when they began, if they used one.
    pub seen: Option<RuleValue>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleChange {
    pub rule: Rule,
    pub old: RuleValue,
    pub new: RuleValue,
}

impl Rule {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn spec(self) -> RuleSpec {
        let number = |label, range, hint| RuleSpec { label, hint, range: Some(range) };
        let switch = |label, hint| RuleSpec { label, hint, range: None };
        match self {
            Self::VoteWindowSeconds => number("Seconds to vote", 1..=2_592_000, "600 is 10 minutes."),
            Self::RequiredApprovals => number(
                "Approvals to pass",
                1..=1_000,
                "This many pass it at once. Fewer can at the deadline, if the majority decides.",
            ),
            Self::RequiredRejections => number("Rejections to stop", 1..=1_000, "This many reject it at once."),
            Self::Quorum => number("Quorum", 0..=1_000, "Ballots that the deadline needs, abstentions included."),
            Self::ProposerMayApprove => {
                switch("Proposer may approve", "Binds only a known proposer, where voters are verified.")
            }
            Self::RuleChangesNeedVote => {
                switch("Rule changes need a vote", "Turning this off in the panel needs one too.")
            }
            Self::MinVoteSeconds => {
                number("Seconds before it can pass", 0..=2_591_999, "Leaves others time to object.")
            }
            Self::ApprovalValidSeconds => {
                number("Seconds an approval allows edits", 0..=31_536_000, "0 is no end. What is done can still ship.")
            }
            Self::MajorityDecides => switch(
                "Majority decides at the deadline",
                "Yes: one approval can be enough then. No: short of its approvals, it expires.",
            ),
        }
    }

    /// Leaves the range to `Rules::changes`, since an inherited value may lie outside it.
    pub fn parse(self, text: &str) -> Result<RuleValue, Refusal> {
        let text = text.trim().to_ascii_lowercase();
        let value = match self.spec().range {
            Some(_) => text.parse().map(RuleValue::Number).ok(),
            None => text.parse().map(RuleValue::Switch).ok(),
        };
        value.ok_or_else(|| self.refusal())
    }

    fn allows(self, value: RuleValue) -> bool {
        match (self.spec().range, value) {
            (Some(range), RuleValue::Number(number)) => range.contains(&number),
            (range, value) => range.is_none() && matches!(value, RuleValue::Switch(_)),
        }
    }

    fn refusal(self) -> Refusal {
        self.spec().range.map_or(ValueError::Expected("true or false"), ValueError::OutOfRange).in_field(self.name())
    }
}

impl Rules {
    pub fn get(&self, rule: Rule) -> RuleValue {
        match rule {
            Rule::VoteWindowSeconds => RuleValue::Number(self.vote_window_seconds),
            Rule::RequiredApprovals => RuleValue::Number(self.required_approvals),
            Rule::RequiredRejections => RuleValue::Number(self.required_rejections),
            Rule::Quorum => RuleValue::Number(self.quorum),
            Rule::ProposerMayApprove => RuleValue::Switch(self.proposer_may_approve),
            Rule::RuleChangesNeedVote => RuleValue::Switch(self.rule_changes_need_vote),
            Rule::MinVoteSeconds => RuleValue::Number(self.min_vote_seconds),
            Rule::ApprovalValidSeconds => RuleValue::Number(self.approval_valid_seconds),
            Rule::MajorityDecides => RuleValue::Switch(self.majority_decides),
        }
    }

    pub fn with(&self, changes: &[RuleChange]) -> Self {
        let mut fields = json!(self);
        for change in changes {
            fields[change.rule.name()] = json!(change.new);
        }
        Self::deserialize(fields).unwrap_or(*self)
    }

    /// What the edits would really change. A field that its sender left alone changes nothing,
    /// even if somebody else has changed that rule since.
    pub fn changes(&self, edits: &[RuleEdit]) -> Result<Vec<RuleChange>, Refusal> {
        let mut changes = Vec::new();
        for &RuleEdit { rule, wanted, seen } in edits {
            let old = self.get(rule);
            if wanted == old || Some(wanted) == seen {
                continue;
            }
            if !rule.allows(wanted) {
                return Err(rule.refusal());
            }
            if seen.is_some_and(|seen| seen != old) {
                return Err(Refusal::StaleRule(rule.name(), old.to_string()));
            }
            changes.push(RuleChange { rule, old, new: wanted });
        }
        self.check_least_time(&changes)?;
        Ok(changes)
    }

    /// The least time to vote must end before the deadline. The refusal names the rule that was changed.
    fn check_least_time(&self, changes: &[RuleChange]) -> Result<(), Refusal> {
        let Self { min_vote_seconds, vote_window_seconds, .. } = self.with(changes);
        if min_vote_seconds == 0 || min_vote_seconds < vote_window_seconds {
            Ok(())
        } else if min_vote_seconds == self.min_vote_seconds {
            Err(ValueError::Expected("more than the seconds before a proposal can pass")
                .in_field(Rule::VoteWindowSeconds.name()))
        } else {
            Err(ValueError::Expected("less than the seconds to vote").in_field(Rule::MinVoteSeconds.name()))
        }
    }

    /// Where a proposer may not approve, one approval of what CI proposes may be its author's, and so does not count.
    pub fn extra_approvals_for(&self, proposer: &Principal) -> i32 {
        (*proposer == Principal::Ci && !self.proposer_may_approve).into()
    }

    /// What the rules mean, in sentences.
    pub fn describe(&self) -> String {
        let window = duration(self.vote_window_seconds);
        let mut sentences = vec![format!(
            "A proposal passes with {} and is stopped by {}.",
            count(self.required_approvals, "approval"),
            count(self.required_rejections, "rejection"),
        )];
        if self.majority_decides {
            sentences.push(format!("After {window} the majority wins, and a tie expires."));
            if self.required_approvals > 1 {
                sentences.push(
                    "So one approval can be enough then, unless the rule that the majority decides is turned off."
                        .into(),
                );
            }
            if self.quorum > 0 {
                sentences.push(format!("With fewer than {} by then, it expires.", count(self.quorum, "ballot")));
            }
        } else {
            sentences.push(format!("If it has not passed after {window}, it expires."));
        }
        if self.min_vote_seconds > 0 {
            sentences.push(format!("It cannot pass before it has been open for {}.", duration(self.min_vote_seconds)));
        }
        if self.approval_valid_seconds > 0 {
            sentences.push(format!("An approval allows edits for {}.", duration(self.approval_valid_seconds)));
        }
        if !self.proposer_may_approve {
            sentences.push("Whoever asked for it may not approve it.".into());
            sentences.push("That rests on trust if Voter does not know who asked, or voters are unverified.".into());
        }
        if self.rule_changes_need_vote {
            sentences.push("Changing these rules takes a vote.".into());
        }
        sentences.join(" ")
    }
}

/// A new board's. They also stand in for those of a vote that the Node plugin decided, which it did not keep.
impl Default for Rules {
    fn default() -> Self {
        Self {
            vote_window_seconds: 600,
            required_approvals: 1,
            required_rejections: 1,
            quorum: 0,
            proposer_may_approve: true,
            rule_changes_need_vote: false,
            min_vote_seconds: 0,
            approval_valid_seconds: 0,
            majority_decides: true,
        }
    }
}

#[cfg(test)]
impl Rules {
    pub fn for_tests() -> Self {
        Self { vote_window_seconds: 100, required_approvals: 3, ..Self::default() }
    }
}

impl fmt::Display for RuleValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Switch(on) => on.fmt(f),
        }
    }
}

impl fmt::Display for RuleChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |value| match value {
            RuleValue::Number(number) => number.to_string(),
            RuleValue::Switch(on) => if on { "yes" } else { "no" }.to_owned(),
        };
        write!(f, "{}: {} → {}", self.rule.spec().label, word(self.old), word(self.new))
    }
}

#[cfg(test)]
mod tests;
