//! The queue for slow work that strangers can ask for. Each address waits behind itself first, so a flood from one
//! delays those from another by a single turn.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::problem::Problem;

const LONGEST_WAIT: Duration = Duration::from_secs(10);
const MAX_ADDRESSES: u64 = 1_000;

pub struct FairQueue {
    at_once: usize,
    all: Arc<Semaphore>,
    by_address: Cache<IpAddr, Arc<Semaphore>>,
}

/// It ends when it is dropped.
pub struct QueuePermit {
    _permits: [OwnedSemaphorePermit; 2],
}

impl FairQueue {
    pub fn new(at_once: usize) -> Self {
        Self { at_once, all: Arc::new(Semaphore::new(at_once)), by_address: Cache::new(MAX_ADDRESSES) }
    }

    pub async fn take(&self, address: IpAddr) -> Result<QueuePermit, Problem> {
        let wait = async {
            let own = self.by_address.get_with(address, async { Arc::new(Semaphore::new(self.at_once)) }).await;
            Some(QueuePermit {
                _permits: [own.acquire_owned().await.ok()?, self.all.clone().acquire_owned().await.ok()?],
            })
        };
        let permit = timeout(LONGEST_WAIT, wait).await.ok().flatten();
        permit.ok_or_else(|| Problem::unavailable("Too many are signing in at once. Try again."))
    }
}
