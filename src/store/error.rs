use std::time::Duration;

use tokio::time::Instant;

use crate::domain::Refusal;

/// How long anything asked of the database may take, waiting for its turn included.
pub const PATIENCE: Duration = Duration::from_secs(5);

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
    code: Option<String>,
    hopeless: bool,
}

impl Outage {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), code: None, hopeless: false }
    }

    pub(super) fn hopeless(cause: impl Into<String>) -> Self {
        Self { hopeless: true, ..Self::new(cause) }
    }

    pub fn too_slow() -> Self {
        Self::new("it did not answer in time")
    }

    /// Whether a setting is at fault, so that waiting will not help.
    pub fn is_hopeless(&self) -> bool {
        self.hopeless
    }

    /// A migration that does not fit the tables it finds will never fit them.
    pub(super) fn while_migrating(self) -> Self {
        if self.hopeless || !self.code.as_ref().is_some_and(|code| code.starts_with("42")) {
            return self;
        }
        Self::hopeless(format!("its tables are not Voter's ({}); set PGSCHEMA to a schema of its own", self.cause))
    }

    pub(super) fn is_full(&self) -> bool {
        self.code.as_deref() == Some("53300")
    }

    pub(super) fn is_lock_timeout(&self) -> bool {
        self.code.as_deref() == Some("55P03")
    }
}

impl From<sqlx::Error> for Outage {
    fn from(error: sqlx::Error) -> Self {
        let check = |setting, cause: &dyn std::fmt::Display| Self::hopeless(format!("{cause}; check {setting}"));
        match error {
            sqlx::Error::Database(error) => {
                let code = error.code().unwrap_or_default();
                let outage = match &*code {
                    // A refused role or password; no such database.
                    "28000" | "28P01" | "3D000" => check("DATABASE_URL", &error.message()),
                    // Not allowed; no schema to create tables in; a reserved schema name.
                    "42501" | "3F000" | "42939" => check("PGSCHEMA and the role's rights", &error.message()),
                    _ => Self::new(error.message()),
                };
                Self { code: Some(code.into_owned()), ..outage }
            }
            sqlx::Error::Configuration(cause) | sqlx::Error::Tls(cause) => check("DATABASE_URL", &cause),
            sqlx::Error::Io(cause) => Self::new(cause.to_string()),
            sqlx::Error::PoolTimedOut => Self::new("it takes no connection"),
            other => Self::new(other.to_string()),
        }
    }
}

pub async fn by<T>(deadline: Instant, work: impl Future<Output = sqlx::Result<T>>) -> Result<T, Outage> {
    Ok(tokio::time::timeout_at(deadline, work).await.map_err(|_| Outage::too_slow())??)
}
