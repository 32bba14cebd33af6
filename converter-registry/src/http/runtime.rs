//! The thread on which all requests run.
//!
//! A caller may have no tokio runtime, one without timers, or one that ends before the connections
//! that were opened on it. A runtime of our own works in all these cases.

use std::sync::OnceLock;

use converter_core::{Error, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;
use tracing::instrument::{Instrument as _, WithSubscriber as _};

/// Runs `work` in the background, for as long as the caller waits for it.
pub(crate) async fn in_background<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T> {
    // Unlike a single handle, a set aborts its tasks when it is dropped.
    let mut tasks = JoinSet::new();
    tasks.spawn_on(
        work.in_current_span().with_current_subscriber(),
        runtime()?.handle(),
    );
    let outcome = tasks.join_next().await.and_then(Result::ok);
    outcome.ok_or_else(|| Error::unavailable("the registry client stopped during a request"))
}

fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: OnceLock<Result<Runtime>> = OnceLock::new();
    let start = || {
        let mut builder = Builder::new_multi_thread();
        let runtime = builder
            .worker_threads(1)
            .thread_name("schema-registry")
            .enable_all()
            .build();
        runtime.map_err(|error| Error::io(format!("cannot start the registry client: {error}")))
    };
    RUNTIME.get_or_init(start).as_ref().map_err(Error::clone)
}
