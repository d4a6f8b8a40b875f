//! What receipts and the board's file are made from, and the receipts that were handed out.

use sqlx::types::{Json, Text};
use sqlx::{query, query_as, query_scalar};

use super::{Outage, Store};
use crate::domain::{Policy, Principal, Proposal, ProposalId, ReceiptName, Serial, ShortId, UserId};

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
pub struct Circumstances {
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
                r#"SELECT serial, (SELECT coalesce(jsonb_agg(policy), '[]') FROM policy) AS "policies!: Json<Vec<Policy>>",
                    ARRAY(SELECT (id, suffix) FROM proposal WHERE status IN ('withdrawn', 'failed')
                          AND EXISTS (SELECT FROM receipt WHERE proposal_id = proposal.id))
                        AS "void!: Vec<(ProposalId, Text<ShortId>)>"
                   FROM board"#
            )
        };
        let row = self.retry(|| row().fetch_one(&self.reads)).await?;
        let void = row.void.into_iter().map(|(id, Text(suffix))| ReceiptName { id, suffix }).collect();
        Ok(BoardState { serial: row.serial, policies: by_name(row.policies), void })
    }

    pub async fn circumstances(&self, id: ProposalId) -> Result<Circumstances, Outage> {
        let row = || {
            query!(
                r#"SELECT ARRAY(SELECT coalesce(nullif(voter_name, voter) || ' (' || voter || ')', voter) FROM vote
                          WHERE proposal_id = p.id AND vote = 'approve' AND at <= coalesce(ballots_closed_at, voting_ends_at)
                          ORDER BY vote.id + 0) AS "approved_by!",
                    (SELECT coalesce(jsonb_agg(policy), '[]') FROM policy WHERE added_in <= board_serial) || former_policies
                        AS "policies!: Json<Vec<Policy>>"
                   FROM proposal p WHERE id = $1"#,
                id
            )
        };
        let row = self.retry(|| row().fetch_one(&self.reads)).await?;
        Ok(Circumstances { approved_by: row.approved_by, policies: by_name(row.policies) })
    }

    pub async fn receipt(
        &self,
        id: ProposalId,
        repository: &str,
        board: &ShortId,
    ) -> Result<Option<StoredReceipt>, Outage> {
        let (repository, board) = (key(repository), board.to_string());
        let row = || {
            query_as!(
                StoredReceipt,
                "SELECT body, packed_patch FROM receipt WHERE (proposal_id, repository_key, board) = ($1, $2, $3)",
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

    /// Keeps it, unless the approval has ended or one is there already.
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
        let (repository, board) = (key(repository), board.to_string());
        let insert = || {
            query!(
                "INSERT INTO receipt SELECT id, $2, $3, $4, $5 FROM proposal
                 WHERE id = $1 AND status IN ('approved', 'applied') FOR SHARE ON CONFLICT DO NOTHING",
                id,
                repository,
                board,
                receipt.body,
                receipt.packed_patch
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

fn key(repository: &str) -> String {
    UserId::from(repository).key()
}

/// The database's order depends on its locale.
fn by_name(Json(mut policies): Json<Vec<Policy>>) -> Vec<Policy> {
    policies.sort_by(|one, other| one.name.cmp(&other.name));
    policies
}
