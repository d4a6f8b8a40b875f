//! Restarting a child that died.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio_util::sync::CancellationToken;

use super::process::{EXIT_BAD_SETTING, Process};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A child that lived this long was not in a crash loop.
const STEADY: Duration = Duration::from_secs(10);

pub enum Exit {
    Stopped,
    BadSetting,
}

/// Keeps one process running until `stop`, and returns when it is gone.
///
/// `start` can be cancelled, so it must not await anything after it has spawned.
pub async fn keep_alive(
    name: &str,
    mut start: impl AsyncFnMut() -> anyhow::Result<Process>,
    stop: &CancellationToken,
) -> Exit {
    let mut crashes = 0;
    loop {
        let began = Instant::now();
        // `start` goes first: it may hand over a process that is running already.
        let started = tokio::select! {
            biased;
            started = start() => started,
            () = stop.cancelled() => return Exit::Stopped,
        };
        let exit = match started {
            Ok(mut process) => {
                let Some(exit) = stop.run_until_cancelled(process.exited()).await else {
                    process.stop().await;
                    return Exit::Stopped;
                };
                exit
            }
            Err(error) => Err(error),
        };

        let pause = next_pause(&mut crashes, began.elapsed());
        match exit {
            Ok(status) if status.code() == Some(EXIT_BAD_SETTING.into()) => {
                return Exit::BadSetting;
            }
            // Ctrl-C reaches the children as well as us.
            _ if stop.is_cancelled() => return Exit::Stopped,
            Ok(status) => tracing::warn!("{name} ended ({status}); restarting it in {pause:.1?}"),
            Err(error) => tracing::error!("{error:#}; trying {name} again in {pause:.1?}"),
        }
        if tokio::time::timeout(pause, stop.cancelled()).await.is_ok() {
            return Exit::Stopped;
        }
    }
}

fn next_pause(crashes: &mut usize, lived: Duration) -> Duration {
    *crashes = if lived >= STEADY { 1 } else { *crashes + 1 };
    let pauses = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_delay(LONGEST_PAUSE).with_max_times(10);
    pauses.build().nth(*crashes - 1).unwrap_or(LONGEST_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_loop_slows_down_to_a_limit() {
        let pauses: Vec<_> =
            (0..8).scan(0, |crashes, _| Some(next_pause(crashes, Duration::ZERO).as_millis())).collect();
        assert_eq!(pauses, [100, 200, 400, 800, 1600, 3200, 5000, 5000]);
    }

    #[test]
    fn a_steady_child_is_restarted_promptly_again() {
        assert_eq!(next_pause(&mut 8, STEADY), FIRST_PAUSE);
    }
}
