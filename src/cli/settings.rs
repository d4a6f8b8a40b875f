//! The settings that commands share. Each is a flag and a variable.

use std::ffi::OsString;
use std::fmt::Display;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::Context;
use axum::http::HeaderName;
use clap::{Arg, ArgMatches, Args, Command};
use strum::{EnumString, VariantNames};
use url::Url;

use crate::domain::Secret;
use crate::receipt::SigningKey;
use crate::serve::{Identity, ServeConfig, WithVibe};
use crate::store::{Address, RetryLimits, Store};
use crate::{run, web_client};

/// In WithVibe a container joins the database's network late, and until then the database's name
/// may lead to another server.
const LATE_NETWORK: Duration = Duration::from_secs(30);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Args)]
#[command(next_help_heading = "Database")]
pub struct DatabaseArgs {
    /// Such as `postgres://user:password@host/name`. With none, the private one of `voter run`
    #[arg(long = "database-url", global = true, env = "DATABASE_URL", value_name = "DATABASE_URL")]
    #[arg(id = "database_url", hide_env_values = true, value_parser = trimmed::<String>)]
    pub url: Option<String>,
    /// The schema that holds the board, created if it is missing
    #[arg(long, global = true, env = "PGSCHEMA", value_name = "PGSCHEMA", value_parser = trimmed::<String>)]
    schema: Option<String>,
    /// Where the private PostgreSQL keeps its data
    #[arg(long, global = true, env = "VOTER_DATA_DIR", value_name = "VOTER_DATA_DIR")]
    #[arg(value_parser = trimmed::<PathBuf>)]
    pub data_dir: Option<PathBuf>,
    /// Set by WithVibe
    #[arg(long, global = true, env = "ENV_ID", value_name = "ENV_ID", value_parser = trimmed::<String>)]
    env_id: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct ServerArgs {
    /// 0 takes any free port
    #[arg(long, env = "PORT", value_name = "PORT", default_value = "8080", value_parser = trimmed::<u16>)]
    pub port: u16,
    /// The IP address to listen on
    #[arg(long, env = "VOTER_BIND", value_name = "VOTER_BIND")]
    #[arg(default_value = "127.0.0.1", value_parser = trimmed::<IpAddr>)]
    pub bind: IpAddr,
    /// Offer Prometheus metrics at this address, such as `127.0.0.1:9464`
    #[arg(long, env = "VOTER_METRICS_ADDRESS", value_name = "VOTER_METRICS_ADDRESS")]
    #[arg(value_parser = trimmed::<SocketAddr>)]
    pub metrics_address: Option<SocketAddr>,
    /// How long one call waits for a verdict, from 1 to 55
    #[arg(long, env = "VOTER_AWAIT_SECONDS", value_name = "VOTER_AWAIT_SECONDS")]
    #[arg(default_value = "45", value_parser = await_seconds)]
    await_seconds: u64,
    /// Who may vote: `members`, `withvibe`, `header` or `open` [default: `withvibe` where `ENV_ID` is set, else
    /// `members`]
    #[arg(long, env = "VOTER_IDENTITY", value_name = "VOTER_IDENTITY", value_parser = choice::<IdentityMode>)]
    identity: Option<IdentityMode>,
    /// WithVibe's API, which vouches for voters
    #[arg(long, env = "VOTER_WITHVIBE_URL", value_name = "VOTER_WITHVIBE_URL", value_parser = web_client::parse_url)]
    withvibe_url: Option<Url>,
    /// The workspace whose members may vote. Set by WithVibe
    #[arg(long, env = "WORKSPACE_ID", value_name = "WORKSPACE_ID", value_parser = trimmed::<String>)]
    workspace_id: Option<String>,
    /// The header in which a sign-in proxy names the voter
    #[arg(long, env = "VOTER_USER_HEADER", value_name = "VOTER_USER_HEADER")]
    #[arg(default_value = "X-Forwarded-User", value_parser = trimmed::<HeaderName>)]
    user_header: HeaderName,
    /// A bearer token that MCP clients must send. On a board with members it is CI's, and names nobody. Prefer the
    /// variable, since other users can read a flag
    #[arg(long, env = "VOTER_TOKEN", value_name = "VOTER_TOKEN", hide_env_values = true)]
    #[arg(value_parser = trimmed::<String>)]
    pub token: Option<String>,
    /// An OpenSSH file with the Ed25519 key that signs receipts, and no passphrase [default: a key that is kept in the database]
    #[arg(long, env = "VOTER_SIGNING_KEY", value_name = "VOTER_SIGNING_KEY", value_parser = trimmed::<PathBuf>)]
    signing_key: Option<PathBuf>,
}

#[derive(Clone, Copy, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
enum IdentityMode {
    WithVibe,
    Header,
    Open,
    Members,
}

impl DatabaseArgs {
    pub fn address(&self) -> anyhow::Result<Address> {
        let url = self.url.clone().map_or_else(|| run::private_database_url(self.data_dir.as_deref()), Ok)?;
        Ok(Address::new(&url, self.schema.as_deref())?)
    }

    /// A service outwaits any outage.
    pub fn retry_limits(&self) -> RetryLimits {
        RetryLimits {
            outage: Duration::MAX,
            refusal: if self.env_id.is_some() { LATE_NETWORK } else { Duration::ZERO },
        }
    }

    /// The migrated store, for a command that somebody is waiting for.
    pub async fn open(&self) -> anyhow::Result<Store> {
        let store = Store::new(self.address()?);
        let limits = self.retry_limits();
        store.prepare(RetryLimits { outage: limits.refusal.max(COMMAND_TIMEOUT), ..limits }).await?;
        Ok(store)
    }
}

impl ServerArgs {
    pub fn config(self, database: &DatabaseArgs, database_host: &str, store: &Store) -> anyhow::Result<ServeConfig> {
        let identity = match self.identity.or(database.env_id.as_ref().map(|_| IdentityMode::WithVibe)) {
            Some(IdentityMode::WithVibe) => {
                let withvibe = WithVibe::new(self.withvibe_url, database_host, self.workspace_id, store.clone());
                Identity::WithVibe(withvibe.context("cannot make a client for VOTER_WITHVIBE_URL")?)
            }
            Some(IdentityMode::Header) => Identity::Header(self.user_header),
            Some(IdentityMode::Open) => Identity::Open,
            Some(IdentityMode::Members) | None => Identity::Members,
        };
        let token = self.token.filter(|token| !token.is_empty()).as_deref().map(Secret::presented);
        let is_in_withvibe = database.env_id.is_some() || matches!(identity, Identity::WithVibe(_));
        let read_key = |path: PathBuf| {
            SigningKey::read(&path).with_context(|| format!("cannot use {} as VOTER_SIGNING_KEY", path.display()))
        };
        let signing_key = self.signing_key.map(read_key).transpose()?;
        Ok(ServeConfig {
            identity,
            is_in_withvibe,
            await_for: Duration::from_secs(self.await_seconds),
            token,
            signing_key,
        })
    }
}

/// Each setting that `voter run` was given, as the variable that stands for it.
pub fn as_variables(mut cli: Command, matches: &ArgMatches) -> Vec<(OsString, OsString)> {
    cli.build();
    let Some((name, matches)) = matches.subcommand() else { return Vec::new() };
    let variable =
        |arg: &Arg| Some((arg.get_env()?.to_owned(), matches.get_raw(arg.get_id().as_str())?.next()?.to_owned()));
    cli.find_subcommand(name).into_iter().flat_map(Command::get_arguments).filter_map(variable).collect()
}

/// Compose files and shell scripts often set a variable to nothing, and mean that it is unset.
pub fn ignoring_blank_variables(command: Command) -> Command {
    let is_blank = |name| std::env::var(name).is_ok_and(|value| value.trim().is_empty());
    command
        .mut_args(|arg| if arg.get_env().map(ToOwned::to_owned).is_some_and(is_blank) { arg.env(None) } else { arg })
        .mut_subcommands(ignoring_blank_variables)
}

pub fn trimmed<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|error: T::Err| error.to_string())
}

pub fn choice<T: FromStr + VariantNames>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| format!("it must be one of: {}", T::VARIANTS.join(", ")))
}

/// MCP clients commonly give up on a call after 60 seconds.
fn await_seconds(text: &str) -> Result<u64, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (1..=55).contains(seconds));
    seconds.ok_or("it must be a whole number from 1 to 55")
}
