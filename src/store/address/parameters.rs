//! An address's parameters. Any that is not known to be honoured or harmless is refused, as it may be meant to protect.

use std::collections::HashMap;

/// Marks the address of the private PostgreSQL, which the user's `PG…` variables are not about.
const PRIVATE: &str = "voter_private";
/// Passed on to sqlx as they are.
pub const FOR_SQLX: &str = "user password dbname options application_name sslcert sslkey statement-cache-capacity";
/// Read by Voter itself, as are their variables.
const FOR_VOTER: &str =
    "host hostaddr port sslmode sslrootcert channel_binding connect_timeout target_session_attrs load_balance_hosts";
/// How a `keyword=value;` starts that guards nothing, or asks for no more than sqlx does anyway.
const HARMLESS: &str = "keepalives tcp_user_timeout= client_encoding= fallback_application_name= sslnegotiation= \
    sslcompression= sslkeylogfile= krbsrvname= gsslib= gssdelegation= max_protocol_version= min_protocol_version=3.0 \
    gssencmode=disable gssencmode=prefer sslsni=1 sslcertmode=allow ssl_min_protocol_version=tlsv1; \
    ssl_min_protocol_version=tlsv1.1 ssl_min_protocol_version=tlsv1.2 requiressl=0 replication=false replication=off \
    replication=no replication=0 ssl_max_protocol_version=tlsv1.3 connection_limit= pool_timeout= socket_timeout= \
    statement_cache_size= pgbouncer= supa= uselibpqcompat=";
/// What libpq would enforce if a variable asked for it, and sqlx would never see.
const GUARDS: &str = "service require_auth requirepeer requiressl gssencmode sslcertmode sslcrl sslcrldir sslsni \
    min_protocol_version ssl_min_protocol_version ssl_max_protocol_version";

pub struct Parameters(HashMap<String, String>);

impl Parameters {
    /// The `PG…` variables fill in what `pairs` leave out.
    pub fn new(pairs: Vec<(String, String)>) -> Result<Self, String> {
        let mut values = HashMap::new();
        for (keyword, value) in pairs {
            let (keyword, value) = match keyword.trim().to_lowercase() {
                // JDBC's spelling, which libpq takes too.
                keyword if keyword == "ssl" && value == "true" => ("sslmode".to_owned(), "require".to_owned()),
                keyword => (keyword, value),
            };
            if is_supported(&keyword) {
                values.insert(keyword, value);
            } else if is_harmless(&keyword, &value) {
                tracing::warn!("`{keyword}` in DATABASE_URL has no effect on Voter");
            } else if keyword.contains('@') || value.contains('@') {
                // This may be the tail of a password.
                return Err("write a `/` or `?` in the password as %2F or %3F".into());
            } else {
                return Err(format!("Voter does not support `{}`", keyword.escape_debug()));
            }
        }
        for keyword in FOR_VOTER.split(' ').chain(GUARDS.split(' ')) {
            let variable = match keyword {
                "connect_timeout" => "PGCONNECT_TIMEOUT".to_owned(),
                _ => format!("PG{}", keyword.replace('_', "").to_uppercase()),
            };
            let value = std::env::var(&variable).unwrap_or_default();
            if values.contains_key(PRIVATE) || value.trim().is_empty() || is_harmless(keyword, &value) {
                continue;
            }
            if !is_supported(keyword) {
                return Err(format!("Voter does not support `{keyword}`, which {variable} sets"));
            }
            values.entry(keyword.to_owned()).or_insert(value);
        }
        Ok(Self(values))
    }

    /// An empty value is none.
    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn choice(&self, keyword: &str, choices: &[&'static str]) -> Result<Option<&'static str>, String> {
        let find = |value: &str| choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(value.trim()));
        let unknown = || format!("`{keyword}` must be one of: {}", choices.join(", "));
        self.get(keyword).map(|value| find(value).ok_or_else(unknown)).transpose()
    }
}

fn is_supported(keyword: &str) -> bool {
    FOR_SQLX.split(' ').chain(FOR_VOTER.split(' ')).chain(["schema", PRIVATE]).any(|known| known == keyword)
}

fn is_harmless(keyword: &str, value: &str) -> bool {
    let pair = format!("{keyword}={};", value.trim()).to_lowercase();
    (value.is_empty() && GUARDS.split(' ').any(|guard| guard == keyword))
        || HARMLESS.split(' ').any(|start| pair.starts_with(start))
}
