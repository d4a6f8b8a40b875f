use serde::{Deserialize, Serialize};

use super::{Ballot, Person, ProposalId, RuleChange, Rules, Standing, Status, Tally, Time, Verdict, text};

/// A proposal as people read it. Serialized, it is a line of `voter export`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub id: ProposalId,
    pub status: Status,
    pub proposer: Person,
    pub prompt: String,
    pub details: Option<String>,
    pub paths: Vec<String>,
    pub revises: Option<ProposalId>,
    pub rule_changes: Vec<RuleChange>,
    /// Absent if the Node plugin decided it.
    pub rules: Option<Rules>,
    pub created_at: Time,
    pub voting_ends_at: Time,
    pub ballots: Vec<Ballot>,
    pub verdict: Option<Verdict>,
    pub decision_reason: Option<String>,
    pub resolved_at: Option<Time>,
    pub outcome_at: Option<Time>,
    pub outcome_reason: Option<String>,
    pub applied_summary: Option<String>,
    pub commit_sha: Option<String>,
    pub preview_url: Option<String>,
    /// Lists carry only the beginning of long text.
    #[serde(skip)]
    pub prompt_is_cut: bool,
    #[serde(skip)]
    pub details_are_cut: bool,
}

impl Proposal {
    /// How many characters a list keeps, so that 500 open proposals stay small.
    pub const LISTED_PROMPT: usize = 4_000;
    pub const LISTED_DETAILS: usize = 8_000;

    pub fn shortened(mut self) -> Self {
        self.prompt_is_cut = text::cut(&mut self.prompt, Self::LISTED_PROMPT);
        let details = self.details.as_mut();
        self.details_are_cut = details.is_some_and(|details| text::cut(details, Self::LISTED_DETAILS));
        self
    }

    pub fn counted_ballots(&self) -> impl Iterator<Item = &Ballot> {
        self.ballots.iter().filter(|ballot| ballot.counted)
    }

    pub fn tally(&self) -> Tally {
        self.counted_ballots().map(|ballot| ballot.vote).collect()
    }

    pub fn changes_rules(&self) -> bool {
        !self.rule_changes.is_empty()
    }

    pub fn is_overdue(&self, now: Time) -> bool {
        self.status == Status::Voting && now >= self.voting_ends_at
    }

    /// The preview's address, if it is safe to link to.
    pub fn preview_link(&self) -> Option<String> {
        let url = url::Url::parse(self.preview_url.as_ref()?).ok()?;
        matches!(url.scheme(), "http" | "https").then(|| url.into())
    }

    pub fn standing(&self, board_rules: Rules) -> Standing {
        Standing {
            id: self.id,
            status: self.status,
            proposer: self.proposer.id.clone(),
            rules: self.rules.unwrap_or(board_rules),
            rule_changes: self.rule_changes.clone(),
            voting_ends_at: self.voting_ends_at,
            resolved_at: self.resolved_at,
            tally: self.tally(),
        }
    }
}
