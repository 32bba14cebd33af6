//! Making sure that a topic can hold the group's state.

use std::sync::Arc;

use kconv::internal::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use rdkafka::admin::{AdminClient, AdminOptions, ResourceSpecifier};

use super::config::Topic;
use super::log::{Clients, Contents, Log};
use super::{DistributedConfig, persist};
use crate::client::admin::{REQUEST_TIMEOUT, ensure_topic};
use crate::client::{Health, kafka_error};

/// Creates the topic if it is missing, checks it, and starts to read it.
pub(super) async fn open<C: Contents>(
    config: &DistributedConfig,
    topic: &Topic,
    clients: &Arc<Clients>,
) -> Result<Log<C>> {
    let Topic {
        name,
        shape,
        is_ordered,
    } = topic;
    persist(|| ensure_topic(&config.admin, name, shape)).await?;
    let (partitions, _) = persist(|| clients.look_up(name)).await?;
    if *is_ordered && partitions > 1 {
        return Err(
            Error::config(format!("{} has {partitions} partitions", Quoted(name)))
                .with_help("`config.storage.topic` must have exactly one"),
        );
    }
    let policy = persist(|| cleanup_policy(config, name, clients)).await?;
    if policy.is_some_and(|policy| policy.contains("delete")) {
        return Err(
            Error::config(format!("Kafka deletes the old records of {}", Quoted(name)))
                .with_help("set the topic's `cleanup.policy` to `compact`"),
        );
    }
    persist(|| Log::open(config, name, partitions, clients)).await
}

/// `None` if the broker cannot or may not tell, which Java accepts too.
async fn cleanup_policy(
    config: &DistributedConfig,
    topic: &str,
    clients: &Arc<Clients>,
) -> Result<Option<String>> {
    let admin: AdminClient<Health> = config
        .admin
        .create_with_context(Health::default())
        .map_err(|it| kafka_error(&it))?;
    // Any broker knows; left to itself, librdkafka would wait for the controller.
    let (_, broker) = clients.look_up(topic).await?;
    let options = AdminOptions::new()
        .broker_id(broker)
        .request_timeout(Some(REQUEST_TIMEOUT));
    let resource = ResourceSpecifier::Topic(topic);
    let described = admin.describe_configs([&resource], &options).await;
    match described.map_err(|error| kafka_error(&error)) {
        Err(error) if error.kind() == ErrorKind::Unavailable => {
            Err(error.context(format!("cannot read the settings of {}", Quoted(topic))))
        }
        described => {
            let settings = described.ok().and_then(|mut topics| topics.pop()?.ok());
            Ok(settings.and_then(|settings| settings.get("cleanup.policy")?.value.clone()))
        }
    }
}
