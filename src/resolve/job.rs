//! A job in flight, and what came of it.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;

use crate::domain::{ProposalId, Ruling, words};
use crate::store::Outage;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Task {
    Deadline(ProposalId),
    Webhook(i64),
}

#[derive(Clone)]
pub enum Outcome {
    Ruled { proposal: ProposalId, ruling: Ruling },
    Delivered { webhook: i64, event: i64 },
    NotDelivered { webhook: i64, event: i64, error: String, pause: Duration },
    Failed { task: Task, cause: String },
}

/// There is no outcome if another resolver was quicker.
pub type Ended = (Task, Option<Outcome>);

/// Tells the dispatcher when its last clone is dropped, so a panic or a time-out frees it too.
#[derive(Clone)]
pub struct Job(Arc<Ticket>);

struct Ticket {
    task: Task,
    outcome: Mutex<Option<Outcome>>,
    ended: UnboundedSender<Ended>,
}

impl Job {
    pub fn new(task: Task, ended: UnboundedSender<Ended>) -> Self {
        let cut_off = Outcome::Failed { task, cause: "it was cut off".to_owned() };
        Self(Arc::new(Ticket { task, outcome: Mutex::new(Some(cut_off)), ended }))
    }

    pub fn id(&self) -> i64 {
        let (Task::Deadline(id) | Task::Webhook(id)) = self.0.task;
        id
    }

    /// Notes the result of one attempt, and passes a failure on to apalis.
    pub fn finish(&self, result: Result<Option<Outcome>, Outage>) -> Result<(), Outage> {
        let failed = |outage: Outage| Some(Outcome::Failed { task: self.0.task, cause: outage.to_string() });
        *self.0.outcome.lock().unwrap_or_else(PoisonError::into_inner) = result.clone().unwrap_or_else(failed);
        result.map(drop)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let outcome = self.outcome.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        let _ = self.ended.send((self.task, outcome));
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ruled { proposal, ruling } => {
                write!(f, "#{proposal} {}: {}", ruling.verdict, ruling.reason)
            }
            Self::Delivered { webhook, event } => {
                write!(f, "webhook {webhook}: delivered event {event}")
            }
            Self::NotDelivered { webhook, event, error, pause } => {
                let pause = words::duration(pause.as_secs().try_into().unwrap_or(i64::MAX));
                write!(f, "webhook {webhook}: event {event} not delivered ({error}); next try in {pause}")
            }
            Self::Failed { task: Task::Deadline(id), cause } => {
                write!(f, "#{id} not ruled on: {cause}")
            }
            Self::Failed { task: Task::Webhook(id), cause } => {
                write!(f, "webhook {id} not served: {cause}")
            }
        }
    }
}
