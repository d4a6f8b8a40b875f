//! What voters say.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::patch::{Hunk, Patch};
use super::{Actor, Flaw, Refusal, Time, text};

const QUOTED_CHARACTERS: usize = 200;

/// One that comes with no ballot: a question, a remark on a part of the patch, or the proposer's reply.
#[derive(Debug, Clone, Serialize)]
pub struct Comment {
    pub id: i64,
    pub author: Actor,
    pub text: String,
    pub place: Option<Place>,
    pub at: Time,
}

/// A file of a patch, or one line of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub line: Option<QuotedLine>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuotedLine {
    pub side: Side,
    pub number: i32,
    /// Only its beginning.
    pub text: String,
}

/// Whether a line is numbered as it was before the change, or as it is after.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Side {
    Old,
    New,
}

impl Comment {
    pub const MAX_PER_PROPOSAL: usize = 500;

    pub fn is_reply(&self) -> bool {
        self.author.principal.is_agent()
    }
}

impl Place {
    /// Refuses a place that the patch does not show.
    pub fn find(patch: &Patch, given: &str, line: Option<(Side, i32)>) -> Result<Self, Refusal> {
        let named = |wanted: &str| patch.files.iter().find(|file| file.names().any(|name| name == wanted));
        let file = named(given).or_else(|| named(given.trim().trim_start_matches("./")));
        let name = file.ok_or(Flaw::Expected("a file of this proposal's patch").in_field("path"))?.name.clone();
        let Some((side, number)) = line else { return Ok(Self { path: name, line: None }) };

        let hunks = patch.files.iter().filter(|file| file.name == name).flat_map(|file| &file.hunks);
        let found = hunks.flat_map(Hunk::lines).find(|line| {
            let own = if side == Side::Old { line.old_number } else { line.new_number };
            own.is_some_and(|own| usize::try_from(number) == Ok(own))
        });
        let found = found.ok_or(Flaw::Expected("a line that the patch shows of that file").in_field("line"))?;
        // The database's text holds no NUL.
        let text = text::clip(&String::from_utf8_lossy(found.text), QUOTED_CHARACTERS).replace('\0', "␀");
        Ok(Self { path: name, line: Some(QuotedLine { side, number, text }) })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.line {
            None => f.write_str(&self.path),
            Some(QuotedLine { side: Side::New, number, .. }) => write!(f, "{}:{number}", self.path),
            Some(QuotedLine { number, .. }) => write!(f, "{}:{number} (before the change)", self.path),
        }
    }
}

/// The comment that comes with a ballot.
#[derive(Debug, Clone)]
pub enum CommentEdit {
    Replace(Option<String>),
    /// From a form, which may be older than a comment that the same voter sent from elsewhere.
    Merge {
        typed: Option<String>,
        seen: Option<String>,
    },
}

impl CommentEdit {
    /// The ballot's comment afterwards. Nothing that the voter has not seen is erased, and a repeat changes nothing.
    pub fn apply(&self, stored: Option<&str>) -> Result<Option<String>, Refusal> {
        let (typed, seen) = match self {
            Self::Replace(comment) => return Ok(comment.clone()),
            Self::Merge { typed, seen } => (typed.as_deref(), seen.as_deref()),
        };
        let kept = match (stored, typed) {
            _ if stored.is_none() || stored == seen => typed,
            (Some(old), Some(new)) if typed != seen && !old.ends_with(&format!("\n\n{new}")) => {
                if !new.contains(old) {
                    return text::COMMENT.optional(Some(&format!("{old}\n\n{new}")));
                }
                typed
            }
            _ => stored,
        };
        Ok(kept.map(str::to_owned))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_quotes_the_line_on_its_own_side_of_its_own_file() {
        let file = |name, hunk| format!("diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n{hunk}");
        let text = file("a", "@@ -1 +1 @@\n-x\n+y\n") + &file("b", "@@ -1,2 +1,2 @@\n-old\n+new\n same\n");
        let patch = Patch::parse(text.as_bytes()).unwrap();
        let found = |path, side, number| {
            let place = Place::find(&patch, path, Some((side, number))).ok()?;
            Some(format!("{place}: {}", place.line.as_ref()?.text))
        };
        assert_eq!(found(" ./b", Side::New, 1).unwrap(), "b:1: new");
        assert_eq!(found("b", Side::Old, 1).unwrap(), "b:1 (before the change): old");
        assert_eq!([found("a", Side::New, 2), found("c", Side::New, 1)], [None, None]);
    }

    #[test]
    fn a_form_erases_only_what_it_showed() {
        let some = |text: &'static str| Some(text).filter(|text| !text.is_empty());
        for [stored, seen, typed, after] in [
            ["a", "a", "b", "b"],
            ["a", "a", "", ""],
            ["a", "", "", "a"],
            ["b", "a", "a", "b"],
            ["b", "a", "", "b"],
            ["", "a", "a", "a"],
            ["a", "", "b", "a\n\nb"],
            ["a", "", "a, and b", "a, and b"],
        ] {
            let edit = CommentEdit::Merge { typed: some(typed).map(Into::into), seen: some(seen).map(Into::into) };
            assert_eq!(edit.apply(some(stored)).unwrap().as_deref(), some(after), "{edit:?} on {stored:?}");
            assert_eq!(edit.apply(some(after)).unwrap().as_deref(), some(after), "{edit:?} repeated");
        }
    }
}
