//! The changed lines of a text file.

use std::ops::Range;

use super::cursor::Cursor;

const NO_NEWLINE: &str = "\\ No newline at end of file";

#[derive(Debug, Clone)]
pub struct Hunk<'a> {
    /// As printed: a side with no lines gives the number of the line before.
    pub old_start: usize,
    pub old_count: usize,
    pub new_start: usize,
    pub new_count: usize,
    /// What follows the second `@@`, mostly the name of a function. Git ignores it.
    pub heading: &'a [u8],
    pub(super) body: &'a [u8],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    pub kind: LineKind,
    pub old_number: Option<usize>,
    pub new_number: Option<usize>,
    /// Without its sign and its `\n`. A `\r` stays.
    pub text: &'a [u8],
    /// It is the last of its file, and has no `\n`.
    pub no_newline: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl LineKind {
    /// Splits a line's sign from its text.
    pub fn split(line: &[u8]) -> Option<(Self, &[u8])> {
        match line {
            [b'+', text @ ..] => Some((Self::Added, text)),
            [b'-', text @ ..] => Some((Self::Removed, text)),
            // `diff.suppressBlankEmpty` leaves out the space of an empty line.
            [b' ', text @ ..] | text @ [] => Some((Self::Context, text)),
            _ => None,
        }
    }
}

impl<'a> Hunk<'a> {
    pub fn lines(&self) -> impl Iterator<Item = Line<'a>> + use<'a> {
        let mut cursor = Cursor::new(self.body);
        let (mut old, mut new) = (self.old_start.., self.new_start..);
        std::iter::from_fn(move || {
            let mut line = take_line(&mut cursor)?;
            line.old_number = if line.kind == LineKind::Added { None } else { old.next() };
            line.new_number = if line.kind == LineKind::Removed { None } else { new.next() };
            Some(line)
        })
    }

    /// Without its heading.
    pub fn header(&self) -> String {
        format!("@@ -{},{} +{},{} @@", self.old_start, self.old_count, self.new_start, self.new_count)
    }

    /// Its lines in the old file, counted from 0.
    pub fn old_range(&self) -> Range<usize> {
        from_zero(self.old_start, self.old_count)
    }

    pub(super) fn new_range(&self) -> Range<usize> {
        from_zero(self.new_start, self.new_count)
    }

    /// Git moves a hunk with no context to the end of the file, whatever its numbers say.
    pub(super) fn lacks_context(&self) -> bool {
        self.old_range().start > 0 && self.lines().all(|line| line.kind != LineKind::Context)
    }

    pub(super) fn write(&self, text: &mut Vec<u8>) {
        push_lines(text, self.header().as_bytes());
        for line in self.lines() {
            let signs = match line.kind {
                LineKind::Added => "+",
                LineKind::Removed => "-",
                // As context, git would also match it in mid-file, and join it to the line after it.
                LineKind::Context if line.no_newline => "-+",
                LineKind::Context => " ",
            };
            for sign in signs.bytes() {
                text.push(sign);
                push_lines(text, line.text);
                if line.no_newline {
                    push_lines(text, NO_NEWLINE.as_bytes());
                }
            }
        }
    }

    /// Reads `@@ -1,3 +1,4 @@ heading`, as a hunk that has no lines yet.
    pub fn from_header(line: &'a [u8]) -> Option<Self> {
        let mut words = line.strip_prefix(b"@@ -")?.splitn(4, |byte| *byte == b' ');
        let (old_start, old_count) = parse_range(words.next()?)?;
        let (new_start, new_count) = parse_range(words.next()?.strip_prefix(b"+")?)?;
        words.next().filter(|word| word == b"@@")?;
        Some(Self { old_start, old_count, new_start, new_count, heading: words.next().unwrap_or_default(), body: &[] })
    }
}

fn from_zero(start: usize, count: usize) -> Range<usize> {
    let start = start - usize::from(count > 0);
    start..start + count
}

fn parse_range(text: &[u8]) -> Option<(usize, usize)> {
    let number = |digits: &str| {
        let is_number = digits.len() <= 9 && digits.bytes().all(|byte| byte.is_ascii_digit());
        digits.parse().ok().filter(|_| is_number)
    };
    let text = str::from_utf8(text).ok()?;
    let (start, count) = text.split_once(',').unwrap_or((text, "1"));
    Some((number(start)?, number(count)?)).filter(|(start, count)| *start > 0 || *count == 0)
}

pub(super) fn take_line<'a>(cursor: &mut Cursor<'a>) -> Option<Line<'a>> {
    let (kind, text) = LineKind::split(cursor.take()?)?;
    Some(Line { kind, old_number: None, new_number: None, text, no_newline: cursor.skip(NO_NEWLINE) })
}

/// A shell's `$(…)` takes away the end of a patch's last line.
pub(super) fn push_lines(text: &mut Vec<u8>, lines: &[u8]) {
    text.extend(lines);
    if !lines.ends_with(b"\n") {
        text.push(b'\n');
    }
}
