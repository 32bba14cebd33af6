//! Work that is done again and again.

use std::time::Duration;

use kconv::{Setting, Settings};
use tokio::time::{Instant, sleep_until};

/// What an interval of 0 stands for.
const SHORTEST: Duration = Duration::from_millis(100);

/// The pair `X.enabled` and `X.interval.seconds`.
pub(crate) struct Periodic {
    pub(crate) enabled: Setting,
    pub(crate) seconds: Setting,
}

/// When some work is next due.
#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    interval: Option<Duration>,
    next: Option<Instant>,
}

impl Periodic {
    /// `None` if the work is turned off.
    pub(crate) fn interval(&self, settings: &Settings) -> Option<Duration> {
        let seconds = u64::try_from(settings.integer(&self.seconds)?).ok()?;
        (settings.boolean(&self.enabled)).then(|| Duration::from_secs(seconds).max(SHORTEST))
    }

    /// It is due at once, unless it is turned off.
    pub(crate) fn schedule(&self, settings: &Settings) -> Schedule {
        let interval = self.interval(settings);
        let next = interval.map(|_| Instant::now());
        Schedule { interval, next }
    }
}

impl Schedule {
    /// It is due at once.
    pub(crate) fn every(interval: Duration) -> Self {
        Self {
            interval: Some(interval),
            next: Some(Instant::now()),
        }
    }

    /// Makes it due now, even if it is turned off.
    pub(crate) fn at_least_once(self) -> Self {
        let next = Some(Instant::now());
        Self { next, ..self }
    }

    pub(crate) fn is_due(&self) -> bool {
        self.next.is_some_and(|next| next <= Instant::now())
    }

    pub(crate) fn mark_done(&mut self) {
        self.next = self.interval.map(|it| Instant::now() + it);
    }

    /// Whether it was due, which it then is not for an interval.
    pub(crate) fn take_turn(&mut self) -> bool {
        let is_due = self.is_due();
        if is_due {
            self.mark_done();
        }
        is_due
    }

    /// Waits until the first of these is due, which may be never.
    pub(crate) async fn until_any_is_due(schedules: &[Self]) {
        match schedules.iter().filter_map(|it| it.next).min() {
            Some(next) => sleep_until(next).await,
            None => std::future::pending().await,
        }
    }
}
