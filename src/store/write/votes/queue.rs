//! Ballots that wait for the lock together share a transaction. One that comes alone waits for no other.

use std::iter;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{Mutex, oneshot};
use tokio::time::{Instant, timeout_at};

use super::ballots::Vote;
use crate::store::pool::QUERY_TIMEOUT;
use crate::store::{Error, Outage, Store};

const BATCH: usize = 64;

pub struct BallotQueue {
    sender: UnboundedSender<QueuedVote>,
    /// Whoever holds this writes for all.
    inbox: Mutex<UnboundedReceiver<QueuedVote>>,
}

struct QueuedVote {
    vote: Vote,
    until: Instant,
    reply: oneshot::Sender<Result<Option<i64>, Error>>,
}

impl Default for BallotQueue {
    fn default() -> Self {
        let (sender, inbox) = unbounded_channel();
        Self { sender, inbox: Mutex::new(inbox) }
    }
}

impl Store {
    /// Casts, changes or (with no choice) retracts a ballot, and settles a threshold that it reaches.
    /// Returns the board's new version, unless the ballot was the same already.
    pub async fn vote(&self, vote: Vote) -> Result<Option<i64>, Error> {
        let (until, (reply, answer)) = (Instant::now() + QUERY_TIMEOUT, oneshot::channel());
        let _ = self.ballots.sender.send(QueuedVote { vote, until, reply });
        // In a task, since a voter who hangs up must not take the others' ballots along.
        tokio::spawn(self.clone().write_waiting_ballots());
        timeout_at(until, answer).await.ok().and_then(Result::ok).ok_or_else(Outage::timeout)?
    }

    async fn write_waiting_ballots(self) {
        let mut inbox = self.ballots.inbox.lock().await;
        let (mut waiting, mut to_try_singly) = (Vec::new(), 0_usize);
        while !(waiting.is_empty() && inbox.is_empty()) {
            let locked = self.lock().await;
            waiting.extend(iter::from_fn(|| inbox.try_recv().ok()));
            waiting.retain(|it| !it.reply.is_closed());
            let Some(oldest) = waiting.first() else { continue };
            let answers: Vec<_> = match locked {
                // No ballot is at fault, so one by one they would fare no better.
                Err(outage) => waiting.iter().map(|_| Err(outage.clone().into())).collect(),
                Ok(db) => {
                    let votes: Vec<_> =
                        waiting.iter().take(if to_try_singly > 0 { 1 } else { BATCH }).map(|it| &it.vote).collect();
                    // No commit may begin after a voter was told that the time is up.
                    let cast = timeout_at(oldest.until, Box::pin(self.cast_ballots(db, &votes))).await;
                    match cast.unwrap_or_else(|_| Err(Outage::timeout())) {
                        Ok(answers) => answers.into_iter().map(|answer| Ok(answer?)).collect(),
                        // The database refused, so nothing is stored. One by one, only the ballot at fault fails.
                        Err(outage) if outage.is_permanent() && votes.len() > 1 => {
                            to_try_singly = votes.len();
                            continue;
                        }
                        Err(outage) => votes.iter().map(|_| Err(outage.clone().into())).collect(),
                    }
                }
            };
            waiting.drain(..answers.len()).zip(answers).for_each(|(it, answer)| _ = it.reply.send(answer));
            to_try_singly = to_try_singly.saturating_sub(1);
        }
    }
}
