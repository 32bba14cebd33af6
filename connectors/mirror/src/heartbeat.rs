//! `MirrorHeartbeatConnector`.

use kconv::{Params, Result, Settings, async_trait};
use kconv_connector::{
    ConnectorContext, Position, SourceBatch, SourceConnector, SourceRecord, SourceTask, TaskContext,
};

use crate::clusters::Clusters;
use crate::config::settings::{EMIT_HEARTBEATS, HEARTBEAT_REPLICAS};
use crate::config::{Cluster, Config, HEARTBEATS_TOPIC, Policy, Schedule};
use crate::records;

const CLUSTERS: &[Cluster] = &[Cluster::Target];

pub(crate) struct Heartbeats {
    config: Config,
}

struct HeartbeatTask {
    policy: Policy,
    schedule: Schedule,
}

impl Heartbeats {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        Config::new(settings).map(|config| Self { config })
    }
}

#[async_trait]
impl SourceConnector for Heartbeats {
    async fn plan_with(&self, cx: &ConnectorContext, _: usize) -> Result<Vec<Params>> {
        let config = &self.config;
        if !config.is_enabled() || EMIT_HEARTBEATS.interval(&config.settings).is_none() {
            return Ok(Vec::new());
        }
        let clusters = Clusters::new(config, cx);
        clusters.verify_target().await?;
        clusters
            .ensure_own_topic(Cluster::Target, HEARTBEATS_TOPIC, &HEARTBEAT_REPLICAS)
            .await?;
        Ok(vec![Params::new()])
    }

    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SourceTask>> {
        Ok(Box::new(HeartbeatTask {
            policy: self.config.policy.clone(),
            schedule: EMIT_HEARTBEATS.schedule(&self.config.settings),
        }))
    }

    fn check(&self, _: &ConnectorContext) -> Result<()> {
        Clusters::check(&self.config, CLUSTERS)
    }

    async fn validate(&self, cx: &ConnectorContext) -> Result<()> {
        Clusters::new(&self.config, cx).validate(CLUSTERS).await
    }
}

#[async_trait]
impl SourceTask for HeartbeatTask {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        Ok(Vec::new())
    }

    async fn poll_into(&mut self, batch: &mut SourceBatch) -> Result<()> {
        Schedule::until_any_is_due(&[self.schedule]).await;
        self.schedule.mark_done();
        let Policy { source, target, .. } = &self.policy;
        let message = records::heartbeat(HEARTBEATS_TOPIC, source, target, records::now())?;
        let partition = Position::new()
            .with_text("sourceClusterAlias", source)
            .with_text("targetClusterAlias", target);
        // Java stores this offset, and nothing reads it.
        let offset = Position::new().with_integer("offset", 0);
        batch.push_message(&message, &partition, offset);
        Ok(())
    }
}
