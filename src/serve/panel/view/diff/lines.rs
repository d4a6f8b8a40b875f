//! The rows of a diff as HTML.

use std::fmt::{self, Write};
use std::ops::Range;

use super::file::{FileDiff, Row};
use super::syntax::Syntax;
use super::words;
use crate::domain::patch::LineKind;
use crate::domain::text::escape_invisible;
use crate::serve::panel::view::text::Escaped;

/// A longer line gets no marks or colour, which could make its HTML a hundred times its size.
const MAX_MARKED_BYTES: usize = 5_000;

/// How much more a page may hold.
#[derive(Clone, Copy)]
pub struct RenderBudget {
    rows: usize,
    bytes: usize,
    /// Of comparing words.
    steps: usize,
}

impl RenderBudget {
    pub const PAGE: Self = Self { rows: 3_000, bytes: 2_000_000, steps: 10_000_000 };
    pub const CARD: Self = Self { rows: 150, bytes: 50_000, steps: 100_000 };
}

/// Writes rows from `from` on until the budget is spent, and returns how many.
pub fn write(html: &mut String, file: &FileDiff, from: usize, budget: &mut RenderBudget) -> usize {
    if budget.rows == 0 || budget.bytes == 0 {
        return 0;
    }
    let rows: Vec<_> = file.rows().skip(from).take(budget.rows).collect();
    let syntax = Syntax::of_file(&file.name);
    let mut written = 0;
    for (row, changed) in rows.iter().zip(words::changed(&rows, &mut budget.steps)) {
        let length = html.len();
        write_row(html, row, &changed, syntax).expect("a string takes any text");
        written += 1;
        budget.rows -= 1;
        budget.bytes = budget.bytes.saturating_sub(html.len() - length);
        if budget.bytes == 0 {
            break;
        }
    }
    written
}

fn write_row(html: &mut String, row: &Row, changed: &[Range<usize>], syntax: Option<&Syntax>) -> fmt::Result {
    let line = match row {
        Row::Heading(text) => {
            html.push_str(r#"<div class="hunk">"#);
            write_text(html, text.as_bytes(), &[], None)?;
            return html.write_str("</div>");
        }
        Row::Line(line) => line,
    };
    let (class, tag, sign) = match line.kind {
        LineKind::Context => ("line", "span", ' '),
        LineKind::Added => ("line added", "ins", '+'),
        LineKind::Removed => ("line removed", "del", '-'),
    };
    write!(html, r#"<div class="{class}">"#)?;
    for number in [line.old_number, line.new_number] {
        match number {
            Some(number) => write!(html, "<i>{number}</i>")?,
            None => html.push_str("<i></i>"),
        }
    }
    write!(html, "<{tag}><b>{sign}</b>")?;
    write_text(html, line.text, changed, syntax)?;
    if line.no_newline {
        html.push_str(r#"<span class="eol">no newline at end of file</span>"#);
    }
    write!(html, "</{tag}></div>")
}

fn write_text(html: &mut String, text: &[u8], changed: &[Range<usize>], syntax: Option<&Syntax>) -> fmt::Result {
    if text.len() > MAX_MARKED_BYTES {
        return text.utf8_chunks().try_for_each(|chunk| {
            let visible = escape_invisible(chunk.valid()).replace('\r', "[CR]");
            write!(html, "{}{}", Escaped(visible), chunk.invalid().escape_ascii())
        });
    }
    let tokens = syntax.map(|syntax| syntax.tokens(text)).unwrap_or_default();
    let ranges = changed.iter().chain(tokens.iter().map(|(range, _)| range));
    let mut cuts: Vec<_> = ranges.flat_map(|range| [range.start, range.end]).chain([0, text.len()]).collect();
    cuts.sort_unstable();
    cuts.dedup();

    let mut tokens = tokens.iter().peekable();
    for (&start, &end) in cuts.iter().zip(&cuts[1..]) {
        if changed.iter().any(|range| range.start == start) {
            html.push_str("<mark>");
        }
        while tokens.next_if(|(range, _)| range.end <= start).is_some() {}
        let class = tokens.peek().filter(|(range, _)| range.start <= start).map(|(_, class)| class);
        class.iter().try_for_each(|class| write!(html, r#"<span class="{class}">"#))?;
        write_characters(html, &text[start..end])?;
        html.extend(class.map(|_| "</span>"));
        if changed.iter().any(|range| range.end == end) {
            html.push_str("</mark>");
        }
    }
    Ok(())
}

fn write_characters(html: &mut String, text: &[u8]) -> fmt::Result {
    for chunk in text.utf8_chunks() {
        let mut rest = chunk.valid();
        while let Some((at, character)) = rest.char_indices().find(|(_, character)| is_invisible_in_code(*character)) {
            write!(html, "{}", Escaped(&rest[..at]))?;
            match character {
                '\r' => html.push_str(r#"<span class="eol">CR</span>"#),
                _ => write!(html, r#"<mark class="unseen">U+{:04X}</mark>"#, u32::from(character))?,
            }
            rest = &rest[at + character.len_utf8()..];
        }
        write!(html, "{}", Escaped(rest))?;
        for byte in chunk.invalid() {
            write!(html, r#"<mark class="unseen" title="A byte that is not UTF-8">0x{byte:02X}</mark>"#)?;
        }
    }
    Ok(())
}

/// Harmless in prose, so `Escaped` lets these pass. A compiler tells them from a space, or from nothing.
fn is_invisible_in_code(character: char) -> bool {
    matches!(character, '\r' | '\u{AD}' | '\u{61C}' | '\u{200C}'..='\u{200F}')
        || (character.is_whitespace() && !character.is_ascii())
}
