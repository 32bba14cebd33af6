//! Repeating a request on one URL.

use converter_core::retry::RetryPolicy;

use super::endpoint::Endpoint;
use super::failure::{Failure, Next};
use super::request_counts::counted;

/// Makes attempts until `endpoint` answers or the retries are used up.
pub(super) async fn with_retries<T, A: Future<Output = Result<T, Failure>>>(
    retry: &RetryPolicy,
    endpoint: &Endpoint,
    attempt: impl Fn() -> A,
) -> Result<T, Failure> {
    for delay in retry.start() {
        let (asked, error) = match counted(attempt()).await {
            Err(Failure {
                next: Next::Retry(asked),
                error,
                ..
            }) => (asked, error),
            outcome => return outcome,
        };
        // `Retry-After` may lengthen the delay, but a server must not be
        // able to stall the caller for as long as it likes.
        let wait = delay.max(asked).min(retry.max_delay());
        tracing::debug!(
            "the registry at {endpoint}: {}; again in {wait:?}",
            error.message()
        );
        tokio::time::sleep(wait).await;
    }
    counted(attempt()).await
}
