//! What a proposal covers, and how that differs from an earlier one. A diff of `paths` would mislead: a removed line
//! there can widen it.

use askama::Template;

use super::diff::Counts;
use super::text::Escaped;
use crate::domain::{Proposal, ProposalId, Status, words};

#[derive(Template)]
#[template(path = "scope.html")]
pub struct ScopeView<'a> {
    pub root: &'a str,
    pub proposal: &'a Proposal,
}

/// One way in which a revision covers more, or less.
#[derive(Template, Clone)]
#[template(path = "scope_change.html")]
pub struct ScopeChange {
    is_wider: bool,
    sentence: String,
    names: Vec<String>,
}

impl ScopeView<'_> {
    /// Against the approval that it would take the place of.
    fn changes(&self) -> Vec<ScopeChange> {
        let earlier =
            self.proposal.supersedes.as_ref().filter(|it| self.proposal.patch.is_none() && !it.paths.is_empty());
        earlier.map(|earlier| path_changes(earlier.id, &earlier.paths, &self.proposal.paths)).unwrap_or_default()
    }
}

/// Its files, and its lines.
pub fn patch_size(proposal: &Proposal) -> Option<(String, Counts)> {
    let patch = proposal.patch.as_ref()?;
    let [files, added, removed] =
        [patch.file_count, patch.added, patch.removed].map(|count| count.try_into().unwrap_or_default());
    Some((words::grouped_count(files, "file"), Counts { added, removed }))
}

pub fn changes(earlier: &Proposal, later: &Proposal) -> Vec<ScopeChange> {
    let id = earlier.id;
    let mut changes = match (earlier.patch.is_some(), later.patch.is_some()) {
        (false, false) => path_changes(id, &earlier.paths, &later.paths),
        (false, true) => {
            vec![change(false, format!("#{id} was a plan. This is a patch, so all its lines are new."), [])]
        }
        (true, false) => {
            let reach = if later.paths.is_empty() { "any file." } else { "anything in" };
            let sentence = format!("#{id} was an exact patch. This is a plan, which may change {reach}");
            vec![change(true, sentence, later.paths.iter().map(String::as_str))]
        }
        (true, true) => Vec::new(),
    };
    changes.extend(match (earlier.repository.as_deref(), later.repository.as_deref()) {
        (old, new) if old == new => None,
        (old, None) => Some(change(true, format!("It holds in any repository, where #{id} held only in"), old)),
        (None, new) => Some(change(false, "It holds only in the repository".to_owned(), new)),
        (_, new) => Some(change(true, format!("It is for another repository than #{id}:"), new)),
    });
    changes
}

fn path_changes(id: ProposalId, old: &[String], new: &[String]) -> Vec<ScopeChange> {
    fn only_in<'p>(one: &'p [String], other: &[String], is_exclusion: bool) -> Vec<&'p str> {
        let own = one.iter().filter(|path| !other.contains(path) && path.starts_with('!') == is_exclusion);
        own.map(|path| path.strip_prefix('!').unwrap_or(path)).collect()
    }
    let kinds = match (old, new) {
        ([_, ..], []) => {
            vec![(true, format!("It may change any file, where #{id} had only"), only_in(old, new, false))]
        }
        ([], [_, ..]) => vec![(false, format!("#{id} could change any file. This has only"), only_in(new, old, false))],
        _ => vec![
            (true, "It adds".to_owned(), only_in(new, old, false)),
            (true, "It no longer leaves out".to_owned(), only_in(old, new, true)),
            (false, "It no longer lists".to_owned(), only_in(old, new, false)),
            (false, "It now leaves out".to_owned(), only_in(new, old, true)),
        ],
    };
    let stated = kinds.into_iter().filter(|(_, _, names)| !names.is_empty());
    stated.map(|(is_wider, sentence, names)| change(is_wider, sentence, names)).collect()
}

fn change<'n>(is_wider: bool, sentence: String, names: impl IntoIterator<Item = &'n str>) -> ScopeChange {
    ScopeChange { is_wider, sentence, names: names.into_iter().map(str::to_owned).collect() }
}
