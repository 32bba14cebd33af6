//! `errors.retry.*`: waiting out a registry's outage.

use std::time::{Duration, Instant};

use converter_core::{Error, ErrorKind, Result, Settings};

use crate::settings::{RETRY_DELAY, RETRY_TIMEOUT};

const FIRST_DELAY: Duration = Duration::from_millis(300);

#[derive(Debug)]
pub(super) struct Retry {
    timeout: Duration,
    longest_delay: Duration,
}

/// The tries so far for one key or value.
pub(super) struct Tries {
    started: Instant,
    next_delay: Duration,
}

impl Retry {
    pub(super) fn new(settings: &Settings) -> Self {
        let duration = |setting| {
            let millis = u64::try_from(settings.integer(setting).unwrap_or(0));
            millis.map_or(Duration::MAX, Duration::from_millis)
        };
        Self {
            timeout: duration(&RETRY_TIMEOUT),
            longest_delay: duration(&RETRY_DELAY),
        }
    }

    /// Waits until it is time for another try, or gives `error` back if there is to be none.
    pub(super) async fn wait(&self, error: Error, tries: &mut Option<Tries>) -> Result<()> {
        let tries = tries.get_or_insert_with(|| Tries {
            started: Instant::now(),
            next_delay: FIRST_DELAY,
        });
        let time_left = self.timeout.saturating_sub(tries.started.elapsed());
        if error.kind() != ErrorKind::Unavailable || time_left.is_zero() {
            return Err(error);
        }
        let delay = match tries.next_delay <= self.longest_delay {
            true => tries.next_delay,
            false => self.longest_delay.mul_f64(fastrand::f64()),
        };
        tries.next_delay = tries.next_delay.saturating_mul(2);
        tracing::warn!(
            "trying again in {} ms: {error}",
            delay.min(time_left).as_millis()
        );
        futures_timer::Delay::new(delay.min(time_left)).await;
        Ok(())
    }
}
