//! How our connections behave, and the check that each new one really does.

use std::sync::atomic::{AtomicBool, Ordering};

use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, Executor, FromRow, PgConnection, Row};

use super::parameters::Parameters;
use crate::store::Outage;

const MAX_NAME_BYTES: usize = 63;

/// Any role may set these for itself.
const SETTINGS: [(&str, &str); 10] = [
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

/// Sent as plain text, like all that may meet a transaction pooler: a prepared statement would be left behind.
const INSPECT: &str = "SELECT current_setting('lock_timeout') = '500ms' AND current_setting('enable_seqscan') = 'off',
    current_setting('search_path'), current_setting('transaction_read_only') = 'on'";

pub struct SessionSettings {
    pub schema: Option<String>,
    must_be_writable: bool,
    has_users_options: bool,
    /// Whether the pooler that drops our settings is known to keep a session on one backend.
    is_pooler_checked: AtomicBool,
}

impl SessionSettings {
    pub fn new(parameters: &Parameters, schema: Option<&str>) -> Result<Self, String> {
        let schema = schema.or(parameters.get("schema")).filter(|name| !name.is_empty());
        if schema.is_some_and(|name| name.len() > MAX_NAME_BYTES) {
            return Err(format!("PGSCHEMA is longer than {MAX_NAME_BYTES} bytes"));
        }
        // A board writes, so a standby is of no use to it.
        let target = parameters.choice("target_session_attrs", &["any", "read-write", "primary"])?;
        Ok(Self {
            schema: schema.map(str::to_owned),
            must_be_writable: target.is_some_and(|target| target != "any"),
            has_users_options: parameters.get("options").is_some()
                || std::env::var("PGOPTIONS").is_ok_and(|options| !options.trim().is_empty()),
            is_pooler_checked: AtomicBool::new(false),
        })
    }

    pub fn apply(&self, options: PgConnectOptions) -> PgConnectOptions {
        options.options(self.settings())
    }

    fn settings(&self) -> impl Iterator<Item = (&'static str, String)> {
        let search_path = self.schema.as_deref().map(|name| ("search_path", quoted(name)));
        SETTINGS.into_iter().map(|(name, value)| (name, value.to_owned())).chain(search_path)
    }

    /// Makes sure that a new connection to `server` is the kind asked for, in our schema, with our settings.
    pub async fn check(&self, db: &mut PgConnection, server: &PgConnectOptions) -> Result<(), Outage> {
        let (has_settings, search_path, is_read_only) =
            <(bool, String, bool)>::from_row(&db.fetch_one(INSPECT).await?)?;
        if is_read_only && self.must_be_writable {
            return Err(Outage::new("the server is read-only, which `target_session_attrs` rules out"));
        }
        if has_settings && self.schema.as_deref().is_none_or(|name| quoted(name) == search_path) {
            return Ok(());
        }

        // A pooler has dropped the `options` that we connected with.
        if self.has_users_options {
            return Err(Outage::misconfiguration(
                "a pooler drops the `options` of DATABASE_URL or PGOPTIONS; remove them, and name the schema in PGSCHEMA",
            ));
        }
        if !self.is_pooler_checked.load(Ordering::Relaxed) {
            refuse_shared_backends(db, server).await?;
            self.is_pooler_checked.store(true, Ordering::Relaxed);
        }
        let (names, values): (Vec<_>, Vec<_>) = self.settings().unzip();
        let set = sqlx::query("SELECT set_config(name, value, false) FROM unnest($1, $2) AS settings (name, value)");
        Ok(set.bind(names).bind(values).execute(db).await.map(drop)?)
    }
}

/// No pooler tells its mode. But in transaction mode two clients share a backend, or one is moved to another.
async fn refuse_shared_backends(db: &mut PgConnection, server: &PgConnectOptions) -> Result<(), Outage> {
    let mut other = PgConnection::connect_with(server).await?;
    let (ours, theirs) = (backend(db).await?, backend(&mut other).await?);
    let is_shared = ours == theirs || backend(db).await? != ours || backend(db).await? != ours;
    let _ = other.close().await;
    if is_shared {
        return Err(Outage::misconfiguration(
            "DATABASE_URL leads to a pooler in transaction mode, which cannot keep Voter in its schema; \
             use session mode, or PostgreSQL's own port",
        ));
    }
    Ok(())
}

async fn backend(db: &mut PgConnection) -> sqlx::Result<i32> {
    db.fetch_one("SELECT pg_backend_pid()").await?.try_get(0)
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
