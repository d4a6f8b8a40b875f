//! Running text: its links, and which of its marks are no Markdown after all.

use std::fmt::{self, Write};
use std::ops::Range;

use linkify::{LinkFinder, LinkKind};

use crate::serve::panel::view::text::{Escaped, Prose};

/// Whether this emphasis or link is more likely part of a path, a glob or code, as in `pkg/__init__.py`, `2*3*4` or
/// `a[i](x)`. Its marks then stay.
pub fn looks_like_code(source: &str, range: Range<usize>) -> bool {
    const MARKS: [char; 3] = ['*', '_', '~'];
    let (before, span) = (source[..range.start].trim_end_matches(MARKS), &source[range.clone()]);
    let after = source[range.end..].trim_start_matches(MARKS);
    let is_word = |next: char| next.is_ascii_alphanumeric();
    if span.starts_with(['[', '!', '<']) {
        return span.starts_with('[') && before.ends_with(|last| is_word(last) || "])".contains(last));
    }
    if let Some(bold) = span.strip_prefix("**").and_then(|span| span.strip_suffix("**")) {
        let is_in_word = before.ends_with(is_word) && after.starts_with(is_word);
        return is_in_word
            || (bold.starts_with(['/', '.']) && (before.ends_with('/') || after.starts_with(['/', '.'])));
    }
    before.ends_with(|last| is_word(last) || "/.\\=$".contains(last))
        || after.starts_with(|next| is_word(next) || "/(".contains(next))
        || after.strip_prefix('.').is_some_and(|extension| extension.starts_with(is_word))
        || (span.starts_with("__") && !span.contains(' '))
        || (span.starts_with('~') && !span.starts_with("~~"))
}

/// The attributes of a link to it, if it is a web address.
pub fn link_attributes(address: &str) -> Option<String> {
    let url = url::Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(format!(r#" href="{}" target="_blank" rel="noopener noreferrer""#, Escaped(url)))
}

/// What a link's text does not show of it.
pub fn write_address(html: &mut String, address: &str, title: &str) -> fmt::Result {
    let (address, gap) = (address.strip_prefix("https://").unwrap_or(address), if title.is_empty() { "" } else { " " });
    write!(html, r#" <span class="source address">{}{gap}{}</span>"#, Prose(address), Prose(title))
}

pub fn write_with_links(html: &mut String, text: &str) -> fmt::Result {
    LinkFinder::new().kinds(&[LinkKind::Url]).spans(text).try_for_each(|span| {
        match span.kind().and_then(|_| link_attributes(span.as_str())) {
            Some(attributes) => write!(html, "<a{attributes}>{}</a>", Escaped(span.as_str())),
            None => write!(html, "{}", Prose(span.as_str())),
        }
    })
}
