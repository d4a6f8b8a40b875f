//! Why some files may not ship. Serialized, it is an item of `problems` in `--json`.

use serde::Serialize;

use crate::domain::{ProposalId, ReceiptName, Status};

#[derive(Debug, PartialEq, Serialize)]
pub struct Problem {
    #[serde(flatten)]
    pub cause: Cause,
    pub files: Vec<String>,
    /// The merge is sound, and only a rebase has it.
    pub after_rebase: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "code", rename_all = "snake_case")]
pub enum Cause {
    Conflict,

    NotCovered,
    /// A plan has the files, and `--exact` takes none.
    NotExact {
        proposal: ProposalId,
    },
    Policy {
        proposal: ProposalId,
        policy: String,
    },
    Differs {
        proposal: ProposalId,
    },
    DoesNotApply {
        proposal: ProposalId,
    },
    NotMade {
        proposal: ProposalId,
        #[serde(skip)]
        receipt: ReceiptName,
    },

    /// `reason` completes "This file …".
    BadFile {
        reason: String,
    },
    Untrusted,
    OtherRepository {
        repository: String,
    },
    /// The board gives its status, unless it does not know it, or a board's file has said so.
    Void {
        proposal: ProposalId,
        status: Option<Status>,
    },
    Spent,
    MissingBoard,
}

impl Problem {
    pub fn new(cause: Cause, files: Vec<String>) -> Self {
        Self { cause, files, after_rebase: false }
    }

    /// One for each cause.
    pub(super) fn grouped(causes: impl IntoIterator<Item = (String, Cause)>) -> Vec<Self> {
        let mut problems = Vec::<Self>::new();
        for (file, cause) in causes {
            match problems.iter_mut().find(|problem| problem.cause == cause) {
                Some(problem) => problem.files.push(file),
                None => problems.push(Self::new(cause, vec![file])),
            }
        }
        problems
    }
}
