//! The task that translates groups' offsets, and commits them on the target.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use kconv::{Error, ErrorKind, Result, async_trait};
use kconv_connector::{ConnectorContext, Position, SourceBatch, SourceRecord, SourceTask};
use kconv_kafka::{CommittedOffset, CommittedOffsets, TopicPartition};

use super::follower::Follower;
use super::{CopiedTopics, rules};
use crate::clusters::Clusters;
use crate::config::settings::{EMIT_CHECKPOINTS, SYNC_GROUPS};
use crate::config::{Cluster, Schedule};
use crate::records::{Checkpoint, OffsetSync};
use crate::translation::Translator;

/// They take 24 bytes each.
const MOST_RUNS: usize = 1_000_000;

pub(super) struct CheckpointTask {
    flow: CopiedTopics,
    clusters: Clusters,
    groups: BTreeMap<String, Group>,
    syncs: Follower,
    translator: Translator<TopicPartition>,
    emit: Schedule,
    sync_groups: Schedule,
}

#[derive(Default)]
struct Group {
    /// The latest of each partition on the target.
    checkpoints: BTreeMap<TopicPartition, Checkpoint>,
    /// Whether they were compared with the group's offsets. One from the topic may be of a topic
    /// that is gone, or ahead of a group that has moved back.
    is_current: bool,
}

/// What a partition holds on each cluster.
struct Held {
    source: Range<i64>,
    target: Range<i64>,
}

impl CheckpointTask {
    pub(super) async fn start(
        flow: CopiedTopics,
        groups: Vec<String>,
        cx: &ConnectorContext,
    ) -> Result<Self> {
        let (config, clusters) = (&flow.config, Clusters::new(&flow.config, cx));
        let (cluster, topic) = config.offset_syncs();
        let mut task = Self {
            syncs: Follower::open(&clusters, cluster, topic).await?,
            groups: groups
                .into_iter()
                .map(|it| (it, Group::default()))
                .collect(),
            translator: Translator::new(MOST_RUNS),
            emit: EMIT_CHECKPOINTS.schedule(&config.settings),
            sync_groups: SYNC_GROUPS.schedule(&config.settings),
            clusters,
            flow,
        };
        match task.read_checkpoints().await {
            // Without them a checkpoint may only be lower than the one before it.
            Err(error) if error.kind() == ErrorKind::Denied => task.flow.config.warn(Err(error)),
            read => read?,
        }
        Ok(task)
    }

    async fn read_checkpoints(&mut self) -> Result<()> {
        let topic = self.flow.config.policy.checkpoints_topic();
        let mut follower = Follower::open(&self.clusters, Cluster::Target, topic).await?;
        while !follower.has_caught_up() {
            let reading = follower.read(|message| {
                let checkpoint = Checkpoint::decode(message)?;
                if let Some(group) = self.groups.get_mut(&checkpoint.group) {
                    (group.checkpoints).insert(checkpoint.partition.clone(), checkpoint);
                }
                Ok(())
            });
            reading.await?;
        }
        Ok(())
    }

    async fn emit_checkpoints(&mut self, batch: &mut SourceBatch) -> Result<()> {
        let source = self.clusters.admin(Cluster::Source)?;
        let names = self.groups.keys().cloned().collect();
        let offsets = self.flow.offsets(&source, names).await?;
        let offsets = self.without_failures(offsets);
        let all = offsets.values().flatten();
        let untranslated =
            all.filter(|(it, at)| self.translator.translate(it, at.offset).is_none());
        let untranslated = untranslated.map(|(it, _)| it.clone()).collect();
        // A partition without a leader must not hold up the checkpoints of the others.
        let held = self.look_at(untranslated).await.unwrap_or_else(|error| {
            self.flow.config.warn(Err(error));
            BTreeMap::new()
        });
        for (name, offsets) in offsets {
            self.emit_for_group(name, offsets, &held, batch)?;
        }
        Ok(())
    }

    fn emit_for_group(
        &mut self,
        name: String,
        offsets: CommittedOffsets,
        held: &BTreeMap<TopicPartition, Held>,
        batch: &mut SourceBatch,
    ) -> Result<()> {
        let policy = &self.flow.config.policy;
        let mut earlier = self.groups.remove(&name).unwrap_or_default().checkpoints;
        let mut checkpoints = BTreeMap::new();
        for (partition, committed) in offsets {
            let (remote, upstream) = ((policy.remote(&partition.0), partition.1), committed.offset);
            let mut latest = earlier.remove(&remote);
            let downstream = match self.translator.translate(&partition, upstream) {
                Some(translation) => rules::translated(latest.as_ref(), upstream, translation),
                None => held.get(&partition).and_then(|held| {
                    rules::untranslated(latest.as_ref(), upstream, &held.source, &held.target)
                }),
            };
            if let Some(downstream) = downstream {
                let checkpoint = latest.insert(Checkpoint {
                    group: name.clone(),
                    partition: remote.clone(),
                    upstream,
                    downstream,
                    metadata: committed.metadata,
                });
                push(checkpoint, &policy.checkpoints_topic(), batch)?;
            }
            checkpoints.extend(latest.map(|it| (remote, it)));
        }
        let is_current = true;
        let group = Group {
            checkpoints,
            is_current,
        };
        self.groups.insert(name, group);
        Ok(())
    }

    /// It leaves out the partitions that have no copy.
    async fn look_at(
        &mut self,
        partitions: BTreeSet<TopicPartition>,
    ) -> Result<BTreeMap<TopicPartition, Held>> {
        if partitions.is_empty() {
            return Ok(BTreeMap::new());
        }
        let (clusters, policy) = (&self.clusters, &self.flow.config.policy);
        let counts = clusters.admin(Cluster::Target)?.topics().await?;
        let (remotes, sources): (Vec<_>, Vec<_>) = (partitions.into_iter())
            .map(|it| ((policy.remote(&it.0), it.1), it))
            .filter(|((topic, partition), _)| counts.get(topic) > Some(partition))
            .unzip();
        // In this order, or a record could be written and copied between the two looks.
        let on_target = clusters.probe(Cluster::Target)?.ranges(remotes).await?;
        let on_source = clusters.probe(Cluster::Source)?;
        let on_source = on_source.ranges(sources.clone()).await?;
        let held =
            (on_source.into_iter().zip(on_target)).map(|(source, target)| Held { source, target });
        Ok(sources.into_iter().zip(held).collect())
    }

    /// Kafka refuses the commit for a group that has members, which is all the check that is needed.
    async fn commit_on_target(&mut self) -> Result<()> {
        let target = self.clusters.admin(Cluster::Target)?;
        let current = self.groups.iter().filter(|(_, it)| it.is_current);
        let names = current.map(|(name, _)| name.clone()).collect();
        let existing = target.committed_offsets(names).await?;
        let mut commits = self.without_failures(existing);
        for (name, offsets) in &mut commits {
            *offsets = self.groups[name].offsets_beyond(offsets);
        }
        commits.retain(|_, offsets| !offsets.is_empty());
        if commits.is_empty() {
            return Ok(());
        }
        let outcomes = target.commit_offsets(commits).await?;
        Error::all(outcomes.into_values().filter_map(Result::err))
    }

    /// A group that fails is tried again at the next interval, and holds up no other.
    fn without_failures<T>(&self, groups: BTreeMap<String, Result<T>>) -> BTreeMap<String, T> {
        let warn = |error| self.flow.config.warn(Err(error));
        let groups = groups.into_iter();
        groups
            .filter_map(|(name, it)| Some((name, it.map_err(warn).ok()?)))
            .collect()
    }
}

#[async_trait]
impl SourceTask for CheckpointTask {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        Ok(Vec::new())
    }

    async fn poll_into(&mut self, batch: &mut SourceBatch) -> Result<()> {
        let reading = self.syncs.read(|message| {
            let OffsetSync { partition, run } = OffsetSync::decode(message)?;
            self.translator.add(partition, run);
            Ok(())
        });
        reading.await?;
        // A later sync may discard the earlier ones.
        if !self.syncs.has_caught_up() {
            return Ok(());
        }
        if self.emit.take_turn() {
            match self.emit_checkpoints(batch).await {
                // The last checkpoints must still reach the groups when the source is lost.
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    self.flow.config.warn(Err(error));
                }
                emitted => emitted?,
            }
        }
        if self.sync_groups.take_turn() {
            let committed = self.commit_on_target().await;
            self.flow.config.warn(committed);
        }
        Ok(())
    }
}

impl Group {
    /// A group that has read on the target keeps its place there.
    fn offsets_beyond(&self, on_target: &CommittedOffsets) -> CommittedOffsets {
        let beyond = self.checkpoints.iter().filter(|(partition, checkpoint)| {
            (on_target.get(*partition)).is_none_or(|it| it.offset < checkpoint.downstream)
        });
        beyond
            .map(|(it, at)| {
                (
                    it.clone(),
                    CommittedOffset::new(at.downstream, &at.metadata),
                )
            })
            .collect()
    }
}

fn push(checkpoint: &Checkpoint, topic: &str, batch: &mut SourceBatch) -> Result<()> {
    let (remote, partition) = &checkpoint.partition;
    let key = Position::new()
        .with_text("group", &checkpoint.group)
        .with_integer("partition", (*partition).into())
        .with_text("topic", remote);
    // Java stores this offset, and nothing reads it.
    let offset = Position::new().with_integer("offset", 0);
    batch.push_message(&checkpoint.encode(topic)?, &key, offset);
    Ok(())
}
