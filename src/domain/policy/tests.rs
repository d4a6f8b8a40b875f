use proptest::prelude::*;

use super::*;
use crate::domain::gate::{Approval, Terms};
use crate::domain::testing::{seeded, strings};
use crate::domain::{Draft, FilePath, RepoPath, Target};

fn policy(paths: &str, approvals: i32, reviewers: &str) -> Policy {
    Policy::new("it", &strings(paths), approvals, &strings(reviewers)).unwrap()
}

/// A plan with these paths, bound as it would be on opening.
fn approval(paths: &str, set: &PolicySet) -> (Approval, bool) {
    let draft = Draft::new(Some("Change"), None, &strings(paths), None).unwrap();
    let policies: Vec<_> = set.binding(&draft).into_iter().map(|index| set.all()[index].clone()).collect();
    let is_bound = !policies.is_empty();
    (Terms { paths: draft.paths, policies, ..Terms::for_tests(1, None, "") }.into(), is_bound)
}

fn file(path: &str) -> RepoPath {
    RepoPath::new(Some("shop"), path)
}

#[test]
fn paths_bind_a_policy_by_pointing_at_it_and_not_by_being_wider() {
    for (guarded, binding, not_binding) in [
        ("db/", "db/1.sql db/ db/** db db/*.sql DB/1.sql app/db/x {db,src}/", "** * src/ *.sql dbx/ 1.sql"),
        ("db/**", "db/1.sql db/ db/** db", "** app/db/x"),
        ("db/*.sql", "db/1.sql db/*.sql db/ db/**", "db/README.md **"),
        ("*.sql", "db/1.sql *.sql db/**/*.sql", "db/ **"),
        ("src/auth/", "src/auth/a.rs src/auth src/auth/**", "src/ src/** src/*.rs"),
        ("src/*/*", "src/auth", "src/main.rs"),
        ("db/ !db/README.md", "db/1.sql db/", "db/README.md"),
    ] {
        let set = PolicySet::from(vec![policy(guarded, 1, "")]);
        for (patterns, expected) in [(binding, true), (not_binding, false)] {
            for pattern in patterns.split(' ') {
                assert_eq!(approval(pattern, &set).1, expected, "{pattern} and the policy {guarded}");
            }
        }
    }
}

#[test]
fn an_approval_covers_a_guarded_file_only_if_that_very_policy_bound_it() {
    let set = PolicySet::from(vec![policy("db/", 1, "ada")]);
    let (named, wide, unlimited) = (approval("db/", &set).0, approval("**", &set).0, approval("", &set).0);
    assert!(named.covers(&file("db/1.sql"), &set));
    for approval in [&wide, &unlimited] {
        assert!(approval.covers(&file("src/a.rs"), &set));
        for spelling in ["db/1.sql", "DB/1.sql", "db./1.sql", "db"] {
            assert!(!approval.covers(&file(spelling), &set), "{spelling}");
        }
    }
    let unknown = Target::UnknownFiles { repository: None };
    assert!(unlimited.allows(&unknown, &PolicySet::default()) && !unlimited.allows(&unknown, &set));
    assert!(unlimited.allows(&Target::Command { repository: None }, &set));

    assert!(!named.covers(&file("db/1.sql"), &vec![policy("db/", 1, "bo")].into()));
    assert!(wide.covers(&file("db/1.sql"), &PolicySet::default()));
}

#[test]
fn a_policy_holds_in_every_repository_of_a_workspace() {
    let whole_repository = Approval::from(Terms { in_workspace: true, ..Terms::for_tests(1, None, "/shop/") });
    let is_covered = |guarded| whole_repository.covers(&file("db/1.sql"), &vec![policy(guarded, 1, "")].into());
    // A repository's own name is no part of its files' names.
    assert_eq!(["/db/", "shop/"].map(is_covered), [false, true]);
}

#[test]
fn no_approvals_frees_only_what_is_surely_meant() {
    let set = vec![policy("docs/ .claude/settings.json !docs/api/", 0, ""), policy("docs/legal/", 1, "")].into();
    let exempts = |path| PolicySet::exempts(&set, &FilePath::new(path));
    assert!(exempts("docs/a.md"));
    for path in [
        "Docs/a.md",
        "docs/api/a.md",
        "docs/Legal/a.md",
        ".claude/settings.json",
        "docs/.git/config",
        "docs/.claude/agents/a.md",
        "a.md",
    ] {
        assert!(!exempts(path), "{path}");
    }
    assert!(!approval("docs/a.md", &set).1);
}

#[test]
fn a_policy_that_no_longer_parses_guards_every_file() {
    let set = PolicySet::from(vec![Policy { paths: strings("a|b").into(), ..policy("db/", 1, "") }]);
    assert!(!approval("", &set).0.covers(&file("src/a.rs"), &set));
    assert!(approval("src/", &set).0.covers(&file("src/a.rs"), &set));
}

#[test]
fn a_policy_that_is_unclear_or_could_never_be_met_is_refused() {
    let new = |paths, approvals, reviewers| Policy::new(" the\tdb ", &strings(paths), approvals, &strings(reviewers));
    assert_eq!(new("./db/", 2, "Ada ada bo").unwrap().to_string(), "the db: 2 approvals from Ada and bo for /db/");
    assert_eq!(new("db/", 2, "Ada ada"), Err(Refusal::TooFewReviewers { approvals: 2, reviewers: 1 }));
    assert_eq!(new("db/,auth/", 1, ""), Err(ValueError::UnclearPattern("db/,auth/".into()).in_field("paths")));
    for (paths, approvals, reviewers) in
        [("", 1, ""), ("!db/", 1, ""), ("db/", -1, ""), ("db/", 0, "ada"), ("db/", 1, "$ME")]
    {
        assert!(new(paths, approvals, reviewers).is_err(), "{paths} {approvals} {reviewers}");
    }
}

#[test]
fn gaps_are_strangers_and_too_few_people() {
    let (members, lax) = (["Ada", "bo"].map(UserId::from), Rules::for_tests());
    let strict = Rules { proposer_may_approve: false, ..lax };
    let warnings = |approvals, reviewers, members: Option<&[UserId]>, rules| {
        format!("{:?}", policy("db/", approvals, reviewers).warnings(members, &rules))
    };
    assert_eq!(warnings(2, "ada bo", Some(&members), lax), "[]");
    assert_eq!(warnings(2, "ada bo", Some(&members), strict), "[NoneToSpare]");
    assert_eq!(warnings(1, "ada bo", Some(&members), strict), "[]");
    assert_eq!(warnings(1, "ada cy", Some(&members), lax), r#"[NotMember("cy")]"#);
    assert_eq!(warnings(2, "ada cy", Some(&members), lax), r#"[NotMember("cy"), TooFewMembers(1)]"#);
    assert_eq!(warnings(3, "", Some(&members), lax), "[TooFewMembers(2)]");
    assert_eq!(warnings(3, "", None, strict), "[]");
    assert_eq!(warnings(0, "", Some(&[]), strict), "[]");
}

proptest! {
    #![proptest_config(seeded(1_000))]

    /// So the denial's advice always works.
    #[test]
    fn naming_a_file_is_enough_to_cover_it(
        guarded in r"/?([abA*?]{1,2}/|\*\*/){0,2}[abA*.]{0,2}[ab*]/?",
        path in "([abA]{1,2}/){0,3}[abA][ab.]?[ab]",
    ) {
        let set = PolicySet::from(vec![policy(&guarded, 1, "")]);
        prop_assert!(approval(&path, &set).0.covers(&file(&path), &set));
    }
}
