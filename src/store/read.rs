//! Reads that do not follow the feed.

use sqlx::types::Text;
use sqlx::{PgConnection, query, query_scalar};

use super::rows::{self, Verbosity};
use super::{Error, Outage, RowVersion, Store, policies};
use crate::domain::gate::{ProposalInfo, Terms};
use crate::domain::{Event, PatchRole, Proposal, ProposalId, ReceiptName, Refusal, ShortId, Status};

/// Small, as each proposal may hold 220,000 characters.
const EXPORT_BATCH: i64 = 50;

impl Store {
    /// With all its text.
    pub async fn proposal(&self, id: ProposalId) -> Result<Proposal, Error> {
        let read = || async { rows::proposals(&mut *self.reads.acquire().await?, &[id], Verbosity::Full).await };
        let mut found = self.retry(read).await?;
        Ok(found.pop().ok_or(Refusal::NotFound(id))?)
    }

    /// In the order of `ids`.
    pub(super) async fn proposals(&self, ids: &[ProposalId], verbosity: Verbosity) -> Result<Vec<Proposal>, Outage> {
        self.retry(|| async { self.readable_proposals(&mut *self.reads.acquire().await?, ids, verbosity).await }).await
    }

    pub async fn proposal_infos(&self, ids: &[ProposalId]) -> Result<Vec<(RowVersion, ProposalInfo)>, Outage> {
        let in_workspace = self.in_workspace;
        self.retry(|| async {
            let db = &mut *self.reads.acquire().await?;
            self.readable(db, ids, |db, ids| Box::pin(proposal_infos(db, ids, in_workspace))).await
        })
        .await
    }

    pub async fn patch(&self, id: ProposalId, role: PatchRole) -> Result<Option<Vec<u8>>, Outage> {
        let body = || {
            query_scalar!(
                "SELECT body FROM patch
                 WHERE digest = (SELECT CASE WHEN $2 THEN recorded_patch ELSE proposed_patch END FROM proposal WHERE id = $1)",
                id,
                role == PatchRole::Recorded
            )
        };
        self.retry(|| body().fetch_optional(&self.reads)).await
    }

    /// The next few, oldest first. None means the end.
    pub async fn proposals_after(&self, mut id: ProposalId) -> Result<Vec<Proposal>, Outage> {
        loop {
            let ids = || query_scalar!("SELECT id FROM proposal WHERE id > $1 ORDER BY id LIMIT $2", id, EXPORT_BATCH);
            let ids = self.retry(|| ids().fetch_all(&self.reads)).await?;
            match (self.proposals(&ids, Verbosity::Full).await?, ids.last()) {
                (page, Some(last)) if page.is_empty() => id = *last,
                (page, _) => return Ok(page),
            }
        }
    }

    /// The next few, oldest first. None means the end.
    pub async fn events_after(&self, id: i64) -> Result<Vec<Event>, Outage> {
        self.retry(|| rows::events_after(&self.reads, id, EXPORT_BATCH * 10)).await
    }
}

async fn proposal_infos(
    db: &mut PgConnection,
    ids: &[ProposalId],
    in_workspace: bool,
) -> sqlx::Result<Vec<(RowVersion, ProposalInfo)>> {
    // With no paths left, one that was erased would cover every file. As a patch of no files it covers none.
    let rows = query!(
        r#"SELECT id, xmin::text::bigint AS "version!", suffix AS "suffix: Text<ShortId>", status AS "status: Text<Status>",
                  resolved_at, supersedes, repository, paths, policies, former_policies,
                  CASE WHEN erased_at IS NULL THEN (SELECT files FROM patch WHERE digest = proposed_patch) ELSE '{}' END AS files
           FROM proposal WHERE id = ANY ($1)"#,
        ids
    );
    let mut proposal_infos = Vec::new();
    for row in rows.fetch_all(&mut *db).await? {
        let terms = Terms {
            id: row.id,
            in_workspace: in_workspace && row.repository.is_none() && row.files.is_none(),
            repository: row.repository,
            paths: row.paths,
            files: row.files,
            policies: policies::load(db, &row.policies).await?,
            former_policies: policies::load(db, &row.former_policies).await?,
        };
        let name = ReceiptName { id: row.id, suffix: row.suffix.0 };
        proposal_infos.push((
            RowVersion { id: row.id, version: row.version },
            ProposalInfo {
                name,
                status: row.status.0,
                resolved_at: row.resolved_at,
                supersedes: row.supersedes,
                terms,
            },
        ));
    }
    Ok(proposal_infos)
}
