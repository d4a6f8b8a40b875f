//! Where the board is: `DATABASE_URL`, with what sqlx lacks of libpq's addresses and guards.

mod conninfo;
mod parameters;
mod session;
mod tls;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rand::seq::SliceRandom;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, PgConnection};
use tokio::time::timeout;
use url::Url;

use super::Outage;
use parameters::{FOR_SQLX, Parameters};
use session::SessionSettings;
pub use session::quoted;

/// No caller waits longer for the database.
const MAX_CONNECT_SECONDS: u64 = 5;
/// For each of several servers, unless the address says otherwise.
const FAILOVER_SECONDS: u64 = 2;

pub struct Address {
    /// In the order in which they are tried. Never empty.
    servers: Vec<PgConnectOptions>,
    /// The one that last took a connection.
    current: AtomicUsize,
    connect_timeout: Duration,
    session: SessionSettings,
}

impl Address {
    /// No error repeats the address, which may hold a password.
    pub fn new(text: &str, schema: Option<&str>) -> Result<Self, Outage> {
        Self::parse(text, schema).map_err(|why| Outage::misconfiguration(format!("{why}; check DATABASE_URL")))
    }

    fn parse(text: &str, schema: Option<&str>) -> Result<Self, String> {
        let pairs =
            conninfo::parse(text).ok_or("its address must look like postgres://user:password@host:5432/name")?;
        let parameters = Parameters::new(pairs)?;
        let session = SessionSettings::new(&parameters, schema)?;
        let mut servers: Vec<_> = servers(&parameters)?.into_iter().map(|server| session.apply(server)).collect();
        if parameters.choice("load_balance_hosts", &["disable", "random"])? == Some("random") {
            servers.shuffle(&mut rand::rng());
        }
        let seconds = parameters.get("connect_timeout").map(str::parse::<i64>).transpose();
        let seconds = match seconds.map_err(|_| "`connect_timeout` must be a number of seconds")? {
            Some(seconds @ 1..) => seconds.unsigned_abs().min(MAX_CONNECT_SECONDS),
            None if servers.len() > 1 => FAILOVER_SECONDS,
            _ => MAX_CONNECT_SECONDS,
        };
        Ok(Self { servers, current: AtomicUsize::new(0), connect_timeout: Duration::from_secs(seconds), session })
    }

    pub fn host(&self) -> &str {
        self.servers[0].get_host()
    }

    /// With none, the role's own search path decides.
    pub(super) fn schema(&self) -> Option<&str> {
        self.session.schema.as_deref()
    }

    /// The server that last took a connection.
    pub(super) fn server(&self) -> &PgConnectOptions {
        &self.servers[self.current.load(Ordering::Relaxed)]
    }

    pub(super) fn has_several_servers(&self) -> bool {
        self.servers.len() > 1
    }

    /// For a connection that a pool has made to [`Address::server`].
    pub(super) async fn check(&self, db: &mut PgConnection) -> Result<(), Outage> {
        self.session.check(db, self.server()).await
    }

    /// Tries each server in turn. As in libpq, one that refuses the role ends the search.
    pub(super) async fn connect(&self) -> Result<PgConnection, Outage> {
        let mut failures = Vec::new();
        for (index, server) in self.servers.iter().enumerate() {
            let attempt = Box::pin(async {
                let mut db = server.connect().await?;
                self.session.check(&mut db, server).await.map(|()| db)
            });
            match timeout(self.connect_timeout, attempt).await.unwrap_or_else(|_| Err(Outage::timeout())) {
                Ok(db) => {
                    self.current.store(index, Ordering::Relaxed);
                    return Ok(db);
                }
                Err(outage) if outage.is_misconfiguration() => return Err(outage),
                Err(outage) => failures.push(outage),
            }
        }
        Err(Outage::of_servers(failures))
    }
}

/// sqlx knows one server at a time, so it is given a URL for each.
fn servers(parameters: &Parameters) -> Result<Vec<PgConnectOptions>, String> {
    let lists = ["host", "hostaddr", "port"].map(|keyword| parameters.get(keyword).unwrap_or_default());
    let lists = lists.map(|list| list.split(',').map(str::trim).collect::<Vec<_>>());
    let count = lists[0].len().max(lists[1].len());
    if lists.iter().any(|list| ![1, count].contains(&list.len())) {
        return Err("give one `port` and one `hostaddr`, or one for each `host`".into());
    }
    let server = |index: usize| {
        let [host, address, port] = lists.each_ref().map(|list| list[index % list.len()]);
        // With an address, libpq uses TCP whatever the host.
        let host = if address.is_empty() || !(host.is_empty() || host.starts_with('/')) { host } else { address };
        let shared = FOR_SQLX.split(' ').map(|keyword| (keyword, parameters.get(keyword).unwrap_or_default()));
        let pairs = shared.chain([("host", host), ("hostaddr", address), ("port", port)]);
        let url = Url::parse_with_params("postgres://", pairs.filter(|(_, value)| !value.is_empty())).ok();
        let options = url
            .and_then(|url| PgConnectOptions::from_url(&url).ok())
            .ok_or("`port` and `statement-cache-capacity` must be numbers, and `hostaddr` an IP address; write a `/` in the password as %2F")?;
        let name = options.get_application_name().unwrap_or("voter").to_owned();
        // PgBouncer refuses `extra_float_digits`, which no supported PostgreSQL needs.
        tls::apply(options.application_name(&name).extra_float_digits(None).disable_statement_logging(), parameters)
    };
    (0..count).map(server).collect()
}
