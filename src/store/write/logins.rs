//! A member's answer to a machine that asks for a token.

use sqlx::query;

use crate::domain::{EventKind, Login, LoginCode, LoginStatus, Principal, Refusal, UserId};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store, logins};

impl Store {
    /// Returns the login as it then stands. The first answer holds, and a repeat changes nothing.
    pub async fn answer_login(&self, member: &UserId, code: &LoginCode, is_confirmed: bool) -> Result<Login, Error> {
        with_timeout(async {
            let person = Principal::Person(member.clone());
            let mut write = self.begin_as(&person).await?;
            let login = logins::by_code(&mut *write.db, code).await?.ok_or(Refusal::UnknownCode)?;
            if login.status != LoginStatus::Pending {
                return Ok(login);
            }
            let answer = query!(
                "WITH answered AS (UPDATE login SET member = $2, is_denied = $2::text IS NULL WHERE code = $1 RETURNING *)
                 INSERT INTO credential (hash, kind, member, label, created_at)
                 SELECT hash, 'token', member, machine, $3 FROM answered WHERE NOT is_denied",
                code.to_string(),
                is_confirmed.then(|| member.key()),
                write.now
            );
            answer.execute(&mut *write.db).await?;
            if is_confirmed {
                write.emit_event(&person, None, &EventKind::TokenIssued { machine: login.machine.clone() });
            }
            write.commit().await?;
            Ok(Login { status: if is_confirmed { LoginStatus::Confirmed(member.clone()) } else { LoginStatus::Denied }, ..login })
        })
        .await
    }
}
