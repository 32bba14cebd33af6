//! Runs a connector in a test, with no broker.
//!
//! A [`Bench`] is one connector, and a Kafka cluster in memory. Its tasks get
//! the worker's own code for converters, transforms, bad records and offsets,
//! but take a step only when the test says so.
//!
//! | to test | call |
//! | --- | --- |
//! | a source | [`Bench::start_source`], [`SourceRun::poll`], and then [`Bench::messages`] |
//! | a sink | [`Bench::start_sink`], [`Bench::produce`], and then [`SinkRun::consume`] |
//! | the end of `offset.flush.interval.ms` | `commit`, and then [`Bench::source_offsets`] or [`Bench::committed`] |
//! | a rebalance | [`SinkRun::revoke`] and [`SinkRun::assign`] |
//! | an outage of Kafka | [`Bench::set_kafka_down`] |
//! | a restart, or a crash | `stop` the task, or drop it; then start it again |
//! | bad records | [`Bench::dead_letters`] |
//! | exactly-once | set `exactly.once.support=required` and any `transaction.boundary`; then [`Bench::transactions`] |
//! | a frozen task that wakes | start the task again while you keep the old one, and then poll that |
//!
//! ```
//! use kconv::{Error, Message, Params, Result, async_trait};
//! use kconv_connector::bench::Bench;
//! use kconv_connector::{
//!     ConnectorPlugin, SinkBatch, SinkConnector, SinkTask, TaskContext, TopicPartition,
//! };
//!
//! struct NumbersOnly;
//!
//! #[async_trait]
//! impl SinkConnector for NumbersOnly {
//!     async fn start(&self, _: &TaskContext) -> Result<Box<dyn SinkTask>> {
//!         Ok(Box::new(NumbersOnly))
//!     }
//! }
//!
//! #[async_trait]
//! impl SinkTask for NumbersOnly {
//!     async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
//!         for (index, record) in batch.records().iter().enumerate() {
//!             if record.value.as_ref().as_i64().is_err() {
//!                 batch.reject(index, Error::data("it is no number"));
//!             }
//!         }
//!         Ok(())
//!     }
//!
//!     async fn flush(&mut self) -> Result<()> {
//!         Ok(())
//!     }
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<()> {
//! let plugin = ConnectorPlugin::sink("com.example.NumbersOnly", &[], |_| Ok(NumbersOnly));
//! let settings = Params::new().with("topics", "in").with("errors.tolerance", "all");
//! let bench = Bench::new(&plugin, &settings)?;
//! bench.produce(&Message::new("in").with_value(b"7"));
//! bench.produce(&Message::new("in").with_value(b"true"));
//!
//! let (mut task, partition) = (bench.start_sink(0).await?, [TopicPartition::new("in", 0)]);
//! task.assign(&partition).await?;
//! task.consume().await?;
//! assert_eq!(bench.committed().get(&partition[0]), None);
//!
//! task.revoke(&partition).await?;
//! assert_eq!(bench.committed()[&partition[0]], 2);
//! assert_eq!(bench.dead_letters()[0].value.as_deref(), Some(&b"true"[..]));
//! # Ok(())
//! # }
//! ```
//!
//! # Differences from the worker
//!
//! - Unless the settings say otherwise, keys and values are JSON without
//!   schemas, and dead letters are kept, with their `__connect.errors.*` headers.
//! - A call that fails with an outage is made again at once, and after 100 tries
//!   the task fails. Where the worker would wait for Kafka, the step fails.
//! - Transactions are used under `exactly.once.support=required`. Under `poll` no
//!   batches are joined, and an `interval` ends when the test calls `commit`.
//!   Aborted messages take no offsets, and a task that is fenced fails.
//! - A message without a partition goes to partition 0.
//! - [`client_settings`](crate::ConnectorContext::client_settings) has only the
//!   connector's overrides, such as `producer.override.bootstrap.servers`.

mod cluster;
mod sink;
mod source;

use std::fmt;
use std::sync::{Arc, Mutex};

use kconv::text::Quoted;
use kconv::{Error, Format, Message, Params, Plugins, Result, Setting, Settings, Side};

use self::cluster::{BenchHost, BenchServices, Cluster};
pub use self::sink::SinkRun;
pub use self::source::SourceRun;
use crate::host::{
    BOUNDARY, Connector, Counters, DEAD_LETTER_HEADERS, DEAD_LETTER_TOPIC, EXACTLY_ONCE, Kind,
    MAX_TASKS, NAME, Series, TOPICS, TOPICS_REGEX, TaskHandle,
};
use crate::{
    ConnectorContext, ConnectorPlugin, NewTopic, Position, SinkOffsets, SourceOffsets,
    TopicPartition, TopicSelection, inherit_converters, lock, metrics,
};

const COMMON: &[Setting] = &[
    NAME,
    MAX_TASKS,
    DEAD_LETTER_TOPIC,
    DEAD_LETTER_HEADERS,
    EXACTLY_ONCE,
];

/// One connector, and a Kafka cluster in memory. See the [module](self).
pub struct Bench {
    plugin: ConnectorPlugin,
    /// With the bench's defaults, and with placeholders not yet expanded.
    params: Params,
    settings: Settings,
    cx: ConnectorContext,
    cluster: Arc<Mutex<Cluster>>,
}

impl Bench {
    /// Checks a connector's settings. `name` and `connector.class` may be left out.
    ///
    /// # Errors
    ///
    /// A configuration error, such as one from the connector's `check`.
    pub fn new(plugin: &ConnectorPlugin, params: &Params) -> Result<Self> {
        Self::with_plugins(plugin, params, Plugins::new())
    }

    /// [`new`](Self::new), with converters and transforms of your own.
    ///
    /// # Errors
    ///
    /// A configuration error, such as one from the connector's `check`.
    pub fn with_plugins(
        plugin: &ConnectorPlugin,
        params: &Params,
        plugins: Plugins,
    ) -> Result<Self> {
        let [keys, values] = [Side::Key, Side::Value].map(|it| Format::PlainJson.params(it));
        let defaults = Params::new()
            .with(NAME.name(), "bench")
            .with(DEAD_LETTER_TOPIC.name(), "dead-letters")
            .with(DEAD_LETTER_HEADERS.name(), "true");
        // The bench's converters stand where a worker's would, so a connector
        // that names its own takes none of their settings.
        let params = inherit_converters(&params.over(&defaults), &keys.over(&values));
        let settings = read_settings(plugin, &params, &plugins)?;
        if plugin.kind() == Kind::Sink {
            TopicSelection::new(&settings)?;
        }
        let cluster = Arc::default();
        let services = BenchServices {
            cluster: Arc::clone(&cluster),
            params: params.clone(),
            plugins,
            is_exactly_once: settings.choice(&EXACTLY_ONCE) == "required",
        };
        let cx = ConnectorContext::new(settings.text(&NAME), Arc::new(services));
        let connector = plugin.build(&settings)?;
        connector.check(&cx)?;
        connector.check_transactions(&settings)?;
        Ok(Self {
            plugin: plugin.clone(),
            params,
            settings,
            cx,
            cluster,
        })
    }

    /// Has the connector try its settings against the live system.
    ///
    /// # Errors
    ///
    /// The connector's.
    pub async fn validate(&self) -> Result<()> {
        self.plugin.build(&self.settings)?.validate(&self.cx).await
    }

    /// Has the connector plan, and gives the settings that set each task apart.
    ///
    /// # Errors
    ///
    /// The connector's, or that it has planned more than `tasks.max`.
    pub async fn plan(&self) -> Result<Vec<Params>> {
        let connector = self.plugin.build(&self.settings)?;
        let most = self.settings.size(&MAX_TASKS);
        cluster::retry(async || connector.plan(&self.cx, most).await).await
    }

    /// Plans, and starts the source task of this number from the stored offsets.
    ///
    /// # Errors
    ///
    /// The connector's, or a configuration error if it has no such task.
    pub async fn start_source(&self, task: u32) -> Result<SourceRun> {
        let (Connector::Source(connector), settings) = self.build_task(task).await? else {
            return Err(self.is_not_a("source"));
        };
        let (handle, host) = self.host_task(task);
        SourceRun::start(&*connector, &settings, handle, host).await
    }

    /// Plans, and starts the sink task of this number. It has no partitions
    /// until it is [assigned](SinkRun::assign) some.
    ///
    /// # Errors
    ///
    /// The connector's, or a configuration error if it has no such task.
    pub async fn start_sink(&self, task: u32) -> Result<SinkRun> {
        let (Connector::Sink(connector), settings) = self.build_task(task).await? else {
            return Err(self.is_not_a("sink"));
        };
        let (handle, host) = self.host_task(task);
        SinkRun::start(&*connector, &settings, handle, host).await
    }

    /// Appends a message to its topic and partition, and gives its offset.
    pub fn produce(&self, message: &Message<'_>) -> i64 {
        lock(&self.cluster).append(message.clone().into_owned()).1
    }

    /// While Kafka is down, it acknowledges nothing, gives a sink nothing, and
    /// neither stores offsets nor creates topics. What a task sends meanwhile
    /// arrives at its first step afterwards, unless it has ended by then.
    pub fn set_kafka_down(&self, is_down: bool) {
        lock(&self.cluster).is_down = is_down;
    }

    /// The messages of a topic, by partition and then by offset.
    pub fn messages(&self, topic: &str) -> Vec<Message<'static>> {
        let cluster = lock(&self.cluster);
        let partitions = cluster.logs.iter().filter(|(it, _)| it.topic == topic);
        partitions.flat_map(|(_, log)| log.clone()).collect()
    }

    /// The values of those [`messages`](Self::messages) as text, with `null`
    /// for a tombstone.
    pub fn values(&self, topic: &str) -> Vec<String> {
        let text = |message: Message<'_>| {
            String::from_utf8_lossy(message.value.as_deref().unwrap_or(b"null")).into_owned()
        };
        self.messages(topic).into_iter().map(text).collect()
    }

    /// The messages of each transaction that a source has committed, with its
    /// dead letters. Only these are among the [`messages`](Self::messages).
    pub fn transactions(&self) -> Vec<Vec<Message<'static>>> {
        lock(&self.cluster).transactions.clone()
    }

    /// The messages of the dead-letter topic.
    pub fn dead_letters(&self) -> Vec<Message<'static>> {
        self.messages(self.settings.text(&DEAD_LETTER_TOPIC))
    }

    /// The topics that the connector or its tasks have created.
    pub fn created_topics(&self) -> Vec<NewTopic> {
        lock(&self.cluster).created.clone()
    }

    /// A source's stored offsets.
    pub fn source_offsets(&self) -> SourceOffsets {
        lock(&self.cluster).source_offsets.clone()
    }

    /// A sink's committed offsets.
    pub fn committed(&self) -> SinkOffsets {
        lock(&self.cluster).committed.clone()
    }

    /// Sets a source's offsets, or forgets them with `None`, as a user does
    /// over REST.
    ///
    /// # Errors
    ///
    /// The connector's, if it refuses. Nothing has changed then.
    pub async fn alter_source_offsets(
        &self,
        changes: &[(Position, Option<Position>)],
    ) -> Result<()> {
        let Connector::Source(connector) = self.plugin.build(&self.settings)? else {
            return Err(self.is_not_a("source"));
        };
        connector.alter_offsets(&self.cx, changes).await?;
        let stored = &mut lock(&self.cluster).source_offsets;
        for (partition, offset) in changes.iter().cloned() {
            stored.remove(&partition);
            stored.extend(offset.map(|offset| (partition, offset)));
        }
        Ok(())
    }

    /// Sets a sink's offsets, or forgets them with `None`, as a user does over
    /// REST.
    ///
    /// # Errors
    ///
    /// The connector's, if it refuses. Nothing has changed then.
    pub async fn alter_sink_offsets(
        &self,
        changes: &[(TopicPartition, Option<i64>)],
    ) -> Result<()> {
        let Connector::Sink(connector) = self.plugin.build(&self.settings)? else {
            return Err(self.is_not_a("sink"));
        };
        connector.alter_offsets(&self.cx, changes).await?;
        let committed = &mut lock(&self.cluster).committed;
        for (partition, offset) in changes.iter().cloned() {
            committed.remove(&partition);
            committed.extend(offset.map(|offset| (partition, offset)));
        }
        Ok(())
    }

    /// A task is started by a connector of its own, as in the worker.
    async fn build_task(&self, task: u32) -> Result<(Connector, Settings)> {
        let plan = self.plan().await?;
        let Some(own) = plan.get(task as usize) else {
            let problem = format!("there is no task {task} among {}", plan.len());
            return Err(Error::config(problem).with_help("raise `tasks.max`"));
        };
        let settings = read_settings(&self.plugin, &own.over(&self.params), self.cx.plugins())?;
        let connector = self.plugin.build(&settings)?;
        connector.check(&self.cx)?;
        Ok((connector, settings))
    }

    fn host_task(&self, task: u32) -> (TaskHandle, BenchHost) {
        let label = format!("task {task} of {}", Quoted(self.cx.name()));
        let dead_letter_topic = self.settings.text(&DEAD_LETTER_TOPIC);
        (
            TaskHandle::new(self.cx.clone(), task, Arc::default()),
            BenchHost::new(&self.cluster, label, dead_letter_topic),
        )
    }

    fn is_not_a(&self, kind: &str) -> Error {
        Error::config(format!("`{}` is not a {kind}", self.plugin.class()))
    }
}

impl fmt::Debug for Bench {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bench").field(&self.plugin).finish()
    }
}

fn read_settings(plugin: &ConnectorPlugin, params: &Params, plugins: &Plugins) -> Result<Settings> {
    let of_kind: &[Setting] = match plugin.kind() {
        Kind::Source => &[BOUNDARY],
        Kind::Sink => &[TOPICS, TOPICS_REGEX],
    };
    plugins.read_settings(params, &[COMMON, of_kind, plugin.settings()].concat())
}

fn metric(counters: &Counters, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
    let labels = metrics::sorted(labels);
    match &counters.own().get(name)?.series {
        Series::Counters(series) => Some(series.get(&labels)?.get() as f64),
        Series::Gauges(series) => Some(series.get(&labels)?.get()),
    }
}

fn has_failed() -> Error {
    Error::config("the task has failed, and was stopped").with_help("start it again")
}
