//! File names: bytes to git, and text to everyone else.

use std::borrow::Cow;
use std::fmt::Write;

/// A name as text. Bytes that are not UTF-8 are escaped as git escapes them, and so is a backslash,
/// so that no two names become one.
pub fn file_name(bytes: &[u8]) -> String {
    let mut name = String::new();
    for chunk in bytes.utf8_chunks() {
        name.push_str(&chunk.valid().replace('\\', "\\\\"));
        for byte in chunk.invalid() {
            let _ = write!(name, "\\{byte:03o}");
        }
    }
    name
}

/// The bytes that [`file_name`] was given.
pub fn name_bytes(mut name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some((plain, escaped)) = name.split_once('\\') {
        let octal =
            escaped.split_at_checked(3).and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 8).ok()?, rest)));
        let (byte, rest) = octal.unwrap_or((b'\\', escaped.strip_prefix('\\').unwrap_or(escaped)));
        bytes.extend(plain.bytes().chain([byte]));
        name = rest;
    }
    bytes.extend(name.bytes());
    bytes
}

/// Whether git would check out a file of this name.
pub fn is_valid_path(name: &str) -> bool {
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.eq_ignore_ascii_case(".git");
    !name.contains('\0') && name.split('/').all(is_plain)
}

/// Reads all of `text` as one name, in C quotes or bare.
pub(super) fn unquote(text: &[u8]) -> Option<Cow<'_, [u8]>> {
    let needs_quotes = |byte: &u8| byte.is_ascii_control() || matches!(byte, b'"' | b'\\');
    let Some(quoted) = text.strip_prefix(b"\"") else {
        return (!text.iter().any(needs_quotes)).then_some(text.into());
    };
    let mut bytes = quoted.strip_suffix(b"\"")?.iter().copied();
    let mut name = Vec::new();
    while let Some(byte) = bytes.next() {
        name.push(match byte {
            b'\\' => match bytes.next()? {
                first @ b'0'..=b'3' => {
                    u8::from_str_radix(str::from_utf8(&[first, bytes.next()?, bytes.next()?]).ok()?, 8).ok()?
                }
                letter => b"\x07\x08\t\n\x0b\x0c\r\"\\"[b"abtnvfr\"\\".iter().position(|known| *known == letter)?],
            },
            _ if needs_quotes(&byte) => return None,
            _ => byte,
        });
    }
    Some(name.into())
}

/// A name with its one-letter prefix: `a/` and `b/`, or those of `diff.mnemonicPrefix`.
#[derive(PartialEq, Eq)]
pub(super) struct PrefixedName {
    pub prefix: u8,
    pub name: Vec<u8>,
}

impl PrefixedName {
    pub fn parse(text: &[u8]) -> Option<Self> {
        match &*unquote(text)? {
            [prefix, b'/', name @ ..] if b"abciwo12".contains(prefix) => {
                Some(Self { prefix: *prefix, name: name.to_vec() })
            }
            _ => None,
        }
    }

    /// The two names after `diff --git`. Spaces are not quoted, so the place of the one between
    /// them has to be known.
    pub fn pair(text: &[u8], space: usize) -> Option<(Self, Self)> {
        let (old, new) = text.split_at_checked(space)?;
        let (old, new) = (Self::parse(old)?, Self::parse(new.strip_prefix(b" ")?)?);
        // Equal prefixes are a folder's name in a diff without any, and git would strip it.
        (old.prefix != new.prefix).then_some((old, new))
    }
}
