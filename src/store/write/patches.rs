//! Patches, which are never written under the board's lock.

use sqlx::query;

use crate::domain::CheckedPatch;
use crate::store::{Error, Store};

impl Store {
    /// Stores the patch for `write` to refer to, and takes it away again if that is refused.
    pub(super) async fn with_patch<T, F: Future<Output = Result<T, Error>>>(
        &self,
        patch: Option<&CheckedPatch>,
        write: impl FnOnce() -> F,
    ) -> Result<T, Error> {
        let Some(CheckedPatch { body, digest, summary, .. }) = patch else { return write().await };
        let insert = || {
            query!(
                "INSERT INTO patch (digest, bytes, file_count, added, removed, files, body)
                 VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
                digest,
                summary.bytes,
                summary.file_count,
                summary.added,
                summary.removed,
                &summary.files,
                body
            )
        };
        // Not on the connection for writes, where votes would queue behind it.
        self.retry(|| insert().execute(&self.reads)).await?;
        let result = write().await;
        if let Err(Error::Refused(_)) = result {
            self.discard_patch(digest).await;
        }
        result
    }

    /// Unless a proposal refers to it. A failure costs only space.
    pub(super) async fn discard_patch(&self, digest: &[u8]) {
        let delete = || {
            query!(
                "DELETE FROM patch WHERE digest = $1
                 AND NOT EXISTS (SELECT FROM proposal WHERE proposed_patch = $1 OR recorded_patch = $1)",
                digest
            )
        };
        let _ = self.retry(|| delete().execute(&self.reads)).await;
    }
}
