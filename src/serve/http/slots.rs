//! Who gets a connection when there are no more. Anyone can open one and say nothing, so those that have shown a known
//! caller are kept, and the oldest of the others makes way.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::request::Parts;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

/// What ends each connection that has shown no known caller, by its number.
#[derive(Clone, Default)]
struct AnonymousConnections(Arc<Mutex<BTreeMap<u64, CancellationToken>>>);

pub struct ConnectionSlots {
    free: Arc<Semaphore>,
    anonymous: AnonymousConnections,
    next_number: u64,
}

/// Held for as long as a connection is open.
pub struct ConnectionSlot {
    pub peer: Peer,
    pub evicted: CancellationToken,
    _permit: OwnedSemaphorePermit,
}

/// The other end of a connection. Each of its requests has this as an extension.
#[derive(Clone)]
pub struct Peer {
    pub address: IpAddr,
    number: u64,
    anonymous: AnonymousConnections,
}

impl ConnectionSlots {
    pub fn new(count: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(count)), anonymous: AnonymousConnections::default(), next_number: 0 }
    }

    /// Waits only while known callers have them all.
    pub async fn take(&mut self, address: IpAddr) -> ConnectionSlot {
        if self.free.available_permits() == 0
            && let Some((_, oldest)) = self.anonymous.lock().pop_first()
        {
            oldest.cancel();
        }
        let permit = self.free.clone().acquire_owned().await.expect("nothing closes it");
        let (number, evicted) = (self.next_number, CancellationToken::new());
        self.next_number += 1;
        self.anonymous.lock().insert(number, evicted.clone());
        let peer = Peer { address: address.to_canonical(), number, anonymous: self.anonymous.clone() };
        ConnectionSlot { peer, evicted, _permit: permit }
    }
}

impl Peer {
    pub fn of(request: &Parts) -> &Self {
        request.extensions.get().expect("every connection adds it")
    }

    /// No newcomer will take its place.
    pub fn keep(&self) {
        self.anonymous.lock().remove(&self.number);
    }
}

impl Drop for ConnectionSlot {
    fn drop(&mut self) {
        self.peer.anonymous.lock().remove(&self.peer.number);
    }
}

impl AnonymousConnections {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, CancellationToken>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
