use super::certificate;
use crate::domain::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Outage(#[from] Outage),
}

/// The database did not do what was asked. Its text is for logs and admins, never for a reply.
#[derive(Debug, Clone, thiserror::Error)]
#[error("cannot use the database: {cause}")]
pub struct Outage {
    cause: String,
    kind: OutageKind,
    code: Option<String>,
    misconfiguration: bool,
}

/// The kinds of outage that call for different words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutageKind {
    Unreachable,
    Timeout,
    /// The server, or the role, has none to spare.
    NoConnections,
    DiskFull,
    ReadOnly,
    Locked,
    /// A row cannot be decoded.
    Damaged,
    /// The database's encoding lacks a character.
    Untranslatable,
    /// Any other error in a statement.
    Rejected,
}

impl Outage {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), kind: OutageKind::Unreachable, code: None, misconfiguration: false }
    }

    pub(super) fn timeout() -> Self {
        Self { kind: OutageKind::Timeout, ..Self::new("it did not answer in time") }
    }

    /// Why none of an address's servers would do, in their order.
    pub(super) fn of_servers(mut failures: Vec<Self>) -> Self {
        let cause = failures.iter().map(Self::cause).collect::<Vec<_>>().join("; next host: ");
        Self { cause, ..failures.pop().unwrap_or_else(Self::timeout) }
    }

    pub(super) fn misconfiguration(cause: impl Into<String>) -> Self {
        Self { misconfiguration: true, ..Self::new(cause) }
    }

    /// Whether a setting is at fault, so that waiting will not help.
    pub fn is_misconfiguration(&self) -> bool {
        self.misconfiguration
    }

    pub fn cause(&self) -> &str {
        &self.cause
    }

    pub fn kind(&self) -> OutageKind {
        self.kind
    }

    /// Whether the same statement will fail the same way until somebody mends something.
    pub fn is_permanent(&self) -> bool {
        matches!(self.kind, OutageKind::Damaged | OutageKind::Untranslatable | OutageKind::Rejected)
    }

    /// A migration that does not fit the tables it finds will never fit them.
    pub(super) fn while_migrating(self) -> Self {
        if self.misconfiguration || !self.code.as_ref().is_some_and(|code| code.starts_with("42")) {
            return self;
        }
        Self::misconfiguration(format!(
            "its tables are not Voter's ({}); set PGSCHEMA to a schema of its own",
            self.cause
        ))
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Outage(error.into())
    }
}

impl From<sqlx::Error> for Outage {
    fn from(error: sqlx::Error) -> Self {
        let check =
            |setting, cause: &dyn std::fmt::Display| Self::misconfiguration(format!("{cause}; check {setting}"));
        match error {
            sqlx::Error::Database(error) => {
                let code = error.code().unwrap_or_default();
                let outage = match &*code {
                    // A refused role or password; no such database.
                    "28000" | "28P01" | "3D000" => check("DATABASE_URL", &error.message()),
                    // Not allowed; no schema to create tables in; a reserved schema name.
                    "42501" | "3F000" | "42939" => check("PGSCHEMA and the role's rights", &error.message()),
                    "08P01" if error.message().starts_with("unsupported startup parameter") => {
                        Self::misconfiguration(format!(
                            "{}; run PgBouncer in session mode, with `options` in its ignore_startup_parameters",
                            error.message()
                        ))
                    }
                    _ => Self::new(error.message()),
                };
                Self { kind: OutageKind::of(&code), code: Some(code.into_owned()), ..outage }
            }
            sqlx::Error::Configuration(cause) | sqlx::Error::Tls(cause) => check("DATABASE_URL", &cause),
            sqlx::Error::Io(cause) => match certificate::explain(&cause) {
                Some(why) => Self::misconfiguration(format!("{cause}. {why}")),
                None => Self::new(cause.to_string()),
            },
            sqlx::Error::ColumnDecode { source, .. } => {
                Self { kind: OutageKind::Damaged, ..Self::new(format!("a row is damaged: {source}")) }
            }
            other @ sqlx::Error::RowNotFound => Self { kind: OutageKind::Rejected, ..Self::new(other.to_string()) },
            sqlx::Error::PoolTimedOut => Self::new("it takes no connection"),
            other => Self::new(other.to_string()),
        }
    }
}

impl OutageKind {
    fn of(code: &str) -> Self {
        match code {
            "53300" => Self::NoConnections,
            "53100" => Self::DiskFull,
            "25006" => Self::ReadOnly,
            "55P03" | "40P01" => Self::Locked,
            "57014" | "25P03" => Self::Timeout,
            "22P05" => Self::Untranslatable,
            // The connection, the role, the database's name, or a server that is stopping or starting.
            _ if ["08", "28", "3D", "57"].iter().any(|class| code.starts_with(class)) => Self::Unreachable,
            _ => Self::Rejected,
        }
    }
}
