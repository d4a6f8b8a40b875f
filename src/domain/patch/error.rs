//! Why a patch is refused. Each message follows the word "patch".

use crate::domain::words::grouped;

pub const MAX_BYTES: usize = 8 << 20;
pub const MAX_FILES: usize = 3_000;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    #[error("has {} bytes; the limit is {} ({} MiB)", grouped(*.0), grouped(MAX_BYTES), MAX_BYTES >> 20)]
    TooLarge(usize),
    #[error("has {} files; the limit is {}", grouped(*.0), grouped(MAX_FILES))]
    TooManyFiles(usize),
    #[error("is no diff as git prints it: no line starts with \"diff --git\"")]
    NoDiff,
    #[error("is no diff as git prints it: line {line} {cause}")]
    Malformed { line: usize, cause: SyntaxError },
    #[error("changes {0:?} more than once; give one diff from the start to the end")]
    DuplicateFile(String),
    #[error("leaves out the content of the binary file {0:?}; make it with git diff --binary")]
    NoBinaryContent(String),
    #[error("has no context around a change to {0:?}, so git could put it elsewhere; make it without -U0")]
    NoContext(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    #[error("starts a hunk with no \"diff --git\" header before it")]
    MissingHeader,
    #[error("is part of no header or hunk; a hunk's line counts may be wrong")]
    StrayLine,
    #[error("is a header that ends in CRLF; pass the diff on with its line ends unchanged")]
    CarriageReturn,
    #[error("starts a header that is incomplete or contradicts itself")]
    Header,
    #[error("starts a header whose file names disagree, or lack the prefixes a/ and b/")]
    Names,
    #[error("names a file that is not a plain path from the repository's root")]
    Path,
    #[error("is not a hunk's header, or its line numbers do not follow from the hunks before it")]
    Numbers,
    #[error("does not fit the line counts of its hunk")]
    Counts,
    #[error("follows what was marked as the end of the file")]
    AfterEndOfFile,
    #[error("is not git's encoding of a binary file")]
    Binary,
}
