//! Whether an agent may edit a file now, and what to tell it if not.

use serde::Deserialize;

use super::{ProposalId, Status, scope};

/// The caller's proposals that bear on an edit. Changes of rules are never among them.
#[derive(Debug, Deserialize)]
pub struct Permits {
    /// Newest first.
    pub approved: Vec<Permit>,
    pub latest: Option<Permit>,
}

#[derive(Debug, Deserialize)]
pub struct Permit {
    pub id: ProposalId,
    pub status: Status,
    pub paths: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Target {
    /// A shell command, whose effects cannot be known.
    NoFile,
    InProject(String),
    /// An absolute path, with no root to measure it from.
    Unrooted(String),
}

impl Target {
    /// Resolves `..` and backslashes. The error is the reason for a denial.
    pub fn new(path: Option<&str>, root: Option<&str>) -> Result<Self, String> {
        let Some(path) = path else { return Ok(Self::NoFile) };
        let outside = || {
            format!("{path:?} is outside the project, where no approval reaches. Edit only files inside the project.")
        };
        let file = match (is_absolute(path), root) {
            (true, Some(root)) if is_absolute(root) => below(path, root),
            (true, _) => return Ok(Self::Unrooted(parts(path).ok_or_else(outside)?.join("/"))),
            (false, None) => parts(path),
            (false, Some(root)) => below(&format!("{root}/{path}"), root),
        };
        let file = file.filter(|parts| !parts.is_empty()).ok_or_else(outside)?;
        Ok(Self::InProject(file.join("/")))
    }

    fn is_within(&self, paths: &[String]) -> bool {
        match self {
            Self::NoFile => true,
            Self::InProject(file) => scope::covers(paths, file),
            Self::Unrooted(file) => paths.is_empty() && scope::covers(paths, file),
        }
    }
}

impl Permits {
    /// The approval that allows the edit, or the reason for a denial.
    pub fn check(&self, target: &Target) -> Result<ProposalId, String> {
        if let Some(permit) = self.approved.iter().find(|permit| target.is_within(&permit.paths)) {
            return Ok(permit.id);
        }
        let voting = self.latest.as_ref().filter(|latest| latest.status == Status::Voting);
        if let Some(Permit { id, .. }) = voting.filter(|latest| target.is_within(&latest.paths)) {
            return Err(format!(
                "Proposal #{id} is still being voted on. Change nothing yet: call voter_await_decision \
                 with proposal_id {id} until it answers APPROVED."
            ));
        }
        let cause = match (target, self.approved.first().or(voting), &self.latest) {
            (Target::InProject(file) | Target::Unrooted(file), ..) if scope::configures_the_gate(file) => {
                format!("{file:?} configures this gate, so it needs an approved proposal that names it in paths.")
            }
            (Target::Unrooted(_), Some(_), _) => {
                return Err("The path is absolute and no root was given, so it cannot be matched against \
                            the proposal's paths. Ask the user to pass the project's root in the hook."
                    .into());
            }
            (Target::InProject(file), Some(Permit { id, paths, .. }), _) => {
                format!("Proposal #{id} covers only {paths:?}, not {file:?}.")
            }
            (_, _, Some(Permit { id, status, .. })) => {
                format!("Your latest proposal, #{id}, {}, so it allows no edits.", status.predicate())
            }
            (_, _, None) => "The team must approve a change first, and you have no proposal.".into(),
        };
        Err(format!(
            "{cause} Call voter_propose_change with the change and its paths, then voter_await_decision. \
             Edit only after APPROVED."
        ))
    }
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\', '~']) || path.split(['/', '\\']).next().is_some_and(is_drive)
}

fn is_drive(part: &str) -> bool {
    matches!(part.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic())
}

/// `None` if the path climbs above its start.
fn parts(path: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ if parts.is_empty() && is_drive(part) => parts.push(part.to_ascii_uppercase()),
            _ => parts.push(part.to_owned()),
        }
    }
    Some(parts)
}

fn below(path: &str, root: &str) -> Option<Vec<String>> {
    parts(path)?.strip_prefix(parts(root)?.as_slice()).map(<[String]>::to_vec)
}
