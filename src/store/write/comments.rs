//! Comments that come with no ballot, the proposer's replies, and what authors change of their own words.

use serde_json::json;
use sqlx::query;

use super::Write;
use super::locked::StoredBallot;
use crate::domain::{
    Action, Comment, CommentEdit, EventKind, NewComment, Principal, ProposalId, Refusal, authorize, same_id,
};
use crate::store::pool::with_timeout;
use crate::store::rows::as_limit;
use crate::store::{Error, Store};

impl Store {
    /// All or none, so that the proposer gets them together. A proposal takes comments after its vote too.
    /// A repeat, also of a ballot's reason, changes nothing, unless somebody else has written since.
    /// Returns the board's new version, if it has one.
    pub async fn comment(
        &self,
        id: ProposalId,
        author: &Principal,
        comments: &[NewComment],
    ) -> Result<Option<i64>, Error> {
        authorize(author, Action::Comment)?;
        with_timeout(async {
            let (mut write, _) = self.begin_on(id, author).await?;
            Ok(if write.add_comments(id, author, comments).await? { write.commit().await? } else { None })
        })
        .await
    }

    /// A repeat changes nothing, unless a voter has written since.
    pub async fn reply(&self, id: ProposalId, agent: &Principal, reply: NewComment) -> Result<(), Error> {
        with_timeout(async {
            let (mut write, state) = self.begin_on(id, agent).await?;
            authorize(agent, Action::Reply(&state))?;
            if write.add_comments(id, agent, &[reply]).await? {
                write.commit().await?;
            }
            Ok(())
        })
        .await
    }

    /// Only while the vote is open: what a verdict rested on stays as it was.
    pub async fn edit_comment(
        &self,
        id: ProposalId,
        author: &Principal,
        CommentEdit { comment_id, text, seen }: &CommentEdit,
    ) -> Result<Option<i64>, Error> {
        authorize(author, Action::Comment)?;
        with_timeout(async {
            let (mut write, state) = self.begin_on(id, author).await?;
            state.check_open(write.now)?;
            let found = query!(
                r#"SELECT author AS "author!", body FROM comment WHERE proposal_id = $1 AND id = $2 AND author_kind = 'person'
                   UNION ALL SELECT voter, comment FROM vote WHERE proposal_id = $1 AND voter_key = $3 AND $2 IS NULL"#,
                id,
                *comment_id,
                author.key()
            );
            let found = found.fetch_optional(&mut *write.db).await?.filter(|it| same_id(&it.author, author.id()));
            let stored = found.ok_or(Refusal::NoSuchComment)?.body;
            if stored == *text {
                return Ok(None);
            }
            if let Some(stored) = stored.filter(|stored| seen.as_ref().is_some_and(|seen| seen != stored)) {
                return Err(Refusal::StaleComment(stored).into());
            }
            let change = query!(
                "WITH deleted AS (DELETE FROM comment WHERE id = $2 AND $4::text IS NULL),
                 edited AS (UPDATE comment SET body = $4, edited_at = $5 WHERE id = $2 AND $4 IS NOT NULL)
                 UPDATE vote SET comment = $4, edited_at = CASE WHEN $4 IS NOT NULL THEN $5 END
                 WHERE proposal_id = $1 AND voter_key = $3 AND $2 IS NULL",
                id,
                *comment_id,
                author.key(),
                text.as_deref(),
                write.now
            );
            change.execute(&mut *write.db).await?;
            let kind = match (text.clone(), *comment_id) {
                (Some(comment), comment_id) => EventKind::CommentEdited { comment, comment_id },
                (None, comment_id) => EventKind::CommentDeleted { comment_id },
            };
            write.emit_event(author, Some(id), &kind);
            Ok(write.commit().await?)
        })
        .await
    }
}

impl Write<'_> {
    /// Returns whether any was new. A refusal leaves the write as it was.
    pub(super) async fn add_comments(
        &mut self,
        id: ProposalId,
        author: &Principal,
        comments: &[NewComment],
    ) -> Result<bool, Error> {
        let row = |(turn, NewComment { text, place }): (usize, &NewComment)| {
            let (path, line) = (place.as_ref().map(|it| &it.path), place.as_ref().and_then(|it| it.line.as_ref()));
            let (side, quote, line) = (line.map(|it| it.side), line.map(|it| &it.text), line.map(|it| it.number));
            json!({ "turn": turn, "body": text, "path": path, "side": side, "line": line, "quote": quote })
        };
        let stored = query!(
            r#"WITH said AS MATERIALIZED (
                SELECT author_kind = $3 AND lower(author) = lower($4) AS is_own, at, body, path, side, line
                FROM comment WHERE proposal_id = $1
                UNION ALL SELECT $3 = 'person' AND lower(voter) = lower($4), at, comment, NULL, NULL, NULL
                FROM vote WHERE proposal_id = $1 AND comment IS NOT NULL
            ), fresh AS (
                SELECT * FROM jsonb_to_recordset($2) AS n (turn bigint, body text, path text, side text, line integer, quote text)
                WHERE NOT EXISTS (
                    SELECT FROM said
                    WHERE is_own AND body = n.body AND (path, side, line) IS NOT DISTINCT FROM (n.path, n.side, n.line)
                        AND at > (SELECT coalesce(max(at), '-infinity') FROM said WHERE NOT is_own))
            ), total AS (SELECT (SELECT count(*) FROM comment WHERE proposal_id = $1) + count(*) AS count FROM fresh),
            added AS (
                INSERT INTO comment (proposal_id, author_kind, author, body, path, side, line, quote, at)
                SELECT $1, $3, $4, body, path, side, line, quote, $5 FROM fresh, total WHERE count <= $6 ORDER BY turn
                RETURNING id)
            SELECT count AS "count!", ARRAY(SELECT turn FROM fresh ORDER BY turn) AS "turns!",
                   ARRAY(SELECT id FROM added ORDER BY id) AS "ids!" FROM total"#,
            id,
            comments.iter().enumerate().map(row).collect::<serde_json::Value>(),
            author.kind(),
            author.id(),
            self.now,
            as_limit(Comment::MAX_PER_PROPOSAL)
        );
        let stored = stored.fetch_one(&mut *self.db).await?;
        if stored.turns.is_empty() {
            return Ok(false);
        }
        let count = usize::try_from(stored.count).unwrap_or_default();
        Refusal::check_count("With what you sent, the list of comments", count, Comment::MAX_PER_PROPOSAL)?;
        for (turn, comment_id) in stored.turns.into_iter().zip(stored.ids) {
            let NewComment { text, place } = comments[usize::try_from(turn).unwrap_or_default()].clone();
            let kind = EventKind::CommentAdded { comment: text, place, comment_id: Some(comment_id) };
            self.emit_event(author, Some(id), &kind);
        }
        Ok(true)
    }

    /// Keeps the reason of a ballot that is about to be replaced. A vote is never refused for it: where the list of
    /// comments is full, only the feed has it.
    pub(super) async fn keep_reason(&mut self, ballot: &StoredBallot) -> sqlx::Result<()> {
        let keep = query!(
            "INSERT INTO comment (proposal_id, author, body, at, edited_at, earlier_vote)
             SELECT proposal_id, voter, comment, at, edited_at, vote FROM vote
             WHERE proposal_id = $1 AND voter = $2 AND (SELECT count(*) FROM comment WHERE proposal_id = $1) < $3",
            ballot.proposal_id,
            ballot.voter,
            as_limit(Comment::MAX_PER_PROPOSAL)
        );
        keep.execute(&mut *self.db).await.map(drop)
    }
}
