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

fn unrooted(path: &str) -> Target {
    Target::Unrooted(FilePath::new(path))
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
        .map(|name| approval.includes(&RepoPath::new(None, name)));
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
        |approval: Approval| paths.map(|(repository, path)| approval.includes(&RepoPath::new(repository, path)));
    assert_eq!(reached(in_workspace("/shop/README.md")), [true, false, false, false]);
    assert_eq!(reached(in_workspace("/README.md")), [false, false, false, true]);
    assert_eq!(reached(plan(1, None, "/shop/README.md")), [false, true, false, false]);
    assert_eq!(reached(plan(1, None, "/README.md")), [true, false, true, true]);
    assert_eq!(reached(plan(1, Some("SHOP"), "/README.md")), [true, false, false, false]);
}

#[test]
fn only_an_approval_that_has_the_file_has_an_obstacle() {
    let (db, path) = (guarding("db/"), RepoPath::new(Some("shop"), "db/1.sql"));
    for (approval, expected) in [
        (plan(1, None, "**"), Some(Obstacle::Policy(&db.all()[0]))),
        (in_workspace("/shop/"), Some(Obstacle::Policy(&db.all()[0]))),
        (plan(2, Some("blog"), "db/"), Some(Obstacle::OtherRepository("blog"))),
        (plan(3, Some("blog"), "src/"), None),
        (plan(4, None, "src/"), None),
        (patch(5, "a.rs"), None),
    ] {
        assert_eq!(approval.obstacle(&path, &db), expected, "#{}", approval.id);
    }
}
