//! What voters say.

use std::collections::HashMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::patch::{Hunk, Patch};
use super::{Actor, Choice, Refusal, Time, ValueError, text};

const QUOTED_CHARACTERS: usize = 200;

/// One that comes with no ballot: a question, a remark on a part of the patch, or the proposer's reply.
#[derive(Debug, Clone, Serialize)]
pub struct Comment {
    pub id: i64,
    pub author: Actor,
    pub text: String,
    pub place: Option<Place>,
    pub at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edited_at: Option<Time>,
    /// The ballot that it was the reason for, until its author changed or retracted that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier_vote: Option<Choice>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewComment {
    pub text: String,
    pub place: Option<Place>,
}

/// What an author changes of their own words on a proposal.
#[derive(Debug, Clone)]
pub struct CommentEdit {
    /// `None` is the reason on their ballot.
    pub comment_id: Option<i64>,
    /// `None` deletes it.
    pub text: Option<String>,
    /// What the form showed when the edit began, so that words from another window are not overwritten unseen.
    pub seen: Option<String>,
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
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr,
)]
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

    /// When a voter last wrote it, if the proposer may have to answer it. An approval's reason can wait for the verdict.
    pub fn remark_time(&self) -> Option<Time> {
        (!self.is_reply() && self.earlier_vote != Some(Choice::Approve)).then(|| self.edited_at.unwrap_or(self.at))
    }
}

impl Place {
    /// In their order, in one pass over each file. Refuses a place that the patch does not show.
    pub fn find_all(patch: &Patch, wanted: &[(&str, Option<(Side, i32)>)]) -> Result<Vec<Self>, Refusal> {
        let names: HashMap<_, _> =
            patch.files.iter().rev().flat_map(|file| file.names().map(|name| (name, &*file.name))).collect();
        let name_of = |given: &str| {
            let name = names.get(given).or_else(|| names.get(given.trim().trim_start_matches("./")));
            name.copied().ok_or(ValueError::Expected("a file of this proposal's patch").in_field("path"))
        };
        let mut quotes = HashMap::<_, HashMap<_, Option<&[u8]>>>::new();
        for (given, line) in wanted {
            quotes.entry(name_of(given)?).or_default().extend(line.map(|line| (line, None)));
        }
        for file in &patch.files {
            let Some(quotes) = quotes.get_mut(&*file.name).filter(|quotes| !quotes.is_empty()) else { continue };
            for line in file.hunks.iter().flat_map(Hunk::lines) {
                for (side, number) in [(Side::Old, line.old_number), (Side::New, line.new_number)] {
                    let quote = number.and_then(|number| quotes.get_mut(&(side, number.try_into().ok()?)));
                    if let Some(quote) = quote {
                        *quote = Some(line.text);
                    }
                }
            }
        }
        let place = |&(given, line): &(&str, Option<(Side, i32)>)| {
            let name = name_of(given)?;
            let Some((side, number)) = line else { return Ok(Self { path: name.to_owned(), line: None }) };
            let found = quotes[name][&(side, number)];
            let found =
                found.ok_or(ValueError::Expected("a line that the patch shows of that file").in_field("line"))?;
            let start = String::from_utf8_lossy(&found[..found.len().min(4 * (QUOTED_CHARACTERS + 1))]);
            // The database's text holds no NUL.
            let text = text::clip(&start, QUOTED_CHARACTERS).replace('\0', "␀");
            Ok(Self { path: name.to_owned(), line: Some(QuotedLine { side, number, text }) })
        };
        wanted.iter().map(place).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_quotes_the_line_on_its_own_side_of_its_own_file() {
        let file = |name, hunk| format!("diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n{hunk}");
        let text = file("a", "@@ -1 +1 @@\n-x\n+y\n") + &file("b", "@@ -1,2 +1,2 @@\n-old\n+new\n same\n");
        let patch = Patch::parse(text.as_bytes()).unwrap();
        let found = |path, side, number| {
            let place = Place::find_all(&patch, &[(path, Some((side, number)))]).ok()?.pop()?;
            Some(format!("{place}: {}", place.line.as_ref()?.text))
        };
        assert_eq!(found(" ./b", Side::New, 1).unwrap(), "b:1: new");
        assert_eq!(found("b", Side::Old, 1).unwrap(), "b:1 (before the change): old");
        assert_eq!([found("a", Side::New, 2), found("c", Side::New, 1)], [None, None]);
    }
}
