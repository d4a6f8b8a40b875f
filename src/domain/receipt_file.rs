//! The names under which receipts and boards' files lie in a repository.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ProposalId;

/// Eight hex digits that tell one board, or one proposal, from another that has the same number.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ShortId(String);

/// `7-1f3a9c2e`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReceiptName {
    pub id: ProposalId,
    pub suffix: ShortId,
}

/// It grows with each change of a board's file.
pub type Serial = i64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ReceiptFile {
    Receipt(ReceiptName),
    Patch(ReceiptName),
    Board(ShortId, Serial),
}

#[derive(Debug, thiserror::Error)]
#[error("it is not a name that Voter gives")]
pub struct BadName;

impl ReceiptFile {
    pub const FOLDER: &str = ".voter";
    pub const BOARDS: &str = ".voter/boards";

    /// Each has one spelling. Any other file in `.voter` configures the gate.
    pub fn parse(path: &str) -> Option<Self> {
        let file = match path.strip_prefix(".voter/")?.split_once('/')? {
            ("approvals", name) => match name.split_once('.')? {
                (name, "txt") => Self::Receipt(name.parse().ok()?),
                (name, _) => Self::Patch(name.parse().ok()?),
            },
            (_, name) => {
                let (id, serial) = name.strip_suffix(".txt")?.split_once('-')?;
                Self::Board(id.parse().ok()?, serial.parse().ok().filter(|serial| *serial > 0)?)
            }
        };
        (file.to_string() == path).then_some(file)
    }
}

impl ReceiptName {
    /// If that is a receipt's own file, and not its patch's.
    pub fn of_file(path: &str) -> Option<Self> {
        match ReceiptFile::parse(path)? {
            ReceiptFile::Receipt(name) => Some(name),
            _ => None,
        }
    }

    pub fn file(&self) -> String {
        ReceiptFile::Receipt(self.clone()).to_string()
    }

    pub fn patch_file(&self) -> String {
        ReceiptFile::Patch(self.clone()).to_string()
    }

    /// The receipt, and the patch that may lie beside it.
    pub fn files(&self) -> [String; 2] {
        [self.file(), self.patch_file()]
    }
}

impl fmt::Display for ReceiptFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Receipt(name) => write!(f, ".voter/approvals/{name}.txt"),
            Self::Patch(name) => write!(f, ".voter/approvals/{name}.patch.gz"),
            Self::Board(id, serial) => write!(f, "{}/{id}-{serial}.txt", Self::BOARDS),
        }
    }
}

impl FromStr for ReceiptName {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let (id, suffix) = text.split_once('-').ok_or(BadName)?;
        Ok(Self { id: id.parse().map_err(|_| BadName)?, suffix: suffix.parse()? })
    }
}

impl fmt::Display for ReceiptName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.id, self.suffix)
    }
}

impl ShortId {
    pub fn of(bytes: [u8; 4]) -> Self {
        Self(hex::encode(bytes))
    }
}

impl FromStr for ShortId {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let is_id = text.len() == 8 && text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        is_id.then(|| Self(text.to_owned())).ok_or(BadName)
    }
}

impl TryFrom<String> for ShortId {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        text.parse()
    }
}

impl fmt::Display for ShortId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_that_voter_gives_are_receipt_files() {
        for name in ["approvals/7-1f3a9c2e.txt", "approvals/7-1f3a9c2e.patch.gz", "boards/5c1e09d2-4.txt"] {
            let path = format!(".voter/{name}");
            assert_eq!(ReceiptFile::parse(&path).unwrap().to_string(), path);
            assert_eq!(ReceiptFile::parse(&format!("lib/{path}")), None);
        }
        for name in [
            "approvals/07-1f3a9c2e.txt",
            "approvals/+7-1f3a9c2e.txt",
            "approvals/7-1F3A9C2E.txt",
            "approvals/7-1f3a9c2e.sh",
            "approvals/7-1f3a9c2e.txt/a",
            "boards/5c1e09d2--4.txt",
            "other/5c1e09d2-4.txt",
            "config.toml",
        ] {
            assert_eq!(ReceiptFile::parse(&format!(".voter/{name}")), None, "{name}");
        }
    }
}
