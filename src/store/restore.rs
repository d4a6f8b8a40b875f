//! What a board needs after a restore from a backup.

use sqlx::query_scalar;

use super::{Outage, Store};
use crate::domain::ProposalId;

/// More than any proposal has, on average.
const EVENTS_PER_PROPOSAL: i64 = 1_000;

impl Store {
    /// How many a board passes over by itself, when it finds that it was restored. It cannot notice a disk snapshot
    /// being rolled back, or a backup that 0.3 made. A proposal's `uid` covers those.
    pub const SKIPPED_NUMBERS: u32 = 1_000;

    /// Passes over numbers that proposals, events and the board's file may have had since the backup. Returns the next proposal's.
    pub async fn skip_numbers(&self, proposals: u32) -> Result<ProposalId, Outage> {
        let skip = || {
            query_scalar!(
                r#"WITH serial AS (UPDATE board SET serial = serial + $1, origin = board_origin())
                   SELECT setval(proposals, nextval(proposals) + $1, false) AS "next!"
                   FROM pg_get_serial_sequence('proposal', 'id') proposals, pg_get_serial_sequence('feed_event', 'id') events
                   WHERE setval(events, nextval(events) + $2, false) > 0"#,
                i64::from(proposals),
                i64::from(proposals) * EVENTS_PER_PROPOSAL
            )
        };
        self.retry(|| skip().fetch_one(&self.writes)).await
    }
}
