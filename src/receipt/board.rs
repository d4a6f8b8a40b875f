//! A board's file: its key, its policies and its void receipts, at one serial.

use std::collections::BTreeSet;

use super::fields::{FieldReader, FieldWriter};
use super::{Error, PublicKey, signature};
use crate::domain::{Policy, ReceiptFile, ReceiptName, Serial, ShortId};

const TITLE: &str = "Voter board";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BoardFile {
    pub id: ShortId,
    pub serial: Serial,
    pub key: PublicKey,
    pub policies: Vec<Policy>,
    pub void: BTreeSet<ReceiptName>,
}

impl BoardFile {
    pub fn path(&self) -> String {
        ReceiptFile::Board(self.id.clone(), self.serial).to_string()
    }

    /// To be signed with its own key.
    pub fn text(&self) -> String {
        let mut text = FieldWriter::new(TITLE);
        text.plain("board", &self.id);
        text.plain("serial", self.serial);
        text.line(self.key.line());
        text.quoted("policy", &self.policies);
        self.void.iter().for_each(|name| text.plain("void", name));
        text.finish()
    }

    pub fn open(file: &[u8]) -> Result<Self, Error> {
        let (text, key) = signature::open(file)?;
        let mut fields = FieldReader::new(&text, TITLE)?;
        let (id, serial) = (fields.plain("board")?, fields.plain("serial")?);
        if fields.line() != key.line() {
            return Err(Error::BadSignature);
        }
        let policies = fields.all("policy")?;
        let void = std::iter::from_fn(|| fields.optional("void")).map(str::parse).collect::<Result<_, _>>();
        let void = void.map_err(|_| Error::BadField("void"))?;
        fields.finish().map(|()| Self { id, serial, key, policies, void })
    }
}
