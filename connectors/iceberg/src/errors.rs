//! Errors of the libraries, and waiting out an outage.

use std::fmt::Display;
use std::time::Duration;

use kconv::retry::RetryPolicy;
use kconv::{Error, ErrorKind, Result, Retrying};

const OUTAGE: RetryPolicy =
    RetryPolicy::new(Duration::from_millis(100), Duration::from_secs(30)).with_jitter();

/// For the result of a call to Iceberg's or Arrow's library, which does no I/O
/// here. Its failure is about a table, and so never one record's fault.
pub(crate) trait OrFail<T> {
    fn or_fail(self, action: &str) -> Result<T>;
}

impl<T, E: Display> OrFail<T> for Result<T, E> {
    fn or_fail(self, action: &str) -> Result<T> {
        self.map_err(|error| Error::config(format!("cannot {action}: {error}")))
    }
}

/// Repeats a call during an outage, and fails for good after `timeout`.
///
/// The worker would repeat it for ever while the task shows `RUNNING`, and
/// would offer a batch again of which some rows are buffered already.
pub(crate) async fn retry<T, F: Future<Output = Result<T>>>(
    timeout: Duration,
    call: impl Fn() -> F,
) -> Result<T> {
    let mut backoff = OUTAGE.with_timeout(timeout).start();
    let mut retrying = Retrying::default();
    loop {
        let error = match call().await {
            Err(error) if error.kind() == ErrorKind::Unavailable => error,
            done => return done,
        };
        let Some(delay) = backoff.next() else {
            let context = "`iceberg.retry.timeout-ms` has passed";
            return Err(error.with_kind(ErrorKind::Io).context(context));
        };
        retrying.note(&error);
        let millis = delay.as_millis();
        tracing::warn!("the Iceberg sink tries again in {millis} ms: {error}");
        tokio::time::sleep(delay).await;
    }
}
