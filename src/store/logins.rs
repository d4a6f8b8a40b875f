//! Logins that wait for a member. Strangers start them, so none of this takes the board's lock.

use sqlx::{PgExecutor, query};

use super::{Outage, Store};
use crate::domain::{LOGIN_LIFETIME, Login, LoginCode, LoginStatus, SecretHash, Time};

/// A login is forgotten once its command has not asked for this long. That bounds the table with no limit on its
/// rows, which strangers could use up.
const PATIENCE_SECONDS: f64 = 60.;

struct LoginRow {
    machine: String,
    created_at: Time,
    member: Option<String>,
    is_denied: bool,
}

impl Store {
    pub async fn start_login(&self, token: &SecretHash, machine: &str) -> Result<LoginCode, Outage> {
        loop {
            let code = LoginCode::new(rand::random());
            let insert = || {
                query!(
                    "WITH forgotten AS (DELETE FROM login WHERE expires_at < now())
                     INSERT INTO login (hash, code, machine, expires_at) VALUES ($1, $2, $3, now() + make_interval(secs => $4))
                     ON CONFLICT (code) DO NOTHING",
                    &token[..],
                    code.to_string(),
                    self.storable(machine),
                    PATIENCE_SECONDS
                )
            };
            if self.retry(|| insert().execute(&self.reads)).await?.rows_affected() == 1 {
                return Ok(code);
            }
        }
    }

    /// Asking keeps it alive. `None` once it has expired.
    pub async fn poll_login(&self, token: &SecretHash) -> Result<Option<Login>, Outage> {
        let poll = || {
            sqlx::query_as!(
                LoginRow,
                "UPDATE login
                 SET expires_at = least(now() + make_interval(secs => $2), created_at + make_interval(secs => $3))
                 WHERE hash = $1 AND (expires_at > now() OR member IS NOT NULL)
                 RETURNING machine, created_at, (SELECT id FROM member WHERE key = login.member) AS member, is_denied",
                &token[..],
                PATIENCE_SECONDS,
                LOGIN_LIFETIME.as_seconds_f64()
            )
        };
        Ok(self.retry(|| poll().fetch_optional(&self.reads)).await?.map(Into::into))
    }

    pub async fn login(&self, code: &LoginCode) -> Result<Option<Login>, Outage> {
        self.retry(|| by_code(&self.reads, code)).await
    }
}

pub(super) async fn by_code(db: impl PgExecutor<'_>, code: &LoginCode) -> sqlx::Result<Option<Login>> {
    let row = sqlx::query_as!(
        LoginRow,
        "SELECT machine, created_at, (SELECT id FROM member WHERE key = login.member) AS member, is_denied
         FROM login WHERE code = $1 AND expires_at > now()",
        code.to_string()
    );
    Ok(row.fetch_optional(db).await?.map(Into::into))
}

impl From<LoginRow> for Login {
    fn from(LoginRow { machine, created_at, member, is_denied }: LoginRow) -> Self {
        let unconfirmed = if is_denied { LoginStatus::Denied } else { LoginStatus::Pending };
        Self { machine, created_at, status: member.map_or(unconfirmed, |member| LoginStatus::Confirmed(member.into())) }
    }
}
