//! Reading a patch line by line.

use super::error::{PatchError, SyntaxError};

/// A position in the patch. Lines are given without their `\n`.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
    line: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text, line: 1 }
    }

    pub fn take(&mut self) -> Option<&'a [u8]> {
        let line = self.rest.split_inclusive(|byte| *byte == b'\n').next()?;
        *self = Self { rest: &self.rest[line.len()..], line: self.line + 1 };
        Some(line.strip_suffix(b"\n").unwrap_or(line))
    }

    pub fn is_at(&self, prefix: &str) -> bool {
        self.rest.starts_with(prefix.as_bytes())
    }

    /// Takes the next line if it starts with `prefix`, and gives what follows that.
    pub fn take_after(&mut self, prefix: &str) -> Option<&'a [u8]> {
        if self.is_at(prefix) { self.take()?.get(prefix.len()..) } else { None }
    }

    /// Takes the next line if it is `line`.
    pub fn skip(&mut self, line: &str) -> bool {
        let mut ahead = *self;
        let is_next = self.is_at(line) && ahead.take() == Some(line.as_bytes());
        if is_next {
            *self = ahead;
        }
        is_next
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.trim_ascii().is_empty()
    }

    pub fn since(&self, start: Self) -> &'a [u8] {
        &start.rest[..start.rest.len() - self.rest.len()]
    }

    pub fn error(&self, cause: SyntaxError) -> PatchError {
        PatchError::Malformed { line: self.line, cause }
    }
}
