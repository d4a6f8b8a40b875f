//! Settings files, changed so that all else in them stays as it is.

mod file;
mod json;
mod toml;

pub use file::{Owner, SettingsError, SettingsFile};
pub use json::Json;
pub use toml::Toml;
