//! Taking the board's lock, and committing under it.

use serde::Serialize;
use sqlx::types::Json;
use sqlx::{PgTransaction, query};

use super::locked::{self, LockedProposal, StoredBallot};
use crate::domain::{EventKind, Membership, Principal, ProposalId, ProposalState, RawEvent, Refusal, Status, Time};
use crate::store::listener::JOBS;
use crate::store::pool::with_timeout;
use crate::store::{Error, Outage, Store};

/// Holds the board's lock. Dropped without [`Write::commit`], it changes nothing.
pub struct Write<'a> {
    pub db: PgTransaction<'static>,
    pub now: Time,
    pub membership: Membership,
    /// These three are written by one statement, since round trips under the lock are what a vote costs.
    pub ballots: Vec<StoredBallot>,
    pub verdicts: Vec<NewVerdict>,
    events: Vec<NewEvent>,
    pub store: &'a Store,
}

#[derive(Serialize)]
pub struct NewVerdict {
    pub id: ProposalId,
    pub status: Status,
    pub reason: String,
}

#[derive(Serialize)]
struct NewEvent {
    proposal_id: Option<ProposalId>,
    actor_kind: &'static str,
    actor: String,
    #[serde(flatten)]
    raw: RawEvent,
    #[serde(skip)]
    is_ballot: bool,
}

impl Store {
    /// Goes through a write that changes nothing, so that the next one finds a connection and its plans ready.
    pub fn warm_up(&self) {
        let store = self.clone();
        tokio::spawn(with_timeout(async move {
            let mut db = store.lock().await?;
            locked::read(&store, &mut db, &[]).await?;
            Ok::<_, Outage>(Write::new(&store, db, Time::UNIX_EPOCH, Membership::default()).flush().await?)
        }));
    }

    /// For a write that is in no member's name.
    pub(super) async fn begin(&self) -> Result<Write<'_>, Error> {
        self.begin_as(&Principal::Admin).await
    }

    /// Refuses a member who was removed while this waited for the lock.
    pub(super) async fn begin_as(&self, actor: &Principal) -> Result<Write<'_>, Error> {
        Write::by(self, self.lock().await?, actor).await
    }

    /// Like [`Store::begin_as`]. It also reads the proposal's state.
    pub(super) async fn begin_on(
        &self,
        id: ProposalId,
        actor: &Principal,
    ) -> Result<(Write<'_>, ProposalState), Error> {
        let begun = Write::on(self, self.lock().await?, &[(id, actor)]).await?;
        let (write, mut locked) = begun.ok_or(Refusal::NotFound(id))?;
        write.membership.admit(actor)?;
        Ok((write, locked.swap_remove(0).state))
    }

    /// What follows is a statement of its own: this one sees the clock and the rows as they were before it waited.
    pub(super) async fn lock(&self) -> Result<PgTransaction<'static>, Outage> {
        const LOCK: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT FROM settings WHERE id = 1 FOR UPDATE";
        self.retry(|| self.writes.begin_with(LOCK)).await
    }
}

impl<'a> Write<'a> {
    fn new(store: &'a Store, db: PgTransaction<'static>, now: Time, membership: Membership) -> Self {
        Self { db, now, membership, ballots: Vec::new(), verdicts: Vec::new(), events: Vec::new(), store }
    }

    pub async fn by(store: &'a Store, mut db: PgTransaction<'static>, actor: &Principal) -> Result<Self, Error> {
        let row = query!(
            r#"SELECT clock_timestamp() AS "now!",
                (SELECT is_admin FROM member WHERE key = $1 AND removed_at IS NULL)"#,
            actor.key()
        );
        let row = row.fetch_one(&mut *db).await?;
        let (is_member, is_admin) = (row.is_admin.is_some(), row.is_admin == Some(true));
        let membership = Membership { members_only: store.members_only, is_member, is_admin };
        membership.admit(actor)?;
        Ok(Self::new(store, db, row.now, membership))
    }

    pub async fn state_of(&mut self, id: ProposalId) -> Result<ProposalState, Error> {
        let found = locked::read(self.store, &mut self.db, &[(id, &Principal::Team)]).await?;
        Ok(found.ok_or(Refusal::NotFound(id))?.1.swap_remove(0).state)
    }

    /// `None` if none of these proposals exists. Its membership is that of the first subject.
    pub async fn on(
        store: &'a Store,
        mut db: PgTransaction<'static>,
        asked: &[(ProposalId, &Principal)],
    ) -> sqlx::Result<Option<(Self, Vec<LockedProposal>)>> {
        let found = locked::read(store, &mut db, asked).await?;
        Ok(found.map(|(now, locked)| (Self::new(store, db, now, locked[0].membership), locked)))
    }

    pub fn emit_event(&mut self, actor: &Principal, proposal_id: Option<ProposalId>, kind: &EventKind) {
        let (raw, is_ballot) = (RawEvent::new(kind, actor), kind.is_ballot());
        self.events.push(NewEvent {
            proposal_id,
            actor_kind: actor.kind(),
            actor: actor.id().to_owned(),
            raw,
            is_ballot,
        });
    }

    /// Writes the ballots, verdicts and events so far. Returns the board's new version, if there were events.
    pub async fn flush(&mut self) -> sqlx::Result<Option<i64>> {
        let (events, verdicts) = (std::mem::take(&mut self.events), std::mem::take(&mut self.verdicts));
        let ballots = std::mem::take(&mut self.ballots);
        let payload = if events.iter().all(|event| event.is_ballot) { "" } else { JOBS };
        // It names the status that it leaves, so that not even a fault in the locking could overwrite a verdict.
        let written = query!(
            r#"WITH ballots AS (
                INSERT INTO vote (proposal_id, voter, voter_key, vote, comment, voter_name, at)
                SELECT *, (SELECT name FROM person WHERE id = voter), $1
                FROM jsonb_to_recordset($5) AS b (proposal_id bigint, voter text, voter_key text, vote text, comment text)
                ON CONFLICT (proposal_id, voter) DO UPDATE
                SET vote = excluded.vote, comment = excluded.comment, voter_name = excluded.voter_name, at = $1,
                    edited_at = NULL
            ), decided AS (
                UPDATE proposal p SET status = v.status, verdict = v.status, verdict_reason = v.reason,
                    resolved_at = $1, updated_at = $1, board_serial = (SELECT serial FROM board)
                FROM jsonb_to_recordset($3) AS v (id bigint, status text, reason text)
                WHERE $3 <> '[]' AND p.id = v.id AND p.status = 'voting' RETURNING p.id
            ), emitted AS (
                INSERT INTO feed_event (kind, proposal_id, actor_kind, actor, detail, at)
                SELECT *, $1
                FROM jsonb_to_recordset($2) AS e (kind text, proposal_id bigint, actor_kind text, actor text, detail jsonb)
                RETURNING id)
            SELECT (SELECT max(id) FROM emitted) AS version, ARRAY(SELECT id FROM decided) AS "decided!",
                   pg_notify($4, $6) IS NULL AS notified"#,
            self.now,
            Json(&events) as _,
            Json(&verdicts) as _,
            self.store.channel().await,
            Json(&ballots) as _,
            payload
        );
        let written = written.fetch_one(&mut *self.db).await?;
        if written.decided.len() == verdicts.len() { Ok(written.version) } else { Err(sqlx::Error::RowNotFound) }
    }

    pub async fn commit(mut self) -> sqlx::Result<Option<i64>> {
        let version = self.flush().await?;
        self.db.commit().await.map(|()| version)
    }
}
