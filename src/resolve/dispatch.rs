//! The source of jobs. The tables are the queue: this reads what is due, and sleeps until more is.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until};

use super::job::{Ended, Job, Outcome, Task};
use crate::store::{Agenda, Feed, Outage, Store, Topic};

/// Deadlines read at a time.
const BATCH: usize = 64;
/// How long a job that failed is left alone.
const REST: Duration = Duration::from_secs(2);
/// Connecting takes longer than ruling, so it is done this long before a deadline.
const LEAD: Duration = Duration::from_millis(500);
const NEVER: Duration = Duration::from_hours(24);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    /// Until nothing is due. What fails is not tried again.
    Once,
    Forever,
}

pub struct Dispatcher {
    store: Store,
    feed: Feed,
    span: Span,
    deadlines: UnboundedSender<Job>,
    deliveries: UnboundedSender<Job>,
    in_flight: HashSet<Task>,
    resting: HashMap<Task, Instant>,
}

impl Dispatcher {
    pub fn new(store: Store, span: Span, deadlines: UnboundedSender<Job>, deliveries: UnboundedSender<Job>) -> Self {
        let feed = store.feed(Topic::Jobs);
        Self { store, feed, span, deadlines, deliveries, in_flight: HashSet::new(), resting: HashMap::new() }
    }

    pub async fn run(mut self, mut report: impl FnMut(Outcome)) -> Result<(), Outage> {
        let (ended, mut endings) = unbounded_channel();
        loop {
            self.resting.retain(|_, until| *until > Instant::now());
            let room = BATCH.saturating_sub(deadlines_among(&self.in_flight).count());
            let skip: Vec<_> = deadlines_among(self.in_flight.iter().chain(self.resting.keys())).collect();
            let next_due = match self.feed.agenda(&skip, room).await {
                Ok(agenda) => self.hand_out(&agenda, &ended).map(|wait| self.get_ready(wait)),
                Err(outage) if self.span == Span::Once => return Err(outage),
                Err(_) => None,
            };
            if self.span == Span::Once && self.in_flight.is_empty() {
                return Ok(());
            }

            let alarm = next_due.into_iter().chain(self.resting.values().copied()).min();
            let mut finished = Vec::new();
            tokio::select! {
                _ = endings.recv_many(&mut finished, usize::MAX) => {}
                _ = self.feed.wait() => {}
                () = sleep_until(alarm.unwrap_or_else(|| Instant::now() + NEVER)) => {}
            }
            finished.into_iter().filter_map(|ended| self.take_back(ended)).for_each(&mut report);
        }
    }

    /// Queues what is due, and tells how long it is until the next job.
    fn hand_out(&mut self, agenda: &Agenda, ended: &UnboundedSender<Ended>) -> Option<Duration> {
        let deadlines = agenda.deadlines.iter().map(|due| (Task::Deadline(due.id), due.at, &self.deadlines));
        let deliveries = agenda.deliveries.iter().map(|due| (Task::Webhook(due.id), due.at, &self.deliveries));
        let mut waits = Vec::new();
        for (task, at, queue) in deadlines.chain(deliveries) {
            if at > agenda.now {
                waits.extend((at - agenda.now).to_std());
            } else if !self.resting.contains_key(&task) && self.in_flight.insert(task) {
                let _ = queue.send(Job::new(task, ended.clone()));
            }
        }
        waits.into_iter().min()
    }

    /// Tells when to look again.
    fn get_ready(&self, wait: Duration) -> Instant {
        let until_lead = wait.checked_sub(LEAD);
        if until_lead.is_none() {
            self.store.warm_up();
        }
        Instant::now() + until_lead.unwrap_or(wait)
    }

    fn take_back(&mut self, (task, outcome): Ended) -> Option<Outcome> {
        self.in_flight.remove(&task);
        let rest = match (&outcome, self.span) {
            (Some(Outcome::Failed { .. } | Outcome::NotDelivered { .. }), Span::Once) => NEVER,
            (Some(Outcome::Failed { .. }), Span::Forever) => REST,
            _ => return outcome,
        };
        self.resting.insert(task, Instant::now() + rest);
        outcome
    }
}

fn deadlines_among<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> impl Iterator<Item = i64> {
    tasks.into_iter().filter_map(|task| match task {
        Task::Deadline(id) => Some(*id),
        Task::Webhook(_) => None,
    })
}
