//! The verdict, held against the manual's rules stated again with none of the code under test.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::*;
use crate::domain::Ruling;
use crate::domain::testing::seeded;

const PEOPLE: [&str; 6] = ["ai", "ada", "bo", "cy", "di", "ed"];
const FIRST_STEP: i64 = DEADLINE - 8;

#[derive(Debug, Clone, Copy)]
enum Step {
    /// `None` retracts.
    Vote(&'static str, Option<Choice>),
    Remove(&'static str),
    /// The resolver looks, which it may do late or many times.
    Resolve,
}

#[derive(Debug, Clone)]
struct Story {
    rules: Rules,
    /// How many approvals, and from whom.
    policies: Vec<(i32, Vec<&'static str>)>,
    proposer: &'static str,
    changes_rules: bool,
    /// Each at its second.
    steps: Vec<(Step, i64)>,
}

/// Which votes were taken, the verdict, the ballots that it stands on, and when voting closed.
type Ending = (Vec<bool>, Verdict, Vec<(String, Choice)>, Time);

/// Plays the story as the store does.
fn play(story: &Story) -> Ending {
    let mut state = open(story.rules, story.proposer, story.changes_rules);
    state.policies = story.policies.iter().map(|(approvals, reviewers)| policy(*approvals, reviewers)).collect();
    let (mut taken, mut removed, mut verdicts) = (Vec::new(), Vec::new(), Vec::new());
    for &(step, second) in story.steps.iter().chain(&[(Step::Resolve, DEADLINE + 1)]) {
        let ruling = match step {
            Step::Vote(who, new) => {
                let actor = Principal::Person(who.into());
                let admitted = Membership { members_only: true, is_member: !removed.contains(&who), is_admin: false }
                    .admit(&actor);
                let cast = admitted.and_then(|()| state.cast(&actor, who, new, at(second)));
                taken.push(cast.is_ok());
                cast.ok().flatten()
            }
            Step::Remove(who) => {
                removed.push(who);
                if state.check_open(at(second)).is_ok() {
                    state.ballots.retain(|(id, _)| **id != *who);
                }
                None
            }
            Step::Resolve => state.due_ruling(at(second)),
        };
        if let Some(Ruling { verdict, .. }) = ruling {
            verdicts.push((verdict, if matches!(step, Step::Resolve) { state.closes_at() } else { at(second) }));
            state.status = verdict.into();
        }
    }
    let [(verdict, closed_at)] = verdicts[..] else { panic!("not exactly one verdict: {verdicts:?}") };
    (taken, verdict, state.ballots.iter().map(|(id, choice)| (id.to_string(), *choice)).collect(), closed_at)
}

/// It has no resolver: each second brings its verdict before anybody acts in it.
fn manual(story: &Story) -> Ending {
    let (mut ballots, mut removed, mut taken, mut ending) =
        (Vec::<(&str, Choice)>::new(), Vec::new(), Vec::new(), None);
    for second in FIRST_STEP..=DEADLINE + 1 {
        let due = |ballots: &[(&str, Choice)]| verdict(story, ballots, second).map(|verdict| (verdict, at(second)));
        ending = ending.or(due(&ballots));
        for (step, _) in story.steps.iter().filter(|(_, own)| *own == second) {
            match *step {
                Step::Vote(who, choice) => {
                    let is_proposer = who == story.proposer;
                    let is_barred = is_proposer && choice == Some(Choice::Approve) && !story.rules.proposer_may_approve;
                    taken.push(ending.is_none() && !is_barred && !removed.contains(&who));
                    if taken.last() == Some(&true) {
                        ballots.retain(|ballot| ballot.0 != who);
                        ballots.extend(choice.map(|choice| (who, choice)));
                    }
                }
                Step::Remove(who) => {
                    removed.push(who);
                    ballots.retain(|ballot| ballot.0 != who || ending.is_some());
                }
                Step::Resolve => {}
            }
            ending = ending.or(due(&ballots));
        }
    }
    let (verdict, closed_at) = ending.unwrap();
    (taken, verdict, ballots.into_iter().map(|(who, choice)| (who.to_owned(), choice)).collect(), closed_at)
}

fn verdict(
    Story { rules, policies, changes_rules, proposer, .. }: &Story,
    ballots: &[(&str, Choice)],
    second: i64,
) -> Option<Verdict> {
    let cast = |choice, among: &[&str]| {
        i32::try_from(ballots.iter().filter(|(who, cast)| *cast == choice && among.contains(who)).count()).unwrap()
    };
    let (approvals, rejections) = (cast(Choice::Approve, &PEOPLE), cast(Choice::Reject, &PEOPLE));
    let is_vetoed = policies.iter().any(|(_, reviewers)| cast(Choice::Reject, reviewers) > 0);
    let more = i32::from(*proposer == "CI" && !rules.proposer_may_approve);
    let policies_are_met = policies.iter().all(|(wanted, reviewers)| {
        wanted + more <= if reviewers.is_empty() { approvals } else { cast(Choice::Approve, reviewers) }
    });
    let is_quorate = i32::try_from(ballots.len()).unwrap() >= rules.quorum;

    if is_vetoed || rejections >= rules.required_rejections {
        Some(Verdict::Rejected)
    } else if policies_are_met
        && approvals >= rules.required_approvals + more
        && second >= rules.min_vote_seconds.into()
    {
        Some(Verdict::Approved)
    } else if second < DEADLINE {
        None
    } else if !rules.majority_decides {
        Some(Verdict::Expired)
    } else if is_quorate && approvals > rejections + more && policies_are_met && !changes_rules {
        Some(Verdict::Approved)
    } else if is_quorate && approvals < rejections {
        Some(Verdict::Rejected)
    } else {
        Some(Verdict::Expired)
    }
}

prop_compose! {
    fn any_rules()(
        required_approvals in 1..6, required_rejections in 1..6, quorum in 0..7,
        proposer_may_approve: bool, majority_decides: bool, min_vote_seconds in prop_oneof![Just(0), 92..100],
    ) -> Rules {
        Rules {
            required_approvals, required_rejections, quorum, proposer_may_approve, min_vote_seconds, majority_decides,
            ..Rules::for_tests()
        }
    }
}

fn any_step() -> impl Strategy<Value = Step> {
    let choices = &[Some(Choice::Approve), Some(Choice::Approve), Some(Choice::Reject), Some(Choice::Abstain), None];
    prop_oneof![
        12 => (select(&PEOPLE[..]), select(&choices[..])).prop_map(|(who, choice)| Step::Vote(who, choice)),
        1 => select(&PEOPLE[..]).prop_map(Step::Remove),
        2 => Just(Step::Resolve),
    ]
}

prop_compose! {
    fn any_story()(
        rules in any_rules(),
        policies in prop::collection::vec((1..3, subsequence(&PEOPLE[..], 0..4)), 0..3),
        proposer in select(&["ai", "ada", "nobody", "CI"][..]),
        changes_rules: bool,
        mut steps in prop::collection::vec((any_step(), FIRST_STEP..=DEADLINE + 1), 0..20),
    ) -> Story {
        steps.sort_by_key(|(_, second)| *second);
        Story { rules, policies, proposer, changes_rules, steps }
    }
}

proptest! {
    #![proptest_config(seeded(30_000))]

    #[test]
    fn every_vote_ends_as_the_manual_says(story in any_story()) {
        prop_assert_eq!(play(&story), manual(&story));
    }
}
