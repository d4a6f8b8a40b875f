//! From a pattern as an agent writes it to the globs that it stands for.

use super::file::fold;
use super::glob::Glob;
use crate::domain::text::find_invisible;

/// An agent that starts a path like this means the machine's root, not the project's.
#[rustfmt::skip]
const ABSOLUTE: [&str; 14] = [
    "~/", "/home/", "/root/", "/Users/", "/workspace/", "/workspaces/", "/mnt/", "/opt/", "/srv/", "/Volumes/",
    "/tmp/", "/private/tmp/", "/private/var/", "/var/folders/",
];
const MAX_EXPANSIONS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PatternError {
    Absolute,
    Unclear,
    TooLarge,
}

/// The pattern as it is stored and shown: with `/`, and without `.` and doubled slashes.
pub fn normalize(given: &str) -> Result<String, PatternError> {
    // Brackets need no escape here, and any other backslash is a Windows separator.
    let pattern = if given.contains('/') { given.replace("\\[", "[") } else { given.to_owned() };
    let pattern = pattern.replace("\\]", "]").replace('\\', "/");
    let (negation, glob) = pattern.split_at(usize::from(pattern.starts_with('!')));
    let glob = glob.trim_start();
    if ABSOLUTE.iter().any(|start| glob.starts_with(start)) || glob.get(1..3) == Some(":/") {
        return Err(PatternError::Absolute);
    }
    if glob.is_empty() || given.contains("\\#") {
        return Err(PatternError::Unclear);
    }
    let is_name = |part: &&str| !matches!(*part, "" | ".");
    let parts: Vec<_> = glob.split('/').collect();
    let names: Vec<_> = parts.iter().copied().filter(is_name).collect();
    let slash = |end: Option<&&str>| if end.is_some_and(is_name) { "" } else { "/" };
    let glob = if names.is_empty() {
        "**".into()
    } else {
        [slash(parts.first()), &names.join("/"), slash(parts.last())].concat()
    };
    Ok([negation, &glob].concat())
}

pub fn inclusions(pattern: &str, bytes_left: &mut usize) -> Result<Vec<Glob>, PatternError> {
    let expansions = expand_braces(pattern, false, bytes_left)?;
    Ok(expansions.iter().map(|expansion| Glob::inclusion(expansion, is_anchored(pattern))).collect())
}

pub fn exclusions(pattern: &str, bytes_left: &mut usize) -> Result<Vec<Glob>, PatternError> {
    // Read as a name, a typo or another tool's syntax would exclude nothing.
    let is_balanced = |open, close| pattern.matches(open).count() == pattern.matches(close).count();
    let is_list = pattern.contains('|') || (pattern.contains(',') && !pattern.contains(['{', '[']));
    let has_range = pattern.split('{').skip(1).any(|rest| rest.split('}').next().is_some_and(|set| set.contains("..")));
    if is_list || has_range || pattern.contains("[:") || !is_balanced('{', '}') || !is_balanced('[', ']') {
        return Err(PatternError::Unclear);
    }
    let mut expansions = expand_braces(pattern, true, bytes_left)?;
    let folded = expansions.iter().map(|expansion| fold(expansion)).filter(|folded| !expansions.contains(folded));
    expansions.extend(folded.collect::<Vec<_>>());
    Ok(expansions.iter().map(|expansion| Glob::exclusion(expansion, is_anchored(expansion))).collect())
}

/// The path that a pattern spells out, as git would name it.
pub fn without_anchor(pattern: &str) -> &str {
    pattern.trim_start_matches("./").trim_start_matches('/')
}

fn is_anchored(pattern: &str) -> bool {
    pattern.trim_end_matches('/').contains('/')
}

/// Each choice that its braces offer, and the pattern itself, since frameworks name folders `{{name}}`.
fn expand_braces(pattern: &str, expands_single: bool, bytes_left: &mut usize) -> Result<Vec<String>, PatternError> {
    let is_list = pattern.contains(['\n', '\t']) || pattern.contains(", ") || pattern.contains(" !");
    if is_list || pattern.starts_with(['!', '"', '\'', '`']) || find_invisible(pattern).is_some() {
        return Err(PatternError::Unclear);
    }
    let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(text) = pending.pop() {
        match first_alternation(&text, expands_single) {
            Some((before, choices, after)) => pending.extend(choices.iter().map(|one| [before, one, after].concat())),
            None => done.push(text),
        }
        if done.len() + pending.len() > MAX_EXPANSIONS {
            return Err(PatternError::TooLarge);
        }
    }
    done.extend(pattern.contains('{').then(|| pattern.to_owned()));
    *bytes_left = bytes_left.checked_sub(done.iter().map(String::len).sum()).ok_or(PatternError::TooLarge)?;

    let is_clear = |expansion: &String| {
        let mut names = expansion.split('/').filter(|name| !matches!(*name, "" | ".")).peekable();
        names.peek().is_some() && names.all(|name| name != ".." && name.trim() == name)
    };
    if done.iter().all(is_clear) { Ok(done) } else { Err(PatternError::Unclear) }
}

/// The first braces to close that offer a choice, with the text on either side.
fn first_alternation(text: &str, expands_single: bool) -> Option<(&str, Vec<&str>, &str)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (at, byte) in text.bytes().enumerate() {
        match (byte, open.last_mut()) {
            (b'{', _) => open.push(vec![at]),
            (b',', Some(marks)) => marks.push(at),
            (b'}', Some(marks)) if marks.len() > 1 || expands_single => {
                marks.push(at);
                let choices = marks.windows(2).map(|pair| &text[pair[0] + 1..pair[1]]).collect();
                return Some((&text[..marks[0]], choices, &text[at + 1..]));
            }
            (b'}', _) => drop(open.pop()),
            _ => {}
        }
    }
    None
}
