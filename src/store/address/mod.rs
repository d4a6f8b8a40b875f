//! Where the board is: `DATABASE_URL`, read as libpq would read it.

mod connect;
mod conninfo;
mod keywords;
mod session;
mod tls;

use std::net::IpAddr;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use rand::seq::SliceRandom;
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use super::Outage;
use super::pool::QUERY_TIMEOUT;
use keywords::Keywords;
use session::Session;
pub use session::quoted;
use tls::Tls;

const LONGEST_NAME: usize = 63;
/// For each of several servers, unless the address says otherwise.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Address {
    /// In the order in which they are tried. Never empty.
    servers: Vec<PgConnectOptions>,
    /// The one that last took a connection.
    current: AtomicUsize,
    connect_timeout: Duration,
    session: Session,
}

impl Address {
    /// No error repeats the address, which may hold a password.
    pub fn new(text: &str, schema: Option<&str>) -> Result<Self, Outage> {
        let pairs = conninfo::parse(text)
            .ok_or_else(|| Outage::hopeless("DATABASE_URL must look like postgres://user:password@host:5432/name"))?;
        let address = Keywords::new(pairs, |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()))
            .and_then(|keywords| Self::from_keywords(&keywords, schema))
            .map_err(|flaw| Outage::hopeless(format!("{flaw}; check DATABASE_URL")))?;
        if address.schema().is_some_and(|name| name.len() > LONGEST_NAME) {
            return Err(Outage::hopeless(format!("PGSCHEMA is longer than {LONGEST_NAME} bytes")));
        }
        Ok(address)
    }

    fn from_keywords(keywords: &Keywords, schema: Option<&str>) -> Result<Self, String> {
        let mut warnings = keywords.warnings.clone();
        let session = Session::new(keywords, schema)?;
        let mut servers = servers(keywords)?;
        let is_socket = |server: &PgConnectOptions| server.get_socket().is_some() || server.get_host().starts_with('/');
        if tls::wants_channel_binding(keywords)? && servers.iter().any(is_socket) {
            return Err("`channel_binding=require` needs TLS, which a unix socket does not have".into());
        }
        let tls = if servers.iter().all(is_socket) { None } else { Some(Tls::new(keywords, &mut warnings)?) };
        for server in &mut servers {
            let options = session.apply(server.clone());
            *server = match tls.as_ref().filter(|_| !is_socket(server)) {
                Some(tls) => tls.apply(options),
                None => options.ssl_mode(PgSslMode::Disable),
            };
        }
        if keywords.choice("load_balance_hosts", &["disable", "random"])? == Some("random") {
            servers.shuffle(&mut rand::rng());
        }

        let seconds = keywords.word("connect_timeout").map(|seconds| seconds.parse::<i64>()).transpose();
        let connect_timeout = match seconds.map_err(|_| "`connect_timeout` must be a number of seconds")? {
            Some(seconds @ 1..) => Duration::from_secs(seconds.unsigned_abs()).min(QUERY_TIMEOUT),
            None if servers.len() > 1 => CONNECT_TIMEOUT,
            _ => QUERY_TIMEOUT,
        };
        for warning in warnings {
            tracing::warn!("in DATABASE_URL, {warning}");
        }
        Ok(Self { servers, current: AtomicUsize::new(0), connect_timeout, session })
    }

    pub fn host(&self) -> &str {
        self.servers[0].get_host()
    }

    /// With none, the role's own search path decides.
    pub(super) fn schema(&self) -> Option<&str> {
        self.session.schema.as_deref()
    }
}

fn servers(keywords: &Keywords) -> Result<Vec<PgConnectOptions>, String> {
    let (hosts, addresses, ports) = (keywords.list("host"), keywords.list("hostaddr"), keywords.list("port"));
    let count = hosts.len().max(addresses.len()).max(1);
    if ![0, count].contains(&hosts.len()) || ![0, count].contains(&addresses.len()) {
        return Err("`host` and `hostaddr` must be lists of the same length".into());
    }
    if ![0, 1, count].contains(&ports.len()) {
        return Err("give one `port`, or one for each host".into());
    }
    let port = |index| item(&ports, if ports.len() == 1 { 0 } else { index });
    (0..count).map(|index| server(keywords, item(&hosts, index), item(&addresses, index), port(index))).collect()
}

fn item<'a>(list: &[&'a str], index: usize) -> Option<&'a str> {
    list.get(index).copied().filter(|item| !item.is_empty())
}

fn server(
    keywords: &Keywords,
    host: Option<&str>,
    address: Option<&str>,
    port: Option<&str>,
) -> Result<PgConnectOptions, String> {
    if port.is_some_and(|port| port.parse::<u16>().is_err()) {
        return Err("`port` must be a number; write a `/` in the password as %2F".into());
    }
    if address.is_some_and(|address| address.parse::<IpAddr>().is_err()) {
        return Err("`hostaddr` must be an IP address".into());
    }
    if host.is_some_and(|host| host.starts_with('@')) {
        return Err("Voter cannot use a `host` that is an abstract socket".into());
    }
    // With an address, libpq uses TCP whatever the host.
    let host = host.filter(|host| address.is_none() || !host.starts_with('/')).or(address);
    let host =
        host.map(|host| if host.parse::<std::net::Ipv6Addr>().is_ok() { format!("[{host}]") } else { host.to_owned() });

    // Only by way of a URL does sqlx look the finished address up in `.pgpass`.
    let place = [("host", host.as_deref()), ("hostaddr", address), ("port", port)];
    let rest = ["user", "password", "dbname", "options", "statement-cache-capacity"].map(|it| (it, keywords.get(it)));
    let pairs = place.into_iter().chain(rest).filter_map(|(keyword, value)| Some((keyword, value?)));
    let url = Url::parse_with_params("postgres://", pairs).map_err(|error| error.to_string())?;
    let options = PgConnectOptions::from_url(&url).map_err(|error| error.to_string())?;

    let name = keywords.get("application_name").or(options.get_application_name());
    let name = name.or(keywords.get("fallback_application_name")).unwrap_or("voter").to_owned();
    // PgBouncer refuses `extra_float_digits`, which no supported PostgreSQL needs.
    Ok(options.application_name(&name).extra_float_digits(None).disable_statement_logging())
}
