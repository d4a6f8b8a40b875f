//! All SQL: connecting, migrating, writing, reading and following the feed.

#[macro_use]
mod shapes;

mod address;
mod error;
mod feed;
mod migrate;
mod read;
mod slot;
mod webhooks;
mod write;

use std::sync::Arc;

use tokio::sync::SetOnce;

pub use address::Address;
pub use error::{Error, Outage};
pub use feed::{Agenda, Feed, Topic, Wake};
pub use migrate::Patience;
pub use read::{Search, Whole};
pub use webhooks::{Delivery, Format, Recipient, Webhook};
pub use write::Proposed;

use slot::Slot;

/// A board's database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    database: Arc<Database>,
    /// Writes take turns at the board's lock anyway, so a second connection would only wait.
    writes: Slot,
    reads: Slot,
}

struct Database {
    address: Address,
    /// The schema's name, set once it is migrated. Nothing else runs before that.
    schema: SetOnce<String>,
}

impl Store {
    /// Holds at most one connection, besides a [`Feed`]. Call [`Store::prepare`] next.
    pub fn new(address: Address) -> Self {
        let database = Arc::new(Database { address, schema: SetOnce::new() });
        let slot = Slot::new(database.clone());
        Self { database, writes: slot.clone(), reads: slot }
    }

    /// Allows a second connection, so that a search cannot hold up a vote.
    pub fn reading_apart(self) -> Self {
        Self { reads: Slot::new(self.database.clone()), ..self }
    }
}
