//! How long to keep trying.

use std::time::Duration;

use kconv::retry::{Backoff, RetryPolicy};
use kconv::{Error, ErrorKind};

use crate::catalogue::slot;
use crate::settings::Config;
use crate::settings::table::{RETRIES, RETRY_DELAY, SLOT_RETRIES, SLOT_RETRY_DELAY};

const FIRST_DELAY: Duration = Duration::from_millis(100);

/// The tries that a task has left to make its first connection.
#[derive(Default)]
pub(crate) struct StartRetries {
    outage: Option<Backoff>,
    busy_slot: Option<Backoff>,
}

impl StartRetries {
    /// The time to wait before the next try, or the error that ends them.
    pub(crate) fn delay_after(
        &mut self,
        error: &Error,
        config: &Config,
    ) -> Result<Duration, Error> {
        let backoff = match slot::is_in_use(error) {
            true => self
                .busy_slot
                .get_or_insert_with(|| busy_slot_policy(config).start()),
            false => self
                .outage
                .get_or_insert_with(|| outage_policy(config).start()),
        };
        backoff
            .delay_after(error)
            .ok_or_else(|| final_error(error.clone()))
    }
}

pub(super) fn outage_policy(config: &Config) -> RetryPolicy {
    let delay = config.duration(&RETRY_DELAY);
    match config.settings.integer(&RETRIES).map(usize::try_from) {
        // Quick tries would use up the number before the time that it stands for.
        Some(Ok(retries)) => RetryPolicy::new(delay, delay).with_max_retries(retries),
        _ => RetryPolicy::new(FIRST_DELAY.min(delay), delay),
    }
}

/// The process of a task that has just stopped ends within moments.
fn busy_slot_policy(config: &Config) -> RetryPolicy {
    let delay = config.duration(&SLOT_RETRY_DELAY);
    let retries = config.settings.size(&SLOT_RETRIES) as u32;
    RetryPolicy::new(FIRST_DELAY.min(delay), delay).with_timeout(delay.saturating_mul(retries))
}

/// A worker would try an outage again for ever.
pub(super) fn final_error(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Unavailable => error
            .context("no retries are left")
            .with_kind(ErrorKind::Io),
        _ => error,
    }
}
