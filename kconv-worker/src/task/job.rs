//! What the loops of sources and sinks have at hand, and starting one again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kconv::{Error, Params, Result, async_trait};
use kconv_connector::host::{Connector, Counters, TaskHandle};
use kconv_kafka::settings::Client;

use super::connector::ConnectorCalls;
use super::control::{Control, RETRY};
use super::meters::Meters;
use super::restarts::{Cause, Restarts, Run};
use super::supervisor::Host;
use super::{sink, source, transactional_source};
use crate::config::clients;
use crate::config::definition::Definition;
use crate::config::settings::TOPIC_TRACKING;

/// One task, on its own thread.
pub(super) struct Job<'a> {
    pub(super) host: &'a Host,
    pub(super) definition: Arc<Definition>,
    pub(super) connector: ConnectorCalls,
    pub(super) ownership: &'a dyn Ownership,
    pub(super) task: u32,
    pub(super) counters: &'a Arc<Counters>,
    pub(super) meters: &'a Meters,
    pub(super) control: &'a Control,
}

/// A task's right to its transactional id, as its kind of cluster knows it.
#[async_trait]
pub(crate) trait Ownership: Send + Sync {
    /// Fails as `Unavailable` unless the task is this worker's at this moment, and a source's
    /// earlier tasks are fenced.
    async fn confirm(&self, definition: &Definition) -> Result<()>;

    /// Whether another worker may be running the task by now. It asks nobody.
    fn has_lapsed(&self) -> bool {
        false
    }
}

/// How a run of a task has ended, if it has not failed.
pub(super) enum End {
    Stopped,
    /// It has lost what it wrote since its last commit, and is to start again from there.
    Interrupted(Cause, Error),
}

impl Job<'_> {
    pub(super) fn run(&self) -> Result<()> {
        let (control, mut backoff) = (self.control, RETRY.start());
        let id = (self.host.config).transactional_id(self.definition.name(), self.task);
        let mut restarts = Restarts::new(id);
        while !control.is_stopping() {
            let (started, commits) = (Instant::now(), self.counters.commits.get());
            let End::Interrupted(cause, error) = self.run_once()? else {
                break;
            };
            let run = Run {
                length: started.elapsed(),
                has_committed: self.counters.commits.get() > commits,
                cause,
            };
            restarts.allow_after(run, &error)?;
            if run.is_steady() {
                backoff = RETRY.start();
            }
            self.prepare_restart(&error, backoff.next().unwrap_or_default())?;
        }
        let (read, skipped) = (self.counters.read.get(), self.counters.skipped.get());
        tracing::info!(
            "{} has stopped: {read} read, {skipped} skipped",
            control.label
        );
        Ok(())
    }

    fn run_once(&self) -> Result<End> {
        let control = self.control;
        match self.definition.plugin.build(&self.definition.settings)? {
            Connector::Source(connector) if self.host.config.is_exactly_once() => {
                control.block_on(transactional_source::run(self, &*connector))
            }
            Connector::Source(connector) => control.block_on(source::run(self, &*connector)),
            Connector::Sink(connector) => sink::run(self, &*connector),
        }
    }

    /// A task that has moved to another worker must not fence its successor, so it waits here for
    /// its order to stop.
    fn prepare_restart(&self, cause: &Error, pause: Duration) -> Result<()> {
        let waiting = self.control.unless_stopped(async {
            tokio::time::sleep(pause).await;
            let confirming = async || self.ownership.confirm(&self.definition).await;
            self.control.retry(confirming).await?;
            let label = &self.control.label;
            tracing::warn!("{label} starts again from its committed offsets: {cause}");
            self.counters.restarts.add(1);
            Ok(())
        });
        self.control.block_on(waiting).unwrap_or(Ok(()))
    }

    pub(super) fn handle(&self) -> TaskHandle {
        TaskHandle::new(
            self.connector.cx.clone(),
            self.task,
            Arc::clone(self.counters),
        )
    }

    pub(super) fn client(&self, client: Client) -> Result<Params> {
        clients::of_task(&self.definition, client, self.task)
    }

    /// How long a source that stops waits for Kafka at each step, which leaves time for the next.
    pub(super) fn time_to_finish(&self) -> Duration {
        let config = &self.host.config;
        config.flush_timeout().min(config.shutdown_timeout() / 2)
    }

    /// Starts a run, and reports the task as running. `None` if the order to stop comes first.
    pub(super) async fn start<T>(
        &self,
        starting: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        let started = self.control.unless_stopped(starting).await.transpose()?;
        Ok(started.inspect(|_| {
            tracing::info!("{} has started", self.control.label);
            self.control.report_running();
        }))
    }

    pub(super) fn note_topic(&self, topic: &str) {
        if self.host.config.settings.boolean(&TOPIC_TRACKING) {
            self.host
                .topics
                .note(self.definition.name(), self.task, topic);
        }
    }
}

impl End {
    /// A failure is none if the task has asked to be started again.
    pub(super) fn of(outcome: Result<()>, handle: &TaskHandle) -> Result<Self> {
        match outcome {
            Err(error) if handle.wants_restart() => Ok(Self::Interrupted(Cause::of(&error), error)),
            outcome => outcome.map(|()| Self::Stopped),
        }
    }
}
