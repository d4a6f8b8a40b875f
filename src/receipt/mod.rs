//! A receipt and a board's file: their text, and their signatures. `serve` signs them, and `client` checks them.
//!
//! Both lie in repositories for good. Their bytes must not change between releases, or two branches would conflict.

mod approval;
mod archive;
mod board;
mod fields;
mod signature;
#[cfg(test)]
mod tests;

pub use approval::{PatchDigests, Receipt};
pub use archive::{pack, unpack};
pub use board::BoardFile;
pub use signature::{PublicKey, SigningKey};

/// Of any one file, with room for the largest that a board can make.
pub const MAX_FILE_BYTES: usize = 32 << 20;

/// Completes "This file …".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("is not what a board has signed")]
    BadSignature,
    #[error("has no {0} that this release of Voter can read")]
    BadField(&'static str),
    #[error("has a line that this release of Voter does not know; upgrade it")]
    UnknownField,
    #[error("is not the patch that its receipt names")]
    OtherPatch,
    #[error("is larger than any that a board makes")]
    TooLarge,
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}
