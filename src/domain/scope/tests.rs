use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::*;

use super::*;
use crate::domain::testing::seeded;

/// As a check sees it: proposed, stored, and read back.
fn covers(patterns: &[&str], file: &str) -> bool {
    Scope::stored(Scope::parse(patterns).unwrap().patterns().to_vec()).covers(&FilePath::new(file))
}

#[test]
fn patterns_read_as_in_gitignore() {
    for (patterns, file, covered) in [
        (&["src/"][..], "src/a/b.rs", true),
        (&["src"], "srcs/b.rs", false),
        (&["*.md"], "docs/a.md", true),
        (&["./a.md"], "docs/a.md", false),
        (&["./a.md"], "a.md", true),
        (&["src/*.rs"], "src/a/b.rs", false),
        (&["src/***/b.rs"], "src/a/a/b.rs", true),
        (&["src\\ui\\**"], "src/ui/b.rs", true),
        (&["src/", "!./src/keys.rs"], "src/keys.rs", false),
        (&["app/[id]/**"], "app/[id]/page.tsx", true),
        (&["app/[team-id]/**"], "app/[team-id]/page.tsx", true),
        (&["#notes"], "#notes", true),
        (&["."], "a/b", true),
        (&["src//./a.rs"], "src/a.rs", true),
        (&["src/."], "src/a.rs", true),
        (&["routes/{id}.ts"], "routes/{id}.ts", true),
        (&["{{name}}/a.py"], "{{name}}/a.py", true),
        (&["*.{rs,md}"], "src/a.rs", true),
        (&["routes/{{id},index}.ts"], "routes/index.ts", true),
        (&["app/\\[id\\]/page.tsx"], "app/[id]/page.tsx", true),
        (&["app\\[id]\\page.tsx"], "app/[id]/page.tsx", true),
        (&["./home/"], "home/a.rs", true),
        (&[".", "!migrations/"], "migrations/1.sql", false),
        (&["*.sql", "!migrations"], "migrations/1.sql", false),
        (&["*.sql", "!migrations"], "seeds/1.sql", true),
        (&["!src/keys.rs", "src/**"], "src/keys.rs", false),
    ] {
        assert_eq!(covers(patterns, file), covered, "{patterns:?} {file}");
    }
}

#[test]
fn patterns_that_cannot_mean_what_they_seem_to_are_refused() {
    for (pattern, cause) in [
        ("/workspace/src/a.rs", "from the repository's root, like"),
        ("C:\\work\\a.rs", "from the repository's root, like"),
        ("a.rs, b.rs", "not one glob"),
        ("!secret/", "only exclusions"),
        ("!!*", "\"!!*\""),
        ("!", "\"!\""),
        ("** !secrets/", "not one glob"),
        ("'!secrets/'", "not one glob"),
        ("!a.rs,b.rs", "not one glob"),
        ("!{a,b", "not one glob"),
        ("!key[12", "not one glob"),
        ("!@(a|b)", "not one glob"),
        ("!key{1..3}", "not one glob"),
        ("![[:upper:]]*", "not one glob"),
        ("!my\\ file", "not one glob"),
        ("!\\#notes", "not one glob"),
        ("!sec\u{200B}rets", "not one glob"),
        ("{src,..}/a", "not one glob"),
        ("{,src}", "not one glob"),
        (&"{a,b}".repeat(40), "too many"),
    ] {
        let refusal = Scope::parse(&[pattern]).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn the_gates_own_settings_must_be_named() {
    for (patterns, file, covered) in [
        (&[][..], ".mcp.json", false),
        (&["**"], ".claude/settings.json", false),
        (&["**"], ".claude/notes.json", true),
        (&[".claude/"], ".claude/settings.local.json", false),
        (&["*.json"], "sub/.Claude/Settings.JSON", false),
        (&["**", ".mcp.json"], ".claude/settings.json", false),
        (&[".claude/"], ".claude/commands/a.md", true),
        (&[".claude/settings*.json"], ".claude/settings.local.json", true),
        (&[".mcp.json"], ".mcp.json", true),
        (&[], ".git/hooks/pre-commit", false),
        (&["**"], "repo/.GIT/config", false),
        (&["**"], ".git", false),
        (&["**"], ".git./config", false),
        (&["**"], "GIT~1/config", false),
        (&["**"], ".g\u{200C}it/config", false),
        (&["**"], ".mcp.json::$DATA", false),
        (&["**"], ".codex/hooks.json", false),
        (&[".codex/"], ".codex/config.toml", false),
        (&["*.json"], ".gemini/settings.json", false),
        (&["**"], ".gemini/.env", false),
        (&["**"], ".claude", false),
        (&["**"], ".github/workflows/ci.yml", true),
        (&["**"], ".gitignore", true),
        (&[".git/hooks/"], ".git/hooks/pre-commit", true),
        (&[".codex/{hooks.json,config.toml}"], ".codex/hooks.json", true),
    ] {
        assert_eq!(covers(patterns, file), covered, "{patterns:?} {file}");
    }
}

#[test]
fn in_doubt_an_exclusion_matches() {
    for (exclusion, file) in [
        ("!.env{,.local}", ".env"),
        ("!.env{,.local}", "app/.env.local"),
        ("!{keys,config/{a,b}}", "app/keys/1"),
        ("!{keys,config/{a,b}}", "config/b"),
        ("!{keys}", "keys"),
        ("!secrets/", "Secrets/key"),
        ("!Secrets/", "ſecrets./key"),
        ("!secrets/", "secrets"),
        ("! secrets/", "secrets/key"),
        ("!cl\u{E9}s/", "cle\u{301}s/key"),
        ("!cle\u{301}s/", "CL\u{C9}S/key"),
        ("!cl?s/", "cle\u{301}s/key"),
        ("![!a]", "A"),
        ("![ab]/", "a/key"),
    ] {
        assert!(!covers(&["**", exclusion], file), "{exclusion} {file}");
        assert!(covers(&["**", exclusion], "a.rs"), "{exclusion}");
    }
}

#[test]
fn in_doubt_an_inclusion_does_not() {
    for (inclusion, file) in [
        ("*/", "a.rs"),
        ("src/", "src"),
        ("src/", "Src/a.rs"),
        ("app/[id]/", "app/i/page.tsx"),
        ("[id].tsx", "d.tsx"),
        ("{id}.ts", "id.ts"),
        ("{a,b/c}", "deep/a"),
    ] {
        assert!(!covers(&[inclusion], file), "{inclusion} {file}");
    }
}

#[test]
fn no_number_of_costly_patterns_hides_an_exclusion() {
    let costly: Vec<_> = (0..89).map(|n| format!("!{n}{}", "*a".repeat(245))).collect();
    let patterns: Vec<_> = costly.iter().map(String::as_str).chain(["**", "!secrets/"]).collect();
    assert!(!covers(&patterns, "secrets/key"));
    assert!(covers(&patterns, &format!("1{}", "a".repeat(240))));
    assert!(!covers(&patterns, &format!("1{}", "a".repeat(250))));
}

#[test]
fn patterns_and_their_spellings_are_limited() {
    let is_taken = |pattern: &str, count| Scope::parse(&vec![pattern; count]).is_ok();
    assert_eq!([100, 101, 102].map(|count| is_taken("src/", count)), [true, false, false]);
    assert_eq!([2, 40].map(|choices| is_taken(&"{a,b,c}".repeat(choices), 1)), [true, false]);
}

#[test]
fn a_stored_scope_that_does_not_parse_covers_nothing() {
    for stored in [&["**", "!secrets/", "!!*"][..], &["!secrets/"], &["**", "!{a,b"], &[""]] {
        let scope = Scope::stored(stored.iter().map(ToString::to_string).collect());
        assert!(!scope.covers(&FilePath::new("a.rs")) && !scope.is_unlimited(), "{stored:?}");
    }
}

/// Those of `files` that git ignores under this one pattern.
fn ignored_by_git(pattern: &str, files: &[String]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.args(arguments).current_dir(&folder).env_clear().env("PATH", std::env::var("PATH").unwrap());
        git.env("GIT_CONFIG_NOSYSTEM", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    };
    assert!(git(&["-c", "init.defaultBranch=main", "init", "--quiet", "--template="]).wait().unwrap().success());
    std::fs::write(folder.path().join(".gitignore"), pattern).unwrap();
    let mut check = git(&["-c", "core.ignoreCase=false", "check-ignore", "--stdin"]);
    check.stdin.take().unwrap().write_all(files.join("\n").as_bytes()).unwrap();
    String::from_utf8(check.wait_with_output().unwrap().stdout).unwrap().lines().map(str::to_owned).collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_plain_pattern_includes_what_git_would_ignore_and_excludes_no_less(
        names in prop::collection::vec(r"\*\*|\*|(\*?([abc?]|[ab](\[ab\]|\[!a\]|\[\^b-c\]))){1,2}\*?", 1..4),
        (start, end) in ("/?", "/?"),
        files in prop::collection::vec("[abc]{1,2}(/[abc]{1,3}){0,3}", 80),
    ) {
        let pattern = format!("{start}{}{end}", names.join("/"));
        let ignored = ignored_by_git(&pattern, &files);
        for file in &files {
            prop_assert_eq!(covers(&[&pattern], file), ignored.contains(file), "{} {}", pattern, file);
            let is_excluded = !covers(&["**", &format!("!{pattern}")], file);
            let is_the_folders_name = !end.is_empty() && covers(&[&pattern], &format!("{file}/a"));
            prop_assert!(is_excluded == ignored.contains(file) || (is_excluded && is_the_folders_name));
        }
    }
}
