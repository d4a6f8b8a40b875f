//! Proposals as they stand under the lock, each as it concerns one actor.

use serde::Serialize;
use sqlx::types::{Json, Text};
use sqlx::{PgConnection, query};

use crate::domain::{
    Choice, Membership, Principal, PrincipalKind, ProposalId, ProposalState, RuleChange, Rules, Status, Time,
};
use crate::store::{Store, policies};

pub struct LockedProposal {
    pub state: ProposalState,
    pub membership: Membership,
    pub own_ballot: Option<StoredBallot>,
}

#[derive(PartialEq, Eq, Serialize)]
pub struct StoredBallot {
    pub proposal_id: ProposalId,
    pub voter: String,
    pub voter_key: String,
    pub vote: Choice,
    pub comment: Option<String>,
}

/// In the order asked, without the proposals that do not exist. Also returns the database's time, unless none does.
pub async fn read(
    store: &Store,
    db: &mut PgConnection,
    asked: &[(ProposalId, &Principal)],
) -> sqlx::Result<Option<(Time, Vec<LockedProposal>)>> {
    let (ids, keys): (Vec<_>, Vec<_>) = asked.iter().map(|(id, actor)| (*id, actor.key())).unzip();
    // With a plain join, a plan made while the board was small would go on walking all of it.
    let rows = query!(
        r#"SELECT p.id, clock_timestamp() AS "now!", status AS "status: Text<Status>", proposer,
                proposer_kind AS "proposer_kind: Text<PrincipalKind>", voting_ends_at, resolved_at, supersedes,
                EXISTS (SELECT FROM member WHERE key = actor AND removed_at IS NULL) AS "is_member!",
                rules AS "rules: Json<Rules>", rule_changes AS "rule_changes: Json<Vec<RuleChange>>",
                created_at, policies, erased_at IS NOT NULL AS "is_erased!", actor AS "actor_key!",
                ARRAY(SELECT (voter, vote) FROM vote WHERE proposal_id = p.id AND at <= voting_ends_at)
                    AS "votes!: Vec<(String, Text<Choice>)>",
                (SELECT (voter, vote, comment) FROM vote
                 WHERE proposal_id = p.id AND voter_key = actor LIMIT 1)
                    AS "ballot: (String, Text<Choice>, Option<String>)"
           FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY asked (id, actor, turn),
                LATERAL (SELECT * FROM proposal WHERE id = asked.id LIMIT 1) p
           ORDER BY turn"#,
        &ids,
        &keys
    );
    let rows = rows.fetch_all(&mut *db).await?;
    let Some(now) = rows.first().map(|first| first.now) else { return Ok(None) };
    let mut locked = Vec::new();
    for row in rows {
        let state = ProposalState {
            id: row.id,
            status: row.status.0,
            proposer: Principal::stored(row.proposer_kind.0, row.proposer.unwrap_or_default()),
            rules: row.rules.unwrap_or_default().0,
            supersedes: row.supersedes,
            rule_changes: row.rule_changes.0,
            policies: policies::load(db, &row.policies).await?.into(),
            opened_at: row.created_at,
            voting_ends_at: row.voting_ends_at,
            resolved_at: row.resolved_at,
            is_erased: row.is_erased,
            ballots: row.votes.into_iter().map(|(voter, Text(vote))| (voter.into(), vote)).collect(),
        };
        let own_ballot = row.ballot.map(|(voter, Text(vote), comment)| StoredBallot {
            proposal_id: row.id,
            voter,
            voter_key: row.actor_key,
            vote,
            comment,
        });
        let membership = Membership { members_only: store.members_only, is_member: row.is_member, is_admin: false };
        locked.push(LockedProposal { state, membership, own_ballot });
    }
    Ok(Some((now, locked)))
}
