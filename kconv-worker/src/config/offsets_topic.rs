//! The topic in which one source keeps its offsets, apart from the worker's.

use std::time::Duration;

use kconv::{Params, Result, check_topic_name};
use kconv_kafka::settings::Client;

use super::clients::{self, ClientSettings};
use super::distributed::{Topic, log_consumer, log_producer};
use super::settings::distributed::OFFSETS;
use super::settings::{GROUP_ID, OFFSETS_TOPIC};

const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

/// A connector's offsets topic, which is on the cluster that its producer writes.
pub(crate) struct OffsetsTopic {
    pub(crate) topic: Topic,
    pub(crate) producer: Params,
    pub(crate) consumer: Params,
    pub(crate) admin: Params,
    /// The worker's own client, if its topic has the same name. Only their clusters' ids tell
    /// whether the two are one.
    pub(crate) namesake: Option<Params>,
}

impl OffsetsTopic {
    /// `None` if the connector's offsets are kept with the worker's.
    pub(crate) fn new(connector: &ClientSettings<'_>) -> Result<Option<Self>> {
        let (worker, settings) = (connector.worker, &connector.worker.settings);
        let named = connector.params.get(OFFSETS_TOPIC.name()).map(str::trim);
        let workers = settings
            .get(&OFFSETS.topic)
            .filter(|_| worker.is_distributed());
        // A transaction reaches only one cluster. So if that is another, it has a topic too.
        let implied = workers.filter(|_| worker.is_exactly_once());
        let Some(name) = named.filter(|it| !it.is_empty()).or(implied) else {
            return Ok(None);
        };
        check_topic_name(name)?;
        let (producer, own) = (
            connector.connection(Client::Producer)?,
            clients::of_worker(worker),
        );
        if workers == Some(name) && brokers(&producer) == brokers(&own) {
            return Ok(None);
        }
        // As in Java each client has its own login, unless that is for other brokers.
        let beside_producer = |client| -> Result<Params> {
            let other = Some(connector.connection(client)?);
            let other = other.filter(|it| brokers(it) == brokers(&producer));
            Ok(other.unwrap_or_else(|| producer.clone()))
        };
        let mut topic = Topic::like(name, settings, &OFFSETS);
        if !worker.is_distributed() {
            // As in Java, a standalone worker leaves to the broker what it was not told.
            let told = |setting, count| if settings.is_set(setting) { count } else { -1 };
            topic.creation.partitions = told(&OFFSETS.partitions, topic.creation.partitions);
            topic.creation.replicas = told(&OFFSETS.replicas, topic.creation.replicas);
        }
        let group = settings.get(&GROUP_ID).unwrap_or("kconv");
        Ok(Some(Self {
            topic,
            consumer: log_consumer(&beside_producer(Client::Consumer)?, settings)
                .with("group.id", group),
            admin: beside_producer(Client::Admin)?,
            producer: log_producer(&producer, WRITE_TIMEOUT),
            namesake: Some(own).filter(|_| workers == Some(name)),
        }))
    }
}

fn brokers(client: &Params) -> [Option<&str>; 2] {
    ["bootstrap.servers", "metadata.broker.list"].map(|name| client.get(name).map(str::trim))
}
