//! The admin's changes of policies.

use sqlx::query;
use sqlx::types::Json;

use super::DueVerdicts;
use crate::domain::{EventKind, MAX_POLICIES, Policy, Principal, Proposal, Refusal, same_id};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store, policies};

impl Store {
    /// False if that very policy was there already, so that a set-up script can run twice.
    pub async fn add_policy(&self, policy: &Policy) -> Result<bool, Error> {
        // So that none is left to read under the lock.
        self.policies().await?;
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::All, &Principal::Admin, None).await?;
            let policies = policies::current(&mut write.db).await?;
            match policies.iter().find(|other| same_id(&other.name, &policy.name)) {
                Some(other) if other == policy => return Ok(false),
                Some(other) => return Err(Refusal::PolicyExists(other.name.clone()).into()),
                None if policies.len() >= MAX_POLICIES => return Err(Refusal::TooManyPolicies.into()),
                None => {}
            }
            let insert = query!(
                "WITH next AS (UPDATE board SET serial = serial + 1 RETURNING serial)
                 INSERT INTO policy (name, digest, added_in) SELECT $1, define_policy($2), serial FROM next",
                policy.name,
                Json(policy) as _
            );
            insert.execute(&mut *write.db).await?;
            write.emit_event(&Principal::Admin, None, &EventKind::PolicyAdded(policy.clone()));
            write.commit().await?;
            Ok(true)
        })
        .await
    }

    pub async fn remove_policy(&self, name: &str) -> Result<Policy, Error> {
        self.policies().await?;
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::All, &Principal::Admin, None).await?;
            let found = policies::current(&mut write.db).await?.into_iter().find(|policy| same_id(&policy.name, name));
            let policy = found.ok_or_else(|| Refusal::NoSuchPolicy(name.to_owned()))?;
            let delete = query!(
                "WITH next AS (UPDATE board SET serial = serial + 1),
                      removed AS (DELETE FROM policy WHERE name = $1 RETURNING *)
                 UPDATE proposal SET former_policies = former_policies || digest FROM removed
                 WHERE $3 AND board_serial >= added_in
                     AND (status = 'approved' OR status = 'applied' AND outcome_at > now() - make_interval(secs => $2))",
                policy.name,
                Proposal::RECEIPT_LIFETIME.as_seconds_f64(),
                policy.approvals > 0
            );
            delete.execute(&mut *write.db).await?;
            write.emit_event(&Principal::Admin, None, &EventKind::PolicyRemoved(policy.clone()));
            write.commit().await?;
            Ok(policy)
        })
        .await
    }
}
