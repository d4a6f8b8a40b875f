//! The one query for each kind of row that several reads return.

use serde_json::{Value, json};
use sqlx::types::{Json, Text};
use sqlx::{PgConnection, PgExecutor, query, query_as, query_scalar};

use super::policies;
use crate::domain::{
    Actor, Ballot, Choice, Comment, Comparison, Event, PatchSummary, Place, Principal, PrincipalKind, Proposal,
    ProposalId, QuotedLine, RawEvent, RuleChange, Rules, ShortId, Side, Status, Superseded, Time, Verdict, text,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Full,
    /// Only the beginning of a long request.
    Truncated,
    /// And only the latest comments, with the latest that the proposer may have to answer.
    Listed,
}

#[derive(Debug, sqlx::Type)]
#[sqlx(type_name = "record")]
pub struct EventRow {
    pub id: i64,
    pub at: Time,
    pub kind: String,
    pub proposal_id: Option<ProposalId>,
    pub actor_kind: Text<PrincipalKind>,
    pub actor: String,
    pub name: Option<String>,
    pub detail: Option<Value>,
    /// Of an opening that has no detail of its own.
    pub prompt: Option<String>,
}

type BallotRow = (String, Option<String>, Text<Choice>, Option<String>, Time, Option<Time>);

#[derive(Debug, sqlx::Type)]
#[sqlx(type_name = "record")]
struct CommentRow {
    proposal_id: ProposalId,
    id: i64,
    author_kind: Text<PrincipalKind>,
    author: String,
    name: Option<String>,
    body: String,
    path: Option<String>,
    is_old: Option<bool>,
    line: Option<i32>,
    quote: Option<String>,
    at: Time,
    edited_at: Option<Time>,
    earlier_vote: Option<Text<Choice>>,
}

impl From<CommentRow> for Comment {
    fn from(row: CommentRow) -> Self {
        let side = if row.is_old == Some(true) { Side::Old } else { Side::New };
        let line = row.line.zip(row.quote).map(|(number, text)| QuotedLine { side, number, text });
        Self {
            id: row.id,
            author: Actor::new(Principal::stored(row.author_kind.0, row.author), row.name),
            text: row.body,
            place: row.path.map(|path| Place { path, line }),
            at: row.at,
            edited_at: row.edited_at,
            earlier_vote: row.earlier_vote.map(|vote| vote.0),
        }
    }
}

impl From<EventRow> for Event {
    fn from(EventRow { id, at, kind, proposal_id, actor_kind, actor, name, detail, prompt }: EventRow) -> Self {
        let opening = || prompt.map(|prompt| json!({ "prompt": text::clip(&prompt, 200) })).unwrap_or_default();
        let raw = RawEvent { kind, detail: detail.unwrap_or_else(opening) };
        Self {
            id,
            at,
            kind: raw.parse(),
            proposal_id,
            actor: Actor::new(Principal::stored(actor_kind.0, actor), name),
            raw,
        }
    }
}

/// Oldest first.
pub async fn events_after(db: impl PgExecutor<'_>, id: i64, limit: i64) -> sqlx::Result<Vec<Event>> {
    let rows = query_as!(
        EventRow,
        r#"SELECT id AS "id!", at AS "at!", kind AS "kind!", proposal_id, actor_kind AS "actor_kind!: _",
                  actor AS "actor!", name, detail, prompt
           FROM event WHERE id > $1 ORDER BY id LIMIT $2"#,
        id,
        limit
    );
    rows.map(Event::from).fetch_all(db).await
}

pub async fn rules(db: &mut PgConnection) -> sqlx::Result<Rules> {
    let rules = query_scalar!(r#"SELECT to_jsonb(settings) AS "rules!: Json<Rules>" FROM settings WHERE id = 1"#);
    Ok(rules.fetch_one(db).await?.0)
}

pub fn as_limit(rows: usize) -> i64 {
    rows.try_into().unwrap_or(i64::MAX)
}

/// In the order of `ids`, without any that are gone.
pub async fn proposals(db: &mut PgConnection, ids: &[ProposalId], verbosity: Verbosity) -> sqlx::Result<Vec<Proposal>> {
    // A character more than a list keeps. In any encoding but UTF-8, `left` may cut a character in two.
    // `id + 0` keeps the planner from walking a whole table in the order of its key, to save a small sort.
    let rows = query!(
        r#"SELECT p.id, p.status AS "status: Text<Status>", coalesce(proposer, 'ai') AS "proposer!",
                proposer_kind AS "proposer_kind: Text<PrincipalKind>", (SELECT name FROM person WHERE id = proposer),
                CASE WHEN $2 AND getdatabaseencoding() = 'UTF8' THEN left(prompt, 4001) ELSE prompt END AS "prompt!",
                CASE WHEN $2 AND getdatabaseencoding() = 'UTF8' THEN left(details, 8001) ELSE details END AS details,
                paths, revises, rule_changes AS "rule_changes: Json<Vec<RuleChange>>", rules AS "rules: Json<Rules>",
                policies, erased_at, (SELECT count(*) FROM comment WHERE proposal_id = p.id) AS "comment_count!",
                (SELECT (id, CASE WHEN repository IS NOT DISTINCT FROM p.repository THEN paths ELSE '{}' END)
                 FROM proposal WHERE id = p.supersedes) AS "supersedes: (ProposalId, Vec<String>)",
                created_at, voting_ends_at, ballots_closed_at, resolved_at, verdict AS "verdict: Text<Verdict>",
                verdict_reason, outcome_at, outcome_reason, applied_summary, commit_sha, preview_url,
                repository, suffix AS "suffix: Text<ShortId>", board_serial, checked_by_git,
                CASE WHEN $2 THEN differing_files[1:1] ELSE differing_files END AS differing_files,
                (SELECT (bytes, file_count, added, removed, CASE WHEN $2 THEN '{}' ELSE files END)
                 FROM patch WHERE digest = proposed_patch) AS "patch: (i32, i32, i32, i32, Vec<String>)",
                ARRAY(SELECT (proposal_id, id, author_kind, author, (SELECT name FROM person WHERE id = author), body,
                              path, side = 'old', line, quote, at, edited_at, earlier_vote)
                      FROM comment WHERE proposal_id = p.id AND (NOT $3 OR id + 0 IN (
                          (SELECT id FROM comment WHERE proposal_id = p.id ORDER BY at DESC, id DESC LIMIT $4)
                          UNION ALL
                          (SELECT id FROM comment
                           WHERE proposal_id = p.id AND author_kind = 'person' AND earlier_vote IS DISTINCT FROM 'approve'
                           ORDER BY coalesce(edited_at, at) DESC LIMIT 1)))
                      ORDER BY id + 0) AS "comments!: Vec<CommentRow>",
                ARRAY(SELECT (proposal_id, id, author_kind, author, (SELECT name FROM person WHERE id = author), body,
                              path, side = 'old', line, quote, at, edited_at, earlier_vote)
                      FROM latest_remarks(revises) WITH ORDINALITY WHERE revises IS NOT NULL
                      ORDER BY $3 AND earlier_vote IS NOT DISTINCT FROM 'approve', ordinality
                      LIMIT CASE WHEN $3 THEN 1 END) AS "earlier_comments!: Vec<CommentRow>",
                ARRAY(SELECT (voter, (SELECT name FROM person WHERE id = voter), vote, comment, at, edited_at)
                      FROM vote WHERE proposal_id = p.id ORDER BY id + 0) AS "ballots!: Vec<BallotRow>"
           FROM proposal p WHERE id = ANY ($1) ORDER BY array_position($1, id)"#,
        ids,
        verbosity != Verbosity::Full,
        verbosity == Verbosity::Listed,
        as_limit(Proposal::LISTED_COMMENTS)
    );
    let mut proposals = Vec::new();
    for row in rows.fetch_all(&mut *db).await? {
        let closed_at = row.ballots_closed_at.unwrap_or(row.voting_ends_at);
        let ballot = |(id, name, Text(vote), comment, at, edited_at): BallotRow| Ballot {
            voter: Actor::new(Principal::Person(id.into()), name),
            vote,
            comment,
            at,
            edited_at,
            counted: at <= closed_at,
        };
        let proposal = Proposal {
            id: row.id,
            status: row.status.0,
            proposer: Actor::new(Principal::stored(row.proposer_kind.0, row.proposer), row.name),
            prompt: row.prompt,
            details: row.details,
            paths: row.paths,
            repository: row.repository,
            patch: row.patch.map(|(bytes, file_count, added, removed, files)| PatchSummary {
                bytes,
                file_count,
                added,
                removed,
                files,
            }),
            suffix: row.suffix.0,
            board_serial: row.board_serial,
            revises: row.revises,
            supersedes: row.supersedes.map(|(id, paths)| Superseded { id, paths }),
            rule_changes: row.rule_changes.0,
            rules: row.rules.map(|rules| rules.0),
            policies: policies::load(db, &row.policies).await?.into(),
            created_at: row.created_at,
            voting_ends_at: row.voting_ends_at,
            ballots: row.ballots.into_iter().map(ballot).collect(),
            comments_left_out: usize::try_from(row.comment_count).unwrap_or_default() - row.comments.len(),
            comments: row.comments.into_iter().map(Comment::from).collect(),
            earlier_comments: row.earlier_comments.into_iter().rev().map(|it| (it.proposal_id, it.into())).collect(),
            verdict: row.verdict.map(|verdict| verdict.0),
            decision_reason: row.verdict_reason,
            resolved_at: row.resolved_at,
            outcome_at: row.outcome_at,
            outcome_reason: row.outcome_reason,
            applied_summary: row.applied_summary,
            commit_sha: row.commit_sha,
            preview_url: row.preview_url,
            comparison: row.differing_files.map(|files| Comparison { files, is_from_git: row.checked_by_git }),
            erased_at: row.erased_at,
            prompt_is_cut: false,
            details_are_cut: false,
        };
        proposals.push(if verbosity == Verbosity::Full { proposal } else { proposal.shortened() });
    }
    Ok(proposals)
}
