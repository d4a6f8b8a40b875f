//! SSH signatures, which `ssh-keygen -Y verify` can check as well.

use std::path::Path;

use anyhow::ensure;
use ssh_key::private::Ed25519Keypair;
use ssh_key::public::Ed25519PublicKey;
use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey, SshSig};

use super::Error;

const NAMESPACE: &str = "voter-approval";
const START: &str = "\n-----BEGIN SSH SIGNATURE-----\n";

#[derive(Clone)]
pub struct SigningKey(PrivateKey);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PublicKey(Ed25519PublicKey);

impl SigningKey {
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(Ed25519Keypair::from_seed(seed).into())
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let key = PrivateKey::from_openssh(std::fs::read_to_string(path)?.trim())?;
        ensure!(
            key.algorithm() == Algorithm::Ed25519 && !key.is_encrypted(),
            "it must be an Ed25519 key with no passphrase, as `ssh-keygen -t ed25519 -N ''` makes"
        );
        Ok(Self(key))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(*self.0.public_key().key_data().ed25519().expect("no other kind of key is read"))
    }

    /// The text and its signature. The same text always gets the same.
    pub fn sign(&self, text: &str) -> String {
        let signature = self.0.sign(NAMESPACE, HashAlg::Sha512, text.as_bytes());
        let armored = signature.and_then(|signature| signature.to_pem(LineEnding::LF));
        [text, &armored.expect("an Ed25519 key signs any text")].concat()
    }
}

/// The text of a signed file, and the key that signed it. Whether that key is trusted is for the caller to say.
pub fn open(file: &[u8]) -> Result<(String, PublicKey), Error> {
    let check = || {
        // An agent that writes the file out may add a line's end, or leave the last one off.
        let file = [str::from_utf8(file).ok()?.replace("\r\n", "\n").trim_end_matches('\n'), "\n"].concat();
        let (text, armored) = file.split_at(file.find(START)? + 1);
        let signature = SshSig::from_pem(armored).ok()?;
        let key = PublicKey(*signature.public_key().ed25519()?);
        key.to_ssh().verify(NAMESPACE, text.as_bytes(), &signature).ok()?;
        // The armor is not signed, so it may carry nothing.
        let is_bare = signature.version() == SshSig::VERSION && signature.to_pem(LineEnding::LF).ok()? == armored;
        is_bare.then(|| (text.to_owned(), key))
    };
    check().ok_or(Error::BadSignature)
}

impl PublicKey {
    /// `ssh-ed25519 AAAA…`
    pub fn line(self) -> String {
        self.to_ssh().to_openssh().expect("an Ed25519 key can be written")
    }

    fn to_ssh(self) -> ssh_key::PublicKey {
        self.0.into()
    }
}
