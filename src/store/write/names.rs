//! What people are called.

use serde_json::json;
use sqlx::query;

use crate::domain::EventKind;
use crate::store::{Outage, Store};

impl Store {
    pub async fn set_name(&self, id: &str, name: &str) -> Result<(), Outage> {
        const SQL: &str = "
            INSERT INTO person (id, name, named_at) VALUES ($1, $2, $3)
            ON CONFLICT (id) DO UPDATE SET name = $2, named_at = $3 WHERE person.name <> $2
            RETURNING json_build_array((SELECT name FROM person WHERE id = $1))";
        let mut write = self.begin().await?;
        let statement = query(SQL).bind(id).bind(name).bind(write.now);
        let Some([old]): Option<[Option<String>; 1]> = write.lease.fetch(statement).await? else {
            return Ok(());
        };
        write.tell(EventKind::VoterNamed, None, id, json!({ "name": name, "old": old }));
        write.commit().await
    }
}
