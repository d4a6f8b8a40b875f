//! Reads the receipts that a result adds, and tells which of them count.

use super::boards::{BoardFiles, regular_file};
use super::tree::LoadedReceipt;
use super::violation::{Violation, ViolationKind};
use crate::domain::{ReceiptFile, ReceiptName, Status, same_id};
use crate::git::{self, FileChanges, Sandbox};
use crate::receipt::{self, Receipt};

pub struct ReceiptReader<'a> {
    pub sandbox: &'a Sandbox,
    pub repository: &'a str,
    /// Whose keys may sign.
    pub trusted: &'a BoardFiles,
    /// Those that say what is void.
    pub boards: &'a BoardFiles,
}

#[derive(Default)]
pub struct NewReceipts {
    pub valid: Vec<(Receipt, LoadedReceipt)>,
    pub violations: Vec<Violation>,
}

impl NewReceipts {
    /// A void receipt is a problem, unless a later plan has all its paths. The first part of some work may have landed
    /// before its revision passed, and a range that holds both must still verify.
    pub fn remove_void(
        &mut self,
        changes: &FileChanges,
        is_void: impl Fn(&Receipt) -> bool,
        status: impl Fn(&Receipt) -> Option<Status>,
    ) {
        for (void, _) in self.valid.extract_if(.., |(receipt, _)| is_void(receipt)).collect::<Vec<_>>() {
            let takes_over = |(later, _): &(Receipt, LoadedReceipt)| {
                let are_plans = void.patch.is_none() && later.patch.is_none();
                are_plans
                    && later.approved_at > void.approved_at
                    && void.paths.iter().all(|it| later.paths.contains(it))
            };
            if !self.valid.iter().any(takes_over) {
                let kind = ViolationKind::Void { proposal: void.name.id, status: status(&void) };
                self.violations.push(receipt_violation(&void.name, kind, changes));
            }
        }
    }
}

impl ReceiptReader<'_> {
    pub async fn read(&self, changes: &FileChanges) -> Result<NewReceipts, git::Error> {
        let (mut found, mut spent) = (NewReceipts::default(), Vec::new());
        let is_new = |file: &String| changes.get(file).is_some_and(|file| file.old.is_none());
        for (path, file) in changes {
            match ReceiptFile::parse(path) {
                Some(ReceiptFile::Receipt(name)) if file.old.is_none() => match self.open(&name, changes).await? {
                    Ok(valid) => found.valid.push(valid),
                    Err(kind) => found.violations.push(receipt_violation(&name, kind, changes)),
                },
                // Once it has landed, only an audit needs it.
                Some(ReceiptFile::Patch(_)) if file.new.is_none() => {}
                Some(ReceiptFile::Patch(name)) if file.old.is_none() && !is_new(&name.file()) => {
                    found.violations.push(Violation::new(bad_file("belongs to no new receipt"), vec![path.clone()]));
                }
                Some(ReceiptFile::Receipt(_) | ReceiptFile::Patch(_)) if file.old.is_some() => {
                    spent.push((path.clone(), ViolationKind::Spent));
                }
                _ => {}
            }
        }
        found.violations.extend(Violation::grouped(spent));
        found.remove_void(changes, |receipt| self.boards.has_voided(&receipt.name), |_| None);
        found.valid.sort_by_key(|(receipt, _)| receipt.approved_at);
        Ok(found)
    }

    async fn open(
        &self,
        name: &ReceiptName,
        changes: &FileChanges,
    ) -> Result<Result<(Receipt, LoadedReceipt), ViolationKind>, git::Error> {
        let read = async |file: String| match changes.get(&file).and_then(|file| file.new.as_ref()) {
            Some(entry) => regular_file(self.sandbox, entry).await.map(|content| Some(content.unwrap_or_default())),
            None => Ok(None),
        };
        let (text, packed) = (read(name.file()).await?, read(name.patch_file()).await?);
        Ok(self.check(name, &text.unwrap_or_default(), packed.as_deref()))
    }

    fn check(
        &self,
        name: &ReceiptName,
        text: &[u8],
        packed: Option<&[u8]>,
    ) -> Result<(Receipt, LoadedReceipt), ViolationKind> {
        let (receipt, key) = Receipt::open(text).map_err(bad_file)?;
        if !self.trusted.has_key(key) {
            return Err(ViolationKind::Untrusted);
        }
        if receipt.name != *name {
            return Err(bad_file(format!("is the receipt {}, under another name", receipt.name)));
        }
        if !same_id(&receipt.repository, self.repository) {
            return Err(ViolationKind::OtherRepository { repository: receipt.repository });
        }
        let patch = match (&receipt.patch, packed) {
            (Some(digests), Some(packed)) => Some(
                receipt::unpack(packed, digests).map_err(|error| bad_file(format!("has a patch file that {error}")))?,
            ),
            (Some(_), None) => return Err(bad_file("lacks its patch file")),
            (None, Some(_)) => return Err(bad_file("is for a plan, and has a patch file")),
            (None, None) => None,
        };
        let approval = receipt.terms().into();
        let loaded = LoadedReceipt { name: name.clone(), approved_at: receipt.approved_at, approval, patch };
        Ok((receipt, loaded))
    }
}

/// Its files are the receipt, and its patch if that is there.
fn receipt_violation(name: &ReceiptName, kind: ViolationKind, changes: &FileChanges) -> Violation {
    Violation::new(kind, name.files().into_iter().filter(|file| changes.contains_key(file)).collect())
}

#[expect(clippy::needless_pass_by_value, reason = "it is handed errors")]
fn bad_file(reason: impl ToString) -> ViolationKind {
    ViolationKind::BadFile { reason: reason.to_string() }
}
