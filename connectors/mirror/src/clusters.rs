//! The connectors' own clients of the two clusters.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, Params, Result, Setting};
use kconv_connector::{ClientRole, ConnectorContext};
use kconv_kafka::settings::{self as client_settings, Client, connection};
use kconv_kafka::{Admin, Consumer, TopicConfig, TopicPartition};

use crate::config::settings::{ADMIN_TIMEOUT, POLICY, SOURCE_SERVERS, TARGET_SERVERS};
use crate::config::{Cluster, Config};

pub(crate) const RESET: &str = "auto.offset.reset";
pub(crate) const ISOLATION: &str = "isolation.level";
/// A user waits for the answer.
const VALIDATION_TIMEOUT: Duration = Duration::from_secs(8);

/// Makes the clients of one connector or task.
#[derive(Clone)]
pub(crate) struct Clusters {
    config: Config,
    cx: ConnectorContext,
}

/// What the ids of the clusters have shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    TwoClusters,
    OneCluster,
}

/// Asks where partitions start and end. It has a connection on which no fetch waits.
#[derive(Clone)]
pub(crate) struct Probe(Arc<Mutex<Consumer>>);

/// What the user has written for one client: `source.consumer.*` over `consumer.*` over
/// `source.cluster.*`, and so on.
pub(crate) fn written(config: &Config, cluster: Cluster, client: Client) -> Params {
    let (all, cluster, role) = (config.settings.params(), cluster.name(), client.name());
    let mut shared = all.under(&format!("{role}."));
    // These have the prefix, and are the worker's or the connector's own.
    shared.retain(|name| {
        !name.starts_with("override.") && !matches!(name, "poll.timeout.ms" | "timeout.ms")
    });
    let base = connection(&all.under(&format!("{cluster}.cluster.")));
    all.under(&format!("{cluster}.{role}."))
        .over(&shared.over(&base))
}

/// Runs calls that block, without holding up the task's commits.
pub(crate) async fn unblocked<T: Send + 'static>(
    calls: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let span = tracing::Span::current();
    let joined = tokio::task::spawn_blocking(move || span.in_scope(calls)).await;
    joined.map_err(|error| Error::io(error.to_string()))?
}

impl Clusters {
    pub(crate) fn new(config: &Config, cx: &ConnectorContext) -> Self {
        Self {
            config: config.clone(),
            cx: cx.clone(),
        }
    }

    /// Checks the settings of the clients of these clusters, and opens no connection.
    pub(crate) fn check(config: &Config, clusters: &[Cluster]) -> Result<()> {
        let mut problems = Vec::new();
        for &cluster in clusters {
            warn_of_unused(config, cluster);
            for client in Client::ALL {
                let params = written(config, cluster, client);
                problems.extend(client_settings::check(&params, client).err());
                problems.extend(check_servers(config, cluster, &params).err());
            }
        }
        Error::all(problems)
    }

    pub(crate) fn params(&self, cluster: Cluster, client: Client) -> Result<Params> {
        let own = written(&self.config, cluster, client);
        let id = format!("{}-{}-{}", self.cx.name(), cluster.name(), client.name());
        let mut params = own.over(&Params::new().with("client.id", id));
        if client == Client::Consumer {
            // Asking for a topic that was just deleted must not bring it back.
            params.insert("allow.auto.create.topics", "false");
        }
        // `check_servers` has seen to it that the worker's credentials go to no other brokers.
        if cluster == Cluster::Target && connection(&own).is_empty() {
            return Ok(params.over(&self.workers_connection()?));
        }
        Ok(params)
    }

    pub(crate) fn admin(&self, cluster: Cluster) -> Result<Admin> {
        Admin::new(&self.params(cluster, Client::Admin)?)
    }

    pub(crate) fn probe(&self, cluster: Cluster) -> Result<Probe> {
        // So that an open transaction does not make a partition look shorter than it is.
        let params = (self.params(cluster, Client::Consumer)?).with(ISOLATION, "read_uncommitted");
        Ok(Probe(Arc::new(Mutex::new(Consumer::new(&params)?))))
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_millis(self.config.settings.size(&ADMIN_TIMEOUT) as u64)
    }

    /// Fails unless the worker's producer writes to the target, whose id it gives.
    pub(crate) async fn verify_target(&self) -> Result<String> {
        self.target_id(self.timeout()).await
    }

    /// Fails also if a copy would be its own source.
    pub(crate) async fn verify_both(&self) -> Result<Layout> {
        self.layout(self.timeout()).await
    }

    /// The same checks, for a user who waits.
    pub(crate) async fn validate(&self, clusters: &[Cluster]) -> Result<()> {
        match clusters.contains(&Cluster::Source) {
            _ if !self.config.is_enabled() => Ok(()),
            true => self.layout(VALIDATION_TIMEOUT).await.map(drop),
            false => self.target_id(VALIDATION_TIMEOUT).await.map(drop),
        }
    }

    /// Those in which the workers that run this connector keep their state on that cluster.
    pub(crate) async fn storage_topics(&self, cluster: Cluster) -> Result<Vec<String>> {
        let admin = self.admin(cluster)?;
        let id = admin.cluster_id(self.timeout()).await?;
        self.cx.storage_topics(&id).await
    }

    /// Creates one of MirrorMaker's own topics, unless it exists.
    pub(crate) async fn ensure_own_topic(
        &self,
        cluster: Cluster,
        topic: &str,
        replicas: &Setting,
    ) -> Result<()> {
        let count = self.config.settings.integer(replicas).unwrap_or(-1);
        let compacted = Params::new().with("cleanup.policy", "compact");
        let shape = TopicConfig::new(1, count as i32).with_settings(compacted);
        let created = self.admin(cluster)?.ensure_topic(topic, &shape).await;
        created.map_err(|error| match error.kind() {
            kconv::ErrorKind::Config => error.with_help(format!(
                "`{}` is {count}, and needs as many brokers",
                replicas.name()
            )),
            _ => error,
        })
    }

    async fn layout(&self, timeout: Duration) -> Result<Layout> {
        let source = self.admin(Cluster::Source)?;
        let source = source.cluster_id(timeout).await;
        let source = source.map_err(|it| it.context("the source cluster"))?;
        if source != self.target_id(timeout).await? {
            return Ok(Layout::TwoClusters);
        }
        if self.config.policy.is_identity {
            let problem = format!(
                "both aliases name the cluster {}, so each topic would be copied into itself",
                Quoted(&source)
            );
            return Err((self.config.settings.invalid(&POLICY, problem))
                .with_help("use the default policy; two clusters must have different ids"));
        }
        Ok(Layout::OneCluster)
    }

    async fn target_id(&self, timeout: Duration) -> Result<String> {
        let target = self.admin(Cluster::Target)?;
        let target = target.cluster_id(timeout).await;
        let target = target.map_err(|it| it.context("the target cluster"))?;
        let workers = Admin::new(&self.workers_connection()?)?;
        if workers.cluster_id(timeout).await? == target {
            return Ok(target);
        }
        let problem = format!(
            "the worker's producer writes to another cluster, at {}, so the records would go there",
            Quoted(workers.bootstrap_servers())
        );
        Err((self.config.settings.invalid(&TARGET_SERVERS, problem)).with_help(
            "run the worker on the target cluster, or set `producer.override.bootstrap.servers`",
        ))
    }

    fn workers_connection(&self) -> Result<Params> {
        Ok(connection(&self.cx.client_settings(ClientRole::Producer)?))
    }
}

/// Only the target may go without brokers, and then has all of the worker's connection.
fn check_servers(config: &Config, cluster: Cluster, params: &Params) -> Result<()> {
    let is_named = |name| params.get(name).is_some_and(|it| !it.trim().is_empty());
    let (setting, problem) = match cluster {
        _ if is_named("bootstrap.servers") || is_named("metadata.broker.list") => return Ok(()),
        Cluster::Source => (SOURCE_SERVERS, "it must be set"),
        Cluster::Target if connection(params).is_empty() => return Ok(()),
        Cluster::Target => (
            TARGET_SERVERS,
            "it must be set, since other settings of that connection are",
        ),
    };
    Err(config.settings.invalid(&setting, problem))
}

/// As in Java, `source.cluster.auto.offset.reset` and its like reach no client.
fn warn_of_unused(config: &Config, cluster: Cluster) {
    let cluster = cluster.name();
    let all = (config.settings.params()).under(&format!("{cluster}.cluster."));
    let used = connection(&all);
    let unused = (all.iter()).filter(|(name, _)| *name != "alias" && used.get(name).is_none());
    for (name, _) in unused {
        let remark = format!(
            "it has no effect; put it under `{cluster}.consumer.`, `{cluster}.producer.` or `{cluster}.admin.`"
        );
        tracing::warn!("{}", all.invalid(name, remark));
    }
}

impl Probe {
    /// The offsets that each of these partitions holds, in their order.
    pub(crate) async fn ranges(&self, partitions: Vec<TopicPartition>) -> Result<Vec<Range<i64>>> {
        self.ask(move |consumer| consumer.offset_ranges(&partitions))
            .await
    }

    /// Where `auto.offset.reset` says to start in each of these partitions, in their order.
    pub(crate) async fn starts(&self, partitions: Vec<TopicPartition>) -> Result<Vec<i64>> {
        self.ask(move |consumer| consumer.reset_offsets(&partitions))
            .await
    }

    async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Consumer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        /// More than an outage reports between two questions.
        const POLLS: usize = 100;
        let consumer = Arc::clone(&self.0);
        unblocked(move || {
            let consumer = consumer.lock().unwrap_or_else(PoisonError::into_inner);
            // Each takes one report of a lost connection, and those would pile up.
            (0..POLLS).try_for_each(|_| consumer.poll(1, Duration::ZERO).map(drop))?;
            question(&consumer)
        })
        .await
    }
}
