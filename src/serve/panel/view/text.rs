//! Text and times as HTML.

use std::fmt::{self, Write};
use std::ops::Range;

use askama::filters::{Escaper, Html, HtmlSafe};
use chrono::{Datelike, Timelike};

use crate::domain::Time;
use crate::domain::text::first_unseen;

/// Somebody's words: inert, and with a mark for each character that the agent would read unseen.
pub struct Shown<T>(pub T);

impl<T: AsRef<str>> HtmlSafe for Shown<T> {}

impl<T: AsRef<str>> fmt::Display for Shown<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0.as_ref();
        while let Some(Range { start, end }) = first_unseen(rest) {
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

/// A plan or a diff, with the lines of any diff in it coloured.
pub struct Details<'a>(pub &'a str);

impl HtmlSafe for Details<'_> {}

impl fmt::Display for Details<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.0.lines().collect();
        let starts = |at: usize, start: &str| lines.get(at).is_some_and(|line| line.starts_with(start));
        // Alone, `--- x` is the removal of `-- x`.
        let names_files = |at: usize| starts(at, "--- ") && starts(at.wrapping_add(1), "+++ ");
        let is_header =
            |at| starts(at, "diff --") || starts(at, "@@") || names_files(at) || names_files(at.wrapping_sub(1));
        let opens_diff = |at| is_header(at) || starts(at, "```diff");
        // A list's dashes are no removals: with no header, it takes an added line to make a diff.
        let mut in_diff = !(0..lines.len()).any(opens_diff) && lines.iter().any(|line| line.starts_with('+'));
        let mut in_hunk = false;
        for (at, line) in lines.iter().enumerate() {
            in_hunk = starts(at, "@@") || (in_hunk && in_diff);
            let is_prose = in_hunk && line.starts_with(char::is_alphabetic) && lines[at - 1].is_empty();
            in_diff = opens_diff(at) || (in_diff && !line.starts_with("```") && !is_prose);
            match line.chars().next().filter(|_| in_diff) {
                _ if is_header(at) => writeln!(f, r#"<span class="hunk">{}</span>"#, Shown(line))?,
                Some('+') => writeln!(f, "<ins>{}</ins>", Shown(line))?,
                Some('-') => writeln!(f, "<del>{}</del>", Shown(line))?,
                _ => writeln!(f, "{}", Shown(line))?,
            }
        }
        Ok(())
    }
}

/// In UTC, until the script puts it in the reader's terms.
pub struct Moment<T>(pub T);

impl<T: std::borrow::Borrow<Time>> HtmlSafe for Moment<T> {}

impl<T: std::borrow::Borrow<Time>> fmt::Display for Moment<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = self.0.borrow().naive_utc();
        let (mut date, mut clock) = (String::new(), String::new());
        write!(date, "{:04}-{:02}-{:02}", time.year(), time.month(), time.day())?;
        write!(clock, "{:02}:{:02}:{:02}", time.hour(), time.minute(), time.second())?;
        write!(f, r#"<time datetime="{date}T{clock}Z">{date} {clock} UTC</time>"#)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_words_are_spelled_out_and_stay_inert() {
        let tags: String = "<b>".chars().filter_map(|c| char::from_u32(0xE0000 + u32::from(c))).collect();
        let html = Shown(format!("a\u{202E}{tags}&")).to_string();
        assert!(html.starts_with("a<mark "), "{html}");
        assert!(html.ends_with(">U+202E U+E003C hidden text: &#60;b&#62;</mark>&#38;"), "{html}");
    }

    #[test]
    fn a_removed_comment_is_no_header_and_a_plan_after_a_diff_is_no_removal() {
        assert_eq!(
            Details("@@ -1 +0,0 @@\n--- keep\n\nThen:\n- test").to_string(),
            "<span class=\"hunk\">@@ -1 +0,0 @@</span>\n<del>--- keep</del>\n\nThen:\n- test\n"
        );
    }

    #[test]
    fn only_a_diff_is_coloured() {
        assert_eq!(Details("Plan:\n- one").to_string(), "Plan:\n- one\n");
        assert_eq!(Details("-old\n+new").to_string(), "<del>-old</del>\n<ins>+new</ins>\n");
        assert_eq!(
            Details("- plan\n```diff\n-old\n```\n- more").to_string(),
            "- plan\n```diff\n<del>-old</del>\n```\n- more\n"
        );
    }
}
