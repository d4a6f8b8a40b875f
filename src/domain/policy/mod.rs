//! Who decides which files.

mod reviewers;
mod set;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use reviewers::Reviewers;
pub use set::PolicySet;

use super::principal::id_key;
use super::scope::PolicyMatcher;
use super::words::{count, listed};
use super::{Refusal, Rules, UserId, ValueError, same_id, text};

pub const MAX_POLICIES: usize = 200;
const MAX_REVIEWERS: usize = 100;
const MAX_APPROVALS: i32 = 1_000;
const NAME: text::Field = text::Field { name: "name", limit: 80 };

// Its lists are shared by all the proposals that it binds.
#[derive(Debug, Clone, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Policy {
    pub name: String,
    pub paths: Arc<[String]>,
    /// With none, its files need no vote.
    pub approvals: i32,
    /// With any, only their approvals count, and one rejection of theirs is enough.
    #[schemars(with = "Vec<String>")]
    pub reviewers: Reviewers,
}

impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.approvals, &self.reviewers) == (&other.name, other.approvals, &other.reviewers)
            && (Arc::ptr_eq(&self.paths, &other.paths) || self.paths == other.paths)
    }
}

/// What a policy still lacks on a proposal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AwaitedApprovals<'a> {
    pub policy: &'a str,
    /// How many more it needs.
    pub approvals: i32,
    /// Who could give them. `None` if anybody could.
    pub reviewers: Option<Vec<&'a str>>,
}

/// Why a policy could not be met, or not always.
#[derive(Debug, PartialEq, Eq)]
pub enum PolicyWarning<'a> {
    NotMember(&'a str),
    /// Only so many could approve.
    TooFewMembers(usize),
    /// It needs everybody who could approve, and the proposer may not.
    NoneToSpare,
}

impl Policy {
    pub fn new(name: &str, paths: &[String], approvals: i32, reviewers: &[String]) -> Result<Self, Refusal> {
        let name = NAME.required(Some(&text::one_line(name)))?;
        if text::find_invisible(&name).is_some() {
            return Err(ValueError::Expected("free of invisible characters").in_field(NAME.name));
        }
        if !(0..=MAX_APPROVALS).contains(&approvals) {
            return Err(ValueError::OutOfRange(0..=MAX_APPROVALS).in_field("approvals"));
        }
        Refusal::check_count("reviewers", reviewers.len(), MAX_REVIEWERS)?;
        let (paths, mut ids) = (PolicyMatcher::normalize(paths)?.into(), Vec::new());
        for raw in reviewers {
            let id = UserId::parse(raw)?.ok_or_else(|| ValueError::Missing.in_field("reviewer"))?;
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        let policy = Self { name, paths, approvals, reviewers: ids.iter().map(ToString::to_string).collect() };
        match policy.reviewers.len() {
            0 => Ok(policy),
            _ if approvals == 0 => {
                Err(ValueError::Expected("at least 1 where there are reviewers").in_field("approvals"))
            }
            reviewers if !policy.is_met_by(reviewers) => Err(Refusal::TooFewReviewers { approvals, reviewers }),
            _ => Ok(policy),
        }
    }

    pub fn has_reviewer(&self, id: &str) -> bool {
        self.reviewers.has(id)
    }

    fn is_met_by(&self, people: usize) -> bool {
        usize::try_from(self.approvals).is_ok_and(|needed| people >= needed)
    }

    /// How many more approvals it needs, where `extra` ones are needed on top of its own. It is met at 0 or below.
    pub fn shortfall(&self, approvers: &[&str], extra: i32) -> i32 {
        // Old ballots may spell one person in two ways.
        let reviewers =
            || approvers.iter().filter(|id| self.has_reviewer(id)).map(|id| id_key(id)).collect::<HashSet<_>>();
        let given = if self.reviewers.is_empty() { approvers.len() } else { reviewers().len() };
        self.approvals + extra - i32::try_from(given).unwrap_or(i32::MAX)
    }

    pub fn is_open_to(&self, id: &str) -> bool {
        self.reviewers.is_empty() || self.has_reviewer(id)
    }

    /// `barred` may not approve.
    pub fn awaited(&self, approvers: &[&str], barred: Option<&str>, extra: i32) -> Option<AwaitedApprovals<'_>> {
        let approvals = Some(self.shortfall(approvers, extra)).filter(|approvals| *approvals > 0)?;
        let mut others: Vec<_> = self.reviewers.iter().map(String::as_str).collect();
        others.retain(|reviewer| !approvers.iter().chain(&barred).any(|other| same_id(other, reviewer)));
        Some(AwaitedApprovals {
            policy: &self.name,
            approvals,
            reviewers: (!self.reviewers.is_empty()).then_some(others),
        })
    }

    /// `members` is `None` on a board that has never had one.
    pub fn warnings(&self, members: Option<&[UserId]>, rules: &Rules) -> Vec<PolicyWarning<'_>> {
        let is_stranger = |id: &&String| members.is_some_and(|all| !all.iter().any(|member| same_id(member, id)));
        let mut warnings: Vec<_> =
            self.reviewers.iter().filter(is_stranger).map(|id| PolicyWarning::NotMember(id)).collect();
        let able = if self.reviewers.is_empty() {
            members.map(<[_]>::len)
        } else {
            Some(self.reviewers.len() - warnings.len())
        };
        match able {
            Some(able) if !self.is_met_by(able) => warnings.push(PolicyWarning::TooFewMembers(able)),
            Some(able @ 1..) if !rules.proposer_may_approve && !self.is_met_by(able - 1) => {
                warnings.push(PolicyWarning::NoneToSpare);
            }
            _ => {}
        }
        warnings
    }

    /// `2 approvals from ada, bo or cy`.
    pub fn describe(&self, names: &HashMap<String, String>) -> String {
        match (self.approvals, &*self.reviewers) {
            (0, _) => "no vote".to_owned(),
            (approvals, []) => count(approvals, "approval"),
            (approvals, reviewers) => from_whom(approvals, reviewers, names),
        }
    }
}

impl AwaitedApprovals<'_> {
    pub fn can_be_met(&self) -> bool {
        self.reviewers.as_ref().is_none_or(|able| usize::try_from(self.approvals).is_ok_and(|lack| able.len() >= lack))
    }

    /// `1 approval from bo or cy`.
    pub fn describe(&self, names: &HashMap<String, String>) -> String {
        match self.reviewers.as_deref() {
            None => count(self.approvals, "approval"),
            Some(_) if !self.can_be_met() => {
                format!("{} from its reviewers, of whom too few may give one", count(self.approvals, "approval"))
            }
            Some(able) => from_whom(self.approvals, able, names),
        }
    }
}

fn from_whom(approvals: i32, reviewers: &[impl AsRef<str>], names: &HashMap<String, String>) -> String {
    let needs_all = i32::try_from(reviewers.len()) == Ok(approvals);
    let names: Vec<_> =
        reviewers.iter().map(AsRef::as_ref).map(|id| names.get(id).map_or(id, String::as_str)).collect();
    format!("{} from {}", count(approvals, "approval"), listed(&names, if needs_all { "and" } else { "or" }))
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} for {}", self.name, self.describe(&HashMap::new()), listed(&self.paths, "and"))
    }
}

#[cfg(test)]
mod tests;
