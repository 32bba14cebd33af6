//! Reading and changing the settings of topics.

use std::collections::BTreeMap;

use kconv::text::{Printable, Quoted};
use kconv::{Error, Params, Result};
use rdkafka::admin::{
    AdminClient, ConfigEntry, ConfigSource, OwnedResourceSpecifier, ResourceSpecifier,
};
use rdkafka::error::{KafkaError, KafkaResult};

use super::{AT_ONCE, Admin, admin_error, ask_each, options};
use crate::errors::{Health, kafka_error};
use crate::native::admin as native;

/// New values for some of a topic's settings. `None` removes the topic's own value.
pub type SettingChanges = BTreeMap<String, Option<String>>;

/// The settings of a topic that exists.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TopicSettings {
    /// All that are in effect, but for the sensitive ones.
    pub effective: Params,
    /// Those of them that are set on the topic itself.
    pub own: Params,
    /// Those of them that are set nowhere, and so have Kafka's default.
    pub defaults: Params,
    /// Those of them that are read-only, or come from the broker's file.
    pub fixed: Params,
}

impl Admin {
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
        let partitions = metadata.topics().iter().flat_map(|it| it.partitions());
        let leader = partitions.map(|it| it.leader()).find(|id| *id >= 0);
        let mut described = describe(&admin, leader, &[topic]).await.map_err(failed)?;
        described.remove(topic).ok_or_else(|| {
            about(Error::denied("the broker gives none"))
                .with_help("allow `DescribeConfigs` on the topic")
        })
    }

    /// The settings of many topics. One that does not exist or may not be described is left out,
    /// and [`topic_settings`](Self::topic_settings) says why.
    pub async fn settings_of_topics(
        &self,
        topics: &[&str],
    ) -> Result<BTreeMap<String, TopicSettings>> {
        let failed = |error| kafka_error(&error).context("cannot read the settings of topics");
        let (admin, metadata) = self.connect(None, failed).await?;
        let broker = metadata.brokers().first().map(|it| it.id());
        describe(&admin, broker, topics).await.map_err(failed)
    }

    /// Changes some settings of each topic, and leaves its others as they are. A topic that is
    /// refused holds up no other, and the error has a problem for each.
    pub async fn alter_topic_settings(
        &self,
        topics: BTreeMap<String, SettingChanges>,
    ) -> Result<()> {
        let altering = self.with_client(move |client| {
            let answers = ask_each(&topics, |(topic, changes)| {
                native::alter_settings(client, topic, changes)
            });
            Error::all(topics.keys().zip(answers).filter_map(|(topic, answer)| {
                let error = match answer.transpose()? {
                    Ok((code, reason)) => {
                        Error::new(admin_error(code).kind(), Printable(&reason).to_string())
                    }
                    Err(code) => admin_error(code),
                };
                Some(error.context(format!("cannot change the settings of {}", Quoted(topic))))
            }))
        });
        altering.await?
    }
}

/// Any broker knows; left to itself, librdkafka would wait for the controller.
async fn describe(
    admin: &AdminClient<Health>,
    broker: Option<i32>,
    topics: &[&str],
) -> KafkaResult<BTreeMap<String, TopicSettings>> {
    let mut all = BTreeMap::new();
    for chunk in topics.chunks(AT_ONCE) {
        let asked = Vec::from_iter(chunk.iter().map(|it| ResourceSpecifier::Topic(it)));
        let described = admin.describe_configs(&asked, &options().broker_id(broker));
        for resource in described.await?.into_iter().flatten() {
            // `rdkafka` drops the broker's error for one resource, and gives it with no settings.
            if let OwnedResourceSpecifier::Topic(topic) = resource.specifier
                && !resource.entries.is_empty()
            {
                all.insert(topic, sort(resource.entries));
            }
        }
    }
    Ok(all)
}

fn sort(entries: Vec<ConfigEntry>) -> TopicSettings {
    let mut settings = TopicSettings::default();
    for entry in entries {
        let Some(value) = entry.value else { continue };
        match entry.source {
            ConfigSource::DynamicTopic => settings.own.insert(&entry.name, &value),
            ConfigSource::Default => settings.defaults.insert(&entry.name, &value),
            _ => {}
        }
        if entry.is_read_only || entry.source == ConfigSource::StaticBroker {
            settings.fixed.insert(&entry.name, &value);
        }
        settings.effective.insert(entry.name, value);
    }
    settings
}
