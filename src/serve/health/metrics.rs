//! Prometheus metrics. They come from the database, so they count the resolver's work too, and outlive a restart.

use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};
use strum::VariantArray;
use tokio::sync::Mutex;

use super::{ProblemCause, Readiness, hang_up_if_idle};
use crate::domain::Verdict;
use crate::serve::App;
use crate::store::{Outage, Store};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const BUCKETS: [f64; 11] = [5., 15., 30., 60., 120., 300., 600., 1_800., 3_600., 14_400., 86_400.];

type Label = [(&'static str, String); 1];

/// All of the board's, up to some event.
struct Verdicts {
    through: i64,
    counts: Family<Label, Counter>,
    times: Histogram,
}

pub(in crate::serve) fn routes(app: Arc<App>) -> Router {
    let verdicts = Arc::new(Mutex::new(Verdicts::new()));
    let scrape = async move || ([(CONTENT_TYPE, OPEN_METRICS)], scrape(&app, &mut *verdicts.lock().await).await);
    Router::new().route("/metrics", get(scrape))
}

/// What the database cannot tell now is left out, rather than shown as zero.
async fn scrape(app: &App, verdicts: &mut Verdicts) -> String {
    let mut registry = Registry::with_prefix("voter");
    if verdicts.catch_up(&app.store).await.is_ok() {
        registry.register("verdicts", "Votes that have ended", verdicts.counts.clone());
        let help = "From a proposal's opening to its verdict";
        registry.register_with_unit("time_to_verdict", help, Unit::Seconds, verdicts.times.clone());
    }
    register_readiness(&mut registry, &*Readiness::latest(app).await);
    hang_up_if_idle(app).await;

    let mut text = String::new();
    encode(&mut text, &registry).expect("a String takes any text");
    text
}

fn register_readiness(registry: &mut Registry, readiness: &Readiness) {
    let problems = Family::<Label, Gauge>::default();
    let of = |cause: ProblemCause| problems.get_or_create_owned(&[("cause", <&str>::from(cause).to_owned())]);
    for cause in ProblemCause::VARIANTS {
        of(*cause);
    }
    readiness.problems.iter().for_each(|problem| _ = of(problem.cause).inc());
    registry.register("problems", "What the readiness route reports", problems);
    registry.register("ready", "Whether the board works", ConstGauge::new(i64::from(readiness.is_ready())));

    let Some(health_check) = &readiness.health_check else { return };
    registry.register("open_votes", "Proposals with no verdict yet", ConstGauge::new(health_check.open));
    registry.register("overdue_votes", "Open votes past their deadline", ConstGauge::new(health_check.overdue));
    let backlog = Family::<Label, Gauge>::default();
    for webhook in &health_check.webhooks {
        backlog.get_or_create(&[("webhook", webhook.id.to_string())]).set(webhook.pending);
    }
    registry.register("webhook_backlog", "Events that a webhook has yet to get", backlog);
}

impl Verdicts {
    fn new() -> Self {
        let verdicts = Self { through: 0, counts: Family::default(), times: Histogram::new(BUCKETS) };
        // A counter that starts at one hides its first step from `rate`.
        for verdict in [Verdict::Approved, Verdict::Rejected, Verdict::Expired] {
            verdicts.count_of(verdict);
        }
        verdicts
    }

    fn count_of(&self, verdict: Verdict) -> Counter {
        self.counts.get_or_create_owned(&[("verdict", verdict.to_string())])
    }

    async fn catch_up(&mut self, store: &Store) -> Result<(), Outage> {
        loop {
            let page = store.verdicts_after(self.through).await?;
            if page.is_empty() {
                return Ok(());
            }
            for ruled in page {
                self.count_of(*ruled.verdict).inc();
                self.times.observe(ruled.seconds);
                self.through = ruled.event;
            }
        }
    }
}
