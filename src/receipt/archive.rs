//! A receipt's patch, as it lies in the repository.

use std::io::Read;

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};

use super::{Error, PatchDigests, sha256};
use crate::domain::patch::MAX_BYTES;

pub fn pack(patch: &[u8]) -> (Vec<u8>, PatchDigests) {
    let mut packed = Vec::new();
    GzEncoder::new(patch, Compression::default()).read_to_end(&mut packed).expect("memory can be read");
    let digests = PatchDigests { plain: sha256(patch), packed: sha256(&packed) };
    (packed, digests)
}

/// Nothing is unpacked that a board has not signed, and then no more than a patch may hold.
pub fn unpack(packed: &[u8], digests: &PatchDigests) -> Result<Vec<u8>, Error> {
    if sha256(packed) != digests.packed {
        return Err(Error::OtherPatch);
    }
    let mut patch = Vec::new();
    GzDecoder::new(packed).take(MAX_BYTES as u64 + 1).read_to_end(&mut patch).map_err(|_| Error::OtherPatch)?;
    if patch.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    if sha256(&patch) == digests.plain { Ok(patch) } else { Err(Error::OtherPatch) }
}
