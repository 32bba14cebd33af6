//! What a task is told when it starts, and what it may ask for while it runs.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use kconv::{Error, Result};
use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;
use tracing::Instrument as _;

use crate::metrics::Counters;
use crate::{ConnectorContext, Counter, Gauge, SinkOffsets, SourceOffsets, TopicPartition, lock};

/// What a task is told when it starts, and what it may ask for while it runs.
/// Keep a clone for that.
#[derive(Clone)]
pub struct TaskContext {
    connector: ConnectorContext,
    offsets: SourceOffsets,
    stored: watch::Receiver<SourceOffsets>,
    requests: Arc<Requests>,
    counters: Arc<Counters>,
}

/// Tells a source of its stored offsets, also while [`poll`](crate::SourceTask::poll)
/// waits or the task is paused. See [`TaskContext::stored_offsets`].
#[derive(Clone, Debug)]
pub struct StoredOffsets(watch::Receiver<SourceOffsets>);

/// The worker's side of a [`TaskContext`]. Dropping it cancels what the task
/// has spawned.
#[doc(hidden)]
#[derive(Debug)]
pub struct TaskHandle {
    context: TaskContext,
    stored: watch::Sender<SourceOffsets>,
}

#[derive(Default)]
struct Requests {
    seeks: Mutex<SinkOffsets>,
    wants_commit: AtomicBool,
    wants_restart: AtomicBool,
    /// Notified with `wants_commit`, and when a transaction's end is sent.
    commit_may_be_due: Notify,
    spawned: Mutex<Spawned>,
    /// The first error of the spawned work.
    failure: watch::Sender<Option<Error>>,
}

#[derive(Default)]
struct Spawned {
    running: Vec<AbortHandle>,
    has_task_ended: bool,
}

impl TaskContext {
    /// A context outside a worker, for calling a task by hand. Nothing acts on
    /// its requests; the [test bench](mod@crate::bench) does.
    pub fn new(connector: impl Into<String>, task: u32) -> Self {
        Self {
            connector: ConnectorContext::without_worker(&connector.into()).for_task(task),
            offsets: SourceOffsets::new(),
            // Without a sender, `StoredOffsets::changed` gives `None` at once.
            stored: watch::channel(SourceOffsets::new()).1,
            requests: Arc::default(),
            counters: Arc::default(),
        }
    }

    /// Sets the stored offsets.
    #[must_use]
    pub fn with_offsets(self, offsets: SourceOffsets) -> Self {
        Self { offsets, ..self }
    }

    /// The connector's name.
    pub fn connector(&self) -> &str {
        self.connector.name()
    }

    /// The task's number, from 0.
    pub fn task(&self) -> u32 {
        self.connector.task()
    }

    /// The offsets that any of the connector's tasks had stored when this one
    /// started. A sink has none.
    pub fn offsets(&self) -> &SourceOffsets {
        &self.offsets
    }

    /// All that the connector may ask for, such as a new topic.
    pub fn connector_context(&self) -> &ConnectorContext {
        &self.connector
    }

    /// To be called before opening a file that the settings name.
    ///
    /// # Errors
    ///
    /// Those of [`ConnectorContext::check_path`].
    pub fn check_path(&self, path: impl AsRef<Path>) -> Result<()> {
        self.connector.check_path(path)
    }

    /// Runs `work` beside the task, also while the task is paused or waits for
    /// Kafka. It must not block its thread, and is cancelled after the task's
    /// `stop`. If it fails or panics, the task fails; it is not tried again.
    ///
    /// ```
    /// # use kconv::Result;
    /// # use kconv_connector::{SourceOffsets, TaskContext};
    /// # async fn confirm_to_server(_: &SourceOffsets) -> Result<()> { Ok(()) }
    /// fn confirm_promptly(cx: &TaskContext) {
    ///     let mut stored = cx.stored_offsets();
    ///     cx.spawn(async move {
    ///         while let Some(offsets) = stored.changed().await {
    ///             confirm_to_server(&offsets).await?;
    ///         }
    ///         Ok(())
    ///     });
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime. A task's methods are always called inside one.
    pub fn spawn(&self, work: impl Future<Output = Result<()>> + Send + 'static) {
        let mut spawned = lock(&self.requests.spawned);
        // A clone of the context may outlive its task, and nobody would cancel
        // this.
        if spawned.has_task_ended {
            return;
        }
        let work = tokio::spawn(work.in_current_span());
        spawned.running.retain(|it| !it.is_finished());
        spawned.running.push(work.abort_handle());
        let failure = self.requests.failure.clone();
        // Only its join handle shows that a future has panicked.
        tokio::spawn(async move {
            let error = match work.await {
                Ok(Err(error)) => error,
                Err(ended) if ended.is_panic() => Error::io("its background work panicked"),
                Ok(Ok(())) | Err(_) => return,
            };
            failure.send_modify(|first| _ = first.get_or_insert(error));
        });
    }

    /// Tells of the offsets that a source task stores from its start on. Read
    /// it in work that you [`spawn`](Self::spawn).
    pub fn stored_offsets(&self) -> StoredOffsets {
        StoredOffsets(self.stored.clone())
    }

    /// Asks for offsets to be committed now, and not only when
    /// `offset.flush.interval.ms` has passed.
    ///
    /// A sink gets its [`pre_commit`](crate::SinkTask::pre_commit) soon after
    /// the present call, or after its next. A source stores what Kafka has
    /// acknowledged so far.
    pub fn request_commit(&self) {
        self.requests.wants_commit.store(true, Ordering::Relaxed);
        self.requests.commit_may_be_due.notify_one();
    }

    /// Has the worker start the task again from its committed offsets if it
    /// fails, in place of leaving it failed. It may be called as late as in the
    /// task's `stop`.
    ///
    /// It is for a task that has lost what it wrote since the last commit, as a
    /// [transactional sink](crate::SinkTask::is_transactional) has once it is
    /// fenced. A task that keeps failing soon after its start, and commits
    /// nothing, is left failed the tenth time.
    pub fn restart_on_failure(&self) {
        self.requests.wants_restart.store(true, Ordering::Relaxed);
    }

    /// Has a sink read one of its partitions from `offset` on, once the present
    /// call has returned. That offset then counts as the one that was reached.
    ///
    /// The task fails if it does not have the partition, or the partition does
    /// not have the offset and `auto.offset.reset` is unset.
    pub fn seek(&self, partition: &TopicPartition, offset: i64) {
        lock(&self.requests.seeks).insert(partition.clone(), offset);
    }

    /// Says when the latest record of a source's poll happened in its system, in
    /// milliseconds since 1970. The worker shows the task's delay by that. A
    /// source whose records have timestamps need not call it.
    pub fn report_event_time(&self, millis: i64) {
        self.counters.set_event_time(millis);
    }

    /// A count that only grows. The worker's `/metrics` shows it as
    /// `kconv_plugin_NAME_total`, with the labels `connector` and `task` before
    /// these. The same name and labels give the same counter.
    ///
    /// ```
    /// # let cx = kconv_connector::TaskContext::new("orders", 0);
    /// let rows = cx.counter("rows", "Rows that were read.", &[("table", "orders")])?;
    /// rows.add(3);
    /// assert_eq!(rows.get(), 3);
    /// # Ok::<(), kconv::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A configuration error unless the names of the metric and its labels are
    /// in `snake_case`, or if the name is a gauge's.
    pub fn counter(&self, name: &str, help: &str, labels: &[(&str, &str)]) -> Result<Counter> {
        self.counters.counter(name, help, labels)
    }

    /// A number that goes up and down. The worker's `/metrics` shows it as
    /// `kconv_plugin_NAME`.
    ///
    /// # Errors
    ///
    /// As for a [`counter`](Self::counter).
    pub fn gauge(&self, name: &str, help: &str, labels: &[(&str, &str)]) -> Result<Gauge> {
        self.counters.gauge(name, help, labels)
    }
}

impl fmt::Debug for TaskContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TaskContext")
            .field("connector", &self.connector())
            .field("task", &self.task())
            .finish_non_exhaustive()
    }
}

impl StoredOffsets {
    /// Waits until more offsets are stored, and gives the latest of each source
    /// partition. It gives `None` once the task has ended, and may be cancelled.
    pub async fn changed(&mut self) -> Option<SourceOffsets> {
        self.0.changed().await.ok()?;
        Some(self.0.borrow_and_update().clone())
    }
}

impl TaskHandle {
    pub fn new(connector: ConnectorContext, task: u32, counters: Arc<Counters>) -> Self {
        let (sender, stored) = watch::channel(SourceOffsets::new());
        Self {
            context: TaskContext {
                connector: connector.for_task(task),
                offsets: SourceOffsets::new(),
                stored,
                requests: Arc::default(),
                counters,
            },
            stored: sender,
        }
    }

    pub fn context(&self) -> &TaskContext {
        &self.context
    }

    pub fn counters(&self) -> &Arc<Counters> {
        &self.context.counters
    }

    /// Fails once work that the task has spawned has failed.
    pub fn check(&self) -> Result<()> {
        let failure = self.context.requests.failure.borrow().clone();
        failure.map_or(Ok(()), Err)
    }

    /// Waits until [`check`](Self::check) fails.
    pub async fn watch(&self) -> Result<()> {
        let mut failure = self.context.requests.failure.subscribe();
        let _ = failure.wait_for(Option::is_some).await;
        self.check()
    }

    pub fn take_commit_request(&self) -> bool {
        let requests = &self.context.requests;
        requests.wants_commit.swap(false, Ordering::Relaxed)
    }

    pub fn wants_restart(&self) -> bool {
        self.context.requests.wants_restart.load(Ordering::Relaxed)
    }

    /// Has a permit once a commit was requested or a transaction has ended.
    pub fn commit_may_be_due(&self) -> &Notify {
        &self.context.requests.commit_may_be_due
    }

    pub(crate) fn take_seeks(&self) -> SinkOffsets {
        std::mem::take(&mut lock(&self.context.requests.seeks))
    }

    pub(crate) fn publish_stored(&self, offsets: SourceOffsets) {
        // Added to the earlier ones, since a slow reader sees only the last
        // value.
        self.stored.send_modify(|all| all.extend(offsets));
    }
}

impl Drop for TaskHandle {
    fn drop(&mut self) {
        let mut spawned = lock(&self.context.requests.spawned);
        spawned.has_task_ended = true;
        spawned.running.drain(..).for_each(|it| it.abort());
    }
}
