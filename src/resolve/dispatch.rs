//! The source of jobs. The tables are the queue: this reads what is due, and sleeps until more is.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until};

use super::job::{Ended, Job, Outcome, Task};
use crate::domain::Time;
use crate::store::{Agenda, AgendaReader, Outage, Store};

/// Deadlines ruled on in one transaction. Votes wait for it, for a few milliseconds.
const BATCH: usize = 128;
/// How long a job that failed is left alone. This doubles with each failure in a row, up to one of the next two.
const FIRST_REST: Duration = Duration::from_secs(2);
/// When the database as a whole is in trouble, which may end at any moment.
const LONGEST_REST: Duration = Duration::from_secs(16);
/// When the job itself is at fault.
const LONGEST_LASTING_REST: Duration = Duration::from_mins(10);
/// Connecting and planning take longer than ruling, so they are done this long before a deadline.
const LEAD: Duration = Duration::from_millis(500);
/// The clock is read once more this long before, since a reading on a new connection arrives late.
const LAST_LOOK: Duration = Duration::from_millis(20);
const NEVER: Duration = Duration::from_hours(24);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    /// Until nothing is due. What fails is not tried again.
    Once,
    Forever,
}

pub struct Dispatcher {
    store: Store,
    reader: AgendaReader,
    span: Span,
    deadlines: UnboundedSender<Job>,
    deliveries: UnboundedSender<Job>,
    in_flight: HashSet<Task>,
    resting: HashMap<Task, Instant>,
    last_rests: HashMap<Task, Duration>,
    rehearsed_at: Option<Instant>,
}

impl Dispatcher {
    pub fn new(
        store: Store,
        span: Span,
        resolver_id: Option<i64>,
        deadlines: UnboundedSender<Job>,
        deliveries: UnboundedSender<Job>,
    ) -> Self {
        let reader = AgendaReader::new(&store, resolver_id);
        let (in_flight, resting, last_rests) = Default::default();
        Self { store, reader, span, deadlines, deliveries, in_flight, resting, last_rests, rehearsed_at: None }
    }

    pub async fn run(mut self, mut report: impl FnMut(Outcome)) -> Result<(), Outage> {
        let (ended, mut endings) = unbounded_channel();
        loop {
            self.resting.retain(|_, until| *until > Instant::now());
            let room = BATCH.saturating_sub(deadlines_among(&self.in_flight).count());
            let skip: Vec<_> = deadlines_among(self.in_flight.iter().chain(self.resting.keys())).collect();
            let next_due = match self.reader.read(&skip, room).await {
                Ok(agenda) => self.hand_out(&agenda, &ended).map(|wait| self.get_ready(wait)),
                Err(outage) if self.span == Span::Once => return Err(outage),
                Err(_) => None,
            };
            if self.span == Span::Once && self.in_flight.is_empty() {
                return Ok(());
            }

            let alarm = next_due.into_iter().chain(self.resting.values().copied()).min();
            let has_work_at_hand = !self.in_flight.is_empty() || alarm.is_some_and(|at| at <= Instant::now() + LEAD);
            let mut finished = Vec::new();
            tokio::select! {
                _ = endings.recv_many(&mut finished, usize::MAX) => {}
                () = self.reader.wait(has_work_at_hand) => {}
                () = sleep_until(alarm.unwrap_or_else(|| Instant::now() + NEVER)) => {}
            }
            finished.into_iter().filter_map(|ended| self.take_back(ended)).for_each(&mut report);
        }
    }

    /// Queues what is due, and tells how long it is until the next job.
    fn hand_out(&mut self, agenda: &Agenda, ended: &UnboundedSender<Ended>) -> Option<Duration> {
        let mut waits = Vec::new();
        let mut take_due = |entries: &[(i64, Time)], task: fn(i64) -> Task| -> Vec<Task> {
            waits.extend(
                entries.iter().filter(|(_, at)| *at > agenda.now).flat_map(|(_, at)| (*at - agenda.now).to_std()),
            );
            let due = entries.iter().filter(|(_, at)| *at <= agenda.now).map(|(id, _)| task(*id));
            due.filter(|task| !self.resting.contains_key(task) && self.in_flight.insert(*task)).collect()
        };
        let deadlines = take_due(&agenda.deadlines, Task::Deadline);
        if !deadlines.is_empty() {
            let _ = self.deadlines.send(Job::new(deadlines, ended.clone()));
        }
        for delivery in take_due(&agenda.deliveries, Task::Webhook) {
            let _ = self.deliveries.send(Job::new(vec![delivery], ended.clone()));
        }
        waits.into_iter().min()
    }

    /// Tells when to look again.
    fn get_ready(&mut self, wait: Duration) -> Instant {
        if (LAST_LOOK..LEAD).contains(&wait) && self.rehearsed_at.is_none_or(|at| at.elapsed() > LEAD) {
            self.rehearsed_at = Some(Instant::now());
            self.store.rehearse();
        }
        Instant::now() + [LEAD, LAST_LOOK].into_iter().find_map(|lead| wait.checked_sub(lead)).unwrap_or(wait)
    }

    fn take_back(&mut self, (task, outcome): Ended) -> Option<Outcome> {
        self.in_flight.remove(&task);
        let last_rest = self.last_rests.remove(&task);
        let rest = match (&outcome, self.span) {
            (Some(Outcome::Failed { .. } | Outcome::NotDelivered { .. }), Span::Once) => NEVER,
            (Some(Outcome::Failed { is_lasting, .. }), Span::Forever) => {
                let longest = if *is_lasting { LONGEST_LASTING_REST } else { LONGEST_REST };
                last_rest.map_or(FIRST_REST, |rest| longest.min(rest * 2))
            }
            _ => return outcome,
        };
        self.last_rests.insert(task, rest);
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
