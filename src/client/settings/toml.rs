//! A TOML file, with its comments and its order.

use std::path::PathBuf;

use toml_edit::{DocumentMut, Item, Table, TomlError, Value};

use super::file::{SettingsError, SettingsFile};

pub struct Toml {
    file: SettingsFile,
    document: DocumentMut,
    is_changed: bool,
}

impl Toml {
    pub fn read(path: PathBuf) -> Result<Self, SettingsError> {
        Self::parse(SettingsFile::read(path)?)
    }

    pub fn parse(file: SettingsFile) -> Result<Self, SettingsError> {
        // The error's own display quotes the line, which may hold a token.
        let document = file.new.parse().map_err(|error: TomlError| {
            let before = error.span().and_then(|span| file.new.get(..span.start)).unwrap_or_default();
            file.malformed(format!("{} in line {}", error.message().trim(), before.split('\n').count()))
        })?;
        Ok(Self { document, file, is_changed: false })
    }

    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        self.get(keys)?.as_str()
    }

    /// Unlike `text`, it does not take a value of another type for none.
    pub fn strict_text(&self, keys: &[&str]) -> Result<Option<&str>, SettingsError> {
        let wrong_type = || self.malformed(format!("{} must be text, in quotes", keys.join(".")));
        self.get(keys).map(|item| item.as_str().ok_or_else(wrong_type)).transpose()
    }

    pub fn malformed(&self, cause: impl std::fmt::Display) -> SettingsError {
        self.file.malformed(cause)
    }

    pub fn flag(&self, keys: &[&str]) -> Option<bool> {
        self.get(keys)?.as_bool()
    }

    fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    /// For a string, a number or a boolean.
    pub fn set(&mut self, keys: &[&str], value: impl Into<Value>) -> Result<(), SettingsError> {
        let new = value.into();
        let is_same = |old: &Item| {
            (old.as_str(), old.as_integer(), old.as_bool()) == (new.as_str(), new.as_integer(), new.as_bool())
        };
        if self.get(keys).is_some_and(is_same) { Ok(()) } else { self.replace(keys, new) }
    }

    /// Gives a list the entries that it lacks.
    pub fn include(&mut self, keys: &[&str], wanted: &[&str]) -> Result<(), SettingsError> {
        let mut list = self.get(keys).and_then(Item::as_array).cloned().unwrap_or_default();
        let missing: Vec<_> = wanted.iter().filter(|it| !list.iter().any(|old| old.as_str() == Some(it))).collect();
        if missing.is_empty() {
            return Ok(());
        }
        list.extend(missing.into_iter().copied());
        self.replace(keys, list.into())
    }

    pub fn remove(&mut self, keys: &[&str]) {
        if let (Some(_), [tables @ .., last]) = (self.get(keys), keys) {
            let table = tables.iter().try_fold(self.document.as_item_mut(), |item, key| item.get_mut(key));
            self.is_changed |= table.and_then(Item::as_table_like_mut).and_then(|table| table.remove(last)).is_some();
        }
    }

    fn replace(&mut self, keys: &[&str], mut value: Value) -> Result<(), SettingsError> {
        let mut item = self.document.as_item_mut();
        let mut is_inline = false;
        for key in keys {
            if item.is_none() && !is_inline {
                let mut table = Table::new();
                table.set_implicit(true);
                *item = table.into();
            }
            is_inline |= item.is_inline_table();
            item = item.get_mut(key).ok_or_else(|| self.file.malformed(format!("{key:?} is not in a table")))?;
        }
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = value.into();
        self.is_changed = true;
        Ok(())
    }

    pub fn into_file(mut self) -> SettingsFile {
        if self.is_changed {
            self.file.new = self.file.with_own_line_ends(&self.document.to_string());
        }
        self.file
    }
}
