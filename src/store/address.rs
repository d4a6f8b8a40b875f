//! Where the board is, and how our connections to it behave.

use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use url::Url;

use super::Outage;

const LONGEST_NAME: usize = 63;

/// Any role may set these for itself.
const SESSION: [(&str, &str); 10] = [
    // A process that is frozen or cut off loses the board's lock in about two seconds.
    ("idle_in_transaction_session_timeout", "2s"),
    ("tcp_user_timeout", "10s"),
    // Short and retried, so that a frozen process drops out of the queue for the lock too.
    ("lock_timeout", "500ms"),
    // A listener whose container was removed gives its connection back.
    ("tcp_keepalives_idle", "30"),
    ("tcp_keepalives_interval", "5"),
    ("statement_timeout", "5s"),
    // Every query has its index, so one plan suits all arguments and all sizes of board.
    ("plan_cache_mode", "force_generic_plan"),
    ("enable_seqscan", "off"),
    ("jit", "off"),
    ("client_min_messages", "error"),
];

pub struct Address {
    pub(super) options: PgConnectOptions,
    /// With none, the role's own search path decides.
    pub(super) schema: Option<String>,
}

impl Address {
    /// No error repeats the URL, which may hold a password.
    pub fn new(url: &str, schema: Option<&str>) -> Result<Self, Outage> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql"));
        let mut url =
            url.ok_or_else(|| Outage::hopeless("DATABASE_URL must look like postgres://user:password@host:5432/name"))?;

        // WithVibe adds `?schema=`, which sqlx does not know.
        let (named, others): (Vec<_>, Vec<_>) = url.query_pairs().into_owned().partition(|(key, _)| key == "schema");
        url.query_pairs_mut().clear().extend_pairs(others);
        let schema = schema.map(str::to_owned).or(named.into_iter().next().map(|(_, name)| name));
        let schema = schema.filter(|name| !name.is_empty());
        if schema.as_ref().is_some_and(|name| name.len() > LONGEST_NAME) {
            return Err(Outage::hopeless(format!("PGSCHEMA is longer than {LONGEST_NAME} bytes")));
        }

        let options = PgConnectOptions::from_url(&url)?
            .application_name("voter")
            .disable_statement_logging()
            .options(SESSION)
            .options(schema.iter().map(|name| ("search_path", quoted(name))));
        Ok(Self { options, schema })
    }

    pub fn host(&self) -> &str {
        self.options.get_host()
    }
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
