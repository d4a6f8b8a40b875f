use super::*;
use crate::domain::testing::strings;

fn plan(id: ProposalId, repository: Option<&str>, paths: &str) -> Approval {
    Terms::for_tests(id, repository, paths).into()
}

fn in_workspace(paths: &str) -> Approval {
    Terms { in_workspace: true, ..Terms::for_tests(1, None, paths) }.into()
}

fn patch(id: ProposalId, files: &str) -> Approval {
    Terms { files: Some(strings(files)), ..Terms::for_tests(id, None, "") }.into()
}

fn file(path: &str) -> Target {
    Target::File(RepoPath::new(Some("shop"), path))
}

fn unrooted(path: &str) -> Target {
    Target::Unrooted(File::new(path))
}

fn guarding(paths: &str) -> PolicySet {
    vec![Policy::new("it", &strings(paths), 1, &[]).unwrap()].into()
}

#[test]
fn what_cannot_be_placed_passes_only_on_an_approval_with_no_limit() {
    let targets =
        [Target::Command { repository: None }, Target::UnknownFiles { repository: None }, unrooted("srv/a.rs")];
    for (approval, expected) in [
        (plan(1, None, ""), [true, true, true]),
        (plan(2, None, "**"), [true, false, false]),
        (plan(3, Some("shop"), ""), [true, false, false]),
        (patch(4, "srv/a.rs"), [true, false, false]),
    ] {
        let covered = targets.each_ref().map(|target| approval.allows(target, &PolicySet::default()));
        assert_eq!(covered, expected, "#{}", approval.id);
    }
    assert!(!plan(1, None, "").allows(&unrooted("srv/.git/config"), &PolicySet::default()));
}

#[test]
fn a_patch_reaches_its_very_files() {
    let approval = patch(1, "z.rs src/* a.rs");
    let reached = ["z.rs", "src/*", "a.rs", "src/b.rs", "A.rs", "lib/a.rs"]
        .map(|name| approval.reaches(&RepoPath::new(None, name)));
    assert_eq!(reached, [true, true, true, false, false, false]);
}

#[test]
fn paths_count_from_the_repository_or_else_from_the_workspace() {
    let paths = [
        (Some("shop"), "README.md"),
        (Some("shop"), "shop/README.md"),
        (Some("blog"), "README.md"),
        (None, "README.md"),
    ];
    let reached =
        |approval: Approval| paths.map(|(repository, path)| approval.reaches(&RepoPath::new(repository, path)));
    assert_eq!(reached(in_workspace("/shop/README.md")), [true, false, false, false]);
    assert_eq!(reached(in_workspace("/README.md")), [false, false, false, true]);
    assert_eq!(reached(plan(1, None, "/shop/README.md")), [false, true, false, false]);
    assert_eq!(reached(plan(1, None, "/README.md")), [true, false, true, true]);
    assert_eq!(reached(plan(1, Some("SHOP"), "/README.md")), [true, false, false, false]);
}

#[test]
fn a_denial_names_what_the_newest_approval_lacks() {
    let (none, db) = (PolicySet::default(), guarding("db/"));
    let guarded = |file, in_workspace| Denial::Guarded { id: 1, policy: &db.all()[0], file, in_workspace };
    let not_covered = |paths, file: &str| Denial::NotCovered { id: 1, paths, file: file.into() };
    let (src, one_file) = (strings("src/"), strings("a.rs"));
    let unknown = || Target::UnknownFiles { repository: None };
    let elsewhere = Denial::OtherRepository { id: 1, approved: "blog", actual: Some("shop") };
    for (approval, target, policies, expected) in [
        (plan(1, None, "src/"), file("db/1.sql"), &db, not_covered(&src, "db/1.sql")),
        (patch(1, "a.rs"), file("b.rs"), &none, not_covered(&one_file, "b.rs")),
        (plan(1, None, "**"), file("db/1.sql"), &db, guarded(Some("db/1.sql"), false)),
        (in_workspace("src/"), file("a.rs"), &none, not_covered(&src, "shop/a.rs")),
        (in_workspace("**"), file("db/1.sql"), &db, guarded(Some("db/1.sql"), true)),
        (plan(1, None, ""), unknown(), &db, guarded(None, false)),
        (plan(1, None, "src/"), unknown(), &none, Denial::UnknownFiles(1)),
        (plan(1, None, ""), unrooted("srv/a.rs"), &db, Denial::NoRoot),
        (plan(1, Some("blog"), ""), file("a.rs"), &none, elsewhere),
        (plan(1, None, "** !!*"), file("a.rs"), &none, Denial::Unclear(1)),
        (plan(1, None, "**"), file(".mcp.json"), &none, Denial::ConfiguresTheGate(".mcp.json")),
    ] {
        assert!(!approval.allows(&target, policies), "{expected:?}");
        assert_eq!(Denial::explain(&target, policies, Some(&approval), None, None), expected);
    }
}

#[test]
fn a_vote_that_would_cover_it_is_named_first_and_then_an_approval_that_did() {
    let (target, none) = (file("src/a.rs"), PolicySet::default());
    let (docs, src) = (plan(1, None, "docs/"), plan(3, None, "src/"));
    let explain = |newest, lapsed, latest| Denial::explain(&target, &none, newest, lapsed, latest);
    assert_eq!(explain(Some(&docs), Some(2), Some((&src, Status::Voting))), Denial::StillVoting(3));
    assert_eq!(explain(Some(&docs), Some(2), Some((&src, Status::Rejected))), Denial::Lapsed(2));
    assert!(matches!(explain(None, None, Some((&docs, Status::Voting))), Denial::NotCovered { id: 1, .. }));
    assert_eq!(explain(None, None, Some((&docs, Status::Approved))), Denial::Lapsed(1));
    assert_eq!(explain(None, None, Some((&src, Status::Rejected))), Denial::Ended(3, Status::Rejected));
    assert_eq!(explain(None, None, None), Denial::NoProposal);
}
