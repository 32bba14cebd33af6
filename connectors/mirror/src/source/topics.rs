//! Choosing the topics to copy, and making their copies.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use kconv_kafka::{Admin, TopicConfig};
use tokio::time::{Instant, sleep};

use super::storage::StorageTopics;
use super::topic_settings::SettingRules;
use crate::clusters::{Clusters, Layout};
use crate::config::settings::{COPY_HEARTBEATS, REPLICAS};
use crate::config::{Cluster, Config, Filter};

const LOOK_INTERVAL: Duration = Duration::from_millis(200);

/// A topic on the source, and its copy.
pub(super) struct TopicCopy {
    pub(super) source: String,
    pub(super) remote: String,
    partitions: i32,
}

pub(super) struct Topics {
    config: Config,
    filter: Filter,
    /// Sorted by their sources' names. The target has each with all its partitions.
    copies: Vec<TopicCopy>,
    /// Those that the log has told of.
    held_back: BTreeSet<String>,
    /// `None` until the first refresh.
    storage: Option<StorageTopics>,
}

impl Topics {
    pub(super) fn new(config: &Config, filter: Filter) -> Self {
        Self {
            config: config.clone(),
            filter,
            copies: Vec::new(),
            held_back: BTreeSet::new(),
            storage: None,
        }
    }

    pub(super) fn copies(&self) -> &[TopicCopy] {
        &self.copies
    }

    /// Such as `orders-0`.
    pub(super) fn partitions(&self) -> Vec<String> {
        let copies = self.copies.iter();
        copies
            .flat_map(|it| (0..it.partitions).map(move |n| format!("{}-{n}", it.source)))
            .collect()
    }

    /// Lists the source's topics, and gives the target what it lacks of them. If a task wrote
    /// first, the broker might create its topic with one partition and no settings.
    pub(super) async fn refresh(
        &mut self,
        clusters: &Clusters,
        layout: Layout,
        rules: &SettingRules,
    ) -> Result<()> {
        let source = clusters.admin(Cluster::Source)?;
        let target = clusters.admin(Cluster::Target)?;
        if self.storage.is_none() {
            self.storage = Some(StorageTopics::find(clusters).await?);
        }
        let copies = self.choose(source.topics().await?, layout)?;
        let existing = target.topics().await?;
        let (short, missing): (Vec<_>, Vec<_>) = (copies.iter())
            .filter(|it| !it.is_whole_in(&existing))
            .partition(|it| existing.contains_key(&it.remote));
        if !missing.is_empty() {
            self.create(&source, &target, rules, &missing).await?;
        }
        for copy in &short {
            (target.ensure_partitions(&copy.remote, copy.partitions)).await?;
        }
        wait_for(&target, &[short, missing].concat(), clusters.timeout()).await?;
        self.copies = copies;
        Ok(())
    }

    fn choose(&mut self, topics: BTreeMap<String, i32>, layout: Layout) -> Result<Vec<TopicCopy>> {
        let Config { settings, policy } = &self.config;
        let (mut copies, mut held_back) = (Vec::new(), BTreeSet::new());
        for (topic, partitions) in topics {
            let is_listed = self.filter.accepts(&topic)?;
            let is_heartbeats = settings.boolean(&COPY_HEARTBEATS) && policy.is_heartbeats(&topic);
            let rule = match layout {
                Layout::TwoClusters => policy.holds_back(&topic),
                Layout::OneCluster => policy.holds_back_on_one_cluster(&topic),
            };
            match rule.or_else(|| self.storage.as_ref()?.holds_back(policy, &topic)) {
                // A topic that is being created has no partitions yet.
                None if (is_listed || is_heartbeats) && partitions > 0 => copies.push(TopicCopy {
                    remote: policy.remote(&topic),
                    source: topic,
                    partitions,
                }),
                Some(rule) if is_listed => {
                    if !self.held_back.contains(&topic) {
                        tracing::info!("{policy}: {} is not copied: {rule}", Quoted(&topic));
                    }
                    held_back.insert(topic);
                }
                _ => {}
            }
        }
        self.held_back = held_back;
        Ok(copies)
    }

    async fn create(
        &self,
        source: &Admin,
        target: &Admin,
        rules: &SettingRules,
        missing: &[&TopicCopy],
    ) -> Result<()> {
        let replicas = self.config.settings.integer(&REPLICAS).unwrap_or(-1) as i32;
        let names = Vec::from_iter(missing.iter().map(|it| it.source.as_str()));
        let (mut described, mut new) = (source.settings_of_topics(&names).await?, BTreeMap::new());
        for copy in missing {
            // Without its settings, the copy of a compacted topic would delete old records.
            let settings = match described.remove(&copy.source) {
                Some(settings) => settings,
                None => source.topic_settings(&copy.source).await?,
            };
            let shape = TopicConfig::new(copy.partitions, replicas);
            new.insert(
                copy.remote.clone(),
                shape.with_settings(rules.of_new_copy(&settings)?),
            );
        }
        target.create_topics(&new).await.map_err(|error| {
            match error.kind() == ErrorKind::Config && error.help().is_none() {
                true => error.with_help(
                    "put a setting that the target does not take into `config.properties.exclude`, \
                     or the topic into `topics.exclude`",
                ),
                false => error,
            }
        })?;
        for topic in new.keys() {
            tracing::info!("{}: {} was created", self.config.policy, Quoted(topic));
        }
        Ok(())
    }
}

impl TopicCopy {
    fn is_whole_in(&self, topics: &BTreeMap<String, i32>) -> bool {
        topics.get(&self.remote) >= Some(&self.partitions)
    }
}

/// Brokers hear of a new partition a moment after the controller has confirmed it, and until then
/// a producer fails on it.
async fn wait_for(target: &Admin, copies: &[&TopicCopy], timeout: Duration) -> Result<()> {
    let (started, mut awaited) = (Instant::now(), copies.to_vec());
    while let Some(first) = awaited.first() {
        if started.elapsed() > timeout {
            let topic = Quoted(&first.remote);
            let problem = format!("the target does not show all partitions of {topic} yet");
            return Err(Error::unavailable(problem));
        }
        sleep(LOOK_INTERVAL).await;
        let existing = target.topics().await?;
        awaited.retain(|it| !it.is_whole_in(&existing));
    }
    Ok(())
}
