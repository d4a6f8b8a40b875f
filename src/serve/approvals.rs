//! Approvals with their patterns parsed, so that a check only matches. Which ones stand is never cached.

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;

use crate::domain::gate::Approval;
use crate::store::{Outage, RowVersion, Store};

const MAX_BYTES: u64 = 64 * 1024 * 1024;
/// Read at a time, so that a check which is cut off has not read in vain.
const BATCH: usize = 100;

pub struct Approvals {
    store: Store,
    parsed: Cache<RowVersion, Arc<Approval>>,
}

impl Approvals {
    pub fn new(store: Store) -> Self {
        let weigh = |_: &RowVersion, approval: &Arc<Approval>| approval.weight().try_into().unwrap_or(u32::MAX);
        let parsed = Cache::builder().max_capacity(MAX_BYTES).weigher(weigh).time_to_live(Duration::from_hours(1));
        Self { store, parsed: parsed.build() }
    }

    /// The first of `rows` that fits.
    pub async fn find(
        &self,
        rows: &[RowVersion],
        mut fits: impl FnMut(&Approval) -> bool,
    ) -> Result<Option<Arc<Approval>>, Outage> {
        for batch in rows.chunks(BATCH) {
            for approval in self.load(batch).await? {
                if fits(&approval) {
                    return Ok(Some(approval));
                }
                // Lets the caller's time-out end it.
                tokio::task::coop::consume_budget().await;
            }
        }
        Ok(None)
    }

    /// Newest first.
    async fn load(&self, rows: &[RowVersion]) -> Result<Vec<Arc<Approval>>, Outage> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for row in rows {
            match self.parsed.get(row).await {
                Some(approval) => found.push(approval),
                None => missing.push(row.id),
            }
        }
        if !missing.is_empty() {
            for (row, info) in self.store.proposal_infos(&missing).await? {
                found.push(Arc::new(info.terms.into()));
                self.parsed.insert(row, found[found.len() - 1].clone()).await;
            }
            found.sort_by_key(|approval| -approval.id);
        }
        Ok(found)
    }
}
