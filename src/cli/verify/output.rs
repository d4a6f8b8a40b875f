//! Who approved what, and for each file that may not ship, the cause and a command that mends it.

use serde_json::{Value, json};

use crate::client::verify::{Violation, ViolationKind};
use crate::domain::text;
use crate::git::Range;
use crate::receipt::Receipt;

const OFFLINE: &str =
    "The board was not asked, so a withdrawal counts only once a board's file in the repository has it.";

pub struct Renderer<'a> {
    /// As a word of a command that is run later, on the branch.
    base: String,
    repository: &'a str,
}

impl<'a> Renderer<'a> {
    pub fn new(typed: Option<&str>, range: &Range, repository: &'a str) -> Self {
        // A name stays right when the base moves on. One such as `HEAD^` would not survive a commit.
        let is_name = |name: &&str| {
            !name.contains("HEAD")
                && !name.starts_with('-')
                && name.chars().all(|sign| sign.is_alphanumeric() || "/._-".contains(sign))
        };
        let named = typed.and_then(|typed| Some(typed.trim().split_once("..")?.0)).filter(is_name);
        let base = match (named, &range.base) {
            (Some(name), _) => name.to_owned(),
            (None, Some(id)) => format!("{id:.12}"),
            (None, None) => "0".repeat(40),
        };
        Self { base, repository }
    }

    pub fn render(&self, approvals: &[Receipt], violations: &[Violation], is_offline: bool) -> String {
        let mut lines: Vec<_> = approvals.iter().map(approval).collect();
        let mut commands = Vec::new();
        for violation in violations {
            let (cause, command) = (self.message(violation), self.command(violation));
            lines.extend(violation.files.iter().map(|file| format!("FAIL {file}: {cause}")));
            lines.extend(violation.files.is_empty().then(|| format!("FAIL {cause}")));
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
        if !commands.is_empty() {
            lines.push("Not verified. To mend it, run this on the branch, and commit:".to_owned());
            lines.extend(commands.iter().map(|command| format!("  `{command}`")));
        }
        if violations.iter().any(|violation| violation.kind == ViolationKind::NotCovered && !violation.after_rebase) {
            lines.push(format!("What is approved already needs only its receipt: `{}`", self.fetch_receipts()));
        }
        if violations.is_empty() {
            lines.push(format!("Verified{}.", if approvals.is_empty() { ": nothing here needs a vote" } else { "" }));
        }
        lines.extend(is_offline.then(|| format!("Checked offline. {OFFLINE}")));
        // Names are strangers' text, and must not draw a line of their own.
        lines.iter().map(|line| text::escape_invisible(&line.replace(['\n', '\r'], " "))).collect::<Vec<_>>().join("\n")
    }

    pub fn message(&self, violation: &Violation) -> String {
        let cause = match &violation.kind {
            ViolationKind::Conflict if violation.after_rebase => {
                "`merge=union` may keep both sides of a conflict".into()
            }
            ViolationKind::Conflict => "the merge has a conflict".into(),
            ViolationKind::NotCovered => "no approval covers it".into(),
            ViolationKind::NotExact { proposal } => format!("#{proposal} is a plan, and --exact accepts only patches"),
            ViolationKind::Policy { proposal, policy } => {
                format!("it is under the policy {policy:?}, which did not bind #{proposal}")
            }
            ViolationKind::Differs { proposal } => format!("it differs from the patch of #{proposal}"),
            ViolationKind::DoesNotApply { proposal } => format!("the patch of #{proposal} does not apply to the base"),
            ViolationKind::NotMade { proposal, .. } => format!("the patch of #{proposal} was not made"),
            ViolationKind::BadFile { reason } => format!("the receipt {reason}"),
            ViolationKind::Untrusted => {
                "no key that the base trusts has signed it. A new key goes in by a plan that names its \
                                 board's file, or by a maintainer's override"
                    .into()
            }
            ViolationKind::OtherRepository { repository } => {
                format!("it is for the repository {repository:?}, and this is {:?}", self.repository)
            }
            ViolationKind::Void { proposal, status: Some(status) } => {
                format!("it is void, as #{proposal} {}", status.as_phrase())
            }
            ViolationKind::Void { proposal, status: None } => {
                format!("it is void, as the approval of #{proposal} no longer stands")
            }
            ViolationKind::Spent => "it has landed, and may not be changed or removed".into(),
            ViolationKind::MissingBoard => "this board's file, or a newer one, must be there".into(),
        };
        if violation.after_rebase { format!("after a rebase, {cause}") } else { cause }
    }

    pub fn command(&self, violation: &Violation) -> String {
        let base = &self.base;
        let remove = |files: &[String]| format!("git rm -f --ignore-unmatch {}", files.join(" "));
        match &violation.kind {
            // One commit that holds the merge is rebased to the same tree.
            _ if violation.after_rebase => format!("git merge --no-edit {base} && git reset --soft {base}"),
            ViolationKind::Conflict => format!("git merge {base}"),
            ViolationKind::NotCovered
            | ViolationKind::NotExact { .. }
            | ViolationKind::Policy { .. }
            | ViolationKind::Differs { .. }
            | ViolationKind::DoesNotApply { .. } => {
                format!("voter propose -m PROMPT --wait {base}..HEAD")
            }
            ViolationKind::NotMade { receipt, .. } => remove(&receipt.files()),
            // All of these have names that Voter gives, which a shell leaves alone.
            ViolationKind::BadFile { .. }
            | ViolationKind::Untrusted
            | ViolationKind::OtherRepository { .. }
            | ViolationKind::Void { .. } => remove(&violation.files),
            ViolationKind::Spent | ViolationKind::MissingBoard => self.fetch_receipts(),
        }
    }

    fn fetch_receipts(&self) -> String {
        format!("voter receipt --base {}", self.base)
    }
}

fn approval(receipt: &Receipt) -> String {
    let who = match receipt.approved_by.as_slice() {
        [] => "under the board's rules".to_owned(),
        names => format!("by {}", names.join(", ")),
    };
    format!("ok   #{}, a {} approved {who}", receipt.name.id, kind(receipt))
}

pub fn approval_as_json(receipt: &Receipt) -> Value {
    json!({
        "id": receipt.name.id,
        "kind": kind(receipt),
        "receipt": receipt.name.file(),
        "proposed_by": receipt.proposed_by,
        "approved_by": receipt.approved_by,
        "approved_at": receipt.approved_at,
    })
}

fn kind(receipt: &Receipt) -> &'static str {
    if receipt.patch.is_some() { "patch" } else { "plan" }
}
