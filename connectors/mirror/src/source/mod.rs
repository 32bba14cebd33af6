//! `MirrorSourceConnector`.

mod acls;
mod offsets;
mod partition;
mod reader;
mod storage;
mod task;
mod topic_settings;
mod topics;

use kconv::{Error, Params, Result, Settings, async_trait};
use kconv_connector::{ConnectorContext, Position, SourceConnector, SourceTask, TaskContext};
use kconv_kafka::settings::Client;
use tokio::sync::Mutex;

use self::acls::Acls;
use self::task::CopyTask;
use self::topic_settings::SettingRules;
use self::topics::Topics;
use crate::clusters::{Clusters, ISOLATION, Layout, written};
use crate::config::settings::{
    EMIT_SYNCS, REFRESH_TOPICS, SYNC_ACLS, SYNC_REPLICAS, SYNC_SETTINGS,
};
use crate::config::{Cluster, Config, Schedule, Share};

const CLUSTERS: &[Cluster] = &[Cluster::Source, Cluster::Target];
const PARTITIONS: Share = Share("task.assigned.partitions");

pub(crate) struct Source {
    config: Config,
    planner: Mutex<Planner>,
}

/// What the instance that plans keeps between its plans.
struct Planner {
    /// `None` until the clusters were checked.
    layout: Option<Layout>,
    topics: Topics,
    rules: SettingRules,
    acls: Acls,
    refresh: Schedule,
    sync_settings: Schedule,
    sync_acls: Schedule,
}

impl Source {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let ((config, filter), rules) =
            Error::both(Config::with_topics(settings), SettingRules::new(settings))?;
        let planner = Planner {
            layout: None,
            topics: Topics::new(&config, filter),
            rules,
            acls: Acls::new(&config.policy),
            refresh: REFRESH_TOPICS.schedule(settings).at_least_once(),
            sync_settings: SYNC_SETTINGS.schedule(settings),
            sync_acls: SYNC_ACLS.schedule(settings),
        };
        Ok(Self {
            config,
            planner: Mutex::new(planner),
        })
    }

    async fn prepare(&self, clusters: &Clusters) -> Result<Layout> {
        let layout = clusters.verify_both().await?;
        if self.config.settings.boolean(&EMIT_SYNCS) {
            let (cluster, topic) = self.config.offset_syncs();
            let creating = clusters.ensure_own_topic(cluster, &topic, &SYNC_REPLICAS);
            creating.await.map_err(task::about_syncs)?;
        }
        Ok(layout)
    }
}

#[async_trait]
impl SourceConnector for Source {
    /// Does whichever of its periodic work is due. Tasks restart only if the partitions differ.
    async fn plan_with(&self, cx: &ConnectorContext, max_tasks: usize) -> Result<Vec<Params>> {
        let config = &self.config;
        if !config.is_enabled() {
            return Ok(Vec::new());
        }
        let (clusters, mut planner) = (Clusters::new(config, cx), self.planner.lock().await);
        let planner = &mut *planner;
        let layout = match planner.layout {
            Some(layout) => layout,
            None => *planner.layout.insert(self.prepare(&clusters).await?),
        };
        let Planner { topics, rules, .. } = planner;
        if planner.refresh.is_due() {
            topics.refresh(&clusters, layout, rules).await?;
            planner.refresh.mark_done();
        }
        // Records are still copied if these two fail, such as for a missing right.
        if planner.sync_settings.take_turn() {
            config.warn(rules.sync(&clusters, topics.copies()).await);
        }
        if planner.sync_acls.take_turn() {
            config.warn(planner.acls.sync(&clusters, topics.copies()).await);
        }
        Ok(PARTITIONS.deal(&topics.partitions(), max_tasks))
    }

    async fn changed(&self) -> Result<()> {
        let planner = self.planner.lock().await;
        let mut schedules = vec![planner.refresh, planner.sync_settings, planner.sync_acls];
        drop(planner);
        schedules.retain(|_| self.config.is_enabled());
        Schedule::until_any_is_due(&schedules).await;
        Ok(())
    }

    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let assigned = PARTITIONS.of_task(&self.config.settings)?;
        Ok(Box::new(
            CopyTask::start(&self.config, &assigned, cx).await?,
        ))
    }

    fn check(&self, _: &ConnectorContext) -> Result<()> {
        Clusters::check(&self.config, CLUSTERS)
    }

    async fn validate(&self, cx: &ConnectorContext) -> Result<()> {
        Clusters::new(&self.config, cx).validate(CLUSTERS).await
    }

    async fn alter_offsets(
        &self,
        _: &ConnectorContext,
        changes: &[(Position, Option<Position>)],
    ) -> Result<()> {
        let problems = changes.iter().filter_map(|(partition, offset)| {
            offsets::check_altered(&self.config.policy, partition, offset.as_ref()?).err()
        });
        Error::all(problems)
    }

    /// An aborted record that was copied would be a committed one on the target.
    fn supports_exactly_once(&self) -> bool {
        let consumer = written(&self.config, Cluster::Source, Client::Consumer);
        let level = consumer.get(ISOLATION).unwrap_or_default();
        !level.trim().eq_ignore_ascii_case("read_uncommitted")
    }
}
