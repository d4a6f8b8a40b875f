//! A receipt: who approved what, for one repository.

use chrono::SecondsFormat;

use super::fields::{FieldReader, FieldWriter};
use super::{Error, PublicKey, signature};
use crate::domain::gate::Terms;
use crate::domain::{Policy, ReceiptName, Serial, ShortId, Time};

const TITLE: &str = "Voter receipt";
const WORKSPACE: &str = "the workspace";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Receipt {
    pub name: ReceiptName,
    pub board: ShortId,
    /// The board's, when it was approved.
    pub serial: Serial,
    pub repository: String,
    pub proposed_by: String,
    pub approved_by: Vec<String>,
    pub approved_at: Time,
    /// Each as `name=value`. They are for the reader, since the board has applied them.
    pub rules: String,
    /// Of the prompt, a NUL and the details. A receipt can never be erased, and these may hold a secret.
    pub text_sha256: String,
    pub in_workspace: bool,
    /// A plan's globs, or a patch's very files.
    pub paths: Vec<String>,
    pub patch: Option<PatchDigests>,
    /// The policies that it met.
    pub bound_by: Vec<Policy>,
    /// Those that stood as well. It covers none of their files.
    pub not_bound_by: Vec<Policy>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PatchDigests {
    pub plain: String,
    /// A gzip file has room for more than it unpacks to.
    pub packed: String,
}

impl Receipt {
    pub fn text(&self) -> String {
        let mut text = FieldWriter::new(TITLE);
        text.plain("proposal", &self.name);
        text.plain("board", &self.board);
        text.plain("serial", self.serial);
        text.quoted("repository", [&self.repository]);
        text.quoted("proposed-by", [&self.proposed_by]);
        text.quoted("approved-by", &self.approved_by);
        text.plain("approved-at", self.approved_at.to_rfc3339_opts(SecondsFormat::Micros, true));
        text.plain("rules", &self.rules);
        text.quoted("bound-by", &self.bound_by);
        text.quoted("not-bound-by", &self.not_bound_by);
        text.plain("text-sha256", &self.text_sha256);
        if let Some(PatchDigests { plain, packed }) = &self.patch {
            text.plain("patch-sha256", plain);
            text.plain("patch-gz-sha256", packed);
        }
        if self.in_workspace {
            text.plain("paths-from", WORKSPACE);
        }
        text.quoted(if self.patch.is_some() { "file" } else { "path" }, &self.paths);
        text.finish()
    }

    /// With the key that signed it.
    pub fn open(file: &[u8]) -> Result<(Self, PublicKey), Error> {
        let (text, key) = signature::open(file)?;
        let mut fields = FieldReader::new(&text, TITLE)?;
        let mut receipt = Self {
            name: fields.plain("proposal")?,
            board: fields.plain("board")?,
            serial: fields.plain("serial")?,
            repository: fields.one("repository")?,
            proposed_by: fields.one("proposed-by")?,
            approved_by: fields.all("approved-by")?,
            approved_at: fields.plain("approved-at")?,
            rules: fields.plain("rules")?,
            bound_by: fields.all("bound-by")?,
            not_bound_by: fields.all("not-bound-by")?,
            text_sha256: fields.plain("text-sha256")?,
            patch: match fields.optional("patch-sha256") {
                Some(plain) => Some(PatchDigests { plain: plain.to_owned(), packed: fields.plain("patch-gz-sha256")? }),
                None => None,
            },
            in_workspace: match fields.optional("paths-from") {
                Some(start) if start != WORKSPACE => return Err(Error::BadField("paths-from")),
                start => start.is_some(),
            },
            paths: Vec::new(),
        };
        receipt.paths = fields.all(if receipt.patch.is_some() { "file" } else { "path" })?;
        fields.finish()?;
        // With none, it would cover every file.
        if receipt.paths.is_empty() { Err(Error::BadField("path")) } else { Ok((receipt, key)) }
    }

    pub fn terms(&self) -> Terms {
        let (paths, files) =
            if self.patch.is_some() { (Vec::new(), Some(self.paths.clone())) } else { (self.paths.clone(), None) };
        Terms {
            id: self.name.id,
            repository: Some(self.repository.clone()),
            paths,
            in_workspace: self.in_workspace,
            files,
            policies: self.bound_by.clone(),
            former_policies: self.not_bound_by.clone(),
        }
    }
}
