//! Which files a proposal's `paths` cover.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Refusal, text};

const MAX_PATHS: usize = 100;

/// Tidies the patterns of a new proposal, and refuses any that could never match.
pub fn checked_patterns(raw: &[&str]) -> Result<Vec<String>, Refusal> {
    let refuse = |problem: String| Err(Refusal::bad_value("paths", problem));
    if raw.len() > MAX_PATHS {
        return refuse(format!("has {} entries; the limit is {MAX_PATHS}", raw.len()));
    }
    let mut patterns = Vec::new();
    for raw in raw {
        let Some(pattern) = text::PATH.optional(Some(raw))? else { continue };
        let pattern = pattern.replace('\\', "/");
        let (negation, glob) = pattern.split_at(usize::from(pattern.starts_with('!')));
        let glob = match glob {
            "." | "./" | "/" => "**",
            _ => glob.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(glob),
        };
        let pattern = [negation, glob].concat();
        if glob.contains('\n') || glob.split('/').any(|part| part == "..") || matcher(&[&pattern]).is_none() {
            return refuse(format!("has {pattern:?}, which is not one glob from the project's root"));
        }
        patterns.push(pattern);
    }
    Ok(patterns)
}

/// Whether the patterns cover `file`, a clean path from the project's root. None cover everything.
pub fn covers(patterns: &[String], file: &str) -> bool {
    let matches = |globs: Gitignore| globs.matched_path_or_any_parents(file, false).is_ignore();
    let in_scope = patterns.is_empty() || matcher(patterns).is_some_and(matches);
    let named = || {
        let naming = patterns.iter().filter(|pattern| configures_the_gate(pattern));
        matcher(&naming.collect::<Vec<_>>()).is_some_and(matches)
    };
    in_scope && (!configures_the_gate(file) || named())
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

fn matcher(patterns: &[impl AsRef<str>]) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for pattern in patterns {
        let pattern = pattern.as_ref().replace('#', "\\#");
        // Web frameworks name folders `[id]`, so brackets also stand for themselves.
        if pattern.contains('[') {
            builder.add_line(None, &pattern.replace('[', "\\[")).ok()?;
        }
        let added = builder.add_line(None, &pattern).is_ok();
        (added || pattern.contains('[')).then_some(())?;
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
        ] {
            assert_eq!(covers(&checked_patterns(patterns).unwrap(), file), covered, "{patterns:?} {file}");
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
