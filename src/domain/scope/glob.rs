//! Matching one glob, straight from its text.

use super::file::{FilePath, GateFile, fold};

#[derive(Debug)]
pub struct Glob {
    /// Names between slashes. It matches a path that starts with them.
    text: Box<str>,
    is_exclusion: bool,
    pub gate_file: Option<GateFile>,
}

impl Glob {
    pub fn inclusion(pattern: &str, is_anchored: bool) -> Self {
        let gate_file = GateFile::of(fold(pattern).trim_end_matches('/'));
        Self { text: to_explicit(pattern, is_anchored), is_exclusion: false, gate_file }
    }

    pub fn exclusion(pattern: &str, is_anchored: bool) -> Self {
        // A link or a submodule may stand where the folder was.
        let named = pattern.trim_end_matches('/');
        let pattern = if named.ends_with(['*', '?']) { pattern } else { named };
        Self { text: to_explicit(pattern, is_anchored), is_exclusion: true, gate_file: None }
    }

    /// An exclusion also matches the file's other spellings.
    pub fn matches(&self, file: &FilePath) -> bool {
        self.matches_path(&file.path)
            || (self.is_exclusion && file.folded != file.path && self.matches_path(&file.folded))
    }

    /// Only the last `**` is ever tried again, so no pattern takes exponential time.
    fn matches_path(&self, path: &str) -> bool {
        let (mut parts, mut names) = (self.text.split('/'), path.split('/'));
        let mut retry = None;
        while let Some(part) = parts.next() {
            if part == "**" {
                retry = Some((parts.clone(), names.clone()));
            } else if !names.next().is_some_and(|name| self.matches_name(part, name)) {
                let Some((after, skipped)) = &mut retry else { return false };
                if skipped.next().is_none() {
                    return false;
                }
                (parts, names) = (after.clone(), skipped.clone());
            }
        }
        true
    }

    /// Frameworks name files `[id]` and `[id].tsx`, so brackets also stand for themselves.
    fn matches_name(&self, part: &str, name: &str) -> bool {
        let is_route = || part.starts_with('[') && (part.ends_with(']') || part.contains("]."));
        let may_have_class = || part.contains('[') && (self.is_exclusion || !is_route());
        wildcard(part, name, false) || (may_have_class() && wildcard(part, name, true))
    }

    /// Its text between slashes, with `*` for all that is not literal. A path between slashes that it matches holds
    /// each literal piece.
    pub fn literal_mask(&self) -> String {
        let name = |part: &str| match part.split_once('[') {
            Some((start, rest)) => format!("{start}*{}", rest.rsplit_once(']').map_or("", |(_, end)| end)),
            None => part.to_owned(),
        };
        format!("/{}/", self.text.split('/').map(name).collect::<Vec<_>>().join("/").replace('?', "*"))
    }

    /// A path that it matches, with each wildcard standing for itself.
    pub fn example(&self) -> String {
        self.text.split('/').filter(|part| *part != "**").collect::<Vec<_>>().join("/")
    }

    /// The names before its first wildcard, if it has both.
    pub fn folder(&self) -> Option<&str> {
        let plain = &self.text[..self.text.find(['*', '?'])?];
        plain.rsplit_once('/').map(|(folder, _)| folder)
    }

    pub fn weight(&self) -> usize {
        // Most of it is its share of a set's index.
        size_of::<Self>() * 12 + self.text.len()
    }
}

/// Spells out what gitignore leaves unsaid: where a match may start, and that a folder has something in it.
fn to_explicit(pattern: &str, is_anchored: bool) -> Box<str> {
    let names = pattern.split('/').filter(|name| !matches!(*name, "" | "."));
    let names = names.map(|name| if name.len() > 1 && name.bytes().all(|byte| byte == b'*') { "**" } else { name });
    let mut names: Vec<_> = (!is_anchored).then_some("**").into_iter().chain(names).collect();
    if names.last() == Some(&"**") {
        names.push("*");
    }
    if pattern.ends_with('/') {
        names.push("*");
    }
    names.dedup_by(|one, other| *one == "**" && *other == "**");
    names.join("/").into()
}

/// `*`, `?` and, if asked for, `[a-z]`, within one name.
fn wildcard(part: &str, name: &str, with_classes: bool) -> bool {
    let (mut wanted, mut given) = (part.chars(), name.chars());
    let mut retry = None;
    loop {
        let is_match = match wanted.next() {
            Some('*') => {
                retry = Some((wanted.clone(), given.clone()));
                continue;
            }
            Some(token) => given.next().is_some_and(|letter| {
                match (with_classes && token == '[').then(|| class(wanted.as_str(), letter)).flatten() {
                    Some((has_letter, rest)) => {
                        wanted = rest.chars();
                        has_letter
                    }
                    None => token == '?' || token == letter,
                }
            }),
            None if given.as_str().is_empty() => return true,
            None => false,
        };
        if !is_match {
            let Some((after, skipped)) = &mut retry else { return false };
            if skipped.next().is_none() {
                return false;
            }
            (wanted, given) = (after.clone(), skipped.clone());
        }
    }
}

/// Given the text after a `[`: whether the class has the letter, and the text after the class.
fn class(text: &str, letter: char) -> Option<(bool, &str)> {
    let body = text.strip_prefix(['!', '^']).unwrap_or(text);
    let (end, _) = body.char_indices().skip(1).find(|(_, member)| *member == ']')?;
    let (mut members, mut has_letter) = (body[..end].chars(), false);
    while let Some(first) = members.next() {
        let last = members.as_str().strip_prefix('-').and_then(|rest| rest.chars().next());
        if last.is_some() {
            members.nth(1);
        }
        has_letter |= letter == first || last.is_some_and(|last| (first..=last).contains(&letter));
    }
    Some((has_letter == (body.len() == text.len()), &body[end + 1..]))
}
