//! Which proposals let an agent edit. Never cached: a withdrawal must stop the very next edit.

use std::time::Duration;

use sqlx::types::Text;
use sqlx::{query, query_as, query_scalar};

use super::{Outage, Store};
use crate::domain::{Principal, ProposalId, ReceiptName, ShortId, Status};

/// Of those that have taken one proposal, the latest are kept.
const MAX_RUNS: i32 = 100;

/// A proposal's row as it is now: any update gives it another version.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowVersion {
    pub id: ProposalId,
    pub(super) version: i64,
}

/// An agent that would edit, and what its hook knows of it.
#[derive(Clone, Copy)]
pub struct EditingAgent<'a> {
    pub agent: &'a Principal,
    pub run: Option<&'a str>,
    /// A plan among these goes on allowing edits after its record.
    pub on_branch: &'a [ReceiptName],
}

impl EditingAgent<'_> {
    /// A number alone may be that of another board's proposal.
    fn ids_and_suffixes(self) -> (Vec<ProposalId>, Vec<String>) {
        self.on_branch.iter().map(|name| (name.id, name.suffix.to_string())).unzip()
    }
}

pub struct OwnApproval {
    pub row: RowVersion,
    pub name: ReceiptName,
    pub has_lapsed: bool,
    pub is_for_other_runs: bool,
}

impl OwnApproval {
    pub fn is_usable(&self) -> bool {
        !self.has_lapsed && !self.is_for_other_runs
    }
}

impl Store {
    /// The agent's unrecorded approvals, and its plans on the branch. Newest first.
    pub async fn approvals_of(&self, editor: EditingAgent<'_>) -> Result<Vec<OwnApproval>, Outage> {
        let (ids, suffixes) = editor.ids_and_suffixes();
        let rows = || {
            query!(
                r#"SELECT id, xmin::text::bigint AS "version!", suffix AS "suffix: Text<ShortId>",
                          has_lapsed(rules, resolved_at, now()) AS "has_lapsed!",
                          is_for_other_runs(runs, $2) AS "is_for_other_runs!"
                   FROM proposal
                   WHERE proposer_key = $1
                       AND (status = 'approved'
                           OR id = ANY ($3) AND suffix = ANY ($4) AND status = 'applied' AND proposed_patch IS NULL)
                       AND erased_at IS NULL
                   ORDER BY id + 0 DESC"#,
                editor.agent.key(),
                editor.run,
                &ids,
                &suffixes
            )
            .map(|row| OwnApproval {
                row: RowVersion { id: row.id, version: row.version },
                name: ReceiptName { id: row.id, suffix: row.suffix.0 },
                has_lapsed: row.has_lapsed,
                is_for_other_runs: row.is_for_other_runs,
            })
        };
        self.retry(|| rows().fetch_all(&self.reads)).await
    }

    /// The approvals that allowed edits at some time within `age`: one editor's, or everybody's. Newest first.
    pub async fn approvals_within(
        &self,
        age: Duration,
        of: Option<EditingAgent<'_>>,
    ) -> Result<Vec<RowVersion>, Outage> {
        let (ids, suffixes) = of.map(EditingAgent::ids_and_suffixes).unwrap_or_default();
        let rows = || {
            // `updated_at` is never the earlier of the two, and has an index.
            query_as!(
                RowVersion,
                r#"SELECT id, xmin::text::bigint AS "version!" FROM proposal
               WHERE id = ANY (ARRAY(
                       SELECT id FROM proposal WHERE status = 'approved'
                       UNION ALL
                       SELECT id FROM proposal WHERE status = 'applied'
                           AND updated_at > now() - make_interval(secs => $1) AND outcome_at > now() - make_interval(secs => $1)
                       UNION ALL
                       SELECT id FROM proposal
                       WHERE id = ANY ($4) AND suffix = ANY ($5) AND status = 'applied' AND proposed_patch IS NULL))
                   AND NOT has_lapsed(rules, resolved_at, now() - make_interval(secs => $1))
                   AND rule_changes = '[]' AND ($2::text IS NULL OR proposer_key = $2) AND NOT is_for_other_runs(runs, $3)
               ORDER BY id + 0 DESC"#,
                age.as_secs_f64(),
                of.map(|editor| editor.agent.key()),
                of.and_then(|editor| editor.run),
                &ids,
                &suffixes
            )
        };
        self.retry(|| rows().fetch_all(&self.reads)).await
    }

    /// The run's open votes and its latest proposal, newest first.
    pub async fn recent_proposals_of(&self, editor: EditingAgent<'_>) -> Result<Vec<(RowVersion, Status)>, Outage> {
        let rows = || {
            query!(
                r#"SELECT id, xmin::text::bigint AS "version!", status AS "status: Text<Status>" FROM proposal
                   WHERE id = ANY (ARRAY(
                           SELECT id FROM proposal WHERE status = 'voting'
                           UNION ALL
                           (SELECT id FROM proposal
                            WHERE proposer_key = $1 AND rule_changes = '[]' AND NOT is_for_other_runs(runs, $2)
                            ORDER BY id DESC LIMIT 1)))
                       AND proposer_key = $1 AND rule_changes = '[]' AND NOT is_for_other_runs(runs, $2)
                   ORDER BY id + 0 DESC"#,
                editor.agent.key(),
                editor.run
            )
            .map(|row| (RowVersion { id: row.id, version: row.version }, row.status.0))
        };
        self.retry(|| rows().fetch_all(&self.reads)).await
    }

    /// The approvals that an open vote would supersede.
    pub async fn being_revised(&self) -> Result<Vec<ProposalId>, Outage> {
        let rows = || {
            query_scalar!(
                r#"SELECT supersedes AS "id!" FROM proposal WHERE status = 'voting' AND supersedes IS NOT NULL"#
            )
        };
        self.retry(|| rows().fetch_all(&self.reads)).await
    }

    /// Gives a run its share in a proposal of its agent's. It changes no verdict, and so takes no lock and no event.
    pub async fn add_run(&self, id: ProposalId, agent: &Principal, run: &str, is_proposer: bool) -> Result<(), Outage> {
        let update = || {
            query!(
                "UPDATE proposal SET runs = ($3::text || runs)[:$5]
                 WHERE id = $1 AND proposer_key = $2 AND $3 <> ALL (runs) AND ($4 OR status IN ('approved', 'applied'))",
                id,
                agent.key(),
                run,
                is_proposer,
                MAX_RUNS
            )
        };
        self.retry(|| update().execute(&self.reads)).await.map(drop)
    }
}
