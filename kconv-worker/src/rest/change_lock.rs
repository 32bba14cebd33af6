//! Letting one change through at a time.

use std::time::Duration;

use axum::http::StatusCode;
use tokio::sync::{Mutex, MutexGuard};

use super::reply::ApiError;

/// Bounded, or the changes that queued up in an outage would be made long after they timed out.
const TIMEOUT: Duration = Duration::from_secs(45);

/// Held for a change, so that no connector is resumed here while its offsets are altered.
#[derive(Default)]
pub(super) struct ChangeLock(Mutex<()>);

impl ChangeLock {
    pub(super) async fn acquire(&self) -> Result<MutexGuard<'_, ()>, ApiError> {
        tokio::time::timeout(TIMEOUT, self.0.lock())
            .await
            .map_err(|_| {
                ApiError::new(
                    StatusCode::CONFLICT,
                    "another change is still being made; try again",
                )
            })
    }
}

#[cfg(test)]
mod tests {
    use axum::response::IntoResponse;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_change_waits_45_seconds_for_another() {
        for (millis, error) in [(44_999, None), (45_001, Some(StatusCode::CONFLICT))] {
            let change_lock = ChangeLock::default();
            let first = async {
                let _held = change_lock.acquire().await;
                tokio::time::sleep(Duration::from_millis(millis)).await;
            };
            let ((), second) = tokio::join!(first, change_lock.acquire());
            assert_eq!(second.err().map(|it| it.into_response().status()), error);
        }
    }
}
