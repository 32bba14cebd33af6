//! Letting one change through at a time.

use std::time::Duration;

use axum::http::StatusCode;
use tokio::sync::{Mutex, MutexGuard};

use super::reply::Refusal;

/// Bounded, or the changes that queued up in an outage would be made long after they timed out.
const PATIENCE: Duration = Duration::from_secs(45);

/// Held for a change, so that no connector is resumed here while its offsets are altered.
#[derive(Default)]
pub(super) struct Turn(Mutex<()>);

impl Turn {
    pub(super) async fn take(&self) -> Result<MutexGuard<'_, ()>, Refusal> {
        tokio::time::timeout(PATIENCE, self.0.lock())
            .await
            .map_err(|_| {
                Refusal::new(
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
        for (millis, refusal) in [(44_999, None), (45_001, Some(StatusCode::CONFLICT))] {
            let turn = Turn::default();
            let first = async {
                let _held = turn.take().await;
                tokio::time::sleep(Duration::from_millis(millis)).await;
            };
            let ((), second) = tokio::join!(first, turn.take());
            assert_eq!(second.err().map(|it| it.into_response().status()), refusal);
        }
    }
}
