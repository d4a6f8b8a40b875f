//! Comments that come with no ballot.

use sqlx::query;

use crate::domain::{Action, Comment, EventKind, Place, Principal, ProposalId, Refusal, authorize};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store};

impl Store {
    /// A proposal takes comments after its vote too. A repeat changes nothing.
    /// Returns the board's new version, if it has one.
    pub async fn comment(
        &self,
        id: ProposalId,
        author: &Principal,
        text: &str,
        place: Option<&Place>,
    ) -> Result<Option<i64>, Error> {
        authorize(author, Action::Comment)?;
        let (path, line) = (place.map(|place| &*place.path), place.and_then(|place| place.line.as_ref()));
        with_timeout(async {
            let (mut write, _) = self.begin_on(id, author).await?;
            let stored = query!(
                r#"WITH added AS (
                    INSERT INTO comment (proposal_id, author, body, path, side, line, quote, at)
                    SELECT $1, $2, $3, $4, $5, $6, $7, $8
                    WHERE NOT EXISTS (
                        SELECT FROM comment WHERE proposal_id = $1 AND lower(author) = lower($2) AND body = $3
                            AND (path, side, line) IS NOT DISTINCT FROM ($4::text, $5::text, $6::integer))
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
                write.now
            );
            let stored = stored.fetch_one(&mut *write.db).await?;
            if !stored.is_new {
                return Ok(None);
            }
            let count = usize::try_from(stored.earlier + 1).unwrap_or_default();
            Refusal::check_count("With this one, the list of comments", count, Comment::MAX_PER_PROPOSAL)?;
            let kind = EventKind::CommentAdded { comment: text.to_owned(), place: place.cloned() };
            write.emit_event(author, Some(id), &kind);
            Ok(write.commit().await?)
        })
        .await
    }
}
