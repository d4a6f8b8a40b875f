//! A file as it is, and as it should be.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use tempfile::NamedTempFile;

use crate::client::project::resolve_links;

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("cannot parse {}, so nothing was changed: {cause}", path.display())]
    Malformed { path: PathBuf, cause: String },
    #[error("there is no home folder to keep the token in; set HOME")]
    NoHome,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Team,
    /// It lies in the project, but git should not see it.
    Local,
    /// It lies in the home folder, and may hold secrets.
    User,
}

pub struct SettingsFile {
    pub path: PathBuf,
    old: String,
    pub(super) new: String,
    has_byte_order_mark: bool,
    pub owner: Owner,
}

impl SettingsFile {
    /// A file that is not there is empty.
    pub(super) fn read(path: PathBuf) -> Result<Self, SettingsError> {
        let text = match fs::read_to_string(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => String::new(),
            text => text.map_err(|cause| SettingsError::Io { path: path.clone(), cause })?,
        };
        Ok(Self::from_text(path, &text))
    }

    pub fn from_text(path: PathBuf, text: &str) -> Self {
        let old = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).to_owned();
        Self { path, new: old.clone(), has_byte_order_mark: old != text, old, owner: Owner::Team }
    }

    /// Adds a line to a file that lacks it.
    pub fn with_line(path: PathBuf, line: &str) -> Result<Self, SettingsError> {
        let mut file = Self::read(path)?;
        if !file.old.lines().any(|old| old == line) {
            file.append(&format!("{line}\n"));
        }
        Ok(file)
    }

    /// Adds a section to a file that lacks the marker.
    pub fn with_section(path: PathBuf, marker: &str, section: &str) -> Result<Self, SettingsError> {
        let mut file = Self::read(path)?;
        if !file.old.contains(marker) {
            file.append(&[if file.old.is_empty() { "" } else { "\n" }, section].concat());
        }
        Ok(file)
    }

    pub fn with_text(path: PathBuf, text: &str) -> Result<Self, SettingsError> {
        let file = Self::read(path)?;
        Ok(Self { new: file.with_own_line_ends(text), ..file })
    }

    /// Gives a file this text, unless it has some, which the team may have adapted.
    pub fn if_missing(path: PathBuf, text: &str) -> Result<Self, SettingsError> {
        let file = Self::read(path)?;
        Ok(if file.old.is_empty() { Self { new: text.to_owned(), ..file } } else { file })
    }

    pub fn owned_by(self, owner: Owner) -> Self {
        Self { owner, ..self }
    }

    pub fn is_modified(&self) -> bool {
        self.old != self.new
    }

    /// Through a link, the file that it points to is written.
    pub fn write(&self) -> Result<(), SettingsError> {
        let write = || {
            let path = resolve_links(&self.path)?;
            let folder = path.parent().unwrap_or(&path);
            fs::create_dir_all(folder)?;
            let text = [if self.has_byte_order_mark { BYTE_ORDER_MARK } else { "" }, &self.new].concat();
            if self.owner != Owner::User {
                return fs::write(path, text);
            }
            // A running agent must never read half of it, and nobody else any of it.
            let mut draft = NamedTempFile::new_in(folder)?;
            draft.write_all(text.as_bytes())?;
            Ok(draft.persist(&path).map(drop)?)
        };
        write().map_err(|cause| SettingsError::Io { path: self.path.clone(), cause })
    }

    fn append(&mut self, lines: &str) {
        let is_mid_line = !self.new.is_empty() && !self.new.ends_with('\n');
        self.new += &self.with_own_line_ends(&[if is_mid_line { "\n" } else { "" }, lines].concat());
    }

    pub(super) fn with_own_line_ends(&self, text: &str) -> String {
        if self.old.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() }
    }

    pub(super) fn malformed(&self, cause: impl std::fmt::Display) -> SettingsError {
        SettingsError::Malformed { path: self.path.clone(), cause: cause.to_string() }
    }
}
