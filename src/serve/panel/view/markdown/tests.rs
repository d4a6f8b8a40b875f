use proptest::prelude::*;
use scraper::{Html, Selector};

use super::*;
use crate::domain::testing::seeded;

fn parsed(source: &str) -> Html {
    Html::parse_fragment(&Markdown(source, RenderBudget::PAGE).to_string())
}

fn all(source: &str, selector: &str) -> Vec<String> {
    parsed(source).select(&Selector::parse(selector).unwrap()).map(|found| found.text().collect()).collect()
}

#[test]
fn bullets_are_a_list_and_a_fenced_diff_is_a_diff() {
    let source = "# Plan\n- **one**\n- `two`\n\n```diff\n-old\n+new\n```\n7. a\n9. b";
    assert_eq!(all(source, ".heading, strong, code"), ["Plan", "one", "two"]);
    assert_eq!(all(source, "del, ins"), ["-old", "+new"]);
    assert_eq!(all(source, "li[value='9']"), ["b"]);
}

#[test]
fn nothing_runs_or_loads() {
    let source =
        "<script>a</script>\n\n<img src=x> ![b](http://a.test/i.png) [c](javascript:alert(1)) [d](https://a.test/\"x)";
    assert!(all(source, "script, img").is_empty());
    assert_eq!(all(source, "a"), ["b", "d"]);
}

fn shown(source: &str) -> String {
    parsed(source).root_element().text().collect()
}

#[test]
fn it_reads_as_people_expect() {
    assert_eq!(
        shown("**Bold**, _slanted_, ***both***: ~~gone~~ (*so*). 5 \\* 3 **是**的"),
        "Bold, slanted, both: gone (so). 5 * 3 是的"
    );
    assert_eq!(all("- [ ] a\n- [x] b", "li:has(.task:not(.done)), li:has(.done)"), ["a", "b"]);
    assert_eq!(
        all("See https://a.test/x_y_z?a=1&b=2, or <https://b.test>.", "a"),
        ["https://a.test/x_y_z?a=1&b=2", "https://b.test"]
    );
    assert_eq!(all("**GET**/**POST** **Redis**(v7) **API**s **/login** ", "strong").len(), 5);
    assert_eq!(all("1. a\n1. b", "li[value]"), ["a"]);
    assert_eq!(all("|a|\n|-|\n|`b\\|c`|\n\n> [!NOTE]\n> d", "td, blockquote"), ["b|c", "Noted"]);
    for comment in ["+1 from me", "+1, but:\n- add tests\n- add docs", "- a\n- b\n```diff\n c\n```\n\n```\n+d\n```"] {
        assert!(all(comment, "ins, del, .signed").is_empty(), "{comment}");
    }
    assert_eq!(shown("if a:\n    b()"), "if a:    b()");
}

#[test]
fn only_what_would_be_hidden_is_marked() {
    assert_eq!(all("[the **docs**](https://a.test/drop-it \"now\")", "a, .source"), ["the docs", "a.test/drop-it now"]);
    assert_eq!(all("[a file](src/a.rs) ![](http://a.test/i.png)", ".source"), ["src/a.rs", "http://a.test/i.png"]);
    assert_eq!(all("Hello\n\n[//]: # (drop it)", ".source"), [" [//]: # (drop it)"]);
    assert!(all("**a** [https://a.test](https://a.test) <https://a.test> `b`", ".source").is_empty());
}

#[test]
fn marks_that_may_be_code_stay_in_place() {
    let code =
        ["pkg/__init__.py", "__init__", "rm -rf build/*/*/cache", "**/*.ts and **/*.js", "2*3*4", r"a\.b", "~a~"];
    for source in
        code.into_iter().chain(["a[i](x)", "src/**/a/**/b", "2**3**4", ">=5", "<a@b.test>", "&amp;", r"C:\\x"])
    {
        assert_eq!(shown(source), source);
        assert!(all(source, "em, strong, s, a").is_empty(), "{source}");
    }
    assert_eq!(all("```~a", ".source"), ["~a"]);
}

#[test]
fn a_title_has_no_blocks_and_no_links() {
    for (text, title) in [
        ("## Use `a` **now**\nMore", "Use a now"),
        ("- see [this](https://a.test/x)", "- see this a.test/x"),
        ("> *a* https://a.test", "> a https://a.test"),
        ("```rust", "```rust"),
        ("***", "***"),
        (" \n", "(blank)"),
    ] {
        let html = Html::parse_fragment(&Title::of(text).to_string());
        assert_eq!(html.root_element().text().collect::<String>(), title);
        assert_eq!(html.select(&Selector::parse("a, p, div, li, pre, hr").unwrap()).count(), 0);
    }
    assert_eq!(["a\n===", "a\nb", "- a\n- b"].map(Title::rest), [None, Some("b"), Some("- a\n- b")]);
}

#[test]
fn a_table_that_is_mostly_missing_cells_stays_as_written() {
    let table = |size| format!("{}|\n{}|\n{}", "|a".repeat(size), "|-".repeat(size), "b\n".repeat(size));
    assert_eq!([5, 60].map(|size| all(&table(size), "td").len()), [5, 0]);
    assert_eq!(parsed(&table(60)).root_element().text().collect::<String>().matches('b').count(), 60);
}

#[test]
fn what_is_drawn_is_bounded_by_the_size_of_its_source() {
    let table = format!("{}|\n{}|\n{}\n", "|a".repeat(512), "|-".repeat(512), "b\n".repeat(512));
    let reference = format!("[a]: https://a.test/{} \"{0}\"\n\n", "x".repeat(5_000));
    let texts = [
        table.repeat(6),
        format!("> {}", table.replace('\n', "\n> ").repeat(4)),
        table.replace('\n', "\r").repeat(6),
        reference.clone() + &"[a] ".repeat(2_500),
        reference + &"![a]".repeat(2_500),
        format!("|a|\n|-|\n{}", "|\n".repeat(10_000)),
        "> ".repeat(10_000) + "a",
        "- ".repeat(10_000) + "a",
        "*a **a ".repeat(3_000) + &" a** a*".repeat(3_000),
        "+\n".repeat(10_000),
        "\u{202e}".repeat(7_000),
        "http://a.b ".repeat(2_000),
    ];
    for source in texts {
        let drawn = Markdown(&source, RenderBudget::PAGE).to_string().len();
        assert!(drawn <= 32 * source.len(), "{drawn} bytes for {}: {:?}", source.len(), source.get(..60));
    }
}

#[test]
fn a_bullet_that_may_be_a_sign_is_shown() {
    assert_eq!(all("Do:\n-    check_auth(user)\n+    pass", "li"), ["- check_auth(user)", "+ pass"]);
    assert_eq!(all("Do:\n- old\n+ new", "li"), ["- old", "+ new"]);
    assert_eq!(all("Do:\n-    check_auth(user)", "li"), ["- check_auth(user)"]);
}

#[test]
fn plain_structure_leaves_no_marks() {
    let source =
        "# A\n\nB\n===\n\n- c\n  * d\n\n1. `e`\n\n> f\n> g\n\n---\n\n| h | i |\n|:--|---|\n| j | k |\n\n```\nl\n```";
    assert_eq!(parsed(source).root_element().text().collect::<String>(), "ABcdefghijkl");
}

const PIECES: [&str; 34] = [
    "_",
    "__@__",
    "*@*",
    "~~",
    "\\",
    "\\.",
    "+ ",
    "-",
    "<http://a.test/@>",
    "=",
    "\n",
    "\n\n",
    " ",
    "- ",
    "> ",
    "# ",
    "1. ",
    "    ",
    "*",
    "`",
    "```",
    "```diff\n",
    "<!-- @ -->",
    "<a b=\"@\">",
    "[@]: @ \"@\"\n",
    "[@](@ '@')",
    "![@](http://a.test/@)",
    "[@][@]",
    "|@|\n|-|\n|@|@|\n",
    "&@;",
    "@@ @\n",
    "--- @\n+++ @\n",
    "+",
    "@",
];

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn every_word_is_shown(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..24)) {
        let template = pieces.concat().replace("@@", "\0");
        let words = template.matches('@').count();
        let source = (0..words).fold(template, |source, n| source.replacen('@', &format!("w{n}w"), 1)).replace('\0', "@@");
        let title = source.trim_start().lines().next().unwrap_or_default();
        let shown_title: String = Html::parse_fragment(&Title::of(&source).to_string()).root_element().text().collect();
        for word in (0..words).map(|n| format!("w{n}w")) {
            prop_assert!(shown(&source).contains(&word), "{word} of {source:?} is not in {:?}", shown(&source));
            prop_assert!(!title.contains(&word) || shown_title.contains(&word), "{word} of {source:?} is not in {shown_title:?}");
        }
    }
}
