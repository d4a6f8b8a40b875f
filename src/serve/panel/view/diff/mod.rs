//! A change, shown by file. What does not fit a page is linked to, never dropped.

pub mod compare;
pub mod embedded;
mod file;
mod interdiff;
mod lines;
mod syntax;
#[cfg(test)]
mod tests;
mod words;

use askama::Template;

pub use file::{Counts, FileDiff};
pub use lines::RenderBudget;

use super::text::Escaped;

/// A longer file starts folded.
const LONG_FILE_ROWS: usize = 1_000;
const LONG_FILE_BYTES: usize = 200_000;

#[derive(Template)]
#[template(path = "diff.html")]
pub struct DiffView<'a> {
    /// Keeps the ids of two diffs on one page apart.
    name: &'a str,
    files: Vec<(&'a FileDiff<'a>, Excerpt)>,
    /// In HTML.
    scope_changes: Vec<String>,
}

/// Some rows of a file, and the way to the rest.
#[derive(Template)]
#[template(path = "diff_excerpt.html")]
pub struct Excerpt {
    html: String,
    rest: Option<MoreLink>,
}

struct MoreLink {
    url: String,
    rows: usize,
    reason: &'static str,
}

impl<'a> DiffView<'a> {
    /// `url` serves the excerpts of these files.
    pub fn new(name: &'a str, url: &str, files: &'a [FileDiff<'a>]) -> Self {
        let mut budget = RenderBudget::PAGE;
        let excerpt = |(index, file): (usize, &'a FileDiff<'a>)| {
            let url = format!("{url}?file={index}");
            let excerpt = if file.is_generated() {
                Excerpt::folded(file, &url, 0, "A generated file.")
            } else if file.row_count() > LONG_FILE_ROWS || file.byte_count() > LONG_FILE_BYTES {
                Excerpt::folded(file, &url, 0, "A long file.")
            } else {
                Excerpt::new(file, &url, 0, &mut budget)
            };
            (file, excerpt)
        };
        Self { name, files: files.iter().enumerate().map(excerpt).collect(), scope_changes: Vec::new() }
    }

    pub fn after(self, scope_changes: &[impl Template]) -> Self {
        Self { scope_changes: scope_changes.iter().map(ToString::to_string).collect(), ..self }
    }

    fn counts(&self) -> Counts {
        let files = || self.files.iter().map(|(file, _)| file);
        Counts { added: files().map(|file| file.added).sum(), removed: files().map(|file| file.removed).sum() }
    }
}

impl Excerpt {
    pub fn new(file: &FileDiff, url: &str, from: usize, budget: &mut RenderBudget) -> Self {
        let mut html = String::new();
        let written = lines::write(&mut html, file, from, budget);
        Self { html, ..Self::folded(file, url, from + written, "The page is full.") }
    }

    fn folded(file: &FileDiff, url: &str, from: usize, reason: &'static str) -> Self {
        let rows = file.row_count().saturating_sub(from);
        Self {
            html: String::new(),
            rest: (rows > 0).then(|| MoreLink { url: format!("{url}&from={from}"), rows, reason }),
        }
    }
}
