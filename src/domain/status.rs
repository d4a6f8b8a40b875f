use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Status {
    Voting,
    Approved,
    Rejected,
    Expired,
    Applied,
    Failed,
    Withdrawn,
}

impl Status {
    /// Whether it was approved, and not ended since.
    pub fn is_approval(self) -> bool {
        matches!(self, Self::Approved | Self::Applied)
    }

    /// The whole state machine.
    pub fn may_become(self, next: Self) -> bool {
        use Status::{Applied, Approved, Expired, Failed, Rejected, Voting, Withdrawn};
        match self {
            Voting => matches!(next, Approved | Rejected | Expired | Withdrawn),
            Approved => matches!(next, Applied | Failed | Withdrawn),
            Rejected | Expired | Applied | Failed | Withdrawn => false,
        }
    }

    /// Completes "Proposal #7 …".
    pub fn as_phrase(self) -> &'static str {
        match self {
            Self::Voting => "is still being voted on",
            Self::Approved => "was approved",
            Self::Rejected => "was rejected",
            Self::Expired => "expired without approval",
            Self::Applied => "was already applied",
            Self::Failed => "was reported as failed",
            Self::Withdrawn => "was withdrawn",
        }
    }
}
