use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::domain::rules::RuleValue;
use crate::domain::{Rule, Verdict};

const DEADLINE: i64 = 100;
const PEOPLE: [&str; 6] = ["ai", "ada", "bo", "cy", "di", "ed"];

/// Who, what (`None` retracts), and at which second.
type Attempt = (&'static str, Option<Choice>, i64);

fn at(second: i64) -> Time {
    Time::from_timestamp(second, 0).unwrap()
}

fn open(rules: Rules, proposer: &str, changes_rules: bool) -> Standing {
    let change = RuleChange { rule: Rule::Quorum, old: RuleValue::Number(0), new: RuleValue::Number(1) };
    Standing {
        id: 1,
        status: Status::Voting,
        proposer: proposer.into(),
        rules,
        rule_changes: changes_rules.then_some(change).into_iter().collect(),
        voting_ends_at: at(DEADLINE),
        resolved_at: None,
        tally: Tally::default(),
    }
}

/// Plays the attempts as the store does. Returns which were taken, and the verdict.
fn play(mut standing: Standing, attempts: &[Attempt]) -> (Vec<bool>, Verdict) {
    let mut ballots = BTreeMap::new();
    let mut verdict = None;
    let mut taken = Vec::new();
    for &(who, new, second) in attempts {
        let old = ballots.get(who).copied().flatten();
        let result = standing.cast(who, old, new, at(second));
        taken.push(result.is_ok());
        let Ok(ruling) = result else { continue };
        ballots.insert(who, new);
        standing.tally = standing.tally.changed(old, new);
        if let Some(ruling) = ruling {
            standing.status = ruling.verdict.into();
            verdict = Some(ruling.verdict);
        }
    }
    assert_eq!(standing.overdue_ruling(at(DEADLINE - 1)), None);
    let by_deadline = standing.overdue_ruling(at(DEADLINE)).map(|ruling| ruling.verdict);
    (taken, verdict.xor(by_deadline).expect("exactly one verdict"))
}

/// The manual's rules, stated again from the list of ballots and with none of the code under test.
fn manual(rules: Rules, proposer: &str, changes_rules: bool, attempts: &[Attempt]) -> (Vec<bool>, Verdict) {
    let mut ballots: Vec<(&str, Choice)> = Vec::new();
    let cast = |ballots: &[(&str, Choice)], choice| {
        i32::try_from(ballots.iter().filter(|ballot| ballot.1 == choice).count()).unwrap()
    };
    let passed = |ballots: &[_]| cast(ballots, Choice::Approve) == rules.required_approvals;
    let stopped = |ballots: &[_]| cast(ballots, Choice::Reject) == rules.required_rejections;

    let mut taken = Vec::new();
    for &(who, choice, second) in attempts {
        let own_approval = who == proposer && who != "ai" && choice == Some(Choice::Approve);
        let closed = second >= DEADLINE || passed(&ballots) || stopped(&ballots);
        let allowed = !closed && (rules.proposer_may_approve || !own_approval);
        if allowed {
            ballots.retain(|ballot| ballot.0 != who);
            ballots.extend(choice.map(|choice| (who, choice)));
        }
        taken.push(allowed);
    }

    let quorate = i32::try_from(ballots.len()).unwrap() >= rules.quorum;
    let lead = cast(&ballots, Choice::Approve) - cast(&ballots, Choice::Reject);
    let verdict = if passed(&ballots) || (!stopped(&ballots) && quorate && lead > 0 && !changes_rules) {
        Verdict::Approved
    } else if stopped(&ballots) || (quorate && lead < 0) {
        Verdict::Rejected
    } else {
        Verdict::Expired
    };
    (taken, verdict)
}

#[test]
fn an_inherited_rejection_at_its_threshold_outweighs_a_majority() {
    let rules = Rules {
        vote_window_seconds: 100,
        required_approvals: 3,
        required_rejections: 1,
        quorum: 0,
        proposer_may_approve: true,
        rule_changes_need_vote: false,
    };
    let standing =
        Standing { tally: Tally { approvals: 2, rejections: 1, abstentions: 0 }, ..open(rules, "ai", false) };
    assert_eq!(standing.overdue_ruling(at(DEADLINE)).unwrap().verdict, Verdict::Rejected);
}

prop_compose! {
    fn any_rules()(
        required_approvals in 1..6, required_rejections in 1..6, quorum in 0..7,
        proposer_may_approve: bool, rule_changes_need_vote: bool,
    ) -> Rules {
        Rules {
            vote_window_seconds: 100, required_approvals, required_rejections, quorum,
            proposer_may_approve, rule_changes_need_vote,
        }
    }
}

fn any_attempts() -> impl Strategy<Value = Vec<Attempt>> {
    use prop::sample::select;
    let choices = vec![Some(Choice::Approve), Some(Choice::Reject), Some(Choice::Abstain), None];
    let attempt = (select(&PEOPLE[..]), select(choices), DEADLINE - 8..=DEADLINE + 1);
    prop::collection::vec(attempt, 0..16).prop_map(|mut attempts| {
        attempts.sort_by_key(|attempt| attempt.2);
        attempts
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_vote_ends_as_the_manual_says(
        rules in any_rules(),
        proposer in prop::sample::select(&PEOPLE[..2]),
        changes_rules: bool,
        attempts in any_attempts(),
    ) {
        prop_assert_eq!(
            play(open(rules, proposer, changes_rules), &attempts),
            manual(rules, proposer, changes_rules, &attempts)
        );
    }
}
