//! What receipts and the board's file are made from, and the receipts that were handed out.

use sqlx::types::Text;
use sqlx::{query, query_as, query_scalar};

use super::policies::{self, Digest};
use super::{Outage, Store};
use crate::domain::{Policy, Principal, Proposal, ProposalId, ReceiptName, Serial, ShortId, id_key};

/// An agent's newest approvals that a branch is searched for.
const MAX_CANDIDATES: i64 = 200;

pub struct BoardSecret {
    pub nonce: Vec<u8>,
    pub signing_seed: [u8; 32],
}

pub struct BoardState {
    pub serial: Serial,
    pub policies: Vec<Policy>,
    pub void: Vec<ReceiptName>,
}

/// How a vote ended, beyond what the proposal itself holds.
pub struct VerdictFacts {
    /// Each id, after the name that it had when it voted.
    pub approved_by: Vec<String>,
    /// All that stood.
    pub policies: Vec<Policy>,
}

pub struct StoredReceipt {
    /// Its text, which is yet to be signed.
    pub body: Vec<u8>,
    pub packed_patch: Option<Vec<u8>>,
}

impl Store {
    pub async fn board_secret(&self) -> Result<BoardSecret, Outage> {
        let row = || {
            query_as!(
                BoardSecret,
                r#"SELECT uuid_send(nonce) AS "nonce!", signing_seed AS "signing_seed: _" FROM board"#
            )
        };
        self.retry(|| row().fetch_one(&self.reads)).await
    }

    /// One statement, so that a serial is only ever read with its own content.
    pub async fn board_state(&self) -> Result<BoardState, Outage> {
        let row = || {
            query!(
                r#"SELECT serial, ARRAY(SELECT digest FROM policy) AS "policies!",
                    ARRAY(SELECT (id, suffix) FROM proposal WHERE status IN ('withdrawn', 'failed')
                          AND EXISTS (SELECT FROM receipt WHERE proposal_id = proposal.id))
                        AS "void!: Vec<(ProposalId, Text<ShortId>)>"
                   FROM board"#
            )
        };
        let row = self.retry(|| row().fetch_one(&self.reads)).await?;
        let void = row.void.into_iter().map(|(id, Text(suffix))| ReceiptName { id, suffix }).collect();
        Ok(BoardState { serial: row.serial, policies: self.policies_by_name(&row.policies).await?, void })
    }

    pub async fn verdict_facts(&self, id: ProposalId) -> Result<VerdictFacts, Outage> {
        let row = || {
            query!(
                r#"SELECT ARRAY(SELECT coalesce(nullif(voter_name, voter) || ' (' || voter || ')', voter) FROM vote
                          WHERE proposal_id = p.id AND vote = 'approve' AND at <= coalesce(ballots_closed_at, voting_ends_at)
                          ORDER BY vote.id + 0) AS "approved_by!",
                    ARRAY(SELECT digest FROM policy WHERE added_in <= board_serial) || former_policies AS "policies!"
                   FROM proposal p WHERE id = $1"#,
                id
            )
        };
        let row = self.retry(|| row().fetch_one(&self.reads)).await?;
        Ok(VerdictFacts { approved_by: row.approved_by, policies: self.policies_by_name(&row.policies).await? })
    }

    /// The database's order depends on its locale.
    async fn policies_by_name(&self, digests: &[Digest]) -> Result<Vec<Policy>, Outage> {
        let mut policies =
            self.retry(|| async { policies::load(&mut *self.reads.acquire().await?, digests).await }).await?;
        policies.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(policies)
    }

    pub async fn receipt(
        &self,
        id: ProposalId,
        repository: &str,
        board: &ShortId,
    ) -> Result<Option<StoredReceipt>, Outage> {
        let (repository, board) = (id_key(repository), board.to_string());
        let row = || {
            query_as!(
                StoredReceipt,
                "SELECT body, packed_patch FROM receipt
                 WHERE (proposal_id, repository_key, board) = ($1, $2, $3) AND body <> ''",
                id,
                repository,
                board
            )
        };
        self.retry(|| row().fetch_optional(&self.reads)).await
    }

    /// The texts of a proposal's first few.
    pub async fn receipt_texts(&self, id: ProposalId, board: &ShortId) -> Result<Vec<Vec<u8>>, Outage> {
        let board = board.to_string();
        let rows = || {
            query_scalar!(
                "SELECT body FROM receipt WHERE proposal_id = $1 AND board = $2 ORDER BY repository_key LIMIT 10",
                id,
                board
            )
        };
        self.retry(|| rows().fetch_all(&self.reads)).await
    }

    /// Keeps it, unless the approval has ended or one is there already. Those that are no longer handed out lose
    /// their copy of the patch.
    ///
    /// It may be large, so it takes the proposal's row and not the board's lock. A withdrawal either comes first, or
    /// waits for that row and then finds a receipt to declare void.
    pub async fn keep_receipt(
        &self,
        id: ProposalId,
        repository: &str,
        board: &ShortId,
        receipt: &StoredReceipt,
    ) -> Result<(), Outage> {
        let (repository, board) = (id_key(repository), board.to_string());
        let insert = || {
            query!(
                "WITH spent AS (
                    UPDATE receipt SET packed_patch = NULL WHERE packed_patch IS NOT NULL AND (
                        SELECT status NOT IN ('approved', 'applied') OR outcome_at < now() - make_interval(secs => $6)
                        FROM proposal WHERE id = proposal_id))
                 INSERT INTO receipt SELECT id, $2, $3, $4, $5 FROM proposal
                 WHERE id = $1 AND status IN ('approved', 'applied') AND erased_at IS NULL FOR SHARE ON CONFLICT DO NOTHING",
                id,
                repository,
                board,
                receipt.body,
                receipt.packed_patch,
                // A day more, as it is the server's clock that ends the lifetime.
                (Proposal::RECEIPT_LIFETIME + chrono::TimeDelta::days(1)).as_seconds_f64()
            )
        };
        self.retry(|| insert().execute(&self.reads)).await.map(drop)
    }

    /// Those of an agent's approvals for which the board hands out a receipt.
    pub async fn approvals_with_receipts(&self, agent: &Principal) -> Result<Vec<ProposalId>, Outage> {
        let rows = || {
            query_scalar!(
                "SELECT id FROM proposal
                 WHERE proposer_key = $1 AND board_serial IS NOT NULL AND (paths <> '{}' OR proposed_patch IS NOT NULL)
                     AND (status = 'approved' OR status = 'applied' AND outcome_at > now() - make_interval(secs => $2))
                 ORDER BY id DESC LIMIT $3",
                agent.key(),
                Proposal::RECEIPT_LIFETIME.as_seconds_f64(),
                MAX_CANDIDATES
            )
        };
        self.retry(|| rows().fetch_all(&self.reads)).await
    }
}
