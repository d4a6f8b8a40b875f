mod against_git;
mod compare;
mod scratch;

use super::error::{MAX_FILES, SyntaxError};
use super::*;

const HEADER: &str = "diff --git a/a.rs b/a.rs\n--- a/a.rs\n+++ b/a.rs\n";
const HUNK: &str = "@@ -4,3 +4,3 @@ fn main() {\n one\n-two\n+2\n three\n";

fn parse(text: &str) -> Patch<'_> {
    Patch::parse(text.as_bytes()).unwrap()
}

#[test]
fn lines_are_numbered_on_both_sides() {
    let text = format!("{HEADER}@@ -4,2 +4,3 @@ fn main() {{\n one\r\n-two\n+2\n+3\n\\ No newline at end of file\n");
    let patch = parse(&text);
    let file = &patch.files[0];
    assert_eq!((file.added, file.removed, file.hunks[0].heading), (2, 1, &b"fn main() {"[..]));
    let lines = file.hunks[0].lines().map(|line| (line.old_number, line.new_number, line.text, line.no_newline));
    let expected: [(_, _, &[u8], _); 4] = [
        (Some(4), Some(4), b"one\r", false),
        (Some(5), None, b"two", false),
        (None, Some(5), b"2", false),
        (None, Some(6), b"3", true),
    ];
    assert_eq!(lines.collect::<Vec<_>>(), expected);
}

#[test]
fn text_around_a_diff_changes_nothing() {
    let plain = format!("{HEADER}{HUNK}");
    for text in [
        plain.trim_end().to_owned(),
        format!("\n{plain}\n \n"),
        format!("From 1f3a\nSubject: Two\n---\n a.rs | 2 +-\n\n{plain}-- \n2.47.3\n\n"),
    ] {
        assert_eq!(parse(&text).to_applicable(), parse(&plain).to_applicable());
    }
}

#[test]
fn what_could_be_read_in_two_ways_is_refused() {
    let smuggled = "--- a/b.rs\n+++ b/b.rs\n@@ -1 +1 @@\n-a\n+b\n";
    let joined = "@@ -1 +1,2 @@\n-a\n+// note\n\\ No newline at end of file\n+check();\n";
    for (text, expected) in [
        (format!("{smuggled}{HEADER}{HUNK}"), SyntaxError::MissingHeader),
        (format!("{HEADER}{HUNK}{smuggled}"), SyntaxError::StrayLine),
        (format!("{HEADER}{HUNK}+shown, but not applied\n"), SyntaxError::StrayLine),
        (format!("{HEADER}{HUNK}").replace('\n', "\r\n"), SyntaxError::CarriageReturn),
        (format!("diff --git a/a.rs b/a.rs\n{smuggled}"), SyntaxError::Names),
        (format!("{HEADER}{HUNK}").replace("a/a.rs", "src/a.rs").replace("b/a.rs", "src/a.rs"), SyntaxError::Names),
        (format!("{HEADER}{HUNK}").replace("b/a.rs", "a/a.rs"), SyntaxError::Names),
        (format!("{HEADER}{HUNK}").replace("b/a.rs", "x/a.rs"), SyntaxError::Names),
        (format!("{HEADER}{HUNK}").replace("+++ b/a.rs", "+++ b/b.rs"), SyntaxError::Names),
        (format!("{HEADER}{HUNK}").replace("a.rs", "a\t.rs"), SyntaxError::Names),
        ("diff --git \"a/a\"b\" \"b/a\"b\"\nnew file mode 100644\n".into(), SyntaxError::Names),
        ("diff --git a/a b/b\nrename from a\nrename to c\n".into(), SyntaxError::Names),
        ("diff --git a/a b/../a\nrename from a\nrename to ../a\n".into(), SyntaxError::Path),
        (format!("{HEADER}{HUNK}").replace("--- ", "index 1111..main\n--- "), SyntaxError::Header),
        ("diff --git a/a b/a\ndeleted file mode 100644\nnew file mode 100644\n".into(), SyntaxError::Header),
        ("diff --git a/a b/a\nnew mode 100755\n".into(), SyntaxError::Header),
        ("diff --git a/a b/a\nnew file mode 100777\n".into(), SyntaxError::Header),
        (format!("{HEADER}{HUNK}").replace("a.rs", "docs/../a.rs"), SyntaxError::Path),
        (format!("{HEADER}{HUNK}").replace("a.rs", ".GIT/config"), SyntaxError::Path),
        (format!("{HEADER}{HUNK}").replace("+4,3", "+400,3"), SyntaxError::Numbers),
        (format!("{HEADER}{HUNK}{HUNK}"), SyntaxError::Numbers),
        (format!("{HEADER}{HUNK}").replace("+4,3", "++4,3"), SyntaxError::Numbers),
        (format!("{HEADER}@@ -4,0 +4,0 @@\n"), SyntaxError::Numbers),
        (format!("{HEADER}{HUNK}").replace("4,3", "0,3"), SyntaxError::Numbers),
        (
            format!("{HEADER}@@ -1 +1 @@\n-a\n+b\n\\ No newline at end of file\n@@ -9 +8,0 @@\n-c\n"),
            SyntaxError::AfterEndOfFile,
        ),
        (format!("{HEADER}{HUNK}").replace(",3", ",4"), SyntaxError::Counts),
        (format!("{HEADER}{joined}"), SyntaxError::AfterEndOfFile),
        (format!("diff --git a/a b/a\nGIT binary patch\nliteral 0\n{smuggled}"), SyntaxError::Binary),
        ("diff --git a/a b/a\nGIT binary patch\n".into(), SyntaxError::Binary),
        ("diff --git a/a b/a\nGIT binary patch\nliteral 0\n-abcde\n".into(), SyntaxError::Binary),
        ("diff --git a/a b/a\nGIT binary patch\nliteral 0\nab cde\n".into(), SyntaxError::Binary),
    ] {
        let error = Patch::parse(text.as_bytes()).unwrap_err();
        assert!(matches!(error, PatchError::Malformed { cause, .. } if cause == expected), "{error}:\n{text}");
    }
    let stray = Patch::parse(format!("{HEADER}{HUNK}+stray\n").as_bytes()).unwrap_err();
    assert_eq!(stray, PatchError::Malformed { line: 9, cause: SyntaxError::StrayLine });
    let edited = format!("{HEADER}{HUNK}");
    let [added, deleted] = ["new", "deleted"].map(|how| format!("diff --git a/a.rs b/a.rs\n{how} file mode 100644\n"));
    for twice in [edited.repeat(2), format!("{edited}{added}"), format!("{deleted}{edited}")] {
        assert_eq!(Patch::parse(twice.as_bytes()).unwrap_err(), PatchError::DuplicateFile("a.rs".into()), "{twice}");
    }
    assert_eq!(Patch::parse(b"Make it blue").unwrap_err(), PatchError::NoDiff);
}

#[test]
fn a_copy_touches_only_its_new_file_and_a_change_of_mode_needs_no_hunk() {
    let patch =
        parse("diff --git a/a b/b\ncopy from a\ncopy to b\ndiff --git a/c b/c\nold mode 100644\nnew mode 100755\n");
    assert_eq!(patch.names(), ["b", "c"].into());
    assert_eq!(patch.files[1].mode_change(), Some((Mode::Regular, Mode::Executable)));
}

#[test]
fn a_patch_to_vote_on_needs_its_content_and_context() {
    let binary = "diff --git a/a b/a\nindex 1111..2222 100644\nBinary files a/a and b/a differ\n";
    assert_eq!(parse(binary).check_complete(), Err(PatchError::NoBinaryContent("a".into())));
    let bare = format!("{HEADER}@@ -1,0 +2 @@\n+a\n");
    assert_eq!(parse(&bare).check_complete(), Err(PatchError::NoContext("a.rs".into())));
}

#[test]
fn a_patch_past_a_limit_is_refused_with_both_figures() {
    let refusal = |text: &[u8]| Patch::parse(text).unwrap_err().to_string();
    assert_eq!(refusal(&vec![b'+'; MAX_BYTES + 1]), "has 8,388,609 bytes; the limit is 8,388,608 (8 MiB)");
    let files: Vec<_> = (0..3_002).map(|n| format!("diff --git a/{n} b/{n}\nnew file mode 100644\n")).collect();
    assert_eq!(parse(&files[..MAX_FILES].concat()).files.len(), MAX_FILES);
    assert_eq!(refusal(files.concat().as_bytes()), "has 3,002 files; the limit is 3,000");
}

#[test]
fn no_two_names_become_one() {
    assert_eq!(file_name(b"caf\xe9 \xc3\xa9"), "caf\\351 é");
    assert_ne!(file_name(b"caf\xe9"), file_name(b"caf\\351"));
}
