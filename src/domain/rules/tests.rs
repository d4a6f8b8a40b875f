use super::RuleValue::{Number, Switch};
use super::*;

fn edit(rule: Rule, wanted: RuleValue) -> RuleEdit {
    RuleEdit { rule, wanted, seen: None }
}

/// The changes in words, or the field that is refused.
fn outcome(rules: Rules, edits: &[RuleEdit]) -> Result<String, &'static str> {
    match rules.changes(edits) {
        Ok(changes) => Ok(changes.iter().map(ToString::to_string).collect()),
        Err(Refusal::Invalid { field, .. }) => Err(field),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_new_value_must_fit_its_rule_and_an_inherited_one_may_stay() {
    let rules = Rules { required_rejections: 0, ..Rules::for_tests() };
    for (rule, wanted, expected) in [
        (Rule::Quorum, Number(1_000), Ok("Quorum: 0 → 1000")),
        (Rule::Quorum, Number(1_001), Err("quorum")),
        (Rule::Quorum, Switch(true), Err("quorum")),
        (Rule::RequiredApprovals, Number(0), Err("required_approvals")),
        (Rule::RequiredRejections, Number(0), Ok("")),
        (Rule::ProposerMayApprove, Switch(false), Ok("Proposer may approve: yes → no")),
        (Rule::ProposerMayApprove, Number(0), Err("proposer_may_approve")),
    ] {
        assert_eq!(outcome(rules, &[edit(rule, wanted)]), expected.map(String::from), "{rule:?} = {wanted}");
    }
}

#[test]
fn a_form_neither_undoes_nor_overwrites_what_it_did_not_show() {
    let rules = Rules { quorum: 2, ..Rules::for_tests() };
    let sent = |seen, wanted| {
        let changes = rules.changes(&[RuleEdit { seen: Some(Number(seen)), ..edit(Rule::Quorum, Number(wanted)) }]);
        changes.map(|changes| rules.with(&changes).quorum)
    };
    assert_eq!([sent(2, 3), sent(1, 1), sent(1, 2)], [Ok(3), Ok(2), Ok(2)]);
    assert_eq!(sent(1, 3), Err(Refusal::StaleRule("quorum", "2".into())));
}

#[test]
fn the_least_time_ends_before_the_deadline() {
    let rules = Rules { min_vote_seconds: 50, vote_window_seconds: 100, ..Rules::for_tests() };
    let least = |seconds| edit(Rule::MinVoteSeconds, Number(seconds));
    let window = |seconds| edit(Rule::VoteWindowSeconds, Number(seconds));
    assert!(outcome(rules, &[least(99)]).is_ok() && outcome(rules, &[least(150), window(200)]).is_ok());
    assert_eq!(outcome(rules, &[least(100)]), Err("min_vote_seconds"));
    assert_eq!(outcome(rules, &[window(49)]), Err("vote_window_seconds"));
    assert!(outcome(Rules { vote_window_seconds: 0, ..Rules::for_tests() }, &[]).is_ok());
}

#[test]
fn a_rule_is_explained_only_where_it_is_in_force() {
    let plain = Rules::for_tests();
    assert!(Rules { required_approvals: 1, ..plain }.describe().ends_with("a tie expires."));
    assert!(Rules { majority_decides: false, quorum: 2, ..plain }.describe().ends_with("40 seconds, it expires."));
    for (rules, words) in [
        (plain, "one approval can be enough"),
        (Rules { quorum: 2, ..plain }, "fewer than 2 ballots"),
        (Rules { min_vote_seconds: 60, ..plain }, "open for 1 minute"),
        (Rules { approval_valid_seconds: 60, ..plain }, "edits for 1 minute"),
        (Rules { proposer_may_approve: false, ..plain }, "may not approve"),
        (Rules { rule_changes_need_vote: true, ..plain }, "takes a vote"),
    ] {
        assert!(rules.describe().contains(words), "{words}");
    }
}
