//! A diff as an agent writes it into its text: perhaps with no header, and with counts that are wrong.
//! Nothing is applied from it, so it is only laid out. Every line of it becomes a row.

use std::fmt::{self, Write};

use super::file::{FileDiff, Row};
use super::lines::{self, RenderBudget};
use crate::domain::patch::{Hunk, Line, LineKind};
use crate::serve::panel::view::text::{Escaped, Prose};

const LISTED_FILES: usize = 100;
const HEADERS: [&str; 12] = [
    "index ",
    "old mode ",
    "new mode ",
    "new file ",
    "deleted file ",
    "similarity ",
    "dissimilarity ",
    "rename ",
    "copy ",
    "Binary files ",
    "@@",
    "\\",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Chunk<'a> {
    Prose(&'a str),
    Diff(&'a str),
}

/// Cuts a text where a diff begins or ends outside a code fence.
pub fn split(text: &str) -> Vec<Chunk<'_>> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let (mut parts, mut start, mut offset) = (Vec::new(), 0, 0);
    let (mut in_diff, mut in_fence) = (is_bare_diff(&lines), false);
    // The old and new lines that the hunk has yet to give, if it says.
    let mut left = None;
    let part = |text, in_diff| if in_diff { Chunk::Diff(text) } else { Chunk::Prose(text) };
    for (at, line) in lines.iter().enumerate() {
        let opens = starts_diff(&lines[at..]);
        let continues = in_diff
            && if left == Some([0, 0]) {
                line.starts_with('\\')
                    || (line.trim().is_empty() && (at + 1 == lines.len() || starts_diff(&lines[at + 1..])))
            } else {
                (line.starts_with(['+', '-', ' ', '\n', '\r']) || is_header(line)) && !starts_list(&lines[at..])
            };
        left = if opens {
            hunk_header(line).map(|hunk| [hunk.old_count, hunk.new_count])
        } else {
            left.map(|left| count_down(left, line))
        };
        let belongs_to_diff = continues || (opens && !in_fence);
        in_fence ^= !belongs_to_diff && ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        if belongs_to_diff != in_diff && offset > start {
            parts.push(part(&text[start..offset], in_diff));
            start = offset;
        }
        (in_diff, offset) = (belongs_to_diff, offset + line.len());
    }
    parts.push(part(&text[start..], in_diff));
    parts
}

fn starts_diff(lines: &[&str]) -> bool {
    starts_file(lines) || lines[0].starts_with("@@")
}

/// An empty line, then bullets that no added line answers. This ends a diff whose counts are missing or too high.
fn starts_list(lines: &[&str]) -> bool {
    let is_empty = |line: &str| line.starts_with(['\n', '\r']);
    let is_bullet = |line: &str| line.strip_prefix("- ").is_some_and(|text| !text.starts_with(char::is_whitespace));
    matches!(lines, [gap, first, ..] if is_empty(gap) && is_bullet(first))
        && !lines[1..].iter().take_while(|line| !is_empty(line)).any(|line| line.starts_with('+'))
}

fn hunk_header(line: &str) -> Option<Hunk<'_>> {
    Hunk::from_header(line.trim_end().as_bytes())
}

fn count_down([old, new]: [usize; 2], line: &str) -> [usize; 2] {
    let is_not = |sign| usize::from(!line.starts_with([sign, '\\']));
    [old.saturating_sub(is_not('+')), new.saturating_sub(is_not('-'))]
}

/// A list's dashes are no removals: it takes an added line that is no bullet, and no "+1".
fn is_bare_diff(lines: &[&str]) -> bool {
    let is_a_vote =
        |line: &&str| line.get(1..).is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
    lines.len() > 1
        && !lines.first().is_some_and(is_a_vote)
        && lines.iter().all(|line| line.starts_with(['+', '-', ' ', '\n', '\r']))
        && lines.iter().any(|line| line.starts_with('+'))
        && lines.iter().any(|line| line.starts_with(['+', '-']) && !line[1..].starts_with(' '))
}

/// Alone, `--- x` is the removal of `-- x`.
fn starts_file(lines: &[&str]) -> bool {
    lines[0].starts_with("diff --")
        || matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

fn is_header(line: &str) -> bool {
    HEADERS.iter().any(|header| line.starts_with(header))
}

/// What the budget does not cover is still shown, as plain text.
pub fn write(html: &mut String, text: &str, budget: &mut RenderBudget) -> fmt::Result {
    let source: Vec<_> = text.trim_end_matches('\n').split('\n').collect();
    let mut done = 0;
    let files = files(&source);
    if files.len() > 1 {
        html.push_str(r#"<div class="files"><ul>"#);
        for file in files.iter().filter(|file| !file.name.is_empty()).take(LISTED_FILES) {
            write!(html, "<li><bdi>{}</bdi> {}</li>", Escaped(&file.name), file.counts())?;
        }
        if files.len() > LISTED_FILES {
            write!(html, "<li>and {} more</li>", files.len() - LISTED_FILES)?;
        }
        html.push_str("</ul></div>");
    }
    for file in files {
        let mut rows = String::new();
        let written = lines::write(&mut rows, &file, 0, budget);
        done += written;
        if written == 0 {
            break;
        }
        html.push_str(r#"<div class="file">"#);
        if !file.name.is_empty() {
            write!(html, r#"<p class="title"><bdi>{}</bdi> {}</p>"#, Escaped(&file.name), file.counts())?;
        }
        write!(html, r#"<div class="lines">{rows}</div></div>"#)?;
    }
    if done < source.len() {
        write!(html, "<pre>{}</pre>", Prose(source[done..].join("\n")))?;
    }
    Ok(())
}

fn files<'a>(source: &[&'a str]) -> Vec<FileDiff<'a>> {
    let (mut files, mut rows, mut name) = (Vec::new(), Vec::<Row>::new(), "");
    let (mut old, mut new, mut has_lines) = (None, None, false);
    for (at, &line) in source.iter().enumerate() {
        let opens = starts_file(&source[at..]);
        if opens && !rows.is_empty() && (line.starts_with("diff") || has_lines) {
            files.push(FileDiff::of_rows(name, Vec::new(), std::mem::take(&mut rows)));
            (old, new, has_lines) = (None, None, false);
        }
        if opens || (at > 0 && line.starts_with("+++ ") && source[at - 1].starts_with("--- ")) {
            name = name_in(line).unwrap_or(name);
        } else if line.starts_with("@@") {
            (old, new) = hunk_header(line).map(|hunk| (hunk.old_start.., hunk.new_start..)).unzip();
        } else if !is_header(line) {
            let (kind, text) = LineKind::split(line.as_bytes()).unwrap_or((LineKind::Context, line.as_bytes()));
            let old_number = old.as_mut().filter(|_| kind != LineKind::Added).and_then(Iterator::next);
            let new_number = new.as_mut().filter(|_| kind != LineKind::Removed).and_then(Iterator::next);
            rows.push(Row::Line(Line { kind, old_number, new_number, text, no_newline: false }));
            has_lines = true;
            continue;
        }
        rows.push(Row::Heading(line.into()));
    }
    files.push(FileDiff::of_rows(name, Vec::new(), rows));
    files
}

fn name_in(header: &str) -> Option<&str> {
    let name = if header.starts_with("diff") { header.rsplit(' ').next()? } else { header[4..].split('\t').next()? };
    Some(name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name)).filter(|name| *name != "/dev/null")
}
