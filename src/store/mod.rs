//! All SQL: connecting, migrating, writing, reading and following the feed. `bin/prepare` checks it.

mod address;
mod approvals;
mod certificate;
mod damage;
mod error;
mod feed;
mod health_check;
mod listener;
mod logins;
mod members;
mod migrate;
mod panel;
mod policies;
mod pool;
mod read;
mod receipts;
mod restore;
mod rows;
mod schedule;
mod search;
mod wake_socket;
mod webhooks;
mod write;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use moka::future::Cache;
use sqlx::PgPool;
use tokio::sync::SetOnce;

use crate::domain::ProposalId;

pub use address::Address;
pub use approvals::{EditingAgent, OwnApproval, RowVersion};
pub use error::{Error, Outage, OutageKind};
pub use health_check::{FailedRuling, HealthCheck};
pub use listener::Listener;
pub use migrate::RetryLimits;
pub use panel::{Page, RevisionChain};
pub use receipts::{BoardState, StoredReceipt, VerdictFacts};
pub use schedule::{Schedule, ScheduleReader};
pub use search::{Search, SearchResults};
pub use wake_socket::WakeSocket;
pub use webhooks::{Delivery, Recipient, Retry, Webhook, WebhookFormat};
pub use write::{Erasure, JoinRequest, NewLink, Proposed, Removal, Vote};

/// A board's database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    address: Arc<Address>,
    /// The schema's name, set once it is migrated. Nothing else runs before that.
    schema: Arc<SetOnce<String>>,
    /// Whether the database lacks some of Unicode.
    has_narrow_encoding: Arc<AtomicBool>,
    /// Writes take turns at the board's lock anyway, so a second connection would only wait.
    writes: PgPool,
    reads: PgPool,
    ballots: Arc<write::BallotQueue>,
    /// As they were last read, so that their patterns are compiled once.
    policies: Arc<Mutex<policies::CurrentPolicies>>,
    /// Why connecting last failed. A crowd that is turned away shares one attempt to find out.
    diagnosis: Cache<(), Outage>,
    /// Proposals that some read has left out.
    unreadable: Arc<tokio::sync::Mutex<BTreeSet<ProposalId>>>,
    wake_socket: Option<Arc<WakeSocket>>,
    /// Each write checks, under the board's lock, that its principal is a member.
    members_only: bool,
    /// The paths of a plan that names no repository count from the folder that holds them all.
    in_workspace: bool,
}

impl Store {
    /// For the one read that a ballot or a verdict waits for, which must not queue behind a search or an upload.
    pub fn on_write_connection(&self) -> Self {
        Self { reads: self.writes.clone(), ..self.clone() }
    }

    /// Holds at most one connection, besides a [`Listener`]. Call [`Store::prepare`] next.
    pub fn new(address: Address) -> Self {
        let address = Arc::new(address);
        let pool = pool::open(&address);
        let diagnosis = Cache::builder().time_to_live(Duration::from_secs(1)).build();
        let (schema, has_narrow_encoding) = Default::default();
        Self {
            address,
            schema,
            has_narrow_encoding,
            writes: pool.clone(),
            reads: pool,
            ballots: Arc::default(),
            policies: Arc::default(),
            diagnosis,
            unreadable: Arc::default(),
            wake_socket: None,
            members_only: false,
            in_workspace: false,
        }
    }

    /// Allows a second connection, so that a search cannot hold up a vote.
    pub fn with_read_connection(self) -> Self {
        Self { reads: pool::open(&self.address), ..self }
    }

    pub fn with_wake_socket(self, socket: Option<WakeSocket>) -> Self {
        Self { wake_socket: socket.map(Arc::new), ..self }
    }

    pub fn in_workspace(self, in_workspace: bool) -> Self {
        Self { in_workspace, ..self }
    }

    /// Waits until the schema is migrated, and returns its name.
    pub async fn prepared(&self) -> &str {
        self.schema.wait().await
    }

    /// For the board's notifications.
    async fn channel(&self) -> String {
        format!("voter_changes_{}", hex::encode(migrate::key(self.prepared().await)))
    }

    /// The signs that Voter itself puts into text must not be why a database refuses it.
    fn with_ascii_signs(&self, text: &str) -> String {
        let is_narrow = self.has_narrow_encoding.load(Ordering::Relaxed);
        if is_narrow { text.replace('…', "...").replace('→', "->") } else { text.to_owned() }
    }

    /// For an error's words, which are better stored in part than refused.
    fn storable(&self, text: &str) -> String {
        let is_narrow = self.has_narrow_encoding.load(Ordering::Relaxed);
        self.with_ascii_signs(text).replace(|character: char| is_narrow && !character.is_ascii(), "?")
    }
}
