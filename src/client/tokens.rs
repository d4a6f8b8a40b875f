//! The tokens that `voter login` saved. Each is kept under its board's whole address, and goes nowhere else.

use std::path::PathBuf;

use url::Url;

use super::settings::{Owner, SettingsError, Toml};

pub fn path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("voter/tokens.toml"))
}

pub fn saved(url: &Url) -> Result<Option<String>, SettingsError> {
    let file = path().map(Toml::read).transpose();
    match file {
        // A hook or a job may run as a user whose home is not theirs to read, and needs no token from it.
        Err(SettingsError::Io { cause, .. }) if cause.kind() == std::io::ErrorKind::PermissionDenied => Ok(None),
        file => Ok(file?.and_then(|file| file.text(&[key(url)]).map(str::to_owned))),
    }
}

/// `None` forgets it.
pub fn save(url: &Url, token: Option<&str>) -> Result<(), SettingsError> {
    let mut file = Toml::read(path().ok_or(SettingsError::NoHome)?)?;
    match token {
        Some(token) => file.set(&[key(url)], token)?,
        None => file.remove(&[key(url)]),
    }
    file.into_file().owned_by(Owner::User).write()
}

fn key(url: &Url) -> &str {
    url.as_str().trim_end_matches('/')
}
