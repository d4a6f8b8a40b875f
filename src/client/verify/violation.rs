//! Why some files may not ship. Serialized, it is an item of `problems` in `--json`.

use serde::Serialize;

use crate::domain::{ProposalId, ReceiptName, Status};

#[derive(Debug, PartialEq, Serialize)]
pub struct Violation {
    #[serde(flatten)]
    pub kind: ViolationKind,
    pub files: Vec<String>,
    /// The merge is sound, and only a rebase has it.
    pub after_rebase: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "code", rename_all = "snake_case")]
pub enum ViolationKind {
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

impl Violation {
    pub fn new(kind: ViolationKind, files: Vec<String>) -> Self {
        Self { kind, files, after_rebase: false }
    }

    /// One for each kind.
    pub(super) fn grouped(kinds: impl IntoIterator<Item = (String, ViolationKind)>) -> Vec<Self> {
        let mut violations = Vec::<Self>::new();
        for (file, kind) in kinds {
            match violations.iter_mut().find(|violation| violation.kind == kind) {
                Some(violation) => violation.files.push(file),
                None => violations.push(Self::new(kind, vec![file])),
            }
        }
        violations
    }
}
