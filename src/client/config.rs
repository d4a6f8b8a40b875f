//! Which board a command talks to, and as whom: flags and variables first, then `.voter/config.toml`.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use super::board::{BoardClient, BoardError, Token};
use super::settings::{SettingsError, SettingsFile, Toml};
use super::tokens;
use crate::git::{Checkout, Repository};

/// What the project says of itself.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Config {
    pub url: Option<Url>,
    /// Its name on the board.
    pub repository: Option<String>,
    /// The branch that work goes to.
    pub main: Option<String>,
    /// False for a team that wants only the vote.
    pub receipts: Option<bool>,
}

/// What a command was given, by flag or by variable.
#[derive(Default, Clone)]
pub struct Flags {
    pub url: Option<Url>,
    pub token: Option<String>,
    pub user: Option<String>,
    pub repository: Option<String>,
}

impl Config {
    pub const FILE: &str = ".voter/config.toml";

    pub fn read(top: &Path) -> Result<Self, SettingsError> {
        Self::parse(&Toml::read(top.join(Self::FILE))?)
    }

    /// As a commit has it, if it does.
    pub async fn committed(repository: &Repository, commit: &str) -> anyhow::Result<Option<Self>> {
        let Some(text) = repository.file(commit, Self::FILE).await? else { return Ok(None) };
        let file = SettingsFile::from_text(format!("{commit:.12}:{}", Self::FILE).into(), &text);
        Ok(Some(Self::parse(&Toml::parse(file)?)?))
    }

    fn parse(file: &Toml) -> Result<Self, SettingsError> {
        let text = |key| Ok::<_, SettingsError>(non_blank(file.strict_text(&[key])?).map(str::to_owned));
        let url = text("url")?.as_deref().map(BoardClient::parse_url).transpose();
        let url = url.map_err(|cause| file.malformed(format!("for url, {cause}")))?;
        Ok(Self { url, repository: text("repository")?, main: text("main")?, receipts: file.flag(&["receipts"]) })
    }

    /// The project's file, as it is with these settings in it.
    pub fn to_file(&self, top: &Path) -> Result<SettingsFile, SettingsError> {
        let mut file = Toml::read(top.join(Self::FILE))?;
        let Self { url, repository, main, receipts } = self;
        for (key, text) in [("url", &url.as_ref().map(Url::to_string)), ("repository", repository), ("main", main)] {
            text.as_deref().map(|text| file.set(&[key], text)).transpose()?;
        }
        receipts.map(|on| file.set(&["receipts"], on)).transpose()?;
        Ok(file.into_file())
    }

    /// Fills in what it lacks.
    pub fn or(self, other: Self) -> Self {
        let Self { url, repository, main, receipts } = self;
        Self {
            url: url.or(other.url),
            repository: repository.or(other.repository),
            main: main.or(other.main),
            receipts: receipts.or(other.receipts),
        }
    }

    /// Whether receipts are written unasked.
    pub fn writes_receipts(&self) -> bool {
        self.receipts != Some(false)
    }
}

/// A repository other than the project's own is called what its own settings say, as in the commands that run in it.
pub async fn checkout_name(checkout: &Checkout) -> Result<String, crate::git::Error> {
    match Config::read(&checkout.top).unwrap_or_default().repository {
        Some(name) => Ok(name),
        None => checkout.name().await,
    }
}

impl Flags {
    pub fn url(&self, config: &Config) -> Url {
        self.url.as_ref().or(config.url.as_ref()).cloned().unwrap_or_else(BoardClient::default_url)
    }

    /// Where nothing names it, git does.
    pub fn repository<'a>(&'a self, config: &'a Config) -> Option<&'a str> {
        self.repository.as_deref().or(config.repository.as_deref())
    }

    pub async fn repository_name(&self, config: &Config, repository: &Repository) -> Result<String, crate::git::Error> {
        match self.repository(config) {
            Some(name) => Ok(name.to_owned()),
            None => repository.name().await,
        }
    }

    /// `timeout` is for each request.
    pub fn board(&self, config: &Config, timeout: Duration) -> Result<BoardClient, BoardError> {
        let url = self.url(config);
        let token = match &self.token {
            Some(token) => Some(Token::Given(token.clone())),
            None => tokens::saved(&url)?.map(Token::Saved),
        };
        BoardClient::new(&url, token.as_ref(), self.user.as_deref(), timeout)
    }

    /// Tells one person's agents from another's, without asking the board.
    pub fn fingerprint(&self) -> String {
        format!("{:?} {:?} {:?}", self.user, self.token, tokens::path())
    }
}

pub fn non_blank(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

/// A variable that is set, and not blank.
pub fn env_var(name: &str) -> Option<String> {
    non_blank(std::env::var(name).ok().as_deref()).map(str::to_owned)
}
