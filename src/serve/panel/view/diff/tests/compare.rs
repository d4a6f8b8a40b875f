use proptest::prelude::*;
use similar::TextDiff;

use super::super::file::Row;
use super::super::{DiffView, compare};
use super::{all, edit};
use crate::domain::patch::{LineKind, Patch};
use crate::domain::testing::seeded;

fn revision(old: &str, new: &str) -> String {
    let (old, new) = (Patch::parse(old.as_bytes()).unwrap(), Patch::parse(new.as_bytes()).unwrap());
    DiffView::new("d", "", &compare::patches(&old, &new, ["#1", "#2"], None)).to_string()
}

fn file(header: &str, hunks: &str) -> String {
    format!("diff --git a/a b/a\n{header}--- a/a\n+++ b/a\n{hunks}")
}

#[test]
fn a_further_deletion_is_one_red_line() {
    let old = file("", "@@ -1,3 +1,3 @@\n-a\n+A\n b\n c\n");
    let html = revision(&old, &file("", "@@ -1,6 +1,5 @@\n-a\n+A\n b\n c\n-d\n e\n f\n"));
    assert_eq!(all(&html, "del, ins"), ["-d"]);
    assert_eq!(all(&html, ".file .counts"), ["+0 −1"]);
}

#[test]
fn an_edit_that_moved_is_undone_in_one_place_and_made_in_another() {
    let old = edit("a", "check()", "pass");
    let html = revision(&old, &old.replace("-7,2 +7,2", "-40,2 +40,2"));
    assert_eq!(all(&html, ".line:has(del, ins)"), ["8-pass", "8+check()", "41-check()", "41+pass"]);
}

#[test]
fn a_file_with_another_base_says_so_and_is_shown_whole() {
    let (hunk, other) = ("@@ -1,2 +1,2 @@\n kept\n-a\n+b\n", "@@ -1,2 +1,2 @@\n kept\n-a\n+c\n");
    let index = |blob| format!("index {blob}..9999999 100644\n");
    for (old, new) in [
        (file(&index("1111111"), hunk), file(&index("2222222"), other)),
        (file("", &hunk.replace("kept", "gone")), file("", other)),
    ] {
        let html = revision(&old, &new);
        assert!(all(&html, ".note")[0].starts_with("#1 and #2 start from different versions"), "{html}");
        assert_eq!(all(&html, "del, ins"), ["-a", "+c"]);
    }
    assert!(all(&revision(&file(&index("1111111"), hunk), &file(&index("2222222"), hunk)), ".file").is_empty());
}

#[test]
fn files_that_come_go_or_move_are_told_as_from_the_last_round() {
    let added = "diff --git a/new b/new\nnew file mode 100644\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+x\n";
    let old = edit("same", "a", "b") + &edit("dropped", "a", "b") + &edit("moved", "a", "b") + added;
    let moved = "diff --git a/moved b/there\nold mode 100644\nnew mode 100755\nrename from moved\nrename to there\n\
                 --- a/moved\n+++ b/there\n@@ -7,2 +7,2 @@\n kept\n-a\n+b\n";
    let html = revision(&old, &(edit("same", "a", "b") + moved + &edit("further", "1", "2")));
    for (name, notes, lines) in [
        ("dropped", &["#2 no longer changes this file"][..], &["-b", "+a"][..]),
        ("new", &["#2 no longer changes this file", "deleted"], &["-x"]),
        ("there", &["renamed from moved", "mode 100644 → 100755 (executable)"], &[]),
        ("further", &["not in #1"], &["-1", "+2"]),
    ] {
        assert_eq!(all(&html, &format!("#d-{name} .note")), notes);
        assert_eq!(all(&html, &format!("#d-{name} :is(del, ins)")), lines);
    }
    assert_eq!(all(&html, ".file").len(), 4);
}

#[test]
fn a_binary_file_is_not_judged_by_its_index_line() {
    let header = format!("diff --git a/a b/a\nindex {}..{} 100644\n", "1".repeat(40), "2".repeat(40));
    let binary = |data: &str| format!("{header}GIT binary patch\nliteral 1\n{data}\n\n");
    let html = revision(&binary("IcmZPo000310RR91"), &binary("IcmZQz000310RR91"));
    assert_eq!(all(&html, ".note"), ["binary: its content differs, and cannot be shown"]);
}

/// Each edit replaces so many lines at a place by so many new ones.
fn edited(base: &[String], edits: &[(usize, usize, usize)]) -> Vec<String> {
    let mut lines = base.to_vec();
    for &(at, removed, added) in edits {
        let at = at % (lines.len() + 1);
        lines.splice(at..lines.len().min(at + removed), (0..added).map(|n| format!("new {}", (at + n) % 3)));
    }
    lines
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn it_turns_what_one_patch_makes_into_what_the_other_makes(
        length in 0..40_usize,
        edits in prop::array::uniform2(prop::collection::vec((0..40_usize, 0..3_usize, 0..3_usize), 0..4)),
        contexts in prop::array::uniform2(0..4_usize),
    ) {
        let base: Vec<_> = (0..length).map(|n| format!("line {n}")).collect();
        let results = edits.map(|edits| edited(&base, &edits));
        let text = |lines: &[String]| lines.iter().map(|line| line.clone() + "\n").collect::<String>();
        let texts = [0, 1].map(|side| {
            let hunks = TextDiff::from_lines(text(&base), text(&results[side])).unified_diff().context_radius(contexts[side]).to_string();
            if hunks.is_empty() { hunks } else { file("", &hunks) }
        });
        let [old, new] = texts.each_ref().map(|text| if text.is_empty() { Patch::default() } else { Patch::parse(text.as_bytes()).unwrap() });

        let (mut made, mut copied) = (Vec::new(), 0);
        for diff in compare::patches(&old, &new, ["#1", "#2"], None) {
            for row in diff.rows() {
                let Row::Line(line) = row else { continue };
                let gap = line.old_number.map_or_else(|| line.new_number.unwrap() - 1 - made.len(), |number| number - 1 - copied);
                made.extend_from_slice(&results[0][copied..copied + gap]);
                copied += gap;
                if line.kind != LineKind::Added {
                    prop_assert_eq!(results[0][copied].as_bytes(), line.text);
                    copied += 1;
                }
                if line.kind != LineKind::Removed {
                    made.push(String::from_utf8_lossy(line.text).into_owned());
                    prop_assert_eq!(line.new_number, Some(made.len()));
                }
            }
        }
        made.extend_from_slice(&results[0][copied..]);
        prop_assert_eq!(&made, &results[1]);
    }
}
