//! The changed lines of a text file.

use super::parse::Cursor;
use super::{Fault, File, Kind, PatchError, push_lines};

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

    /// Git moves a hunk with no context to the end of the file, whatever its numbers say.
    pub(super) fn lacks_context(&self) -> bool {
        lines_before(self.old_start, self.old_count) != Some(0)
            && self.lines().all(|line| line.kind != LineKind::Context)
    }

    pub(super) fn write(&self, text: &mut Vec<u8>) {
        let Self { old_start, old_count, new_start, new_count, .. } = self;
        text.extend(format!("@@ -{old_start},{old_count} +{new_start},{new_count} @@\n").bytes());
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

    /// Reads `1,3 +1,4 @@ heading`.
    fn from_header(line: &'a [u8]) -> Option<Self> {
        let mut words = line.splitn(4, |byte| *byte == b' ');
        let (old_start, old_count) = range(words.next()?)?;
        let (new_start, new_count) = range(words.next()?.strip_prefix(b"+")?)?;
        words.next().filter(|word| word == b"@@")?;
        Some(Self { old_start, old_count, new_start, new_count, heading: words.next().unwrap_or_default(), body: &[] })
    }
}

pub(super) fn parse_all<'a>(cursor: &mut Cursor<'a>, file: &mut File<'a>) -> Result<(), PatchError> {
    // For the old side and the new: how many lines the hunks have passed, and whether the file has ended.
    let mut passed = [0, 0];
    let mut has_ended = [file.kind == Kind::Added, file.kind == Kind::Deleted];
    while file.hunks.is_empty() || cursor.is_at("@@ -") {
        let misnumbered = cursor.error(Fault::Numbers);
        let hunk = cursor.take_after("@@ -").and_then(Hunk::from_header);
        let (mut hunk, gap) = hunk.and_then(|hunk| gap(&hunk, passed).map(|gap| (hunk, gap))).ok_or(misnumbered)?;
        let start = *cursor;
        let mut left = [hunk.old_count, hunk.new_count];
        if gap > 0 && has_ended.contains(&true) {
            return Err(cursor.error(Fault::PastTheEnd));
        }
        passed = [0, 1].map(|side| passed[side] + gap + left[side]);
        while left != [0, 0] {
            let at = *cursor;
            let line = take_line(cursor).ok_or_else(|| at.error(Fault::Counts))?;
            let is_on = [line.kind != LineKind::Added, line.kind != LineKind::Removed];
            for side in (0..2).filter(|side| is_on[*side]) {
                left[side] = left[side].checked_sub(1).ok_or_else(|| at.error(Fault::Counts))?;
                // Git would join this line to the one before.
                if std::mem::replace(&mut has_ended[side], line.no_newline) {
                    return Err(at.error(Fault::PastTheEnd));
                }
            }
            file.added += usize::from(line.kind == LineKind::Added);
            file.removed += usize::from(line.kind == LineKind::Removed);
        }
        hunk.body = cursor.since(start);
        file.hunks.push(hunk);
    }
    Ok(())
}

/// How many unchanged lines lie before the hunk. Readers go by the old numbers and git by the new.
fn gap(hunk: &Hunk, passed: [usize; 2]) -> Option<usize> {
    let old = lines_before(hunk.old_start, hunk.old_count)?.checked_sub(passed[0])?;
    let new = lines_before(hunk.new_start, hunk.new_count)?.checked_sub(passed[1])?;
    (old == new && hunk.old_count + hunk.new_count > 0).then_some(old)
}

fn lines_before(start: usize, count: usize) -> Option<usize> {
    start.checked_sub(usize::from(count > 0))
}

fn range(text: &[u8]) -> Option<(usize, usize)> {
    let number = |digits: &str| {
        let is_number = digits.len() <= 9 && digits.bytes().all(|byte| byte.is_ascii_digit());
        digits.parse().ok().filter(|_| is_number)
    };
    let text = str::from_utf8(text).ok()?;
    let (start, count) = text.split_once(',').unwrap_or((text, "1"));
    Some((number(start)?, number(count)?))
}

fn take_line<'a>(cursor: &mut Cursor<'a>) -> Option<Line<'a>> {
    let (kind, text) = match cursor.take()? {
        [b'+', text @ ..] => (LineKind::Added, text),
        [b'-', text @ ..] => (LineKind::Removed, text),
        // `diff.suppressBlankEmpty` leaves out the space of an empty line.
        [b' ', text @ ..] | text @ [] => (LineKind::Context, text),
        _ => return None,
    };
    Some(Line { kind, old_number: None, new_number: None, text, no_newline: cursor.skip(NO_NEWLINE) })
}
