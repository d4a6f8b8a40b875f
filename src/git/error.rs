#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("git could not be run: {0}")]
    Io(#[from] std::io::Error),
    #[error("this is not a git repository that can be used: {0}")]
    NoRepository(String),
    #[error("this repository is bare, so it has no working files")]
    Bare,
    #[error("{0:?} is not a range; write BASE..HEAD, with a BASE")]
    BadRange(String),
    #[error("{0:?} names no commit")]
    UnknownRevision(String),
    #[error("{0:?} names more than one thing; give its full name, such as refs/heads/main")]
    Ambiguous(String),
    #[error("this branch has no upstream; give a range, such as main..HEAD")]
    NoUpstream,
    #[error("{0:?} holds no commits")]
    EmptyRange(String),
    #[error("the history is too shallow to judge; run `git fetch --unshallow`, or clone with a depth of 0 in CI")]
    Shallow,
    #[error("git {command} failed: {stderr}")]
    Failed { command: String, stderr: String },
    #[error("git {0} printed something unexpected; Voter needs git 2.39 or later")]
    Unexpected(&'static str),
}
