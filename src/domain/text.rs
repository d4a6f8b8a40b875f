//! Checks on the text that people and agents send, and safe ways to show it.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use super::{Refusal, ValueError};

/// A named piece of text and its limit in characters.
#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub limit: usize,
}

pub const PROMPT: Field = Field { name: "prompt", limit: 20_000 };
pub const DETAILS: Field = Field { name: "details", limit: 200_000 };
pub const SUMMARY: Field = Field { name: "summary", limit: 4_000 };
pub const REASON: Field = Field { name: "reason", limit: 4_000 };
pub const COMMENT: Field = Field { name: "comment", limit: 4_000 };
pub const REPLY: Field = Field { name: "text", limit: 4_000 };
pub const RUN: Field = Field { name: "run", limit: 64 };
pub const NAME: Field = Field { name: "name", limit: 80 };
pub const COMMIT: Field = Field { name: "commit_sha", limit: 200 };
pub const PREVIEW_URL: Field = Field { name: "preview_url", limit: 4_000 };
pub const PATH: Field = Field { name: "paths", limit: 500 };
pub const FILE: Field = Field { name: "path", limit: 4_096 };
pub const ROOT: Field = Field { name: "root", limit: 4_096 };
pub const REPOSITORY: Field = Field { name: "repository", limit: 200 };
pub const USER_ID: Field = Field { name: "The user id", limit: 256 };
pub const MACHINE: Field = Field { name: "machine", limit: 120 };
pub const SEARCH: Field = Field { name: "q", limit: 200 };

impl Field {
    pub fn required(self, raw: Option<&str>) -> Result<String, Refusal> {
        self.optional(raw)?.ok_or_else(|| ValueError::Missing.in_field(self.name))
    }

    /// Trims the text and unifies its line ends. Blank text is absent.
    pub fn optional(self, raw: Option<&str>) -> Result<Option<String>, Refusal> {
        self.checked(raw.unwrap_or_default().trim())
    }

    /// Checked like `optional`, but kept as sent: in a diff, every space and line end means something.
    pub fn verbatim(self, raw: Option<&str>) -> Result<Option<String>, Refusal> {
        Ok(self.optional(raw)?.and(raw).map(str::to_owned))
    }

    fn checked(self, text: &str) -> Result<Option<String>, Refusal> {
        if text.contains('\0') {
            return Err(ValueError::Nul.in_field(self.name));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let length = text.chars().count();
        if length > self.limit {
            return Err(ValueError::TooLong { length, limit: self.limit }.in_field(self.name));
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }
}

pub fn display_name(raw: &str) -> Result<String, Refusal> {
    let name = NAME.required(Some(&one_line(raw)))?;
    if ["the team", "the agent", "an admin"].contains(&&*name.to_lowercase()) {
        return Err(ValueError::ReservedName.in_field(NAME.name));
    }
    Ok(name)
}

/// Whether git could have printed this as the id of a commit or a blob, whole or abbreviated.
pub fn is_object_id(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// At most `limit` characters, the last of them `…` if any were cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    let mut starts = text.char_indices().skip(limit.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some((end, _)), Some(_)) => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}

/// Keeps the first `limit` characters, and tells whether there were more.
pub fn cut(text: &mut String, limit: usize) -> bool {
    let end = text.char_indices().nth(limit).map(|(end, _)| end);
    end.map(|end| text.truncate(end)).is_some()
}

/// The text with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A one-line beginning that is safe to print, for lists.
pub fn headline(text: &str, limit: usize) -> String {
    match one_line(&clip(text.trim_start(), limit)) {
        line if line.is_empty() => "(blank)".to_owned(),
        line => escape_invisible(&line),
    }
}

/// Whether a model would read this character though a person would not see it, or it would
/// reorder what a person sees. Joiners and direction marks pass: real scripts and emoji need them.
fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{200B}' | '\u{FEFF}'
        | '\u{FE00}'..='\u{FE0D}' | '\u{E0000}'..='\u{E0FFF}'
        | '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{3164}' | '\u{FFA0}')
        || (character.is_control() && !matches!(character, '\n' | '\r' | '\t'))
}

/// The first run of unseen characters. Three flags are spelled in tags, and those are seen.
pub fn find_invisible(text: &str) -> Option<Range<usize>> {
    // Most text is plain ASCII, which need not be decoded.
    let mut end = text.bytes().position(|byte| !matches!(byte, b' '..=b'~'))?;
    loop {
        let start = end + text[end..].find(is_invisible)?;
        end = text[start..].find(|next| !is_invisible(next)).map_or(text.len(), |length| start + length);
        let spells = |flag: &str| {
            text[start..end].chars().map(u32::from).eq(flag.chars().map(|letter| 0xE0000 + u32::from(letter)))
        };
        if !(text[..start].ends_with('🏴') && ["gbeng\x7F", "gbsct\x7F", "gbwls\x7F"].into_iter().any(spells)) {
            return Some(start..end);
        }
    }
}

/// The text with each unseen character spelled out, as `[U+202E]`.
pub fn escape_invisible(mut text: &str) -> String {
    let mut shown = String::new();
    while let Some(Range { start, end }) = find_invisible(text) {
        shown.push_str(&text[..start]);
        for character in text[start..end].chars() {
            let _ = write!(shown, "[U+{:04X}]", u32::from(character));
        }
        text = &text[end..];
    }
    shown + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untidy_text_equals_tidy_text() {
        assert_eq!(PROMPT.required(Some("  a\r\nb \r\n")).unwrap(), "a\nb");
        assert_eq!(COMMENT.optional(Some(" \n")).unwrap(), None);
        assert_eq!(DETAILS.verbatim(Some(" a\r\n+b\r\n \n")).unwrap().unwrap(), " a\r\n+b\r\n \n");
    }

    #[test]
    fn limits_count_characters_not_bytes() {
        assert!(NAME.required(Some(&"好".repeat(80))).is_ok());
        let refusal = NAME.required(Some(&"好".repeat(81))).unwrap_err();
        assert_eq!(refusal.to_string(), "name has 81 characters; the limit is 80.");
    }

    #[test]
    fn clipping_keeps_within_the_limit() {
        assert_eq!(clip("你好吗", 3), "你好吗");
        assert_eq!(clip("你好吗?", 3), "你好…");
    }

    #[test]
    fn a_flag_stays_whole_but_hides_nothing() {
        let scotland = "🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}";
        assert_eq!(escape_invisible(&format!("{scotland} \u{3164}")), format!("{scotland} [U+3164]"));
        assert_eq!(escape_invisible("🏴\u{E0072}\u{E007F}"), "🏴[U+E0072][U+E007F]");
    }

    #[test]
    fn nobody_is_named_as_the_feed_names_the_team() {
        assert!(display_name(" The  Team").is_err());
        assert_eq!(display_name("Team A").unwrap(), "Team A");
    }

    #[test]
    fn a_headline_cannot_drive_a_terminal() {
        assert_eq!(headline("a\n\x1b[2J\u{202E}b", 80), "a [U+001B][2J[U+202E]b");
        assert_eq!(headline("  ", 80), "(blank)");
    }
}
