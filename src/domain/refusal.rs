use super::ProposalId;

/// Why a request changed nothing, in words for whoever sent it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{field} {problem}.")]
    BadValue { field: &'static str, problem: String },
    #[error(
        "{field} was changed to {value} by someone else while you were editing, so nothing was saved. \
         Save again to replace their value."
    )]
    Stale { field: &'static str, value: String },
    #[error("There is no proposal #{0}.")]
    NotFound(ProposalId),
    #[error("{0}")]
    NotAllowed(String),
    /// The request would have been fine with the board in another state.
    #[error("{0}")]
    Conflict(String),
}

impl Refusal {
    pub fn bad_value(field: &'static str, problem: impl Into<String>) -> Self {
        Self::BadValue { field, problem: problem.into() }
    }
}
