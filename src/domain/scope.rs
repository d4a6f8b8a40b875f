//! Which files a proposal's `paths` cover.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Refusal, text};

const MAX_PATHS: usize = 100;

/// An agent that starts a path like this means the machine's root, not the project's.
const ABSOLUTE: [&str; 4] = ["/workspace/", "/home/", "/Users/", "~/"];

/// Tidies the patterns of a new proposal, and refuses any that could never match.
pub fn checked_patterns(raw: &[&str]) -> Result<Vec<String>, Refusal> {
    let refuse = |problem: String| Err(Refusal::bad_value("paths", problem));
    if raw.len() > MAX_PATHS {
        return refuse(format!("has {} entries; the limit is {MAX_PATHS}", raw.len()));
    }
    let mut patterns = Vec::new();
    for raw in raw {
        let Some(given) = text::PATH.optional(Some(raw))? else { continue };
        // Brackets need no escape here, and any other backslash is a Windows separator.
        let pattern = if given.contains('/') { given.replace("\\[", "[") } else { given.clone() };
        let pattern = pattern.replace("\\]", "]").replace('\\', "/");
        let (negation, glob) = pattern.split_at(usize::from(pattern.starts_with('!')));
        if ABSOLUTE.iter().any(|start| glob.starts_with(start)) || glob.get(1..3) == Some(":/") {
            return refuse(format!("has {given:?}; give it from the project's root, like \"./src/main.rs\""));
        }
        let is_list = glob.contains('\n') || glob.contains(", ");
        if is_list || glob.split('/').any(|part| part == "..") || matcher(&[glob]).is_none() {
            return refuse(format!("has {given:?}, which is not one glob from the project's root"));
        }
        patterns.push([negation, &tidied(glob)].concat());
    }
    if !patterns.is_empty() && patterns.iter().all(|pattern| pattern.starts_with('!')) {
        return refuse("has only exclusions; add what they are taken from, such as \"**\"".into());
    }
    Ok(patterns)
}

/// Drops `.` and doubled slashes. A slash at either end means something, and stays.
fn tidied(glob: &str) -> String {
    let is_name = |part: &&str| !matches!(*part, "" | ".");
    let parts: Vec<_> = glob.split('/').collect();
    let names: Vec<_> = parts.iter().copied().filter(is_name).collect();
    if names.is_empty() {
        return "**".into();
    }
    let slash = |end: Option<&&str>| if end.is_some_and(is_name) { "" } else { "/" };
    [slash(parts.first()), &names.join("/"), slash(parts.last())].concat()
}

/// Whether the patterns cover `file`, a clean path from the project's root. None cover everything.
///
/// Unlike in git, an exclusion wins wherever it stands, since that is how a voter reads it.
pub fn covers(patterns: &[String], file: &str) -> bool {
    let matches = |globs: Vec<&str>| {
        matcher(&globs).is_some_and(|globs| globs.matched_path_or_any_parents(file, false).is_ignore())
    };
    let included = || patterns.iter().map(String::as_str).filter(|pattern| !pattern.starts_with('!'));
    let is_included = if configures_the_gate(file) {
        matches(included().filter(|pattern| configures_the_gate(pattern)).collect())
    } else {
        patterns.is_empty() || matches(included().collect())
    };
    is_included && !matches(patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).collect())
}

/// Editing these could switch the hook off. Case is ignored, as some file systems do.
pub fn configures_the_gate(path: &str) -> bool {
    let path = path.to_lowercase();
    let mut parts = path.rsplit('/');
    match (parts.next(), parts.next()) {
        (Some(".mcp.json"), _) => true,
        (Some(file), Some(".claude")) => file.strip_suffix(".json").is_some_and(|stem| stem.starts_with("settings")),
        _ => false,
    }
}

fn matcher(globs: &[&str]) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for glob in globs {
        let glob = glob.replace('#', "\\#");
        // Frameworks name folders `[id]` and `{{name}}`, so these also stand for themselves.
        let literal = glob.replace('[', "\\[").replace('{', "\\{").replace('}', "\\}");
        builder.add_line(None, &literal).ok()?;
        if literal != glob {
            let _ = builder.add_line(None, &glob);
        }
    }
    builder.build().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_in_gitignore() {
        for (patterns, file, covered) in [
            (&["src/"][..], "src/a/b.rs", true),
            (&["src"], "srcs/b.rs", false),
            (&["*.md"], "docs/a.md", true),
            (&["./a.md"], "docs/a.md", false),
            (&["./a.md"], "a.md", true),
            (&["src/*.rs"], "src/a/b.rs", false),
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
            (&["app/\\[id\\]/page.tsx"], "app/[id]/page.tsx", true),
            (&["app\\[id]\\page.tsx"], "app/[id]/page.tsx", true),
            (&["./home/"], "home/a.rs", true),
            (&[".", "!migrations/"], "migrations/1.sql", false),
            (&["*.sql", "!migrations"], "migrations/1.sql", false),
            (&["*.sql", "!migrations"], "seeds/1.sql", true),
            (&["!src/keys.rs", "src/**"], "src/keys.rs", false),
        ] {
            assert_eq!(covers(&checked_patterns(patterns).unwrap(), file), covered, "{patterns:?} {file}");
        }
    }

    #[test]
    fn patterns_that_cannot_mean_what_they_seem_to_are_refused() {
        for (pattern, cause) in [
            ("/workspace/src/a.rs", "from the project's root, like"),
            ("C:\\work\\a.rs", "from the project's root, like"),
            ("a.rs, b.rs", "not one glob"),
            ("!secret/", "only exclusions"),
        ] {
            let refusal = checked_patterns(&[pattern]).unwrap_err().to_string();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }

    #[test]
    fn the_gates_own_settings_must_be_named() {
        for (patterns, file, covered) in [
            (&[][..], ".mcp.json", false),
            (&["**"], ".claude/settings.json", false),
            (&[".claude/"], ".claude/settings.local.json", false),
            (&["*.json"], "sub/.Claude/Settings.JSON", false),
            (&["**", ".mcp.json"], ".claude/settings.json", false),
            (&[".claude/"], ".claude/commands/a.md", true),
            (&[".claude/settings*.json"], ".claude/settings.local.json", true),
            (&[".mcp.json"], ".mcp.json", true),
        ] {
            assert_eq!(covers(&checked_patterns(patterns).unwrap(), file), covered, "{patterns:?} {file}");
        }
    }
}
