//! Noticing that Kafka acknowledges nothing. librdkafka reports no error for a partition that has
//! no leader or too few replicas, so only the lack of progress tells.

use std::time::{Duration, Instant};

use super::deliveries::Shared;
use crate::config::ClientConfig;
use crate::lock;
use crate::outage::OutageMark;
use crate::settings::number;

/// For how long a message must be the oldest that is unanswered, besides `linger.ms`.
const PATIENCE: Duration = Duration::from_secs(5);

/// The part of the thread that hears the reports.
pub(super) struct StallCheck {
    interval: Duration,
    next_look: Instant,
    /// The number of the message that was the oldest at the last look.
    oldest: Option<usize>,
}

impl StallCheck {
    pub(super) fn new(config: &ClientConfig) -> Self {
        let linger = number(config, "linger.ms").unwrap_or(0).unsigned_abs();
        let interval = PATIENCE + Duration::from_millis(linger);
        Self {
            interval,
            next_look: Instant::now() + interval,
            oldest: None,
        }
    }

    /// Looks if that is due, and gives the time until it is due again.
    pub(super) fn look<T>(&mut self, shared: &Shared<T>) -> Duration {
        let now = Instant::now();
        if now >= self.next_look {
            let mut deliveries = lock(&shared.deliveries);
            let before = std::mem::replace(&mut self.oldest, deliveries.oldest_outstanding());
            let stalled = before.filter(|_| before == self.oldest);
            // Those who wait are to hear of its end too.
            if (std::mem::replace(&mut deliveries.stalled, stalled).or(stalled)).is_some() {
                shared.changed.notify_waiters();
                shared.progressed.notify_waiters();
            }
            self.next_look = now + self.interval;
        }
        self.next_look - now
    }
}

impl<T> Shared<T> {
    /// The part of a call that waits, whose thread is the one to be marked.
    pub(super) fn mark_stall(&self, mark: &mut OutageMark) {
        let is_stalled = lock(&self.deliveries).is_stalled();
        match is_stalled {
            true => mark.note(|| self.health.outage("Kafka does not acknowledge a message")),
            false => mark.end(),
        }
    }
}
