//! Medians, the floor, and the lines that the benchmark prints.

use std::time::Instant;

use crate::support::Postgres;

pub const RUNS: usize = 5;
/// On a faster disk the processor is the limit.
const LEAST_COMMIT_MS: f64 = 0.35;

/// C, the time of one durable one-row commit.
#[derive(Clone, Copy)]
pub struct Floor {
    measured_ms: f64,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

impl Floor {
    pub async fn measure(postgres: &Postgres, part: &str) -> Self {
        let database = postgres.provision().await;
        database.admin("CREATE TABLE floor AS SELECT 0 AS n; CHECKPOINT").await;
        let mut connection = database.connect_as_admin().await;
        let mut times = Vec::new();
        for _ in 0..1_000 {
            let began = Instant::now();
            sqlx::query("UPDATE floor SET n = n + 1").execute(&mut connection).await.unwrap();
            times.push(milliseconds_since(began));
        }
        let floor = Self { measured_ms: median(times) };
        println!("\n{part}: C is {:.2} ms, taken as {:.2}", floor.measured_ms, floor.commits(1.0));
        floor
    }

    /// In milliseconds, for a target.
    pub fn commits(self, count: f64) -> f64 {
        count * self.measured_ms.max(LEAST_COMMIT_MS)
    }

    pub fn report(self, figure: &str, value: f64, unit: &str, target: Target) {
        println!("{}", self.line(figure, value, unit, target));
    }

    /// With 0.3's figure from the same run.
    pub fn compare(self, figure: &str, [value, baseline]: [f64; 2], unit: &str, target: Target) {
        println!("{:<100} 0.3: {}", self.line(figure, value, unit, target), rounded(baseline));
    }

    fn line(self, figure: &str, value: f64, unit: &str, target: Target) -> String {
        let in_commits = match unit {
            "ms" => format!("{:.1} C", value / self.commits(1.0)),
            "/s" => format!("1 / {:.1} C", 1_000.0 / value / self.commits(1.0)),
            _ => String::new(),
        };
        let judged =
            |sign, limit, is_met| format!("{sign} {:<7} {}", rounded(limit), if is_met { "met" } else { "MISSED" });
        let verdict = match target {
            Target::AtMost(limit) => judged('≤', limit, value <= limit),
            Target::AtLeast(limit) => judged('≥', limit, value >= limit),
            Target::None => String::new(),
        };
        format!("  {figure:<52} {:>7} {unit:<4} {in_commits:>10}   {verdict}", rounded(value))
    }
}

fn rounded(value: f64) -> String {
    let decimals = if value >= 100.0 || value.fract() == 0.0 { 0 } else { 1 + usize::from(value < 10.0) };
    format!("{value:.decimals$}")
}

/// The median of each figure over five runs, after one run that warms up.
pub async fn warm<const N: usize>(mut run: impl AsyncFnMut() -> [f64; N]) -> [f64; N] {
    run().await;
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        runs.push(run().await);
    }
    std::array::from_fn(|figure| median(runs.iter().map(|run| run[figure]).collect()))
}

pub fn median(values: Vec<f64>) -> f64 {
    percentile(values, 50)
}

pub fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}

pub fn milliseconds_since(began: Instant) -> f64 {
    began.elapsed().as_secs_f64() * 1_000.0
}
