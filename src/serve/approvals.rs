//! Approvals and policies with their patterns parsed, so that a check only matches. Which ones stand is never cached.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use moka::future::Cache;

use crate::domain::PolicySet;
use crate::domain::gate::Approval;
use crate::store::{Outage, RowVersion, Store};

const MAX_BYTES: u64 = 64 * 1024 * 1024;
/// Read at a time, so that a check which is cut off has not read in vain.
const BATCH: usize = 100;
/// How long matching may keep votes, and its own time-out, waiting.
const TIME_SLICE: Duration = Duration::from_millis(2);

pub struct Approvals {
    store: Store,
    parsed: Cache<RowVersion, Arc<Approval>>,
    policies: Mutex<Arc<PolicySet>>,
}

impl Approvals {
    pub fn new(store: Store) -> Self {
        let weigh = |_: &RowVersion, approval: &Arc<Approval>| approval.weight().try_into().unwrap_or(u32::MAX);
        let parsed = Cache::builder().max_capacity(MAX_BYTES).weigher(weigh).time_to_live(Duration::from_hours(1));
        Self { store, parsed: parsed.build(), policies: Mutex::default() }
    }

    /// Read each time, so that a new policy stops the very next edit, and parsed only when they have changed.
    pub async fn policies(&self) -> Result<Arc<PolicySet>, Outage> {
        let current = self.store.policies().await?;
        let mut parsed = self.policies.lock().unwrap_or_else(PoisonError::into_inner);
        if parsed.all() != current {
            *parsed = Arc::new(current.into());
        }
        Ok(parsed.clone())
    }

    /// The first of `rows` that fits.
    pub async fn find(
        &self,
        rows: &[RowVersion],
        fits: impl Fn(&Approval) -> bool,
    ) -> Result<Option<Arc<Approval>>, Outage> {
        let mut slice = Instant::now();
        for batch in rows.chunks(BATCH) {
            for approval in self.load(batch).await? {
                if fits(&approval) {
                    return Ok(Some(approval));
                }
                if slice.elapsed() > TIME_SLICE {
                    tokio::task::yield_now().await;
                    slice = Instant::now();
                }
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
            for (row, listing) in self.store.listings(&missing).await? {
                found.push(Arc::new(listing.terms.into()));
                self.parsed.insert(row, found[found.len() - 1].clone()).await;
            }
            found.sort_by_key(|approval| -approval.id);
        }
        Ok(found)
    }
}
