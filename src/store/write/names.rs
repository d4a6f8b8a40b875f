//! What people are called.

use sqlx::query_scalar;

use crate::domain::{EventKind, Principal};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store};

impl Store {
    pub async fn set_name(&self, person: &Principal, name: String) -> Result<(), Error> {
        with_timeout(async {
            let mut write = self.begin_as(person).await?;
            let upsert = query_scalar!(
                "INSERT INTO person (id, name, named_at) VALUES ($1, $2, $3)
                 ON CONFLICT (id) DO UPDATE SET name = $2, named_at = $3 WHERE person.name <> $2
                 RETURNING (SELECT name FROM person WHERE id = $1)",
                person.id(),
                name,
                write.now
            );
            if let Some(old) = upsert.fetch_optional(&mut *write.db).await? {
                write.emit_event(person, None, &EventKind::VoterNamed { name, old });
                write.commit().await?;
            }
            Ok(())
        })
        .await
    }
}
