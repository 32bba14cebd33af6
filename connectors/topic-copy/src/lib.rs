//! `TopicCopy`: a sink that writes to other topics, or to another cluster, in
//! another format.
//!
//! Its converters and `transforms` are the reading side, and the writing side
//! is set under `target.`. Every worker of `kconv-worker` has it.
//!
//! ```
//! use kconv::Params;
//! use kconv_connector::bench::Bench;
//!
//! let settings = Params::new().with("topics", "orders");
//! // It would copy `orders` to `orders` for ever.
//! assert!(Bench::new(&kconv_topic_copy::plugin(), &settings).is_err());
//!
//! let settings = settings.with("target.topic", "${topic}.copy");
//! Bench::new(&kconv_topic_copy::plugin(), &settings)?;
//! # Ok::<(), kconv::Error>(())
//! ```
//!
//! On a worker with `exactly.once.source.support=enabled`, a copy within one
//! cluster is exactly once: the offsets of its consumer group are committed in
//! the transaction that holds the records.
//!
//! Without the feature `kafka` it checks settings, and starts no task.

#[cfg(feature = "kafka")]
mod task;

use kconv::text::Quoted;
use kconv::{Encoder, Error, Params, Result, Setting, Settings, async_trait};
use kconv_connector::{
    ConnectorContext, ConnectorPlugin, SinkConnector, SinkTask, TaskContext, TopicSelection,
    check_topic_setting, inherit_converters,
};

/// The connector's full class name.
pub const CLASS: &str = "kconv.TopicCopyConnector";

const PLACEHOLDER: &str = "${topic}";
const NOT_ENABLED: &str = "the worker does not have `exactly.once.source.support=enabled`";

const TOPIC: Setting = Setting::text(
    "target.topic",
    "The topic to write, with `${topic}` for the record's own.",
)
.with_default(PLACEHOLDER);
const PARTITION: Setting = Setting::choice(
    "target.partition",
    &["key", "same"],
    "Whether a record's partition is chosen by its new key, or keeps its number.",
)
.with_default("key");
const SERVERS: Setting = Setting::list(
    "target.bootstrap.servers",
    "The cluster to write to; unset, the worker's.",
);
const EXACTLY_ONCE: Setting = Setting::choice(
    "exactly.once.support",
    &["requested", "required"],
    "With `required`, it fails unless it can copy in transactions: within one cluster, on a worker that has them enabled.",
)
.with_default("requested");

const SETTINGS: &[Setting] = &[
    TOPIC,
    PARTITION,
    SERVERS,
    EXACTLY_ONCE,
    Setting::text(
        "target.producer.*",
        "The settings of the producer for that cluster.",
    ),
    Setting::text(
        "target.key.converter",
        "The converter that writes keys; unset, the one that reads them.",
    ),
    Setting::text(
        "target.value.converter",
        "The converter that writes values; unset, the one that reads them.",
    ),
    Setting::text(
        "target.header.converter",
        "The converter that writes headers; unset, the one that reads them.",
    ),
];

#[derive(Clone)]
struct TopicCopy {
    settings: Settings,
}

/// The connector, for a worker or a test bench.
pub fn plugin() -> ConnectorPlugin {
    ConnectorPlugin::sink(CLASS, SETTINGS, |settings| {
        let settings = settings.clone();
        Ok(TopicCopy { settings })
    })
}

/// The producer's settings, if those that the connector is built with name
/// another cluster. That gets none of the worker's, least of all its credentials.
///
/// # Errors
///
/// A configuration error for a `target.producer.*` without `target.bootstrap.servers`.
#[doc(hidden)]
pub fn target_cluster(settings: &Settings) -> Result<Option<Params>> {
    let own = settings.params().under("target.producer.");
    match (settings.get(&SERVERS), own.iter().next()) {
        (Some(servers), _) => Ok(Some(own.clone().with("bootstrap.servers", servers))),
        (None, Some((name, _))) => Err(own
            .invalid(name, "it needs `target.bootstrap.servers`")
            .with_help("for the worker's own cluster, use `producer.override.*`")),
        (None, None) => Ok(None),
    }
}

#[async_trait]
impl SinkConnector for TopicCopy {
    #[cfg(feature = "kafka")]
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>> {
        let task = task::CopyTask::start(self.clone(), cx);
        Ok(Box::new(task.await?))
    }

    #[cfg(not(feature = "kafka"))]
    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SinkTask>> {
        Err(Error::config(
            "`TopicCopy` needs the feature `kafka` to run",
        ))
    }

    fn adjust_decoding(&self, cx: &ConnectorContext, params: &mut Params) {
        cx.plugins().keep_bodies(params, &mut self.writing());
    }

    fn check(&self, cx: &ConnectorContext) -> Result<()> {
        let target = target_cluster(&self.settings);
        #[cfg(feature = "kafka")]
        let target = target.and_then(|it| it.iter().try_for_each(task::check_producer));
        Error::all(
            [
                self.encoder(cx).err(),
                self.check_topics().err(),
                target.err(),
                cx.transactional_id()
                    .is_none()
                    .then(|| self.allow_repeats(NOT_ENABLED).err())
                    .flatten(),
            ]
            .into_iter()
            .flatten(),
        )
    }
}

impl TopicCopy {
    /// Fails if exactly-once is required. `reason` says why it is not to be had.
    fn allow_repeats(&self, reason: &str) -> Result<()> {
        match self.settings.choice(&EXACTLY_ONCE) {
            "required" => Err(self.settings.invalid(&EXACTLY_ONCE, reason)),
            _ => Ok(()),
        }
    }

    fn check_topics(&self) -> Result<()> {
        let settings = &self.settings;
        check_topic_setting(&self.target_of("topic"), settings, &TOPIC)?;
        // A transform may send a record elsewhere, and other servers may be the
        // same cluster. There the task checks what really comes out.
        let is_direct = settings.get(&SERVERS).is_none()
            && ["transforms", "target.transforms"]
                .iter()
                .all(|it| settings.params().get(it).is_none());
        let read = TopicSelection::new(settings)?;
        for name in read.names().filter(|_| is_direct).unwrap_or_default() {
            self.check_no_loop(&read, &self.target_of(name))?;
        }
        Ok(())
    }

    fn check_no_loop(&self, read: &TopicSelection, written: &str) -> Result<()> {
        if !read.includes(written)? {
            return Ok(());
        }
        let problem = format!(
            "{} is both read and written, so its records would be copied for ever",
            Quoted(written)
        );
        Err(self.settings.invalid(&TOPIC, problem).with_help(
            "write to another topic, such as `${topic}.avro`, or set `target.bootstrap.servers`",
        ))
    }

    fn target_of(&self, topic: &str) -> String {
        self.settings.text(&TOPIC).replace(PLACEHOLDER, topic)
    }

    fn encoder(&self, cx: &ConnectorContext) -> Result<Encoder> {
        let (mut reading, mut writing) = (self.settings.params().clone(), self.writing());
        cx.plugins().keep_bodies(&mut reading, &mut writing);
        Encoder::with_plugins(&writing, cx.plugins())
    }

    /// The settings under `target.` lie over the reading side's converters as a
    /// connector's do over a worker's.
    fn writing(&self) -> Params {
        let all = self.settings.params();
        let mut retries = all.clone();
        retries.retain(|name| name.starts_with("errors.retry."));
        inherit_converters(&all.under("target."), all).over(&retries)
    }
}
