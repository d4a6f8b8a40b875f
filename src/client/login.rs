//! `voter login` and `voter logout`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use url::Url;

use super::board::{BoardClient, BoardError, Token};
use super::config::env_var;
use super::tokens;
use crate::api::login::{LoginProgress, LoginStarted};
use crate::domain::{LOGIN_LIFETIME, text};

const TIMEOUT: Duration = Duration::from_secs(15);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// One that waits for a member to confirm its code.
pub struct DeviceLogin {
    url: Url,
    board: BoardClient,
    started: LoginStarted,
}

impl DeviceLogin {
    pub async fn start(url: &Url) -> Result<Self> {
        let board = BoardClient::new(url, None, None, TIMEOUT)?;
        Ok(Self { url: url.clone(), started: board.start_login(machine()).await?, board })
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
    pub async fn finish(self) -> Result<String> {
        let (began, token) = (Instant::now(), &self.started.token);
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            match self.board.poll_login(token).await {
                Ok(LoginProgress::Confirmed { user }) => {
                    return Ok(tokens::save(&self.url, Some(token)).map(|()| user)?);
                }
                Ok(LoginProgress::Pending) => {}
                Ok(LoginProgress::Denied) => bail!("the login was denied in the panel"),
                Ok(LoginProgress::Expired) => bail!("nobody confirmed the code in time; run `voter login` again"),
                Err(error)
                    if error.is_transient() && began.elapsed().as_secs_f64() < LOGIN_LIFETIME.as_seconds_f64() => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}

/// The member whose token is saved for this board, if that still admits them.
pub async fn saved_member(url: &Url) -> Result<Option<String>> {
    let Some(board) = with_saved_token(url)? else { return Ok(None) };
    match board.caller(None).await {
        Err(BoardError::Unauthorized { .. }) => Ok(None),
        caller => Ok(caller?.user),
    }
}

/// Returns whether there was a token.
pub async fn log_out(url: &Url) -> Result<bool> {
    let Some(board) = with_saved_token(url)? else { return Ok(false) };
    let ended = board.log_out().await;
    tokens::save(url, None)?;
    match ended {
        Ok(()) | Err(BoardError::Unauthorized { .. }) => Ok(true),
        Err(error) => {
            bail!("the token is gone from this machine, but the board was not told ({error}); end it on the Team page")
        }
    }
}

fn with_saved_token(url: &Url) -> Result<Option<BoardClient>, BoardError> {
    tokens::saved(url)?.map(|token| BoardClient::new(url, Some(&Token::Saved(token)), None, TIMEOUT)).transpose()
}

fn machine() -> String {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let name = env_var("USER").map_or_else(|| host.clone(), |user| format!("{user}@{host}"));
    text::clip(&name, text::MACHINE.limit).into_owned()
}
