//! Proposals that pass the tables' constraints and still cannot be read, as after an edit by hand.
//!
//! Lists leave such a row out, so that it hides no other, and [`Store::damaged`] names it. No value is guessed in its
//! place: it gets no verdict, and covers no file.

use futures_util::future::BoxFuture;
use sqlx::PgConnection;

use super::rows::{self, Verbosity};
use super::{Outage, Store};
use crate::domain::{Proposal, ProposalId};

impl Store {
    /// Those that this process has come across and that are still damaged, each with the cause.
    pub async fn damaged(&self) -> Result<Vec<(ProposalId, String)>, Outage> {
        let (unreadable, mut damaged) = (self.unreadable.lock().await.clone(), Vec::new());
        for id in unreadable {
            let read = || async { rows::proposals(&mut *self.reads.acquire().await?, &[id], Verbosity::Full).await };
            match self.retry(read).await {
                Ok(_) => drop(self.unreadable.lock().await.remove(&id)),
                Err(outage) if outage.is_permanent() => damaged.push((id, outage.cause().to_owned())),
                Err(outage) => return Err(outage),
            }
        }
        Ok(damaged)
    }

    /// In the order of `ids`.
    pub(super) async fn readable<T>(
        &self,
        db: &mut PgConnection,
        ids: &[ProposalId],
        read: impl for<'a> Fn(&'a mut PgConnection, &'a [ProposalId]) -> BoxFuture<'a, sqlx::Result<Vec<T>>>,
    ) -> sqlx::Result<Vec<T>> {
        match read(db, ids).await {
            Err(sqlx::Error::ColumnDecode { .. }) => {}
            all => return all,
        }
        let mut found = Vec::new();
        for id in ids.chunks(1) {
            match read(db, id).await {
                Err(sqlx::Error::ColumnDecode { .. }) => self.unreadable.lock().await.extend(id),
                one => found.extend(one?),
            }
        }
        Ok(found)
    }

    pub(super) async fn readable_proposals(
        &self,
        db: &mut PgConnection,
        ids: &[ProposalId],
        verbosity: Verbosity,
    ) -> sqlx::Result<Vec<Proposal>> {
        self.readable(db, ids, move |db, ids| Box::pin(rows::proposals(db, ids, verbosity))).await
    }
}
