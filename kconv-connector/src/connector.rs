//! Connectors, and the class names under which settings find them.

use std::fmt;
use std::sync::Arc;

use kconv::{Params, Result, Setting, Settings, async_trait};

use crate::definition::Definition;
use crate::{SinkTask, SourceTask, TaskContext};

/// Divides the reading of another system into tasks, and starts them.
///
/// One instance plans. Each task is started by an instance of its own, perhaps on another machine,
/// which is built from the connector's settings with the task's laid over them.
#[async_trait]
pub trait SourceConnector: Send + Sync {
    /// The settings that set each task apart, for at most `max_tasks`. They are stored and shown,
    /// so leave secrets out. By default there is one task.
    async fn plan(&self, _max_tasks: usize) -> Result<Vec<Params>> {
        Ok(vec![Params::new()])
    }

    /// Returns when the tasks should be planned anew; they restart if the plan differs. By default
    /// it never does.
    async fn changed(&self) -> Result<()> {
        std::future::pending().await
    }

    /// Starts one task.
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>>;
}

/// Starts the tasks that write to another system. Kafka divides the partitions among them.
///
/// Instances are built as for a [`SourceConnector`].
#[async_trait]
pub trait SinkConnector: Send + Sync {
    /// The settings that set each task apart, for at most `max_tasks`. They are stored and shown,
    /// so leave secrets out. By default there are `max_tasks`, all alike.
    async fn plan(&self, max_tasks: usize) -> Result<Vec<Params>> {
        Ok(vec![Params::new(); max_tasks])
    }

    /// Returns when the tasks should be planned anew; they restart if the plan differs. By default
    /// it never does.
    async fn changed(&self) -> Result<()> {
        std::future::pending().await
    }

    /// Starts one task.
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>>;
}

/// A connector's class name, the settings that it takes, and a way to build it from them.
///
/// Building also serves to validate settings, so it opens no file and no connection. It gets all
/// the connector's settings, with the declared ones checked and their placeholders expanded. See
/// the [crate's example](crate).
#[derive(Clone)]
pub struct ConnectorPlugin {
    class: Arc<str>,
    settings: Arc<[Setting]>,
    build: Arc<Build>,
    pub(crate) kind: Kind,
    /// What a built-in connector checks beyond its own settings.
    pub(crate) check: fn(&Definition) -> Result<()>,
}

type Build = dyn Fn(&Settings) -> Result<Connector> + Send + Sync;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Source,
    Sink,
}

pub(crate) enum Connector {
    Source(Box<dyn SourceConnector>),
    Sink(Box<dyn SinkConnector>),
}

impl ConnectorPlugin {
    /// A source.
    pub fn source<T: SourceConnector + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Settings) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let build = move |given: &Settings| Ok(Connector::Source(Box::new(build(given)?)));
        Self::new(class, settings, Kind::Source, Arc::new(build))
    }

    /// A sink.
    pub fn sink<T: SinkConnector + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Settings) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let build = move |given: &Settings| Ok(Connector::Sink(Box::new(build(given)?)));
        Self::new(class, settings, Kind::Sink, Arc::new(build))
    }

    /// The full class name.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// The settings that it declares.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    pub(crate) fn build(&self, settings: &Settings) -> Result<Connector> {
        (self.build)(settings)
    }

    /// The simple name, and the same without `Connector`.
    pub(crate) fn short_names(&self) -> [&str; 2] {
        let simple = self.class.rsplit('.').next().unwrap_or(&self.class);
        [simple, simple.strip_suffix("Connector").unwrap_or(simple)]
    }

    /// What Java's tools expect in a task's `task.class`.
    pub(crate) fn task_class(&self) -> String {
        format!(
            "{}Task",
            self.class.strip_suffix("Connector").unwrap_or(&self.class)
        )
    }

    fn new(class: &str, settings: &[Setting], kind: Kind, build: Arc<Build>) -> Self {
        Self {
            class: class.into(),
            settings: settings.into(),
            build,
            kind,
            check: |_| Ok(()),
        }
    }
}

impl fmt::Debug for ConnectorPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ConnectorPlugin").field(&self.class).finish()
    }
}

impl Connector {
    pub(crate) async fn plan(&self, max_tasks: usize) -> Result<Vec<Params>> {
        match self {
            Self::Source(source) => source.plan(max_tasks).await,
            Self::Sink(sink) => sink.plan(max_tasks).await,
        }
    }

    pub(crate) async fn changed(&self) -> Result<()> {
        match self {
            Self::Source(source) => source.changed().await,
            Self::Sink(sink) => sink.changed().await,
        }
    }
}
