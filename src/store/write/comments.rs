//! Comments that come with no ballot, and the proposer's replies.

use sqlx::query;

use super::Write;
use crate::domain::{Action, Comment, EventKind, Place, Principal, ProposalId, Refusal, authorize};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store};

impl Store {
    /// A proposal takes comments after its vote too. A repeat changes nothing, unless the proposer has replied since.
    /// Returns the board's new version, if it has one.
    pub async fn comment(
        &self,
        id: ProposalId,
        author: &Principal,
        text: &str,
        place: Option<&Place>,
    ) -> Result<Option<i64>, Error> {
        authorize(author, Action::Comment)?;
        with_timeout(async { self.begin_on(id, author).await?.0.add_comment(id, author, text, place).await }).await
    }

    /// A repeat changes nothing, unless a voter has written since.
    pub async fn reply(
        &self,
        id: ProposalId,
        agent: &Principal,
        text: &str,
        place: Option<&Place>,
    ) -> Result<(), Error> {
        with_timeout(async {
            let (write, state) = self.begin_on(id, agent).await?;
            authorize(agent, Action::Reply(&state))?;
            write.add_comment(id, agent, text, place).await.map(drop)
        })
        .await
    }
}

impl Write<'_> {
    async fn add_comment(
        mut self,
        id: ProposalId,
        author: &Principal,
        text: &str,
        place: Option<&Place>,
    ) -> Result<Option<i64>, Error> {
        let (path, line) = (place.map(|place| &*place.path), place.and_then(|place| place.line.as_ref()));
        let stored = query!(
            r#"WITH added AS (
                INSERT INTO comment (proposal_id, author, body, path, side, line, quote, at, author_kind)
                SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9
                WHERE NOT EXISTS (
                    SELECT FROM comment same
                    WHERE proposal_id = $1 AND author_kind = $9 AND lower(author) = lower($2) AND body = $3
                        AND (path, side, line) IS NOT DISTINCT FROM ($4::text, $5::text, $6::integer)
                        AND NOT EXISTS (SELECT FROM comment WHERE proposal_id = $1 AND id > same.id AND author_kind <> $9))
                RETURNING id)
            SELECT EXISTS (SELECT FROM added) AS "is_new!",
                   (SELECT count(*) FROM comment WHERE proposal_id = $1) AS "earlier!""#,
            id,
            author.id(),
            text,
            path,
            line.map(|line| <&str>::from(line.side)),
            line.map(|line| line.number),
            line.map(|line| &*line.text),
            self.now,
            author.kind()
        );
        let stored = stored.fetch_one(&mut *self.db).await?;
        if !stored.is_new {
            return Ok(None);
        }
        let count = usize::try_from(stored.earlier + 1).unwrap_or_default();
        Refusal::check_count("With this one, the list of comments", count, Comment::MAX_PER_PROPOSAL)?;
        self.emit_event(author, Some(id), &EventKind::CommentAdded { comment: text.to_owned(), place: place.cloned() });
        Ok(self.commit().await?)
    }
}
