//! Asking the cluster about itself, and creating topics.

mod group_offsets;

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use rdkafka::ClientConfig;
use rdkafka::admin::{
    AdminClient, AdminOptions, ConfigSource, NewPartitions, NewTopic, ResourceSpecifier,
    TopicReplication,
};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::metadata::Metadata;
use rdkafka::producer::{BaseProducer, Producer};

pub use self::group_offsets::GroupOffsets;
use crate::errors::{Health, kafka_error};
use crate::settings::{Client, translate};
use crate::{REQUEST_TIMEOUT, TopicConfig, spawn_blocking};

/// Lists, describes and creates topics.
///
/// It holds only settings: each call connects anew, and each of its requests may take ten seconds.
/// A call fails as `Unavailable` in an outage, and as `Denied` if the login or an ACL is refused.
#[derive(Clone)]
pub struct Admin {
    config: ClientConfig,
}

/// The settings of a topic that exists.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TopicSettings {
    /// All that are in effect, but for the sensitive ones.
    pub effective: Params,
    /// Those of them that are set on the topic itself.
    pub own: Params,
}

impl Admin {
    /// Takes an admin client's settings. To reach the cluster of a producer or a consumer, give
    /// the [`connection`](crate::settings::connection) of that one's.
    ///
    /// # Errors
    ///
    /// Those of [`settings::check`](crate::settings::check).
    pub fn new(params: &Params) -> Result<Self> {
        translate(params, Client::Admin).map(|config| Self { config })
    }

    /// The brokers that it first connects to, with commas between them.
    pub fn bootstrap_servers(&self) -> &str {
        self.config.get("bootstrap.servers").unwrap_or_default()
    }

    /// Waits until a broker answers, and gives the cluster's id. A refusal ends the wait at once.
    pub async fn cluster_id(&self, timeout: Duration) -> Result<String> {
        let admin = self.clone();
        spawn_blocking(move || admin.cluster_id_blocking(timeout)).await
    }

    /// [`cluster_id`](Self::cluster_id), for a thread that has no runtime.
    pub fn cluster_id_blocking(&self, timeout: Duration) -> Result<String> {
        // Unlike an admin client, a producer can be polled, and so tells why it cannot connect.
        let client: BaseProducer<Health> = self
            .config
            .create_with_context(Health::default())
            .map_err(|error| kafka_error(&error))?;
        let started = Instant::now();
        while started.elapsed() < timeout {
            if let Some(id) = client.client().fetch_cluster_id(Duration::from_millis(100)) {
                return Ok(id);
            }
            client.poll(Duration::from_millis(10));
            client.context().check()?;
        }
        let servers = Quoted(self.bootstrap_servers());
        let reason = Some(client.context().last_error()).filter(|reason| !reason.is_empty());
        Err(
            Error::unavailable(reason.unwrap_or_else(|| "it does not answer".to_owned()))
                .context(format!("cannot reach Kafka at {servers}"))
                .with_help("check `bootstrap.servers` and `security.protocol`"),
        )
    }

    /// Every topic that this client may see, with its number of partitions.
    pub async fn topics(&self) -> Result<BTreeMap<String, i32>> {
        let failed = |error: KafkaError| kafka_error(&error).context("cannot list the topics");
        let (_, metadata) = self.connect(None, failed).await?;
        let topics = metadata.topics().iter();
        Ok(topics
            .map(|topic| (topic.name().to_owned(), topic.partitions().len() as i32))
            .collect())
    }

    /// Creates a topic unless it exists. One that exists is left as it is, and then no right to
    /// create one is needed.
    pub async fn ensure_topic(&self, topic: &str, config: &TopicConfig) -> Result<()> {
        let failed = |error: KafkaError| {
            kafka_error(&error).context(format!("cannot create the topic {}", Quoted(topic)))
        };
        let (admin, metadata) = self.connect(Some(topic), failed).await?;
        if metadata.topics().iter().any(|it| it.error().is_none()) {
            return Ok(());
        }
        let replicas = TopicReplication::Fixed(config.replicas);
        let new = config.settings.iter().fold(
            NewTopic::new(topic, config.partitions, replicas),
            |new, (name, value)| new.set(name, value.trim()),
        );
        let created = admin.create_topics([&new], &options());
        match created.await.map_err(failed)?.pop() {
            Some(Err((_, code @ Code::InvalidReplicationFactor))) => {
                Err(failed(KafkaError::AdminOp(code)).with_help(format!(
                    "{} replicas need as many brokers; lower its `replication.factor`",
                    config.replicas
                )))
            }
            // Another task may have created it since the look above.
            Some(Err((_, code))) if code != Code::TopicAlreadyExists => {
                Err(failed(KafkaError::AdminOp(code)))
            }
            _ => Ok(()),
        }
    }

    /// Adds partitions to a topic that has fewer than `count`.
    pub async fn ensure_partitions(&self, topic: &str, count: i32) -> Result<()> {
        let failed = |error: KafkaError| {
            kafka_error(&error).context(format!("cannot add partitions to {}", Quoted(topic)))
        };
        let (admin, metadata) = self.connect(Some(topic), failed).await?;
        let count = usize::try_from(count).unwrap_or(0);
        if metadata
            .topics()
            .iter()
            .any(|it| it.partitions().len() >= count)
        {
            return Ok(());
        }
        let new = NewPartitions::new(topic, count);
        let added = admin.create_partitions([&new], &options());
        match added.await.map_err(failed)?.pop() {
            // This is the controller's answer if the topic has as many by now.
            Some(Err((_, code))) if code != Code::InvalidPartitions => {
                Err(failed(KafkaError::AdminOp(code)))
            }
            _ => Ok(()),
        }
    }

    /// The settings of a topic. One that does not exist is `Unavailable`, since a new topic takes
    /// a moment to reach every broker.
    pub async fn topic_settings(&self, topic: &str) -> Result<TopicSettings> {
        let about =
            |error: Error| error.context(format!("cannot read the settings of {}", Quoted(topic)));
        let failed = |error: KafkaError| about(kafka_error(&error));
        let (admin, metadata) = self.connect(Some(topic), failed).await?;
        if let Some(code) = metadata.topics().iter().find_map(|it| it.error()) {
            return Err(failed(KafkaError::MetadataFetch(code.into())));
        }
        // Any broker knows; left to itself, librdkafka would wait for the controller.
        let partitions = metadata.topics().iter().flat_map(|it| it.partitions());
        let leader = partitions.map(|it| it.leader()).find(|id| *id >= 0);
        let resource = ResourceSpecifier::Topic(topic);
        let described = admin.describe_configs([&resource], &options().broker_id(leader));
        let resources = described.await.map_err(failed)?.into_iter().flatten();
        let mut settings = TopicSettings::default();
        for entry in resources.flat_map(|resource| resource.entries) {
            let Some(value) = entry.value else { continue };
            if entry.source == ConfigSource::DynamicTopic {
                settings.own.insert(&entry.name, &value);
            }
            settings.effective.insert(entry.name, value);
        }
        // `rdkafka` drops the broker's error for one resource, and gives it with no settings.
        match settings.effective.is_empty() {
            true => Err(about(Error::denied("the broker gives none"))
                .with_help("allow `DescribeConfigs` on the topic")),
            false => Ok(settings),
        }
    }

    /// A client, and the metadata of one topic or of all.
    async fn connect(
        &self,
        topic: Option<&str>,
        failed: impl Fn(KafkaError) -> Error,
    ) -> Result<(AdminClient<Health>, Metadata)> {
        let admin: AdminClient<Health> = self
            .config
            .create_with_context(Health::default())
            .map_err(&failed)?;
        let topic = topic.map(str::to_owned);
        let fetching = spawn_blocking(move || {
            let metadata = admin
                .inner()
                .fetch_metadata(topic.as_deref(), REQUEST_TIMEOUT);
            Ok(metadata.map(|metadata| (admin, metadata)))
        });
        let error = match fetching.await? {
            Ok(connected) => return Ok(connected),
            Err(error) => error,
        };
        // Nothing polls an admin client, so only another can tell a refusal from an outage.
        self.cluster_id(REQUEST_TIMEOUT).await?;
        Err(failed(error))
    }
}

// The settings hold passwords and keys.
impl fmt::Debug for Admin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Admin").finish_non_exhaustive()
    }
}

fn options() -> AdminOptions {
    AdminOptions::new().request_timeout(Some(REQUEST_TIMEOUT))
}
