use super::*;
use crate::domain::rules::RuleValue;
use crate::domain::testing::at;
use crate::domain::{Action, Membership, Rule, Verdict, authorize};

mod manual;

const DEADLINE: i64 = 100;

/// The proposer is `nobody`, `CI`, or a user.
fn open(rules: Rules, proposer: &str, changes_rules: bool) -> ProposalState {
    let change = RuleChange { rule: Rule::Quorum, old: RuleValue::Number(0), new: RuleValue::Number(1) };
    let rule_changes: Vec<_> = changes_rules.then_some(change).into_iter().collect();
    ProposalState {
        id: 1,
        status: Status::Voting,
        proposer: match proposer {
            "nobody" => Principal::AnonymousAgent,
            "CI" => Principal::Ci,
            user if changes_rules => Principal::Person(user.into()),
            user => Principal::Agent(user.into()),
        },
        rules,
        supersedes: None,
        rule_changes,
        policies: Arc::default(),
        opened_at: at(0),
        voting_ends_at: at(DEADLINE),
        resolved_at: None,
        is_erased: false,
        ballots: Vec::new(),
    }
}

fn policy(approvals: i32, reviewers: &[&str]) -> Policy {
    let reviewers = reviewers.iter().map(|id| id.to_uppercase()).collect();
    Policy { name: "db".into(), paths: ["db/".into()].into(), approvals, reviewers }
}

/// `+ada` approves, and `-ada` rejects.
fn ballots(list: &str) -> Vec<(Arc<str>, Choice)> {
    let ballot = |word: &str| (word[1..].into(), if word.starts_with('+') { Choice::Approve } else { Choice::Reject });
    list.split_whitespace().map(ballot).collect()
}

#[test]
fn an_inherited_rejection_at_its_threshold_outweighs_a_majority() {
    let state = ProposalState { ballots: ballots("+ada +bo -cy"), ..open(Rules::for_tests(), "nobody", false) };
    assert_eq!(state.due_ruling(at(DEADLINE)).unwrap().verdict, Verdict::Rejected);
}

#[test]
fn a_verdict_says_what_a_policy_lacked() {
    let rules =
        Rules { required_approvals: 2, required_rejections: 3, proposer_may_approve: false, ..Rules::for_tests() };
    let reason = |approvals, reviewers, cast| {
        let policies = [policy(approvals, reviewers)].into();
        ProposalState { policies, ballots: ballots(cast), ..open(rules, "ed", false) }.forecast().reason
    };
    assert_eq!(reason(1, &["ada", "bo"], "+cy +di"), "at the deadline the policy db lacked 1 approval from ADA or BO");
    assert_eq!(reason(2, &["ada", "bo", "ed"], "+ada"), "at the deadline the policy db lacked 1 approval from BO");
    assert_eq!(reason(2, &[], ""), "nobody approved or rejected by the deadline; the policy db lacked 2 approvals");
    assert!(reason(1, &["ed"], "+ada").ends_with("of whom too few may give one"));
    assert_eq!(reason(1, &["ada"], "+bo +cy -ada"), "a reviewer of the policy db rejected it");
}

#[test]
fn a_vote_needs_those_whose_ballot_could_be_missed() {
    let needed = |required_approvals, min_vote_seconds, policies: &[Policy], cast| {
        let rules = Rules { required_approvals, min_vote_seconds, ..Rules::for_tests() };
        let state = ProposalState { policies: policies.into(), ballots: ballots(cast), ..open(rules, "nobody", false) };
        ["ada", "bo", "cy"].into_iter().filter(|id| state.needs(id, at(10))).collect::<Vec<_>>().join(" ")
    };
    let by_ada = [policy(1, &["ada"])];
    assert_eq!(needed(2, 0, &[], "+Bo"), "ada cy");
    assert_eq!(needed(1, 0, &by_ada, ""), "ada");
    assert_eq!(needed(2, 0, &by_ada, ""), "ada bo cy");
    assert_eq!(needed(2, 0, &by_ada, "+bo"), "ada");
    assert_eq!(needed(1, 0, &[policy(2, &[])], "+bo"), "ada cy");
    assert_eq!(needed(1, 11, &by_ada, "+ada"), "bo cy");
    assert_eq!(needed(1, 10, &by_ada, "+ada"), "");
}

#[test]
fn agents_propose_people_vote_and_the_admin_sets_rules() {
    let (work, rule_change) = (open(Rules::for_tests(), "ada", false), open(Rules::for_tests(), "ada", true));
    let actors = [
        Principal::Person("Ada".into()),
        Principal::Agent("Ada".into()),
        Principal::AnonymousAgent,
        Principal::Ci,
        Principal::Admin,
        Principal::Team,
    ];
    for (action, allowed) in [
        (Action::Propose, "-xxx--"),
        (Action::WorkOn(&work), "-xxx--"),
        (Action::WorkOn(&rule_change), "------"),
        (Action::Withdraw(&work, at(0)), "xx----"),
        (Action::Withdraw(&rule_change, at(0)), "x-----"),
        (Action::Vote(&work, Some(Choice::Approve)), "x-----"),
        (Action::RequestRules, "x-----"),
        (Action::ForceRules, "----x-"),
    ] {
        let marks: String =
            actors.iter().map(|actor| if authorize(actor, action).is_ok() { 'x' } else { '-' }).collect();
        assert_eq!(marks, allowed);
    }
}

#[test]
fn among_members_only_the_proposers_agent_reports() {
    let work = open(Rules::for_tests(), "ada", false);
    let may_report = |members_only| {
        let membership = Membership { members_only, is_member: true, is_admin: false };
        ["Ada", "bo"].map(|id| membership.check_reporter(&Principal::Agent(id.into()), &work).is_ok())
    };
    assert_eq!([true, false].map(may_report), [[true, false], [true, true]]);
}

#[test]
fn a_proposer_who_may_approve_is_awaited_like_any_reviewer() {
    let state = ProposalState { policies: [policy(1, &["ada"])].into(), ..open(Rules::for_tests(), "ada", false) };
    assert_eq!(state.awaited()[0].reviewers, Some(vec!["ADA"]));
}

#[test]
fn with_no_least_time_a_clock_set_back_holds_nothing() {
    assert_eq!(open(Rules::for_tests(), "ada", false).held_until(at(-1)), None);
}

#[test]
fn a_tie_is_told_from_silence() {
    let rules = Rules { required_rejections: 3, ..Rules::for_tests() };
    let state = ProposalState { ballots: ballots("+ada -bo"), ..open(rules, "nobody", false) };
    assert_eq!(state.forecast().reason, "tied at the deadline, 1 each");
}

#[test]
fn only_an_approval_is_reported_on_or_abandoned() {
    use strum::VariantArray;
    let (agent, other) = (Principal::Agent("ada".into()), Principal::Person("bo".into()));
    let those = |holds: &dyn Fn(&ProposalState) -> bool| {
        let state =
            |&status| ProposalState { status, resolved_at: Some(at(0)), ..open(Rules::for_tests(), "ada", false) };
        Status::VARIANTS.iter().map(state).filter(holds).map(|state| state.status.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(those(&|state| state.check_report(&agent, Status::Applied).is_ok()), ["approved", "applied"]);
    assert_eq!(those(&|state| state.check_report(&agent, Status::Failed).is_ok()), ["approved", "failed"]);
    assert_eq!(those(&|state| state.check_withdrawal(&agent, at(0)).is_ok()), ["voting", "approved", "withdrawn"]);
    assert_eq!(
        those(&|state| state.check_withdrawal(&Principal::Person("ada".into()), at(0)).is_ok()),
        ["voting", "approved"]
    );
    assert_eq!(those(&|state| state.check_withdrawal(&other, at(3_599)).is_ok()), [""; 0]);
    assert_eq!(those(&|state| state.check_withdrawal(&other, at(3_600)).is_ok()), ["approved"]);
}
