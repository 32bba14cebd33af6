//! `TopicCopy`: a sink that writes to other topics, or to another cluster, in another format.

use kconv::text::Quoted;
use kconv::{Encoder, Error, Params, Result, Setting, Settings, async_trait};

use crate::config::over_converters;
use crate::config::topics::{self, Selection};
use crate::definition::Definition;
use crate::{ConnectorPlugin, SinkConnector, SinkTask, TaskContext};

pub(super) const CLASS: &str = "kconv.TopicCopyConnector";
const PLACEHOLDER: &str = "${topic}";

pub(super) const TOPIC: Setting = Setting::text(
    "target.topic",
    "The topic to write, with `${topic}` for the record's own.",
)
.with_default(PLACEHOLDER);
pub(super) const PARTITION: Setting = Setting::choice(
    "target.partition",
    &["key", "same"],
    "Whether a record's partition is chosen by its new key, or keeps its number.",
)
.with_default("key");
pub(super) const SERVERS: Setting = Setting::list(
    "target.bootstrap.servers",
    "The cluster to write to; unset, the worker's.",
);

const SETTINGS: &[Setting] = &[
    TOPIC,
    PARTITION,
    SERVERS,
    Setting::text(
        "target.producer.*",
        "The settings of the producer for that cluster.",
    )
    .secret(),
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

pub(super) fn plugin() -> ConnectorPlugin {
    let mut plugin = ConnectorPlugin::sink(CLASS, SETTINGS, |_| Ok(TopicCopy));
    plugin.check = check;
    plugin
}

struct TopicCopy;

#[async_trait]
impl SinkConnector for TopicCopy {
    #[cfg_attr(not(feature = "kafka"), expect(unused_variables))]
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>> {
        #[cfg(feature = "kafka")]
        if let Some(definition) = &cx.definition {
            return Ok(Box::new(
                super::copy_task::CopyTask::start(definition, cx.task()).await?,
            ));
        }
        Err(Error::config("`TopicCopy` runs only in a worker"))
    }
}

fn check(definition: &Definition) -> Result<()> {
    let checks = [
        encoder(definition).map(drop),
        check_topics(&definition.settings),
        #[cfg(feature = "kafka")]
        super::copy_task::producer_params(definition, 0).and_then(|it| {
            kconv_kafka::settings::check(&it, kconv_kafka::settings::Client::Producer)
        }),
    ];
    Error::all(checks.into_iter().filter_map(Result::err))
}

fn check_topics(settings: &Settings) -> Result<()> {
    kconv_kafka::check_topic_name(&target_of(settings, "topic"))
        .map_err(topics::about(settings, &TOPIC))?;
    // A transform may still send a record elsewhere; the task checks what really comes out.
    let is_direct = settings.get(&SERVERS).is_none()
        && ["transforms", "target.transforms"]
            .iter()
            .all(|it| settings.params().get(it).is_none());
    match Selection::new(settings)? {
        ref all @ Selection::Named(ref names) if is_direct => names
            .iter()
            .try_for_each(|name| check_no_loop(settings, all, &target_of(settings, name))),
        _ => Ok(()),
    }
}

pub(super) fn check_no_loop(settings: &Settings, read: &Selection, written: &str) -> Result<()> {
    if !read.includes(written)? {
        return Ok(());
    }
    let problem = format!(
        "{} is both read and written, so its records would be copied for ever",
        Quoted(written)
    );
    Err(settings.invalid(&TOPIC, problem).with_help(
        "write to another topic, such as `${topic}.avro`, or set `target.bootstrap.servers`",
    ))
}

pub(super) fn target_of(settings: &Settings, topic: &str) -> String {
    settings.text(&TOPIC).replace(PLACEHOLDER, topic)
}

/// The settings under `target.` lie over the reading side's converters as a connector's over a worker's.
pub(super) fn encoder(definition: &Definition) -> Result<Encoder> {
    let target: Params = definition.params().under("target.");
    let mut retries = definition.params().clone();
    retries.retain(|name| name.starts_with("errors.retry."));
    let params = over_converters(&target, definition.params()).over(&retries);
    Encoder::with_plugins(&params, &definition.plugins)
}
