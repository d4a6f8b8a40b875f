//! A patch is stored in the transaction that refers to it, so none is left behind, but before that takes the board's lock.

use sqlx::{Executor, PgTransaction, query, query_scalar};

use super::Write;
use crate::domain::CheckedPatch;
use crate::store::{Outage, Store};

impl Store {
    /// Not on the connection for writes, where votes would queue behind it.
    pub(super) async fn lock_with(&self, patch: &CheckedPatch) -> Result<PgTransaction<'static>, Outage> {
        let CheckedPatch { body, digest, summary, .. } = patch;
        let attempt = || async {
            let mut db = self.reads.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
            let insert = query!(
                "INSERT INTO patch (digest, bytes, file_count, added, removed, files, body)
                 VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
                digest,
                summary.bytes,
                summary.file_count,
                summary.added,
                summary.removed,
                &summary.files,
                body
            );
            insert.execute(&mut *db).await?;
            db.execute("SELECT FROM settings WHERE id = 1 FOR UPDATE").await?;
            // One that was there already may have been discarded before the lock came.
            let found =
                query_scalar!("SELECT bytes FROM patch WHERE digest = $1", digest).fetch_optional(&mut *db).await?;
            Ok(found.and(Some(db)))
        };
        loop {
            if let Some(db) = self.retry(attempt).await? {
                return Ok(db);
            }
        }
    }
}

impl Write<'_> {
    /// Those of them that no proposal refers to.
    pub(super) async fn discard_patches(&mut self, digests: impl IntoIterator<Item = Vec<u8>>) -> sqlx::Result<()> {
        let digests: Vec<_> = digests.into_iter().collect();
        let delete = query!(
            "DELETE FROM patch WHERE digest = ANY ($1)
                AND NOT EXISTS (SELECT FROM proposal WHERE proposed_patch = digest)
                AND NOT EXISTS (SELECT FROM proposal WHERE recorded_patch = digest)",
            &digests
        );
        delete.execute(&mut *self.db).await.map(drop)
    }
}
