//! Reaching the database for the first time, and bringing its schema up to date.

use std::sync::atomic::Ordering;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use futures_util::TryFutureExt;
use sha2::{Digest, Sha256};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tokio::time::Instant;

use super::address::quoted;
use super::pool::with_timeout;
use super::{Outage, Store};
use crate::domain::UserId;

/// How long to keep trying a database that cannot be used yet.
#[derive(Clone, Copy)]
pub struct RetryLimits {
    pub outage: Duration,
    /// For what looks like a wrong setting, such as a refused password.
    pub refusal: Duration,
}

impl Store {
    /// Connects and migrates. Any number of processes may do so at once.
    pub async fn prepare(&self, limits: RetryLimits) -> Result<(), Outage> {
        let (began, mut last_said) = (Instant::now(), String::new());
        let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(20));
        (|| self.prepare_once())
            .retry(pauses.with_max_delay(Duration::from_millis(500)).without_max_times())
            .when(|outage| began.elapsed() < if outage.is_misconfiguration() { limits.refusal } else { limits.outage })
            .notify(|outage, _| {
                if std::mem::replace(&mut last_said, outage.to_string()) != last_said {
                    tracing::warn!("{outage}; trying again");
                }
            })
            .await
    }

    async fn prepare_once(&self) -> Result<(), Outage> {
        let mut connection = self.connect().await?;
        let mut migrator = sqlx::migrate!();
        // sqlx's own lock is one for the whole database, where every env has its board.
        migrator.set_locking(false);

        let Inspection { encoding, schema, has_board, applied } =
            with_timeout(inspect(&mut connection).err_into::<Outage>()).await?;
        // `SQL_ASCII` converts nothing, and so holds UTF-8 as it comes.
        let is_narrow = !matches!(&*encoding, "UTF8" | "SQL_ASCII");
        if is_narrow && !has_board {
            return Err(Outage::misconfiguration(format!(
                "it is in {encoding}, which cannot hold all that people write; \
                 give DATABASE_URL one that was made with `createdb --encoding UTF8 --template template0`"
            )));
        }
        let schema = self
            .address
            .schema()
            .map(str::to_owned)
            .or(schema)
            .ok_or_else(|| Outage::misconfiguration("the role has no schema to keep the board in; set PGSCHEMA"))?;
        let newest = migrator.iter().map(|migration| migration.version).max();
        if applied > newest {
            return Err(from_a_newer_release());
        } else if applied < newest {
            migrate(&mut connection, &schema, &migrator).await?;
        }
        let _ = connection.close().await;
        if is_narrow {
            tracing::warn!(
                "the database is in {encoding}, so text outside that is refused; move the board to one in UTF8"
            );
            self.has_narrow_encoding.store(true, Ordering::Relaxed);
        }
        let _ = self.schema.set(schema);
        Ok(())
    }
}

struct Inspection {
    encoding: String,
    /// The one in use, if it exists.
    schema: Option<String>,
    /// The Node plugin's counts too.
    has_board: bool,
    /// Its newest migration.
    applied: Option<i64>,
}

async fn inspect(connection: &mut PgConnection) -> sqlx::Result<Inspection> {
    let (encoding, schema, has_board, is_migrated): (_, _, _, bool) = sqlx::query_as(
        "SELECT getdatabaseencoding()::text, current_schema()::text,
                to_regclass(quote_ident(current_schema()) || '.proposal') IS NOT NULL,
                to_regclass(quote_ident(current_schema()) || '._sqlx_migrations') IS NOT NULL",
    )
    .fetch_one(&mut *connection)
    .await?;
    let newest = sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations");
    let applied = if is_migrated { newest.fetch_one(connection).await? } else { None };
    Ok(Inspection { encoding, schema, has_board, applied })
}

async fn migrate(connection: &mut PgConnection, schema: &str, migrator: &Migrator) -> Result<(), Outage> {
    let mut transaction = connection.begin().await?;
    // Adopting a large board takes as long as it takes.
    transaction.execute("SET LOCAL lock_timeout = '30s'; SET LOCAL statement_timeout = 0").await?;
    let lock = i64::from_be_bytes(key(schema));
    sqlx::query("SELECT pg_advisory_xact_lock($1)").bind(lock).execute(&mut *transaction).await?;

    // WithVibe's role is refused even `CREATE SCHEMA IF NOT EXISTS` on its own schema.
    let exists = sqlx::query_scalar("SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)");
    let exists: bool = exists.bind(schema).fetch_one(&mut *transaction).await?;
    if !exists {
        transaction.execute(AssertSqlSafe(format!("CREATE SCHEMA {}", quoted(schema)))).await?;
    }
    // Set again, since the server may remember that the schema was missing.
    transaction.execute(AssertSqlSafe(format!("SET search_path TO {}", quoted(schema)))).await?;

    migrator.run_direct(None, &mut *transaction, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) => from_a_newer_release(),
        MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => {
            Outage::from(error).while_migrating()
        }
        other => Outage::misconfiguration(other.to_string()),
    })?;
    fill_in_keys(&mut transaction).await?;
    Ok(transaction.commit().await?)
}

/// Rows from before migration 10 lack them. The database's `lower` depends on its locale, and knows no accents.
async fn fill_in_keys(db: &mut PgConnection) -> sqlx::Result<()> {
    let ids = sqlx::query_scalar!(
        r#"SELECT proposer AS "id!" FROM proposal
           WHERE proposer_key = '' AND proposer_kind IN ('person', 'agent') AND proposer IS NOT NULL
           UNION SELECT voter FROM vote WHERE voter_key = ''"#
    );
    let ids = ids.fetch_all(&mut *db).await?;
    let keys: Vec<_> = ids.iter().map(|id| UserId::from(id).key()).collect();
    let update = sqlx::query!(
        "WITH known AS (SELECT * FROM unnest($1::text[], $2::text[]) known (id, key)),
         proposals AS (UPDATE proposal SET proposer_key = key FROM known
                       WHERE proposer = known.id AND proposer_kind IN ('person', 'agent'))
         UPDATE vote SET voter_key = key FROM known WHERE voter = known.id",
        &ids,
        &keys
    );
    update.execute(db).await.map(drop)
}

fn from_a_newer_release() -> Outage {
    Outage::misconfiguration("its tables were written by a newer release of Voter; run that release")
}

/// Locks and channels are shared by the whole database, so ours are named after the schema.
pub fn key(schema: &str) -> [u8; 8] {
    let digest = Sha256::digest(["voter ", schema].concat());
    std::array::from_fn(|index| digest[index])
}
