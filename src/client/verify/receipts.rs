//! Reads the receipts that a result adds, and tells which of them count.

use super::boards::{Boards, content};
use super::{Cause, Permit, Problem};
use crate::domain::{ReceiptFile, ReceiptName, Status, same_id};
use crate::git::{self, FileChanges, Sandbox};
use crate::receipt::{self, Receipt};

pub struct Reader<'a> {
    pub sandbox: &'a Sandbox,
    pub repository: &'a str,
    /// Whose keys may sign.
    pub trusted: &'a Boards,
    /// Those that say what is void.
    pub boards: &'a Boards,
}

#[derive(Default)]
pub struct Found {
    pub counting: Vec<(Receipt, Permit)>,
    pub problems: Vec<Problem>,
}

impl Found {
    /// A void receipt is a problem, unless a later plan has all its paths. The first part of some work may have landed
    /// before its revision passed, and a range that holds both must still verify.
    pub fn take_out_void(
        &mut self,
        differences: &FileChanges,
        is_void: impl Fn(&Receipt) -> bool,
        status: impl Fn(&Receipt) -> Option<Status>,
    ) {
        for (void, _) in self.counting.extract_if(.., |(receipt, _)| is_void(receipt)).collect::<Vec<_>>() {
            let takes_over = |(later, _): &(Receipt, Permit)| {
                let are_plans = void.patch.is_none() && later.patch.is_none();
                are_plans
                    && later.approved_at > void.approved_at
                    && void.paths.iter().all(|it| later.paths.contains(it))
            };
            if !self.counting.iter().any(takes_over) {
                let cause = Cause::Void { proposal: void.name.id, status: status(&void) };
                self.problems.push(problem_with(&void.name, cause, differences));
            }
        }
    }
}

impl Reader<'_> {
    pub async fn read(&self, differences: &FileChanges) -> Result<Found, git::Error> {
        let (mut found, mut spent) = (Found::default(), Vec::new());
        let is_new = |file: &String| differences.get(file).is_some_and(|file| file.old.is_none());
        for (path, file) in differences {
            match ReceiptFile::parse(path) {
                Some(ReceiptFile::Receipt(name)) if file.old.is_none() => match self.open(&name, differences).await? {
                    Ok(counting) => found.counting.push(counting),
                    Err(cause) => found.problems.push(problem_with(&name, cause, differences)),
                },
                // Once it has landed, only an audit needs it.
                Some(ReceiptFile::Patch(_)) if file.new.is_none() => {}
                Some(ReceiptFile::Patch(name)) if file.old.is_none() && !is_new(&name.file()) => {
                    found.problems.push(Problem::new(bad("belongs to no new receipt"), vec![path.clone()]));
                }
                Some(ReceiptFile::Receipt(_) | ReceiptFile::Patch(_)) if file.old.is_some() => {
                    spent.push((path.clone(), Cause::Spent));
                }
                _ => {}
            }
        }
        found.problems.extend(Problem::grouped(spent));
        found.take_out_void(differences, |receipt| self.boards.has_voided(&receipt.name), |_| None);
        found.counting.sort_by_key(|(receipt, _)| receipt.approved_at);
        Ok(found)
    }

    async fn open(
        &self,
        name: &ReceiptName,
        differences: &FileChanges,
    ) -> Result<Result<(Receipt, Permit), Cause>, git::Error> {
        let read = async |file: String| match differences.get(&file).and_then(|file| file.new.as_ref()) {
            Some(entry) => content(self.sandbox, entry).await.map(|content| Some(content.unwrap_or_default())),
            None => Ok(None),
        };
        let (text, packed) = (read(name.file()).await?, read(name.patch_file()).await?);
        Ok(self.check(name, &text.unwrap_or_default(), packed.as_deref()))
    }

    fn check(&self, name: &ReceiptName, text: &[u8], packed: Option<&[u8]>) -> Result<(Receipt, Permit), Cause> {
        let (receipt, key) = Receipt::open(text).map_err(bad)?;
        if !self.trusted.has_key(key) {
            return Err(Cause::Untrusted);
        }
        if receipt.name != *name {
            return Err(bad(format!("is the receipt {}, under another name", receipt.name)));
        }
        if !same_id(&receipt.repository, self.repository) {
            return Err(Cause::OtherRepository { repository: receipt.repository });
        }
        let patch = match (&receipt.patch, packed) {
            (Some(digests), Some(packed)) => {
                Some(receipt::unpack(packed, digests).map_err(|error| bad(format!("has a patch file that {error}")))?)
            }
            (Some(_), None) => return Err(bad("lacks its patch file")),
            (None, Some(_)) => return Err(bad("is for a plan, and has a patch file")),
            (None, None) => None,
        };
        let approval = receipt.terms().into();
        let permit = Permit { name: name.clone(), approved_at: receipt.approved_at, approval, patch };
        Ok((receipt, permit))
    }
}

/// Its files are the receipt, and its patch if that is there.
fn problem_with(name: &ReceiptName, cause: Cause, differences: &FileChanges) -> Problem {
    Problem::new(
        cause,
        [name.file(), name.patch_file()].into_iter().filter(|file| differences.contains_key(file)).collect(),
    )
}

#[expect(clippy::needless_pass_by_value, reason = "it is handed errors")]
fn bad(reason: impl ToString) -> Cause {
    Cause::BadFile { reason: reason.to_string() }
}
