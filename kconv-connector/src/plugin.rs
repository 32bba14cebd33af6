//! The class names under which settings find connectors.

use std::fmt;
use std::sync::Arc;

use kconv::{Error, Params, Result, Setting, Settings};

use crate::settings::{BOUNDARY, EXACTLY_ONCE};
use crate::{ConnectorContext, SinkConnector, SourceConnector};

/// A connector's class name, the settings that it takes, and a way to build it
/// from them.
///
/// Building also serves to validate settings, so it opens no file and no
/// connection. It gets all the connector's settings, with the declared ones
/// checked and their placeholders expanded. See the [crate's example](crate).
#[derive(Clone)]
pub struct ConnectorPlugin {
    class: Arc<str>,
    settings: Arc<[Setting]>,
    build: Arc<Build>,
    kind: Kind,
}

type Build = dyn Fn(&Settings) -> Result<Connector> + Send + Sync;

/// Which way a connector's records go.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Source,
    Sink,
}

/// A connector of either kind, built from its settings.
#[doc(hidden)]
#[expect(missing_debug_implementations)]
pub enum Connector {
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

    #[doc(hidden)]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    #[doc(hidden)]
    pub fn build(&self, settings: &Settings) -> Result<Connector> {
        (self.build)(settings)
    }

    /// The simple name, and the same without `Connector`.
    #[doc(hidden)]
    pub fn short_names(&self) -> [&str; 2] {
        let simple = self.class.rsplit('.').next().unwrap_or(&self.class);
        [simple, simple.strip_suffix("Connector").unwrap_or(simple)]
    }

    /// What Java's tools expect in a task's `task.class`.
    #[doc(hidden)]
    pub fn task_class(&self) -> String {
        let stem = self.class.strip_suffix("Connector");
        format!("{}Task", stem.unwrap_or(&self.class))
    }

    fn new(class: &str, settings: &[Setting], kind: Kind, build: Arc<Build>) -> Self {
        Self {
            class: class.into(),
            settings: settings.into(),
            build,
            kind,
        }
    }
}

impl fmt::Debug for ConnectorPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ConnectorPlugin").field(&self.class).finish()
    }
}

impl Connector {
    pub fn check(&self, cx: &ConnectorContext) -> Result<()> {
        match self {
            Self::Source(source) => source.check(cx),
            Self::Sink(sink) => sink.check(cx),
        }
    }

    /// Whether a source can do what its settings ask of transactions.
    pub fn check_transactions(&self, settings: &Settings) -> Result<()> {
        let Self::Source(source) = self else {
            return Ok(());
        };
        let mut problems = Vec::new();
        if settings.choice(&EXACTLY_ONCE) == "required" && !source.supports_exactly_once() {
            let problem = "the connector does not support exactly-once with these settings";
            problems.push(settings.invalid(&EXACTLY_ONCE, problem));
        }
        if settings.choice(&BOUNDARY) == "connector" && !source.defines_transaction_boundaries() {
            let problem = "the connector does not mark the ends of its transactions";
            let error = settings.invalid(&BOUNDARY, problem);
            problems.push(error.with_help("use `poll` or `interval`"));
        }
        Error::all(problems)
    }

    pub async fn validate(&self, cx: &ConnectorContext) -> Result<()> {
        match self {
            Self::Source(source) => source.validate(cx).await,
            Self::Sink(sink) => sink.validate(cx).await,
        }
    }

    pub async fn plan(&self, cx: &ConnectorContext, max_tasks: usize) -> Result<Vec<Params>> {
        let tasks = match self {
            Self::Source(source) => source.plan_with(cx, max_tasks).await?,
            Self::Sink(sink) => sink.plan_with(cx, max_tasks).await?,
        };
        match tasks.len() {
            count if count > max_tasks => Err(Error::config(format!(
                "it planned {count} tasks, but `tasks.max` is {max_tasks}"
            ))),
            _ => Ok(tasks),
        }
    }

    pub async fn changed(&self) -> Result<()> {
        match self {
            Self::Source(source) => source.changed().await,
            Self::Sink(sink) => sink.changed().await,
        }
    }
}
