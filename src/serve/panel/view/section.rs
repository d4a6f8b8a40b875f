//! The diffs that a proposal's page can have.

use super::diff::{DiffView, Excerpt, FileDiff, RenderBudget, compare};
use super::scope::{self, ScopeChange};
use crate::domain::patch::Patch;
use crate::domain::{Comparison, ComparisonResult, PatchRole, Proposal, ProposalId};

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Section {
    /// What changed since the proposal that it revises.
    Revision,
    /// How the recorded diff departs from the approved patch.
    Departure,
    Patch,
    /// The diff that was recorded under a plan.
    Recorded,
}

pub enum Part {
    Whole,
    /// Some files by their index, each from some row on.
    Rows(Vec<(usize, usize)>),
}

/// All that a section is drawn from. It borrows nothing, so that another thread can do that.
pub struct SectionData {
    section: Section,
    url: String,
    /// Each with its name, as it was and as it is.
    texts: Vec<(&'static str, String, String)>,
    scope_changes: Vec<ScopeChange>,
    /// The files in which the record was found to differ from the approval.
    differing: Vec<String>,
    /// One to show, or two to compare, each with its name.
    pub patches: Vec<(String, Vec<u8>)>,
}

impl Section {
    pub fn of(proposal: &Proposal) -> Vec<Self> {
        let (has_patch, mark) = (proposal.patch.is_some(), proposal.comparison.as_ref().map(Comparison::result));
        let sections = [
            (Self::Departure, has_patch && mark == Some(ComparisonResult::Differs)),
            (Self::Revision, proposal.revises.is_some() && proposal.erased_at.is_none()),
            (Self::Patch, has_patch),
            (Self::Recorded, !has_patch && mark.is_some()),
        ];
        sections.into_iter().filter_map(|(section, is_there)| is_there.then_some(section)).collect()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn title(self, proposal: &Proposal) -> String {
        match self {
            Self::Revision => format!("What changed since #{}", proposal.revises.unwrap_or_default()),
            Self::Departure => "How the record differs from the approved patch".to_owned(),
            Self::Patch => "The patch".to_owned(),
            Self::Recorded => "The recorded change".to_owned(),
        }
    }

    pub fn short_title(self) -> &'static str {
        match self {
            Self::Revision => "What changed",
            Self::Departure => "How the record differs",
            Self::Patch => "Patch",
            Self::Recorded => "Recorded change",
        }
    }

    pub fn url(self, root: &str, id: ProposalId) -> String {
        format!("{root}ui/proposal/{id}/diff/{}", self.name())
    }

    /// The stored patches that it is drawn from, each with what to call it.
    pub fn sources(self, proposal: &Proposal, earlier: Option<&Proposal>) -> Vec<(String, ProposalId, PatchRole)> {
        let proposed = |proposal: &Proposal| (format!("#{}", proposal.id), proposal.id, PatchRole::Proposed);
        let recorded = ("the record".to_owned(), proposal.id, PatchRole::Recorded);
        match (self, earlier.filter(|earlier| earlier.patch.is_some() && proposal.patch.is_some())) {
            (Self::Revision, Some(earlier)) => vec![proposed(earlier), proposed(proposal)],
            (Self::Revision, None) => Vec::new(),
            (Self::Departure, _) => vec![("the approval".to_owned(), proposal.id, PatchRole::Proposed), recorded],
            (Self::Patch, _) => vec![proposed(proposal)],
            (Self::Recorded, _) => vec![recorded],
        }
    }
}

impl SectionData {
    /// Its patches are still to be added.
    pub fn new(section: Section, root: &str, proposal: &Proposal, earlier: Option<&Proposal>) -> Self {
        let pairs = earlier.into_iter().flat_map(|earlier| texts(earlier).into_iter().zip(texts(proposal)));
        let comparison =
            proposal.comparison.as_ref().filter(|_| matches!(section, Section::Recorded | Section::Departure));
        Self {
            section,
            url: section.url(root, proposal.id),
            texts: pairs.map(|((name, old), (_, new))| (name, old, new)).collect(),
            scope_changes: earlier
                .filter(|it| it.erased_at.is_none())
                .map(|earlier| scope::changes(earlier, proposal))
                .unwrap_or_default(),
            differing: comparison.map(|comparison| comparison.files.clone()).unwrap_or_default(),
            patches: Vec::new(),
        }
    }

    /// `None` if there is no such part.
    pub fn draw(&self, part: &Part) -> Option<String> {
        // Only a patch that parses is stored, or an empty one.
        let patches: Vec<_> = self.patches.iter().map(|(_, body)| Patch::parse(body).unwrap_or_default()).collect();
        let mut files: Vec<_> =
            self.texts.iter().filter_map(|(name, old, new)| compare::texts(name, old, new)).collect();
        match (&patches[..], &self.patches[..]) {
            ([old, new], [(old_name, _), (new_name, _)]) => {
                let only = (self.section == Section::Departure).then_some(self.differing.as_slice());
                files.extend(compare::patches(old, new, [old_name, new_name], only));
            }
            _ => files.extend(patches.iter().flat_map(|patch| &patch.files).map(|file| {
                let mut diff = FileDiff::of_patch(file);
                diff.digest = (self.section == Section::Patch && matches!(part, Part::Whole)).then(|| file.digest());
                if file.names().any(|name| self.differing.binary_search_by(|other| (**other).cmp(name)).is_ok()) {
                    diff.notes.insert(0, "outside the approval".to_owned());
                }
                diff
            })),
        }
        match part {
            Part::Whole => {
                Some(DiffView::new(self.section.name(), &self.url, &files).after(&self.scope_changes).to_string())
            }
            Part::Rows(starts) => {
                let mut budget = RenderBudget::PAGE;
                let excerpt = |&(file, from): &(usize, usize)| {
                    let url = format!("{}?file={file}", self.url);
                    Some(Excerpt::new(files.get(file)?, &url, from, &mut budget).to_string())
                };
                starts.iter().map(excerpt).collect()
            }
        }
    }
}

fn texts(proposal: &Proposal) -> [(&'static str, String); 2] {
    [("The request", proposal.prompt.clone()), ("Its details", proposal.details.clone().unwrap_or_default())]
}
