//! Lines of `name: value`. Whatever a user wrote is JSON on one line, so that it cannot pose as a field.

use std::fmt::{Display, Write};
use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Error;
use crate::domain::text::find_invisible;

pub struct FieldWriter(String);

pub struct FieldReader<'a> {
    lines: std::iter::Peekable<std::str::Lines<'a>>,
}

impl FieldWriter {
    pub fn new(title: &str) -> Self {
        Self(format!("{title}\n"))
    }

    pub fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.0, "{line}");
    }

    /// For words of Voter's own.
    pub fn plain(&mut self, name: &str, value: impl Display) {
        self.line(format_args!("{name}: {value}"));
    }

    /// One line for each. A character that a reviewer would not see, or would see as a line's end, is escaped.
    pub fn quoted<T: Serialize>(&mut self, name: &str, values: impl IntoIterator<Item = T>) {
        for value in values {
            let mut line = String::new();
            for character in serde_json::to_string(&value).unwrap_or_default().chars() {
                let is_hidden = !character.is_ascii() && character.is_whitespace();
                if is_hidden || find_invisible(character.encode_utf8(&mut [0; 4])).is_some() {
                    character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(line, "\\u{unit:04x}"));
                } else {
                    line.push(character);
                }
            }
            self.plain(name, line);
        }
    }

    pub fn finish(self) -> String {
        self.0
    }
}

impl<'a> FieldReader<'a> {
    /// The title keeps one kind of signed text from passing for the other.
    pub fn new(text: &'a str, title: &str) -> Result<Self, Error> {
        let mut lines = text.lines().peekable();
        lines.next_if_eq(&title).ok_or(Error::BadField("title"))?;
        Ok(Self { lines })
    }

    pub fn line(&mut self) -> &'a str {
        self.lines.next().unwrap_or_default()
    }

    /// The next line's value, if it has this name.
    pub fn optional(&mut self, name: &str) -> Option<&'a str> {
        let value = self.lines.peek()?.strip_prefix(name)?.strip_prefix(": ")?;
        self.lines.next().map(|_| value)
    }

    pub fn plain<T: FromStr>(&mut self, name: &'static str) -> Result<T, Error> {
        self.optional(name).and_then(|value| value.parse().ok()).ok_or(Error::BadField(name))
    }

    pub fn one<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<T, Error> {
        self.optional(name).and_then(|value| serde_json::from_str(value).ok()).ok_or(Error::BadField(name))
    }

    pub fn all<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<Vec<T>, Error> {
        let values = std::iter::from_fn(|| self.optional(name));
        values.map(|value| serde_json::from_str(value).map_err(|_| Error::BadField(name))).collect()
    }

    /// A line from a later release may narrow what is approved, so none is passed over.
    pub fn finish(mut self) -> Result<(), Error> {
        self.lines.next().map_or(Ok(()), |_| Err(Error::UnknownField))
    }
}
