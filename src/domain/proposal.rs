use std::sync::Arc;

use chrono::TimeDelta;

use super::{
    Actor, Ballot, Choice, Comment, Comparison, NoReceipt, PatchSummary, Place, Policy, Principal, ProposalId,
    ProposalState, ReceiptName, RuleChange, Rules, Serial, ShortId, Status, Tally, Time, Verdict, text,
};

/// A proposal as people read it.
#[derive(Debug, Clone)]
pub struct Proposal {
    pub id: ProposalId,
    pub status: Status,
    pub proposer: Actor,
    pub prompt: String,
    pub details: Option<String>,
    pub paths: Vec<String>,
    pub repository: Option<String>,
    pub patch: Option<PatchSummary>,
    /// Follows the id in its receipt's name.
    pub suffix: ShortId,
    /// The board's, at the verdict. Absent if release 0.3 or earlier applied it.
    pub board_serial: Option<Serial>,
    pub revises: Option<ProposalId>,
    pub supersedes: Option<Superseded>,
    pub rule_changes: Vec<RuleChange>,
    /// Absent if the Node plugin decided it.
    pub rules: Option<Rules>,
    /// Those that bind it, as they were when it opened.
    pub policies: Arc<[Policy]>,
    pub created_at: Time,
    pub voting_ends_at: Time,
    pub ballots: Vec<Ballot>,
    /// Oldest first.
    pub comments: Vec<Comment>,
    /// The latest that voters said of the proposals which it revises, oldest first, each with that one's id.
    pub earlier_comments: Vec<(ProposalId, Comment)>,
    pub verdict: Option<Verdict>,
    pub decision_reason: Option<String>,
    pub resolved_at: Option<Time>,
    pub outcome_at: Option<Time>,
    pub outcome_reason: Option<String>,
    pub applied_summary: Option<String>,
    pub commit_sha: Option<String>,
    pub preview_url: Option<String>,
    /// Present once a diff is recorded.
    pub comparison: Option<Comparison>,
    pub erased_at: Option<Time>,
    /// Lists carry only the latest comments, and the beginning of long text.
    pub comments_left_out: usize,
    pub prompt_is_cut: bool,
    pub details_are_cut: bool,
}

/// An approval that stands until its revision passes.
#[derive(Debug, Clone)]
pub struct Superseded {
    pub id: ProposalId,
    /// None, if it is for another repository.
    pub paths: Vec<String>,
}

impl Proposal {
    /// How many characters a list keeps, so that 500 open proposals stay small.
    pub const LISTED_PROMPT: usize = 4_000;
    pub const LISTED_DETAILS: usize = 8_000;
    pub const LISTED_COMMENTS: usize = 6;
    /// In place of its prompt.
    pub const ERASED: &str = "(erased)";
    /// From the first record. A receipt that never landed could be spent on any later work.
    pub const RECEIPT_LIFETIME: TimeDelta = TimeDelta::days(7);

    pub fn shortened(mut self) -> Self {
        self.prompt_is_cut = text::cut(&mut self.prompt, Self::LISTED_PROMPT);
        let details = self.details.as_mut();
        self.details_are_cut = details.is_some_and(|details| text::cut(details, Self::LISTED_DETAILS));
        self
    }

    /// Roughly, the bytes that it takes to show or tell what is here of it.
    pub fn weight(&self) -> usize {
        let files = self.patch.iter().flat_map(|patch| &patch.files);
        let comments = self.comments_of_all_rounds().map(|comment| &comment.text);
        let reasons = self.ballots.iter().filter_map(|ballot| ballot.comment.as_ref());
        let texts = self.details.iter().chain(&self.paths).chain(files).chain(comments).chain(reasons);
        let names = self.ballots.len() + self.policies.iter().map(|policy| 2 + policy.reviewers.len()).sum::<usize>();
        self.prompt.len() + texts.map(String::len).sum::<usize>() + 20 * names
    }

    fn comments_of_all_rounds(&self) -> impl Iterator<Item = &Comment> {
        self.comments.iter().chain(self.earlier_comments.iter().map(|(_, comment)| comment))
    }

    /// Everybody whom it names.
    pub fn actors(&self) -> impl Iterator<Item = &Actor> {
        let voters = self.ballots.iter().map(|ballot| &ballot.voter);
        self.comments_of_all_rounds().map(|comment| &comment.author).chain(voters).chain([&self.proposer])
    }

    pub fn counted_ballots(&self) -> impl Iterator<Item = &Ballot> {
        self.ballots.iter().filter(|ballot| ballot.counted)
    }

    pub fn tally(&self) -> Tally {
        self.counted_ballots().map(|ballot| ballot.vote).collect()
    }

    /// Whether this agent is the one to make the change.
    pub fn is_work_of(&self, agent: &Principal) -> bool {
        !self.changes_rules() && self.proposer.principal.is_for_same_user(agent)
    }

    pub fn changes_rules(&self) -> bool {
        !self.rule_changes.is_empty()
    }

    /// A plan without paths lets the agent edit, and ships nothing.
    pub fn has_scope(&self) -> bool {
        self.patch.is_some() || !self.paths.is_empty()
    }

    /// When voters wrote what the proposer may have to answer. An approval's comment can wait for the verdict.
    pub fn remark_times(&self) -> impl Iterator<Item = Time> {
        let doubts = self.counted_ballots().filter(|it| it.comment.is_some() && it.vote != Choice::Approve);
        let remarks = self.comments_of_all_rounds().filter_map(Comment::remark_time);
        remarks.chain(doubts.map(|ballot| ballot.edited_at.unwrap_or(ballot.at)))
    }

    /// Where a reply goes: beside what it answers, if all of that is in one place of the patch.
    pub fn place_of_reply(&self) -> Option<&Place> {
        let reasons = self.ballots.iter().filter(|it| it.comment.is_some()).map(|it| (it.at, false, None));
        let earlier = self.earlier_comments.iter().map(|(_, it)| (it.at, false, None));
        let own = self.comments.iter().map(|it| (it.at, it.is_reply(), it.place.as_ref()));
        let mut said: Vec<_> = reasons.chain(earlier.filter(|(at, ..)| *at > self.created_at)).chain(own).collect();
        said.sort_by_key(|(at, ..)| *at);
        let newest_first = said.into_iter().rev().skip_while(|(_, is_reply, _)| *is_reply);
        let mut places = newest_first.take_while(|(_, is_reply, _)| !is_reply).map(|(.., place)| place);
        places.next()?.filter(|place| places.all(|other| other == Some(place)))
    }

    pub fn receipt_name(&self) -> ReceiptName {
        ReceiptName { id: self.id, suffix: self.suffix.clone() }
    }

    /// The serial that its receipt names, if the board hands one out.
    pub fn receipt_serial(&self, now: Time) -> Result<Serial, NoReceipt> {
        match (self.status, self.board_serial) {
            _ if self.erased_at.is_some() => Err(NoReceipt::Erased),
            (Status::Approved | Status::Applied, _) if !self.has_scope() => Err(NoReceipt::NoScope),
            (Status::Approved | Status::Applied, None) => Err(NoReceipt::PredatesReceipts),
            (Status::Applied, _) if self.outcome_at.is_none_or(|at| at + Self::RECEIPT_LIFETIME <= now) => {
                Err(NoReceipt::RecordedLongAgo)
            }
            (Status::Approved | Status::Applied, Some(serial)) => Ok(serial),
            (status, _) => Err(NoReceipt::NotApproved(status)),
        }
    }

    pub fn closes_at(&self) -> Time {
        let held = self.rules.filter(|rules| rules.min_vote_seconds > 0);
        held.map_or(self.voting_ends_at, |_| self.state().closes_at())
    }

    pub fn is_overdue(&self, now: Time) -> bool {
        self.status == Status::Voting && now >= self.closes_at()
    }

    /// When a standing approval stops allowing edits, if it ever does.
    pub fn lapses_at(&self) -> Option<Time> {
        let seconds = self.rules?.approval_valid_seconds;
        let end = self.resolved_at? + TimeDelta::seconds(seconds.into());
        (self.status == Status::Approved && seconds > 0).then_some(end)
    }

    pub fn has_lapsed(&self, now: Time) -> bool {
        self.lapses_at().is_some_and(|end| end <= now)
    }

    /// The preview's address, if it is safe to link to.
    pub fn preview_link(&self) -> Option<String> {
        let url = url::Url::parse(self.preview_url.as_ref()?).ok()?;
        matches!(url.scheme(), "http" | "https").then(|| url.into())
    }

    pub fn state(&self) -> ProposalState {
        ProposalState {
            id: self.id,
            status: self.status,
            proposer: self.proposer.principal.clone(),
            rules: self.rules.unwrap_or_default(),
            supersedes: self.supersedes.as_ref().map(|earlier| earlier.id),
            rule_changes: self.rule_changes.clone(),
            policies: self.policies.clone(),
            opened_at: self.created_at,
            voting_ends_at: self.voting_ends_at,
            resolved_at: self.resolved_at,
            is_erased: self.erased_at.is_some(),
            ballots: self.counted_ballots().map(|ballot| (ballot.voter.principal.shared_id(), ballot.vote)).collect(),
        }
    }
}

#[cfg(test)]
impl Proposal {
    /// Ada's agent opened it at second 0, with a deadline at 100. If it has ended, it did so at second `id`.
    pub fn for_tests(id: ProposalId, status: Status) -> Self {
        use super::testing::at;
        Self {
            id,
            status,
            proposer: Actor::new(Principal::Agent("ada".into()), None),
            prompt: "Change".into(),
            details: None,
            paths: Vec::new(),
            repository: None,
            patch: None,
            suffix: "1f3a9c2e".parse().unwrap(),
            board_serial: Some(1),
            revises: None,
            supersedes: None,
            rule_changes: Vec::new(),
            rules: Some(Rules::for_tests()),
            policies: Arc::default(),
            created_at: at(0),
            voting_ends_at: at(100),
            ballots: Vec::new(),
            comments: Vec::new(),
            earlier_comments: Vec::new(),
            verdict: None,
            decision_reason: None,
            resolved_at: (status != Status::Voting).then(|| at(id)),
            outcome_at: None,
            outcome_reason: None,
            applied_summary: None,
            commit_sha: None,
            preview_url: None,
            comparison: None,
            erased_at: None,
            comments_left_out: 0,
            prompt_is_cut: false,
            details_are_cut: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::testing::at;
    use crate::domain::{Choice, Rule, RuleValue};

    #[test]
    fn a_ballot_taken_too_late_counts_nowhere() {
        let ballot = |id: &str, vote, counted| Ballot {
            voter: Actor::new(Principal::Person(id.into()), None),
            vote,
            comment: None,
            at: at(1),
            edited_at: None,
            counted,
        };
        let ballots = vec![ballot("bo", Choice::Approve, true), ballot("cy", Choice::Reject, false)];
        let proposal = Proposal { ballots, ..Proposal::for_tests(1, Status::Approved) };
        assert_eq!(proposal.tally(), Tally { approvals: 1, ..Tally::default() });
        assert_eq!(proposal.state().tally(), proposal.tally());
    }

    #[test]
    fn it_is_work_for_its_proposers_agent_unless_it_changes_rules() {
        let work = Proposal::for_tests(1, Status::Approved);
        let change = RuleChange { rule: Rule::Quorum, old: RuleValue::Number(0), new: RuleValue::Number(1) };
        let rule_change = Proposal { rule_changes: vec![change], ..work.clone() };
        let agents = [Principal::Agent("ADA".into()), Principal::Agent("bo".into()), Principal::AnonymousAgent];
        assert_eq!(agents.each_ref().map(|agent| work.is_work_of(agent)), [true, false, false]);
        assert!(!rule_change.is_work_of(&agents[0]));
    }

    #[test]
    fn only_an_open_vote_is_overdue_and_only_a_standing_approval_lapses() {
        let is_overdue = |status, now| Proposal::for_tests(1, status).is_overdue(at(now));
        assert!(!is_overdue(Status::Voting, 99) && is_overdue(Status::Voting, 100));
        assert!(!is_overdue(Status::Approved, 100));

        let lapses_at = |status, approval_valid_seconds| {
            let rules = Some(Rules { approval_valid_seconds, ..Rules::for_tests() });
            Proposal { rules, ..Proposal::for_tests(7, status) }.lapses_at()
        };
        assert_eq!(lapses_at(Status::Approved, 60), Some(at(67)));
        assert_eq!([lapses_at(Status::Approved, 0), lapses_at(Status::Applied, 60)], [None, None]);
    }

    #[test]
    fn a_receipt_is_for_a_standing_or_fresh_approval_that_says_what_it_covers() {
        let plan = |status| Proposal { paths: vec!["src/".into()], ..Proposal::for_tests(1, status) };
        let (applied, week) = (Proposal { outcome_at: Some(at(0)), ..plan(Status::Applied) }, 7 * 86_400);
        assert_eq!(plan(Status::Approved).receipt_serial(at(week * 9)), Ok(1));
        assert_eq!(applied.receipt_serial(at(week - 1)), Ok(1));
        for (proposal, now, cause) in [
            (applied.clone(), week, NoReceipt::RecordedLongAgo),
            (Proposal { board_serial: None, ..applied }, 0, NoReceipt::PredatesReceipts),
            (Proposal::for_tests(1, Status::Approved), 0, NoReceipt::NoScope),
            (plan(Status::Withdrawn), 0, NoReceipt::NotApproved(Status::Withdrawn)),
        ] {
            assert_eq!(proposal.receipt_serial(at(now)), Err(cause));
        }
    }

    #[test]
    fn only_a_web_address_becomes_a_link() {
        let link = |url: &str| {
            Proposal { preview_url: Some(url.into()), ..Proposal::for_tests(1, Status::Applied) }.preview_link()
        };
        assert_eq!(link("HTTPS://example.com/a b").unwrap(), "https://example.com/a%20b");
        assert_eq!(["javascript:alert(1)", "data:text/html,x", "/ui"].map(link), [None, None, None]);
    }
}
