//! A job in flight, and what came of it.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use tokio::sync::mpsc::UnboundedSender;

use crate::domain::{ProposalId, Ruling, words};
use crate::store::{Outage, Retry};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Task {
    Deadline(ProposalId),
    Webhook(i64),
}

#[derive(Clone)]
pub enum JobResult {
    Ruled { proposal: ProposalId, ruling: Ruling },
    Delivered { webhook: i64, event: i64, is_cut: bool },
    NotDelivered { webhook: i64, event: i64, error: String, retry: Retry },
    Failed { task: Task, cause: String, is_permanent: bool },
}

/// There is no outcome if another resolver was quicker.
pub type FinishedTask = (Task, Option<JobResult>);

/// A webhook's next event, or a batch of deadlines.
///
/// Tells the dispatcher when its last clone is dropped, so a panic or a time-out frees its tasks too.
#[derive(Clone)]
pub struct Job(Arc<JobState>);

struct JobState {
    tasks: Vec<Task>,
    results: OnceLock<Vec<(i64, Result<JobResult, Outage>)>>,
    ended: UnboundedSender<FinishedTask>,
}

impl Task {
    pub fn id(self) -> i64 {
        let (Self::Deadline(id) | Self::Webhook(id)) = self;
        id
    }
}

impl Job {
    pub fn new(tasks: Vec<Task>, ended: UnboundedSender<FinishedTask>) -> Self {
        Self(Arc::new(JobState { tasks, results: OnceLock::new(), ended }))
    }

    pub fn ids(&self) -> Vec<i64> {
        self.0.tasks.iter().map(|task| task.id()).collect()
    }

    /// Takes the outcomes by id. A task with none had nothing to do.
    pub fn finish(&self, results: impl IntoIterator<Item = (i64, Result<JobResult, Outage>)>) {
        let _ = self.0.results.set(results.into_iter().collect());
    }
}

impl Drop for JobState {
    fn drop(&mut self) {
        let mut results: Option<HashMap<_, _>> = self.results.take().map(|results| results.into_iter().collect());
        for &task in &self.tasks {
            let failed = |cause: String, is_permanent| JobResult::Failed { task, cause, is_permanent };
            let result = match &mut results {
                Some(results) => results
                    .remove(&task.id())
                    .map(|it| it.unwrap_or_else(|outage| failed(outage.to_string(), outage.is_permanent()))),
                None => Some(failed("it was cut off".to_owned(), false)),
            };
            let _ = self.ended.send((task, result));
        }
    }
}

impl fmt::Display for JobResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ruled { proposal, ruling } => {
                write!(f, "#{proposal} {}: {}", ruling.verdict, ruling.reason)
            }
            Self::Delivered { webhook, event, is_cut } => {
                write!(f, "webhook {webhook}: delivered event {event}{}", if *is_cut { ", cut to fit" } else { "" })
            }
            Self::NotDelivered { webhook, event, error, retry: Retry::WhenResumed } => {
                write!(f, "webhook {webhook}: event {event} not delivered ({error}); stopped until it is resumed")
            }
            Self::NotDelivered { webhook, event, error, retry: Retry::After(pause) } => {
                let pause = words::duration(pause.as_secs().try_into().unwrap_or(i64::MAX));
                write!(f, "webhook {webhook}: event {event} not delivered ({error}); next try in {pause}")
            }
            Self::Failed { task: Task::Deadline(id), cause, .. } => {
                write!(f, "#{id} not ruled on: {cause}")
            }
            Self::Failed { task: Task::Webhook(id), cause, .. } => {
                write!(f, "webhook {id} not served: {cause}")
            }
        }
    }
}
