use super::{HEADER, HUNK, parse};

fn reading(approved: &str, recorded: &str) -> String {
    match parse(approved).differing_and_unclear(&parse(recorded)) {
        (differing, unclear) if unclear.is_empty() => differing.join(" "),
        _ => "unclear".into(),
    }
}

#[test]
fn other_lines_modes_or_names_differ_and_another_place_is_for_git_to_judge() {
    let approved = format!("{HEADER}{HUNK}");
    for (recorded, expected) in [
        (approved.replace("--- ", "index 1111111..2222222 100644\n--- "), ""),
        (approved.replace("+2\n", "+2 \n"), "a.rs"),
        (approved.replace("+2\n", "+2\r\n"), "a.rs"),
        (approved.replace("--- ", "old mode 100644\nnew mode 100755\n--- "), "a.rs"),
        (approved.replace("a.rs", "b.rs"), "a.rs b.rs"),
        (approved.replace("4,3", "9,3"), "unclear"),
        (approved.replace(" one", " elsewhere"), "unclear"),
        (format!("{HEADER}@@ -4,3 +4,3 @@\n-one\n-two\n+one\n+2\n three\n"), "unclear"),
    ] {
        assert_eq!(reading(&approved, &recorded), expected, "{recorded}");
    }
}

#[test]
fn binary_files_are_alike_by_their_content_and_differ_by_their_ids() {
    let diff = |id: &str, content: &str| format!("diff --git a/a b/a\nindex 1111111..{id} 100644\n{content}");
    let [one, other] = ["aaaaa", "bbbbb"].map(|data| format!("GIT binary patch\nliteral 1\nA{data}\n\n"));
    let unshown = "Binary files a/a and b/a differ\n";
    for (recorded, expected) in [
        (diff("222222222", &one), ""),
        (diff("2222222", unshown), "unclear"),
        (diff("2222222", &other), "unclear"),
        (diff("3333333", &other), "a"),
        (diff("3333333", unshown), "a"),
    ] {
        assert_eq!(reading(&diff("2222222", &one), &recorded), expected, "{recorded}");
    }
}
