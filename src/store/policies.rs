//! Reading policies. Rows name them by digest, and each is read once, since together they may be megabytes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use sqlx::types::Json;
use sqlx::{PgConnection, query, query_scalar};

use super::{Outage, Store};
use crate::domain::{MAX_POLICIES, Policy, PolicySet};

pub type Digest = Vec<u8>;

/// A digest never gets another meaning, on any board.
static DEFINITIONS: Mutex<BTreeMap<Digest, Policy>> = Mutex::new(BTreeMap::new());
const MAX_DEFINITIONS: usize = 5 * MAX_POLICIES;

/// Those that stand at some moment, ready for matching.
#[derive(Clone, Default)]
pub struct CurrentPolicies {
    /// In the set's order.
    pub(super) digests: Vec<Digest>,
    pub(super) set: Arc<PolicySet>,
}

impl Store {
    /// Asked each time, so that a new policy stops the very next edit.
    pub async fn policies(&self) -> Result<Arc<PolicySet>, Outage> {
        Ok(self.current_policies().await?.set)
    }

    pub(super) async fn current_policies(&self) -> Result<CurrentPolicies, Outage> {
        let known = || self.policies.lock().unwrap_or_else(PoisonError::into_inner);
        self.retry(|| async {
            let db = &mut *self.reads.acquire().await?;
            let digests = current_digests(db).await?;
            if known().digests != digests {
                let set = Arc::new(load(db, &digests).await?.into());
                *known() = CurrentPolicies { digests, set };
            }
            Ok(known().clone())
        })
        .await
    }
}

pub async fn current_digests(db: &mut PgConnection) -> sqlx::Result<Vec<Digest>> {
    query_scalar!("SELECT digest FROM policy ORDER BY lower(name)").fetch_all(db).await
}

pub async fn current(db: &mut PgConnection) -> sqlx::Result<Vec<Policy>> {
    let digests = current_digests(db).await?;
    load(db, &digests).await
}

/// In their order. If one is gone, the row that names it cannot be read.
pub async fn load(db: &mut PgConnection, digests: &[Digest]) -> sqlx::Result<Vec<Policy>> {
    let known = || DEFINITIONS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut found: Vec<_> = digests.iter().map(|digest| known().get(digest).cloned()).collect();
    let missing: Vec<_> = digests.iter().zip(&found).filter(|it| it.1.is_none()).map(|it| it.0.clone()).collect();
    if !missing.is_empty() {
        let rows = query!(
            r#"SELECT digest, body AS "body: Json<Policy>" FROM policy_definition WHERE digest = ANY ($1)"#,
            &missing
        );
        let read: BTreeMap<_, _> = rows.fetch_all(db).await?.into_iter().map(|row| (row.digest, row.body.0)).collect();
        for (digest, policy) in digests.iter().zip(&mut found).filter(|it| it.1.is_none()) {
            *policy = read.get(digest).cloned();
        }
        let mut known = known();
        if known.len() > MAX_DEFINITIONS {
            known.clear();
        }
        known.extend(read);
    }
    let gone =
        || sqlx::Error::ColumnDecode { index: "policies".into(), source: "a policy's definition is gone".into() };
    found.into_iter().map(|policy| policy.ok_or_else(gone)).collect()
}
