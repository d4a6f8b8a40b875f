//! One file of a change, whatever it was read from.

use std::borrow::Cow;
use std::ops::Range;

use askama::Template;

use crate::domain::patch::{FilePatch, FileStatus, Hunk, Line, LineKind, Mode};

const LOCK_FILES: [&str; 4] = ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum"];
const GENERATED_ENDINGS: [&str; 7] = [".lock", ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py"];

pub struct FileDiff<'a> {
    pub name: String,
    /// What its lines do not show: a rename, a mode, binary content.
    pub notes: Vec<String>,
    pub added: usize,
    pub removed: usize,
    /// Of a file of the patch under review. It stays marked as viewed for as long as this stays the same.
    pub digest: Option<[u8; 32]>,
    /// Where two patches are compared: the lines on the right that the later one shows too, and so take comments.
    pub(super) commentable: Vec<Range<usize>>,
    /// The numbers on the left count the lines that the earlier of two patches made.
    pub(super) is_interdiff: bool,
    body: Body<'a>,
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<span class="counts"><span>+{{ added }}</span> <span>−{{ removed }}</span></span>"#
)]
pub struct Counts {
    pub added: usize,
    pub removed: usize,
}

enum Body<'a> {
    /// Split into rows only as far as they are shown: a patch may have millions.
    Hunks(&'a [Hunk<'a>]),
    Rows(Vec<Row<'a>>),
}

#[derive(Clone)]
pub enum Row<'a> {
    Heading(Cow<'a, str>),
    Line(Line<'a>),
}

impl<'a> FileDiff<'a> {
    pub fn of_patch(file: &'a FilePatch<'a>) -> Self {
        let FilePatch { added, removed, .. } = *file;
        Self { added, removed, body: Body::Hunks(&file.hunks), ..Self::of_rows(&file.name, notes(file), Vec::new()) }
    }

    pub(super) fn of_rows(name: &str, notes: Vec<String>, rows: Vec<Row<'a>>) -> Self {
        let count = |kind| rows.iter().filter(|row| row.kind() == Some(kind)).count();
        let (added, removed) = (count(LineKind::Added), count(LineKind::Removed));
        let (name, body) = (name.to_owned(), Body::Rows(rows));
        Self { name, notes, added, removed, digest: None, commentable: Vec::new(), is_interdiff: false, body }
    }

    pub(super) fn rows(&self) -> Box<dyn Iterator<Item = Row<'a>> + '_> {
        match &self.body {
            Body::Rows(rows) => Box::new(rows.iter().cloned()),
            Body::Hunks(hunks) => {
                Box::new(hunks.iter().flat_map(|hunk| {
                    [Row::Heading(heading(hunk).into())].into_iter().chain(hunk.lines().map(Row::Line))
                }))
            }
        }
    }

    pub(super) fn row_count(&self) -> usize {
        match &self.body {
            Body::Rows(rows) => rows.len(),
            Body::Hunks(hunks) => hunks.iter().map(|hunk| 1 + hunk.old_count).sum::<usize>() + self.added,
        }
    }

    pub(super) fn byte_count(&self) -> usize {
        self.rows().map(|row| row.text().len()).sum()
    }

    pub(super) fn counts(&self) -> Counts {
        Counts { added: self.added, removed: self.removed }
    }

    pub(super) fn is_generated(&self) -> bool {
        let base = self.name.rsplit('/').next().unwrap_or_default();
        LOCK_FILES.contains(&base) || GENERATED_ENDINGS.iter().any(|ending| base.ends_with(ending))
    }
}

impl Row<'_> {
    pub fn kind(&self) -> Option<LineKind> {
        match self {
            Self::Heading(_) => None,
            Self::Line(Line { kind, .. }) => Some(*kind),
        }
    }

    pub fn text(&self) -> &[u8] {
        match self {
            Self::Heading(text) => text.as_bytes(),
            Self::Line(line) => line.text,
        }
    }
}

fn heading(hunk: &Hunk) -> String {
    format!("{} {}", hunk.header(), String::from_utf8_lossy(hunk.heading).trim_end())
}

fn notes(file: &FilePatch) -> Vec<String> {
    let kind = match file.kind {
        FileStatus::Added => Some("new file".to_owned()),
        FileStatus::Deleted => Some("deleted".to_owned()),
        FileStatus::Renamed => Some(format!("renamed from {}", file.old_name)),
        FileStatus::Copied => Some(format!("copied from {}", file.old_name)),
        FileStatus::Modified => None,
    };
    let mode = match (file.mode_change(), file.new_mode.or(file.old_mode)) {
        (Some((old, new)), _) => Some(mode_change_note(old, new)),
        (None, Some(Mode::Regular) | None) => None,
        (None, Some(mode)) => Some(mode_name(mode).to_owned()),
    };
    let binary = file.binary.map(|_| "binary: its content cannot be shown".to_owned());
    [kind, mode, binary].into_iter().flatten().collect()
}

pub(super) fn mode_change_note(old: Mode, new: Mode) -> String {
    format!("mode {old} → {new} ({})", mode_name(new))
}

fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Regular => "not executable",
        Mode::Executable => "executable",
        Mode::Symlink => "symbolic link",
        Mode::Submodule => "submodule",
    }
}
