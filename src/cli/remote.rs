//! The settings of the commands that run beside the agent.

use clap::Args;
use url::Url;

use super::settings::trimmed;
use crate::client::{BoardClient, Flags};

#[derive(Args, Clone)]
pub struct BoardUrl {
    /// The board [default: from .voter/config.toml, else `http://127.0.0.1:8080/mcp`]
    #[arg(long, env = "VOTER_URL", value_name = "VOTER_URL", value_parser = BoardClient::parse_url)]
    pub url: Option<Url>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Board")]
pub struct Remote {
    #[command(flatten)]
    address: BoardUrl,
    /// A bearer token [default: the one that `voter login` saved for this board]
    #[arg(long, env = "VOTER_TOKEN", value_name = "VOTER_TOKEN", hide_env_values = true)]
    #[arg(value_parser = trimmed::<String>)]
    token: Option<String>,
    /// Whom the agent works for, on a board without members
    #[arg(long, env = "VOTER_USER", value_name = "VOTER_USER", value_parser = trimmed::<String>)]
    user: Option<String>,
    /// This repository's name on the board [default: from .voter/config.toml, else from origin or the folder]
    #[arg(long, value_name = "NAME", value_parser = trimmed::<String>)]
    repository: Option<String>,
}

impl From<Remote> for Flags {
    fn from(Remote { address, token, user, repository }: Remote) -> Self {
        let [token, user, repository] = [token, user, repository].map(|text| text.filter(|text| !text.is_empty()));
        Self { url: address.url, token, user, repository }
    }
}
