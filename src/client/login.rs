//! `voter login` and `voter logout`.

use std::time::{Duration, Instant};

use reqwest::Method;
use url::Url;

use super::board::{Board, BoardError, Token};
use super::config::env_var;
use super::settings::SettingsError;
use super::tokens;
use crate::api::login::{NewLogin, Poll, Progress, Started};
use crate::domain::{LOGIN_LIFETIME, text};

const TIMEOUT: Duration = Duration::from_secs(15);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// One that waits for a member to confirm its code.
pub struct Login {
    url: Url,
    board: Board,
    started: Started,
}

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error(transparent)]
    Board(#[from] BoardError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error("the login was denied in the panel")]
    Denied,
    #[error("nobody confirmed the code in time; run `voter login` again")]
    Expired,
    #[error("the token is gone from this machine, but the board was not told ({0}); end it on the Team page")]
    NotEnded(BoardError),
}

impl Login {
    pub async fn start(url: &Url) -> Result<Self, LoginError> {
        let board = Board::new(url, None, None, TIMEOUT)?;
        let request = board.request(Method::POST, "login").json(&NewLogin { machine: machine() });
        Ok(Self { url: url.clone(), started: board.fixed_route(request).await?, board })
    }

    pub fn code(&self) -> &str {
        &self.started.code
    }

    /// The page that asks a member about this code.
    pub fn link(&self) -> Url {
        let mut link = self.url.clone();
        let path = self.url.path().trim_end_matches('/');
        link.set_path(&format!("{}/ui/device", path.strip_suffix("/mcp").unwrap_or(path)));
        link.query_pairs_mut().clear().append_pair("code", self.code());
        link
    }

    /// Waits for the answer, and saves the token. Returns the member whose it is.
    pub async fn finish(self) -> Result<String, LoginError> {
        let (began, poll) = (Instant::now(), Poll { token: self.started.token });
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            match self.board.fixed_route(self.board.request(Method::POST, "login/poll").json(&poll)).await {
                Ok(Progress::Confirmed { user }) => {
                    return Ok(tokens::save(&self.url, Some(&poll.token)).map(|()| user)?);
                }
                Ok(Progress::Pending) => {}
                Ok(Progress::Denied) => return Err(LoginError::Denied),
                Ok(Progress::Expired) => return Err(LoginError::Expired),
                Err(error) if error.may_pass() && began.elapsed().as_secs_f64() < LOGIN_LIFETIME.as_seconds_f64() => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}

/// The member whose token is saved for this board, if that still admits them.
pub async fn saved_member(url: &Url) -> Result<Option<String>, LoginError> {
    let Some(board) = with_saved_token(url)? else { return Ok(None) };
    match board.caller().await {
        Err(BoardError::Unauthorized { .. }) => Ok(None),
        caller => Ok(caller?.user),
    }
}

/// Returns whether there was a token.
pub async fn log_out(url: &Url) -> Result<bool, LoginError> {
    let Some(board) = with_saved_token(url)? else { return Ok(false) };
    let ended = board.send(board.request(Method::POST, "logout")).await;
    tokens::save(url, None)?;
    match ended {
        Ok(_) | Err(BoardError::Unauthorized { .. }) => Ok(true),
        Err(error) => Err(LoginError::NotEnded(error)),
    }
}

fn with_saved_token(url: &Url) -> Result<Option<Board>, BoardError> {
    tokens::saved(url)?.map(|token| Board::new(url, Some(&Token::Saved(token)), None, TIMEOUT)).transpose()
}

fn machine() -> String {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let name = env_var("USER").map_or_else(|| host.clone(), |user| format!("{user}@{host}"));
    text::clip(&name, text::MACHINE.limit).into_owned()
}
