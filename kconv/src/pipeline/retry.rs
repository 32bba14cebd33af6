//! `errors.retry.*`: waiting out a registry's outage.

use std::time::Duration;

use converter_core::retry::{Backoff, RetryPolicy};
use converter_core::{Error, Result, Settings};

use crate::Retrying;
use crate::settings::{RETRY_DELAY, RETRY_TIMEOUT};

/// As in Kafka Connect, which has no setting for it.
const FIRST_DELAY: Duration = Duration::from_millis(300);

pub(super) fn policy(settings: &Settings) -> RetryPolicy {
    let duration = |setting| {
        // -1 means for ever.
        let millis = u64::try_from(settings.integer(setting).unwrap_or(0));
        millis.map_or(Duration::MAX, Duration::from_millis)
    };
    RetryPolicy::new(FIRST_DELAY, duration(&RETRY_DELAY))
        .with_timeout(duration(&RETRY_TIMEOUT))
        .with_jitter()
}

/// The further tries of one call.
pub(super) struct Retries {
    backoff: Backoff,
    retrying: Retrying,
}

impl Retries {
    pub(super) fn new(policy: &RetryPolicy) -> Self {
        Self {
            backoff: policy.start(),
            retrying: Retrying::default(),
        }
    }

    /// Waits until it is time for another try, or gives `error` back if there is to be none.
    pub(super) async fn wait(&mut self, error: Error) -> Result<()> {
        let Some(delay) = self.backoff.delay_after(&error) else {
            return Err(error);
        };
        self.retrying.note(&error);
        tracing::warn!("trying again in {} ms: {error}", delay.as_millis());
        // This timer has a thread of its own, so it works under any executor.
        futures_timer::Delay::new(delay).await;
        Ok(())
    }
}
