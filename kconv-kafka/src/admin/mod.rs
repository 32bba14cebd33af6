//! Asking the cluster about itself, and creating topics.

use std::time::{Duration, Instant};

use kconv::internal::text::Quoted;
use kconv::{Error, Result};
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::consumer::BaseConsumer;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::{BaseProducer, DeliveryResult, Producer, ProducerContext};

use super::{Client, Health, kafka_error};
use crate::config::topics::TopicShape;

/// How long one question to the cluster may take.
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// Connects with a producer's or an admin's settings, and gives the cluster's id. It blocks; a
/// refusal ends the wait at once.
pub(crate) fn cluster_id(config: &ClientConfig, patience: Duration) -> Result<String> {
    let client: BaseProducer<Health> = config
        .create_with_context(Health::default())
        .map_err(|error| kafka_error(&error))?;
    let started = Instant::now();
    while started.elapsed() < patience {
        if let Some(id) = client.client().fetch_cluster_id(Duration::from_millis(100)) {
            return Ok(id);
        }
        client.poll(Duration::from_millis(10));
        client.context().check()?;
    }
    let servers = Quoted(config.get("bootstrap.servers").unwrap_or_default());
    let trouble = Some(client.context().last_trouble()).filter(|trouble| !trouble.is_empty());
    Err(
        Error::unavailable(trouble.unwrap_or_else(|| "it does not answer".to_owned()))
            .context(format!("cannot reach Kafka at {servers}"))
            .with_help("check `bootstrap.servers` and `security.protocol`"),
    )
}

/// Makes a client that connects nowhere. Only so does librdkafka judge settings together, and read the
/// files that they name.
pub(crate) fn try_settings(mut config: ClientConfig, client: Client) -> Result<()> {
    /// Enough to hear the warnings, which are queued by then.
    const MOMENT: Duration = Duration::from_millis(5);
    config.remove("bootstrap.servers").remove("group.id");
    let made = match client {
        Client::Consumer => (config.create_with_context(Health::default()))
            .map(|consumer: BaseConsumer<_>| drop(consumer.poll(MOMENT))),
        _ => (config.create_with_context(Health::default()))
            .map(|producer: BaseProducer<_>| producer.poll(MOMENT)),
    };
    made.map_err(|error| kafka_error(&error))
}

/// Runs a call of librdkafka's that blocks.
pub(crate) async fn unblocked<T: Send + 'static>(
    call: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(call)
        .await
        .map_err(|error| Error::io(error.to_string()))?
}

/// Creates a topic unless it exists, which needs no right to create one.
pub(crate) async fn ensure_topic(
    config: &ClientConfig,
    topic: &str,
    shape: &TopicShape,
) -> Result<()> {
    let failed = |error: KafkaError| {
        kafka_error(&error).context(format!("cannot create the topic {}", Quoted(topic)))
    };
    let admin: AdminClient<Health> = config
        .create_with_context(Health::default())
        .map_err(failed)?;
    let name = topic.to_owned();
    let (admin, found) = unblocked(move || {
        let metadata = admin.inner().fetch_metadata(Some(&name), REQUEST_TIMEOUT);
        Ok((
            admin,
            metadata.map(|it| it.topics().iter().any(|topic| topic.error().is_none())),
        ))
    })
    .await?;
    match found {
        Ok(true) => return Ok(()),
        Ok(false) => {}
        Err(error) => {
            // Nothing polls an admin client, so only another can tell a refusal from an outage.
            let config = config.clone();
            unblocked(move || cluster_id(&config, REQUEST_TIMEOUT)).await?;
            return Err(failed(error));
        }
    }
    let new = NewTopic::new(
        topic,
        shape.partitions,
        TopicReplication::Fixed(shape.replicas),
    );
    let new = shape
        .settings
        .iter()
        .fold(new, |new, (name, value)| new.set(name, value.trim()));
    let created = admin.create_topics(
        [&new],
        &AdminOptions::new().request_timeout(Some(REQUEST_TIMEOUT)),
    );
    match created.await.map_err(failed)?.pop() {
        Some(Err((_, code @ Code::InvalidReplicationFactor))) => {
            Err(failed(KafkaError::AdminOp(code)).with_help(format!(
                "{} replicas need as many brokers; lower its `replication.factor`",
                shape.replicas
            )))
        }
        Some(Err((_, code))) if code != Code::TopicAlreadyExists => {
            Err(failed(KafkaError::AdminOp(code)))
        }
        _ => Ok(()),
    }
}

impl ProducerContext for Health {
    type DeliveryOpaque = ();

    fn delivery(&self, _: &DeliveryResult<'_>, (): ()) {}
}
