//! `MirrorCheckpointConnector`.

mod follower;
mod rules;
mod task;

use std::collections::BTreeMap;

use kconv::{Error, ErrorKind, Params, Result, Settings, async_trait};
use kconv_connector::{ConnectorContext, SourceConnector, SourceTask, TaskContext};
use kconv_kafka::{Admin, CommittedOffsets};
use tokio::sync::Mutex;

use self::task::CheckpointTask;
use crate::clusters::Clusters;
use crate::config::settings::{
    CHECKPOINT_REPLICAS, EMIT_CHECKPOINTS, EMIT_SYNCS, EXCLUDED_GROUPS, GROUPS, REFRESH_GROUPS,
};
use crate::config::{Cluster, Config, Filter, Schedule, Share};

const CLUSTERS: &[Cluster] = &[Cluster::Source, Cluster::Target];
const ASSIGNED_GROUPS: Share = Share("task.assigned.groups");

pub(crate) struct Checkpoints {
    flow: CopiedTopics,
    groups: Filter,
    refresh: Mutex<Schedule>,
}

/// The topics in which the groups' offsets count.
#[derive(Clone)]
struct CopiedTopics {
    config: Config,
    filter: Filter,
}

impl Checkpoints {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let groups = Filter::new(settings, &GROUPS, &EXCLUDED_GROUPS);
        let ((config, filter), groups) = Error::both(Config::with_topics(settings), groups)?;
        Ok(Self {
            flow: CopiedTopics { config, filter },
            groups,
            refresh: Mutex::new(REFRESH_GROUPS.schedule(settings)),
        })
    }

    fn has_tasks(&self) -> bool {
        let config = &self.flow.config;
        config.is_enabled() && EMIT_CHECKPOINTS.interval(&config.settings).is_some()
    }

    /// Those that have an offset in a copied topic, sorted.
    async fn find_groups(&self, source: &Admin) -> Result<Vec<String>> {
        let mut accepted = Vec::new();
        for group in source.groups().await? {
            if self.groups.accepts(&group)? {
                accepted.push(group);
            }
        }
        let mut groups = Vec::new();
        for (group, offsets) in self.flow.offsets(source, accepted).await? {
            match offsets {
                Ok(offsets) if offsets.is_empty() => {}
                Ok(_) => groups.push(group),
                // A plan without the group would stand until the next refresh.
                Err(error) if error.kind() == ErrorKind::Unavailable => return Err(error),
                Err(error) => self.flow.config.warn(Err(error)),
            }
        }
        Ok(groups)
    }
}

impl CopiedTopics {
    /// Each group's offsets in these topics, or why it has failed alone.
    async fn offsets(
        &self,
        source: &Admin,
        groups: Vec<String>,
    ) -> Result<BTreeMap<String, Result<CommittedOffsets>>> {
        let mut groups = source.committed_offsets(groups).await?;
        for offsets in groups.values_mut().flatten() {
            for (partition, offset) in std::mem::take(offsets) {
                let topic = &partition.0;
                if self.filter.accepts(topic)? && self.config.policy.holds_back(topic).is_none() {
                    offsets.insert(partition, offset);
                }
            }
        }
        Ok(groups)
    }
}

#[async_trait]
impl SourceConnector for Checkpoints {
    async fn plan_with(&self, cx: &ConnectorContext, max_tasks: usize) -> Result<Vec<Params>> {
        if !self.has_tasks() {
            return Ok(Vec::new());
        }
        let config = &self.flow.config;
        let (clusters, topic) = (Clusters::new(config, cx), config.policy.checkpoints_topic());
        clusters.verify_both().await?;
        clusters
            .ensure_own_topic(Cluster::Target, &topic, &CHECKPOINT_REPLICAS)
            .await?;
        let groups = self.find_groups(&clusters.admin(Cluster::Source)?).await?;
        self.refresh.lock().await.mark_done();
        Ok(ASSIGNED_GROUPS.deal(&groups, max_tasks))
    }

    async fn changed(&self) -> Result<()> {
        let refresh = Some(*self.refresh.lock().await).filter(|_| self.has_tasks());
        Schedule::until_any_is_due(refresh.as_slice()).await;
        Ok(())
    }

    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let groups = ASSIGNED_GROUPS.of_task(&self.flow.config.settings)?;
        let task = CheckpointTask::start(self.flow.clone(), groups, cx.connector_context());
        Ok(Box::new(task.await?))
    }

    fn check(&self, _: &ConnectorContext) -> Result<()> {
        let settings = &self.flow.config.settings;
        let lacks_syncs = (self.has_tasks() && !settings.boolean(&EMIT_SYNCS)).then(|| {
            (settings.invalid(&EMIT_SYNCS, "checkpoints are made from offset syncs"))
                .with_help("leave it unset, or also set `emit.checkpoints.enabled=false`")
        });
        let clients = Clusters::check(&self.flow.config, CLUSTERS).err();
        Error::all(lacks_syncs.into_iter().chain(clients))
    }

    async fn validate(&self, cx: &ConnectorContext) -> Result<()> {
        let clusters = Clusters::new(&self.flow.config, cx);
        clusters.validate(CLUSTERS).await
    }
}
