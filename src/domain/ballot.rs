use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::{Actor, Time, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Choice {
    Approve,
    Reject,
    Abstain,
}

impl Choice {
    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Approve => "approved",
            Self::Reject => "rejected",
            Self::Abstain => "abstained",
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Ballot {
    pub voter: Actor,
    pub vote: Choice,
    pub comment: Option<String>,
    pub at: Time,
    /// Of its comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edited_at: Option<Time>,
    /// False for a ballot that the Node plugin took after voting had closed.
    pub counted: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub approvals: i32,
    pub rejections: i32,
    pub abstentions: i32,
}

impl Tally {
    pub fn ballots(self) -> i32 {
        self.approvals + self.rejections + self.abstentions
    }
}

impl FromIterator<Choice> for Tally {
    fn from_iter<I: IntoIterator<Item = Choice>>(choices: I) -> Self {
        let mut tally = Self::default();
        for choice in choices {
            match choice {
                Choice::Approve => tally.approvals += 1,
                Choice::Reject => tally.rejections += 1,
                Choice::Abstain => tally.abstentions += 1,
            }
        }
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let approvals = words::count(self.approvals, "approval");
        write!(f, "{approvals}, {}", words::count(self.rejections, "rejection"))?;
        if self.abstentions > 0 {
            write!(f, ", {}", words::count(self.abstentions, "abstention"))?;
        }
        Ok(())
    }
}
