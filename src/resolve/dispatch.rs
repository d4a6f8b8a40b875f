//! The source of jobs. The tables are the queue: this reads what is due, and sleeps until more is.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until};

use super::job::{FinishedTask, Job, JobResult, Task};
use crate::domain::Time;
use crate::store::{Outage, Schedule, ScheduleReader, Store};

/// Deadlines ruled on in one transaction. Votes wait for it, for a few milliseconds.
const BATCH: usize = 128;
/// How long a job that failed is left alone. This doubles with each failure in a row, up to one of the next two.
const FIRST_BACKOFF: Duration = Duration::from_secs(2);
/// When the database as a whole is in trouble, which may end at any moment.
const MAX_BACKOFF: Duration = Duration::from_secs(16);
/// When the job itself is at fault.
const MAX_PERMANENT_BACKOFF: Duration = Duration::from_mins(10);
/// Connecting and planning take longer than ruling, so they are done this long before a deadline.
const LEAD: Duration = Duration::from_millis(500);
/// The clock is read once more this long before, since a reading on a new connection arrives late.
const LAST_LOOK: Duration = Duration::from_millis(20);
const NEVER: Duration = Duration::from_hours(24);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunMode {
    /// Until nothing is due. What fails is not tried again.
    Once,
    Forever,
}

pub struct Dispatcher {
    store: Store,
    reader: ScheduleReader,
    mode: RunMode,
    deadlines: UnboundedSender<Job>,
    deliveries: UnboundedSender<Job>,
    in_flight: HashSet<Task>,
    backing_off: HashMap<Task, Instant>,
    last_backoffs: HashMap<Task, Duration>,
    warmed_up_at: Option<Instant>,
}

impl Dispatcher {
    pub fn new(
        store: Store,
        mode: RunMode,
        resolver_id: Option<i64>,
        deadlines: UnboundedSender<Job>,
        deliveries: UnboundedSender<Job>,
    ) -> Self {
        let reader = ScheduleReader::new(&store, resolver_id);
        let (in_flight, backing_off, last_backoffs) = Default::default();
        Self { store, reader, mode, deadlines, deliveries, in_flight, backing_off, last_backoffs, warmed_up_at: None }
    }

    pub async fn run(mut self, mut report: impl FnMut(JobResult)) -> Result<(), Outage> {
        let (ended, mut finished_tasks) = unbounded_channel();
        loop {
            self.backing_off.retain(|_, until| *until > Instant::now());
            let room = BATCH.saturating_sub(deadlines_among(&self.in_flight).count());
            let skip: Vec<_> = deadlines_among(self.in_flight.iter().chain(self.backing_off.keys())).collect();
            let next_due = match self.reader.read(&skip, room).await {
                Ok(schedule) => self.enqueue_due(&schedule, &ended).map(|wait| self.next_wakeup(wait)),
                Err(outage) if self.mode == RunMode::Once => return Err(outage),
                Err(_) => None,
            };
            if self.mode == RunMode::Once && self.in_flight.is_empty() {
                return Ok(());
            }

            let alarm = next_due.into_iter().chain(self.backing_off.values().copied()).min();
            let has_work_at_hand = !self.in_flight.is_empty() || alarm.is_some_and(|at| at <= Instant::now() + LEAD);
            let mut finished = Vec::new();
            tokio::select! {
                _ = finished_tasks.recv_many(&mut finished, usize::MAX) => {}
                () = self.reader.wait(has_work_at_hand) => {}
                () = sleep_until(alarm.unwrap_or_else(|| Instant::now() + NEVER)) => {}
            }
            finished.into_iter().filter_map(|ended| self.finish(ended)).for_each(&mut report);
        }
    }

    /// Queues what is due, and tells how long it is until the next job.
    fn enqueue_due(&mut self, schedule: &Schedule, ended: &UnboundedSender<FinishedTask>) -> Option<Duration> {
        let mut waits = Vec::new();
        let mut take_due = |entries: &[(i64, Time)], task: fn(i64) -> Task| -> Vec<Task> {
            waits.extend(
                entries.iter().filter(|(_, at)| *at > schedule.now).flat_map(|(_, at)| (*at - schedule.now).to_std()),
            );
            let due = entries.iter().filter(|(_, at)| *at <= schedule.now).map(|(id, _)| task(*id));
            due.filter(|task| !self.backing_off.contains_key(task) && self.in_flight.insert(*task)).collect()
        };
        let deadlines = take_due(&schedule.deadlines, Task::Deadline);
        if !deadlines.is_empty() {
            let _ = self.deadlines.send(Job::new(deadlines, ended.clone()));
        }
        for delivery in take_due(&schedule.deliveries, Task::Webhook) {
            let _ = self.deliveries.send(Job::new(vec![delivery], ended.clone()));
        }
        waits.into_iter().min()
    }

    /// Tells when to look again.
    fn next_wakeup(&mut self, wait: Duration) -> Instant {
        if (LAST_LOOK..LEAD).contains(&wait) && self.warmed_up_at.is_none_or(|at| at.elapsed() > LEAD) {
            self.warmed_up_at = Some(Instant::now());
            self.store.warm_up();
        }
        Instant::now() + [LEAD, LAST_LOOK].into_iter().find_map(|lead| wait.checked_sub(lead)).unwrap_or(wait)
    }

    fn finish(&mut self, (task, result): FinishedTask) -> Option<JobResult> {
        self.in_flight.remove(&task);
        let last_backoff = self.last_backoffs.remove(&task);
        let backoff = match (&result, self.mode) {
            (Some(JobResult::Failed { .. } | JobResult::NotDelivered { .. }), RunMode::Once) => NEVER,
            (Some(JobResult::Failed { is_permanent, .. }), RunMode::Forever) => {
                let longest = if *is_permanent { MAX_PERMANENT_BACKOFF } else { MAX_BACKOFF };
                last_backoff.map_or(FIRST_BACKOFF, |backoff| longest.min(backoff * 2))
            }
            _ => return result,
        };
        self.last_backoffs.insert(task, backoff);
        self.backing_off.insert(task, Instant::now() + backoff);
        result
    }
}

fn deadlines_among<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> impl Iterator<Item = i64> {
    tasks.into_iter().filter_map(|task| match task {
        Task::Deadline(id) => Some(*id),
        Task::Webhook(_) => None,
    })
}
