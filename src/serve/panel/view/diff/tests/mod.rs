use scraper::{Html, Selector};

mod compare;

use super::embedded::{Chunk, split};
use super::*;
use crate::domain::patch::Patch;

fn all(html: &str, selector: &str) -> Vec<String> {
    Html::parse_fragment(html).select(&Selector::parse(selector).unwrap()).map(|found| found.text().collect()).collect()
}

fn shown(patch: &[u8]) -> String {
    let patch = Patch::parse(patch).unwrap();
    let files: Vec<_> = patch.files.iter().map(FileDiff::of_patch).collect();
    DiffView::new("patch", "diff", &files).to_string()
}

fn edit(name: &str, old: &str, new: &str) -> String {
    format!("diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -7,2 +7,2 @@\n kept\n-{old}\n+{new}\n")
}

#[test]
fn lines_are_numbered_coloured_and_marked_where_they_differ() {
    let html = shown(edit("a.rs", "let a = f(1); // <b>", "let a = f(\"é\\\"\"); // <b>").as_bytes());
    assert_eq!(all(&html, ".line i"), ["7", "7", "8", "", "", "8"]);
    assert_eq!(all(&html, "mark"), ["1", "\"é\\\"\""]);
    assert_eq!(all(&html, "ins .keyword, ins .call, ins .string, ins .comment"), ["let", "f", "\"é\\\"\"", "// <b>"]);
    assert_eq!(all(&html, ".file .counts"), ["+1 −1"]);
}

#[test]
fn a_changed_line_is_marked_against_its_own_successor() {
    let hunk =
        "@@ -1 +1,2 @@\n-    check({ lock: false }),\n+    limit({ perMinute: 5 }),\n+    check({ lock: true }),\n";
    let html = shown(format!("diff --git a/a b/a\n--- a/a\n+++ b/a\n{hunk}").as_bytes());
    assert_eq!(all(&html, "mark"), ["false", "true"]);
}

#[test]
fn a_change_that_cannot_be_seen_is_spelled_out() {
    for (old, new, mark) in [
        ("a", "a\r", "CR"),
        ("x a b", "x a\u{A0}b", "U+00A0"),
        ("x ab", "x a\u{202E}b", "U+202E"),
        ("x a", "x\ra", "CR"),
    ] {
        assert_eq!(all(&shown(edit("a.js", old, new).as_bytes()), "ins :is(.eol, .unseen)"), [mark], "{new:?}");
    }
    let latin = [edit("a", "x", "caf").trim_end().as_bytes(), b"\xE9\n\\ No newline at end of file\n"].concat();
    assert_eq!(all(&shown(&latin), "ins :is(.eol, .unseen)"), ["0xE9", "no newline at end of file"]);
}

#[test]
fn renames_and_modes_are_named() {
    let patch =
        "diff --git a/a b/b\nold mode 100644\nnew mode 100755\nsimilarity index 100%\nrename from a\nrename to b\n";
    assert_eq!(all(&shown(patch.as_bytes()), ".file .note"), ["renamed from a", "mode 100644 → 100755 (executable)"]);
}

#[test]
fn every_row_of_a_folded_file_can_be_reached() {
    let lines: Vec<_> = (0..7_000).map(|n| format!("+{n}")).collect();
    let long = format!(
        "diff --git a/a b/a\nnew file mode 100644\n--- /dev/null\n+++ b/a\n@@ -0,0 +1,7000 @@\n{}\n",
        lines.join("\n")
    );
    let text = long + &edit("Cargo.lock", "a", "b");
    let html = shown(text.as_bytes());
    assert_eq!(all(&html, ".rest"), ["A long file. Show 7,001 lines", "A generated file. Show 4 lines"]);

    let patch = Patch::parse(text.as_bytes()).unwrap();
    let (file, mut seen, mut from) = (FileDiff::of_patch(&patch.files[0]), Vec::new(), 0);
    while from < 7_001 {
        let excerpt = Excerpt::new(&file, "", from, &mut { RenderBudget::PAGE });
        seen.extend(all(&excerpt.html, "ins"));
        from = 7_001 - excerpt.rest.map_or(0, |rest| rest.rows);
    }
    assert_eq!(seen, lines);
}

#[test]
fn a_diff_in_prose_ends_with_its_counts() {
    let hunk = "@@ -1,3 +1,3 @@\n a\n\n- b\n+ c\n\\ No newline at end of file\n";
    for diff in [hunk.to_owned(), hunk.replace('\n', "\r\n"), format!("{hunk}\n--- a/y\n+++ b/y\n{hunk}{hunk}")] {
        for prose in ["\n- then drop the users table", "- then drop it\n", "rename the column"] {
            assert_eq!(split(&format!("{diff}{prose}")), [Chunk::Diff(&diff), Chunk::Prose(prose)]);
        }
    }
}

#[test]
fn a_list_ends_a_diff_whose_counts_do_not() {
    for diff in ["@@ in main @@\n-a\n+b\n", "@@ -1,9 +1,9 @@\n-a\n+b\n", "--- a/x\n+++ b/x\n-a\n", "-a\n+b\n"] {
        let list = "\n- run the tests\n- ship\n";
        assert_eq!(split(&format!("{diff}{list}")), [Chunk::Diff(diff), Chunk::Prose(list)]);
        for more in ["\n- c\n+ d", "\n-    c", "\n-c"] {
            let text = format!("{diff}{more}");
            assert_eq!(split(&text), [Chunk::Diff(&text)]);
        }
    }
}

#[test]
fn only_a_diff_in_prose_is_taken_for_one() {
    for prose in ["Plan:\n- one\n+ two", "- one\n+ two", "```diff\n@@ -1 +1 @@\n-a\n```"] {
        assert_eq!(split(prose), [Chunk::Prose(prose)]);
    }
    assert_eq!(split("-old\n+new"), [Chunk::Diff("-old\n+new")]);
    let parts = [Chunk::Prose("Do:\n"), Chunk::Diff("@@ -1 +0,0 @@\n--- keep\n"), Chunk::Prose("\nThen:\n- test")];
    assert_eq!(split("Do:\n@@ -1 +0,0 @@\n--- keep\n\nThen:\n- test"), parts);
}

#[test]
fn a_diff_in_prose_is_shown_by_file_and_whole() {
    let text = "--- a/x\tsecret\n+++ b/x\n@@ -3 +3 @@\n--- keep\n--- a/y\n+++ /dev/null\n-a\n".to_owned()
        + &"-b\n".repeat(200);
    let mut html = String::new();
    embedded::write(&mut html, &text, &mut { RenderBudget::CARD }).unwrap();
    assert_eq!(all(&html, ".title"), ["x +0 −1", "y +0 −201"]);
    assert_eq!(all(&html, ".files li"), all(&html, ".title"));
    assert_eq!(all(&html, ".hunk")[0], "--- a/x\tsecret");
    assert_eq!(all(&html, ".line")[0], "3--- keep");
    assert_eq!(all(&html, "del").len() + all(&html, "pre")[0].lines().count(), 202);
}
