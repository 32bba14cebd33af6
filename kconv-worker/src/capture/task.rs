//! When a capture takes each step of its [`SourceDriver`].

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use kconv::Result;
use kconv_connector::host::{self, SourceDriver, TaskHandle, TaskHost};
use tokio::time::sleep;

use super::output::OutputHost;
use crate::config::definition::Definition;
use crate::storage::OffsetStore;
use crate::{ConnectorContext, SourceBatch, SourceConnector, SourceOffsets, SourceTask};

/// A commit waits for the disk three times, so there is none for each of the
/// source's transactions.
const COMMIT_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Task<'a> {
    name: &'a str,
    driver: SourceDriver<OutputHost<'a>>,
    store: &'a dyn OffsetStore,
}

impl<'a> Task<'a> {
    pub(super) async fn new(
        definition: &'a Definition,
        cx: ConnectorContext,
        host: OutputHost<'a>,
        store: &'a dyn OffsetStore,
    ) -> Result<Self> {
        let (handle, label) = (
            TaskHandle::new(cx, 0, Arc::default()),
            host.label().to_owned(),
        );
        let driver = SourceDriver::new(&definition.settings, handle, &label, async |_| Ok(host));
        Ok(Self {
            name: definition.name(),
            driver: driver.await?,
            store,
        })
    }

    /// Runs until the source has finished, `until` completes, or something fails.
    pub(super) async fn run(
        &self,
        connector: &dyn SourceConnector,
        until: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let mut until = pin!(until);
        let mut task = tokio::select! {
            biased;
            ended = &mut until => return ended,
            started = self.driver.start(connector) => started?,
        };
        let worked = tokio::select! {
            biased;
            ended = until => ended,
            failed = self.driver.handle.watch() => failed,
            failed = self.keep_committing() => failed,
            ended = self.poll_and_write(&mut *task) => ended,
        };
        // Also after a failure, so that the next run repeats as little as it can.
        let finished = self.finish(&mut *task).await;
        let stopped = task.stop().await;
        let counters = self.driver.handle.counters();
        let (written, skipped) = (counters.written.get(), counters.skipped.get());
        if finished.is_ok() {
            let label = self.driver.host.label();
            tracing::info!("{label} has stopped: {written} written, {skipped} skipped");
        }
        worked.and(finished).and(stopped)
    }

    async fn poll_and_write(&self, task: &mut dyn SourceTask) -> Result<()> {
        let (driver, mut batch) = (&self.driver, SourceBatch::new());
        while !task.is_finished() {
            driver.announce(task).await?;
            let polling = async || host::poll(task, &mut batch).await;
            driver.host.retry(polling).await?;
            if batch.is_empty() {
                sleep(host::POLL_PAUSE).await;
                continue;
            }
            driver.send(&mut batch).await?;
            driver.flush().await?;
            // A task that never waits must not keep the commits from their turn.
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    async fn keep_committing(&self) -> Result<()> {
        loop {
            // Taken before the pause, in which a reader that has failed on these
            // messages can go away.
            let offsets = self.driver.offsets_to_store();
            sleep(COMMIT_INTERVAL).await;
            self.commit(offsets).await?;
        }
    }

    /// The one place where records count as written for good.
    async fn commit(&self, offsets: SourceOffsets) -> Result<()> {
        self.driver.host.sync()?;
        if !offsets.is_empty() {
            let changes = offsets.clone().into_iter().map(|(it, at)| (it, Some(at)));
            self.store.write(self.name, changes.collect()).await?;
            self.driver.mark_stored(offsets);
        }
        Ok(())
    }

    async fn finish(&self, task: &mut dyn SourceTask) -> Result<()> {
        self.driver.flush().await?;
        self.commit(self.driver.offsets_to_store()).await?;
        self.driver.announce(task).await
    }
}
