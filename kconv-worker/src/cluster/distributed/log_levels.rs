//! Takes over the levels of the log that a request has set for the whole cluster.

use std::convert::Infallible;

use super::Distributed;
use crate::logging::levels::{Levels, parse_level};

/// As in Java, only a worker that is running when a level is set takes it over.
pub(super) async fn follow(worker: &Distributed) -> Infallible {
    let mut configs = worker.configs.changes();
    let mut seen = configs.borrow_and_update().last;
    while let (Ok(()), Some(levels)) = (configs.changed().await, Levels::of_process()) {
        let configs = configs.borrow_and_update();
        for order in configs.log_levels.iter().filter(|it| it.set_at > seen) {
            if let Some(Err(error)) =
                parse_level(&order.level).map(|it| levels.set(&order.logger, it))
            {
                tracing::warn!("{error}");
            }
        }
        seen = configs.last;
    }
    std::future::pending().await
}
