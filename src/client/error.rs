use super::BoardError;
use crate::domain::patch::PatchError;
use crate::domain::{ProposalId, ReceiptName, words};

/// Why `propose`, `receipt`, `record` or `verify` could not do its work.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Board(#[from] BoardError),
    #[error(transparent)]
    Git(#[from] crate::git::Error),
    #[error("the patch {0}")]
    Patch(PatchError),
    #[error("the patch {0}. Propose it in parts, or have a plan approved whose paths cover it")]
    LargePatch(PatchError),
    #[error("there is no change to propose; give BASE..HEAD to propose commits")]
    NoChange,
    #[error("cannot write {path}: {cause}")]
    Unwritable { path: String, cause: std::io::Error },
    #[error(
        "the base has no board's file, so no key is trusted. Give --trust with a revision that has one, or give --url \
         and leave out --offline. A repository's first key goes in by a maintainer's override"
    )]
    NoTrustedKey,
    #[error(
        "the receipt {0} is another board's, so this one cannot say whether it stands; give that --url, or --offline"
    )]
    OtherBoard(ReceiptName),
    #[error(
        "nothing is recorded, as the work on {} is not committed. Commit it with the receipt of #{id}, then record. \
         If the last commit does hold the change, name it: `voter record {id} -m SUMMARY HEAD`",
        words::files(files)
    )]
    Uncommitted { id: ProposalId, files: Vec<String> },
}

impl From<PatchError> for Error {
    fn from(error: PatchError) -> Self {
        match error {
            PatchError::TooLarge(_) | PatchError::TooManyFiles(_) => Self::LargePatch(error),
            _ => Self::Patch(error),
        }
    }
}

impl Error {
    /// Whether this is a "no", and not a failure to find out.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::Board(BoardError::Refused { status, .. }) => status.is_some_and(|status| status.is_client_error()),
            Self::Patch(_)
            | Self::LargePatch(_)
            | Self::NoChange
            | Self::Uncommitted { .. }
            | Self::Git(crate::git::Error::EmptyRange(_)) => true,
            _ => false,
        }
    }
}
