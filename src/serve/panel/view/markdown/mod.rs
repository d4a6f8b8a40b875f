//! People's and agents' words as Markdown. The agent reads the source, so whatever a rendering would hide is shown
//! too: addresses, definitions, surplus cells, and marks that are more likely code. HTML stays text, and nothing is loaded.

mod inline;
#[cfg(test)]
mod tests;
mod writer;

use std::fmt;

use askama::filters::HtmlSafe;

use super::diff::RenderBudget;
use super::diff::embedded::{self, Chunk};
use super::text::Prose;
use crate::domain::text;
use writer::Writer;

/// Longer than a row of any list.
const SHORT_TITLE: usize = 200;

pub struct Markdown<'a>(pub &'a str, pub RenderBudget);

/// The first line of a text, with no blocks and no links, so that it can stand in a link itself.
pub struct Title<'a>(std::borrow::Cow<'a, str>);

impl HtmlSafe for Markdown<'_> {}
impl HtmlSafe for Title<'_> {}

impl fmt::Display for Markdown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut writer = Writer::new(self.1, false);
        for chunk in embedded::split(self.0) {
            match chunk {
                Chunk::Diff(diff) => writer.diff(diff)?,
                Chunk::Prose(prose) => writer.markdown(prose)?,
            }
        }
        f.write_str(&writer.html)
    }
}

impl<'a> Title<'a> {
    pub fn of(text: &'a str) -> Self {
        Self(text.trim_start().lines().next().unwrap_or("(blank)").trim_end().into())
    }

    pub fn short(text: &'a str) -> Self {
        Self(text::clip(text.trim_start().lines().next().unwrap_or("(blank)").trim_end(), SHORT_TITLE))
    }

    /// What follows the title. Where the first line opens a block, that is all of the text.
    pub fn rest(text: &'a str) -> Option<&'a str> {
        let (first, rest) = text.trim().split_once('\n')?;
        let (second, below) = rest.split_once('\n').unwrap_or((rest, ""));
        if second.trim_end().len() >= 3 && second.trim_end().chars().all(|mark| "=-".contains(mark)) {
            return Some(below).filter(|below| !below.is_empty());
        }
        let opens_block = ["```", "~~~", "|", "- ", "* ", "1. ", "@@", "diff --", "--- "];
        Some(if opens_block.iter().any(|mark| first.starts_with(mark)) { text } else { rest })
    }

    /// It is a paragraph, and would shout if it were set as a heading.
    pub fn is_long(&self) -> bool {
        self.0.len() > 140
    }
}

impl fmt::Display for Title<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A board draws dozens for each vote, and most have no marks.
        if !self.0.bytes().any(|byte| matches!(byte, b'*' | b'_' | b'`' | b'[' | b'<' | b'~' | b'\\' | b'#')) {
            return Prose(&self.0).fmt(f);
        }
        let mut writer = Writer::new(RenderBudget::CARD, true);
        writer.markdown(&self.0)?;
        f.write_str(&writer.html)
    }
}
