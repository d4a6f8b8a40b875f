//! `voter resolve`: the apalis workers that rule on deadlines and deliver webhooks.

mod dispatch;
mod job;
pub mod webhook;

use std::convert::Infallible;
use std::time::Duration;

use apalis::layers::WorkerBuilderExt;
use apalis::prelude::{Data, WorkerBuilder, WorkerError};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;

use crate::store::Store;
use dispatch::Dispatcher;
pub use dispatch::RunMode;
use job::Job;
pub use job::JobResult;

/// Longer than any job that keeps its own time limits.
const JOB_TIMEOUT: Duration = Duration::from_secs(40);
/// What jobs in flight get after `stop`. One that is cut off is simply run again.
const GRACE: Duration = Duration::from_secs(2);

/// Runs jobs as they fall due, and reports each. Only [`RunMode::Once`] gives up on an outage.
pub async fn resolve(
    store: Store,
    mode: RunMode,
    stop: CancellationToken,
    report: impl FnMut(JobResult),
) -> anyhow::Result<()> {
    let (deadlines, source) = queue();
    let rule = WorkerBuilder::new("deadlines")
        .backend(source)
        // They take turns at the board's lock anyway.
        .concurrency(1)
        .timeout(JOB_TIMEOUT)
        .catch_panic()
        .enable_tracing()
        .data(store.clone())
        .build(rule_on_deadlines);

    // No limit: a webhook has one job at a time, and a slow one must not hold up the others.
    let (deliveries, source) = queue();
    let deliver = WorkerBuilder::new("webhooks")
        .backend(source)
        .timeout(JOB_TIMEOUT)
        .catch_panic()
        .enable_tracing()
        .data(store.clone())
        .build(deliver_next_event);

    let resolver_id = (mode == RunMode::Forever).then(rand::random);
    let dispatcher = Dispatcher::new(store.clone(), mode, resolver_id, deadlines, deliveries);
    // An apalis worker outlives its source, and has to be told to end.
    let drained = CancellationToken::new();
    let the_end = || drained.clone().cancelled_owned().map(Ok::<(), WorkerError>);
    let work = Box::pin(async {
        tokio::try_join!(
            async {
                let _ends_the_workers = drained.drop_guard_ref();
                anyhow::Ok(stop.run_until_cancelled(dispatcher.run(report)).await.transpose()?)
            },
            async { Ok(rule.run_until(the_end()).await?) },
            async { Ok(deliver.run_until(the_end()).await?) },
        )
    });
    let out_of_grace = async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    let ended = tokio::select! {
        ended = work => ended.map(drop),
        () = out_of_grace => Ok(()),
    };
    if let Some(id) = resolver_id {
        // Else its heartbeat runs out by itself.
        let _ = tokio::time::timeout(GRACE / 2, store.forget_resolver(id)).await;
    }
    ended
}

fn queue() -> (UnboundedSender<Job>, BoxStream<'static, Result<Job, Infallible>>) {
    let (sender, mut receiver) = unbounded_channel();
    let jobs = stream::poll_fn(move |context| receiver.poll_recv(context));
    (sender, jobs.map(Ok).fuse().boxed())
}

async fn rule_on_deadlines(job: Job, store: Data<Store>) {
    let rulings = store.rule_on_deadlines(&job.ids()).await;
    let failures: Vec<_> = rulings.iter().filter_map(|(id, ruling)| Some((*id, ruling.as_ref().err()?))).collect();
    // They are logged in any case.
    let _ = store.note_failed_rulings(&failures).await;
    let rulings = rulings.into_iter();
    job.finish(
        rulings.map(|(proposal, ruling)| (proposal, ruling.map(|ruling| JobResult::Ruled { proposal, ruling }))),
    );
}

async fn deliver_next_event(job: Job, store: Data<Store>) {
    let id = job.ids()[0];
    job.finish(webhook::deliver_next(&store, id).await.transpose().map(|result| (id, result)));
}
