//! Text and times as HTML.

use std::fmt;
use std::ops::Range;

use askama::filters::{Escaper, Html, HtmlSafe};
use chrono::SecondsFormat;

use crate::domain::Time;
use crate::domain::text::find_invisible;

const MAX_BLANKS: usize = 200;

/// Somebody's words: inert, and with a mark for each character that the agent would read unseen.
pub struct Escaped<T>(pub T);

impl<T: AsRef<str>> HtmlSafe for Escaped<T> {}

impl<T: AsRef<str>> fmt::Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0.as_ref();
        while let Some(Range { start, end }) = find_invisible(rest) {
            Html.write_escaped_str(&mut *f, &rest[..start])?;
            f.write_str(r#"<mark class="unseen" dir="ltr" title="Invisible characters, which the agent reads">"#)?;
            spell(f, &rest[start..end])?;
            f.write_str("</mark>")?;
            rest = &rest[end..];
        }
        Html.write_escaped_str(f, rest)
    }
}

/// Tag characters mirror ASCII, and a model reads them as such, so the mark does too.
fn spell(f: &mut fmt::Formatter<'_>, unseen: &str) -> fmt::Result {
    let mut was_tag = false;
    for (index, code) in unseen.chars().map(u32::from).enumerate() {
        let letter = code.checked_sub(0xE0000).filter(|code| (0x20..0x7F).contains(code)).and_then(char::from_u32);
        if !was_tag || letter.is_none() {
            let (gap, lead) = (if index > 0 { " " } else { "" }, if letter.is_some() { " hidden text: " } else { "" });
            write!(f, "{gap}U+{code:04X}{lead}")?;
        }
        was_tag = letter.is_some();
        letter.iter().try_for_each(|letter| Html.write_escaped_char(&mut *f, *letter))?;
    }
    Ok(())
}

/// Like [`Escaped`], but a long blank stretch is named, since it could push what follows out of sight.
pub struct Prose<T>(pub T);

impl<T: AsRef<str>> HtmlSafe for Prose<T> {}

impl<T: AsRef<str>> fmt::Display for Prose<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (text, mut done, mut end) = (self.0.as_ref(), 0, 0);
        // Most text is one short line, which has no room for such a stretch.
        if text.len() <= MAX_BLANKS && !text.contains('\n') {
            return Escaped(text).fmt(f);
        }
        while let Some(start) = text[end..].find(is_blank).map(|at| end + at) {
            end = text[start..].find(|next| !is_blank(next)).map_or(text.len(), |length| start + length);
            let (lines, length) = (text[start..end].matches('\n').count(), text[start..end].chars().count());
            let gap = match lines {
                4.. => format!("{} blank lines", lines - 1),
                _ if length > MAX_BLANKS => format!("{length} blank characters"),
                _ => continue,
            };
            write!(f, "{}\n<span class=\"gap\">({gap})</span>\n", Escaped(&text[done..start]))?;
            done = end;
        }
        Escaped(&text[done..]).fmt(f)
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || matches!(
            character,
            '\u{AD}' | '\u{61C}' | '\u{180E}' | '\u{200C}'..='\u{200F}' | '\u{2800}' | '\u{FE0E}' | '\u{FE0F}'
        )
}

/// One of Voter's own sentences, in which a command stands between backticks.
pub struct Message<T>(pub T);

impl<T: AsRef<str>> HtmlSafe for Message<T> {}

impl<T: AsRef<str>> fmt::Display for Message<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.as_ref();
        // A backtick with no partner is somebody's text.
        if text.matches('`').count() % 2 == 1 {
            return Escaped(text).fmt(f);
        }
        text.split('`').map(Escaped).enumerate().try_for_each(|(index, part)| match index % 2 {
            0 => part.fmt(f),
            _ => write!(f, "<code>{part}</code>"),
        })
    }
}

/// In UTC, until the script puts it in the reader's terms.
pub struct Timestamp<T>(pub T);

impl<T: std::borrow::Borrow<Time>> HtmlSafe for Timestamp<T> {}

impl<T: std::borrow::Borrow<Time>> fmt::Display for Timestamp<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stamp = self.0.borrow().to_rfc3339_opts(SecondsFormat::Secs, true);
        let (date, clock) = stamp.split_once('T').ok_or(fmt::Error)?;
        write!(f, r#"<time datetime="{stamp}">{date} {} UTC</time>"#, &clock[..5])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_words_are_spelled_out_and_stay_inert() {
        let tags: String = "<b>".chars().filter_map(|c| char::from_u32(0xE0000 + u32::from(c))).collect();
        let html = Escaped(format!("a\u{202E}{tags}&")).to_string();
        assert!(html.starts_with("a<mark "), "{html}");
        assert!(html.ends_with(">U+202E U+E003C hidden text: &#60;b&#62;</mark>&#38;"), "{html}");
    }

    #[test]
    fn blank_space_cannot_push_text_out_of_sight() {
        assert_eq!(Prose("a\n\n\n  b").to_string(), "a\n\n\n  b");
        for (blank, gap) in
            [("\n", "299 blank lines"), ("\u{2800}\n", "299 blank lines"), ("\u{A0}", "300 blank characters")]
        {
            let html = Prose(format!("a{}<", blank.repeat(300))).to_string();
            assert_eq!(html, format!("a\n<span class=\"gap\">({gap})</span>\n&#60;"));
        }
    }
}
