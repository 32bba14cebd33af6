//! The settings of a distributed worker, checked.

use std::time::Duration;

use kconv::{Error, Params, Result, Settings};
use kconv_kafka::TopicConfig;

use crate::config::WorkerConfig;
use crate::config::clients;
use crate::config::settings::distributed::{
    CHECK_CRCS, CONFIGS, FETCH_WAIT, HEARTBEAT_INTERVAL, OFFSETS, SESSION_TIMEOUT, STATUSES,
    Storage,
};
use crate::config::settings::{GROUP_ID, duration};
use crate::config::topics;

/// Questions to a broker wait behind a fetch, and must be answered in time.
const LONGEST_FETCH_WAIT_MS: usize = 5000;

pub(crate) struct DistributedConfig {
    pub(crate) group: String,
    pub(crate) configs: Topic,
    pub(crate) offsets: Topic,
    pub(crate) statuses: Topic,
    /// How long after sending a heartbeat that was acknowledged this worker may run tasks.
    pub(crate) lease: Duration,
    pub(crate) heartbeat: Duration,
    /// How long after it they have stopped.
    pub(crate) expiry: Duration,
    pub(crate) producer: Params,
    pub(crate) consumer: Params,
    pub(crate) admin: Params,
}

pub(crate) struct Topic {
    pub(crate) name: String,
    pub(crate) creation: TopicConfig,
    /// Only one partition keeps the records of all keys in order.
    pub(crate) is_ordered: bool,
}

impl DistributedConfig {
    /// `None` for a standalone worker.
    pub(crate) fn new(worker: &WorkerConfig) -> Result<Option<Self>> {
        let settings = &worker.settings;
        let Some(group) = settings.get(&GROUP_ID) else {
            return Ok(None);
        };
        let lease = duration(settings, &SESSION_TIMEOUT);
        let heartbeat = duration(settings, &HEARTBEAT_INTERVAL);
        let is_too_slow = (heartbeat >= lease && settings.is_set(&SESSION_TIMEOUT)).then(|| {
            let problem = format!("it must be less than `{}`", SESSION_TIMEOUT.name());
            settings.invalid(&HEARTBEAT_INTERVAL, problem)
        });
        let topics = [CONFIGS, OFFSETS, STATUSES].map(|storage| Topic::new(settings, &storage));
        Error::all(
            topics
                .iter()
                .filter_map(|it| it.as_ref().err().cloned())
                .chain(is_too_slow),
        )?;
        let [configs, offsets, statuses] = topics;
        let admin = clients::of_worker(worker);
        Ok(Some(Self {
            group: group.to_owned(),
            configs: configs?,
            offsets: offsets?,
            statuses: statuses?,
            lease,
            // A lease counts from a heartbeat's sending, and must outlast one that is late.
            heartbeat: heartbeat.min(lease / 2),
            expiry: lease.saturating_add(worker.shutdown_timeout()),
            // A heartbeat that came after its lease would make a stopped worker seem alive.
            producer: log_producer(&admin, lease),
            consumer: log_consumer(&admin, settings).with("group.id", group),
            admin,
        }))
    }

    /// The settings of the consumer that takes part in the election.
    pub(crate) fn election(&self) -> Params {
        let millis = |duration: Duration| duration.as_millis().to_string();
        (self.consumer.clone())
            .with("session.timeout.ms", millis(self.lease))
            .with("heartbeat.interval.ms", millis(self.heartbeat))
    }
}

/// For the producer that writes a topic of state, and gives a record up after `timeout`.
pub(super) fn log_producer(connection: &Params, timeout: Duration) -> Params {
    (connection.clone())
        .with("allow.auto.create.topics", "false")
        .with("linger.ms", "0")
        .with("delivery.timeout.ms", timeout.as_millis().to_string())
        // As in Java, so that no batch is refused whose records the topic would take.
        .with("batch.size", "16384")
}

/// For the consumer that reads a topic of state, but for its `group.id`.
pub(super) fn log_consumer(connection: &Params, worker: &Settings) -> Params {
    let fetch_wait = worker.size(&FETCH_WAIT).clamp(1, LONGEST_FETCH_WAIT_MS);
    (connection.clone())
        .with("allow.auto.create.topics", "false")
        .with(CHECK_CRCS.name(), worker.boolean(&CHECK_CRCS).to_string())
        .with(FETCH_WAIT.name(), fetch_wait.to_string())
}

impl Topic {
    fn new(settings: &Settings, storage: &Storage) -> Result<Self> {
        let Some(name) = topics::named_by(settings, &storage.topic)? else {
            let problem = format!("it must be set, since `{}` is", GROUP_ID.name());
            return Err(settings
                .invalid(&storage.topic, problem)
                .with_help(storage.topic.doc()));
        };
        let all = [CONFIGS.topic, OFFSETS.topic, STATUSES.topic];
        if all
            .iter()
            .filter(|topic| settings.get(topic) == Some(name))
            .count()
            > 1
        {
            return Err(settings.invalid(&storage.topic, "the three topics must differ"));
        }
        Ok(Self::like(name, settings, storage))
    }

    /// A topic of any name that is created like one of the three.
    pub(super) fn like(name: &str, settings: &Settings, storage: &Storage) -> Self {
        let is_ordered = storage.topic == CONFIGS.topic;
        let number = |setting| settings.integer(setting).and_then(|it| it.try_into().ok());
        // As in Java, what else stands under the prefix is for the topic.
        let mut own = settings.params().under(storage.prefix);
        own.retain(|it| {
            !["topic", "partitions", "replication.factor", "file.filename"].contains(&it)
        });
        let partitions = number(&storage.partitions).filter(|_| !is_ordered);
        let replicas = number(&storage.replicas).unwrap_or(-1);
        let creation = TopicConfig::new(partitions.unwrap_or(1), replicas)
            .with_settings(own.with("cleanup.policy", "compact"));
        Self {
            name: name.to_owned(),
            creation,
            is_ordered,
        }
    }
}
