//! Asking the cluster about itself, and creating topics.

mod acls;
mod group_offsets;
mod groups;
mod topic_settings;

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use rdkafka::admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::metadata::Metadata;
use rdkafka::producer::{BaseProducer, Producer};

pub use self::group_offsets::GroupOffsets;
pub use self::groups::GroupCommit;
pub use self::topic_settings::{SettingChanges, TopicSettings};
use crate::config::ClientConfig;
use crate::errors::{Health, kafka_error};
use crate::native::LoggedIn;
use crate::native::admin::{self as native, Answer, Request};
use crate::settings::{Client, translate};
use crate::{REQUEST_TIMEOUT, TopicConfig, spawn_blocking};

/// The most topics or ACLs in one request, and the most requests that are on their way.
const AT_ONCE: usize = 100;

/// Lists, describes and creates topics and their ACLs, and reads and commits the offsets of groups.
///
/// It holds only settings: each call connects anew, and each of its requests may take ten seconds.
/// A call fails as `Unavailable` in an outage, and as `Denied` if the login or an ACL is refused.
#[derive(Clone)]
pub struct Admin {
    config: ClientConfig,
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
    #[doc(hidden)]
    pub fn cluster_id_blocking(&self, timeout: Duration) -> Result<String> {
        // Unlike an admin client, a producer can be polled, and so tells why it cannot connect.
        let client: LoggedIn<BaseProducer<Health>> = self.config.create(Health::default())?;
        let started = Instant::now();
        while started.elapsed() < timeout {
            if let Some(id) = client.client().fetch_cluster_id(Duration::from_millis(100)) {
                return Ok(id);
            }
            client.poll(Duration::from_millis(10));
            client.context().check()?;
        }
        let servers = Quoted(self.bootstrap_servers());
        if let Some(problem) = client.context().login_problem() {
            return Err(problem.context(format!("cannot log in to Kafka at {servers}")));
        }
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
        let failed = |error| cannot_create(topic, &error);
        let (admin, metadata) = self.connect(Some(topic), failed).await?;
        if metadata.topics().iter().any(|it| it.error().is_none()) {
            return Ok(());
        }
        create(&admin, &[(topic, config)]).await
    }

    /// Creates many topics. One that exists is left as it is.
    pub async fn create_topics(&self, topics: &BTreeMap<String, TopicConfig>) -> Result<()> {
        let failed = |error| kafka_error(&error).context("cannot create topics");
        let (admin, _) = self.connect(None, failed).await?;
        let topics = Vec::from_iter(topics.iter().map(|(name, it)| (name.as_str(), it)));
        for chunk in topics.chunks(AT_ONCE) {
            create(&admin, chunk).await?;
        }
        Ok(())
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

    /// Makes calls of [`native`], which block.
    async fn with_client<T: Send + 'static>(
        &self,
        call: impl FnOnce(&native::Client) -> T + Send + 'static,
    ) -> Result<T> {
        let (admin, _) = self.connect(None, |error| kafka_error(&error)).await?;
        spawn_blocking(move || Ok(call(admin.inner()))).await
    }

    /// A client, and the metadata of one topic or of all.
    async fn connect(
        &self,
        topic: Option<&str>,
        failed: impl Fn(KafkaError) -> Error,
    ) -> Result<(LoggedIn<AdminClient<Health>>, Metadata)> {
        let admin: LoggedIn<AdminClient<Health>> = self.config.create(Health::default())?;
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

async fn create(admin: &AdminClient<Health>, topics: &[(&str, &TopicConfig)]) -> Result<()> {
    let new = Vec::from_iter(topics.iter().map(|(topic, config)| {
        let replicas = TopicReplication::Fixed(config.replicas);
        config.settings.iter().fold(
            NewTopic::new(topic, config.partitions, replicas),
            |new, (name, value)| new.set(name, value.trim()),
        )
    }));
    let created = admin.create_topics(&new, &options());
    // librdkafka answers in the order of the request.
    let outcomes = match created.await {
        Ok(outcomes) => outcomes.into_iter().zip(topics),
        Err(error) => return Err(cannot_create(topics[0].0, &error)),
    };
    Error::all(outcomes.filter_map(|(outcome, (topic, config))| {
        let (_, code) = outcome.err()?;
        let error = cannot_create(topic, &KafkaError::AdminOp(code));
        match code {
            // Another task may have created it since the caller has looked.
            Code::TopicAlreadyExists => None,
            Code::InvalidReplicationFactor => Some(error.with_help(format!(
                "{} replicas need as many brokers; lower its `replication.factor`",
                config.replicas
            ))),
            _ => Some(error),
        }
    }))
}

fn cannot_create(topic: &str, error: &KafkaError) -> Error {
    kafka_error(error).context(format!("cannot create the topic {}", Quoted(topic)))
}

/// The answer for each subject, in their order. Requests overlap, so that a far cluster's latency
/// is not paid for each.
fn ask_each<'a, S, T>(
    subjects: impl IntoIterator<Item = S>,
    send: impl FnMut(S) -> Answer<Request<'a, T>>,
) -> Vec<Answer<T>> {
    let (mut requests, mut answers) = (subjects.into_iter().map(send).peekable(), Vec::new());
    while requests.peek().is_some() {
        let sent = Vec::from_iter(requests.by_ref().take(AT_ONCE));
        answers.extend(sent.into_iter().map(|request| request?.wait()));
    }
    answers
}

fn admin_error(code: Code) -> Error {
    kafka_error(&KafkaError::AdminOp(code))
}

fn options() -> AdminOptions {
    AdminOptions::new().request_timeout(Some(REQUEST_TIMEOUT))
}
