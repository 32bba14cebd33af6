//! The task that copies records, and writes offset syncs for them.

use std::time::Duration;

use kconv::{Error, ErrorKind, Result, async_trait};
use kconv_connector::{
    Delivery, Position, SourceBatch, SourceOffsets, SourceRecord, SourceTask, TaskContext,
};
use kconv_kafka::settings::Client;
use kconv_kafka::{Producer, SendRules, TopicPartition};
use tokio::time::{sleep, timeout};

use super::offsets::{last_copied, partition_of};
use super::partition::{Lag, Partitions};
use super::reader::Reader;
use crate::clusters::{Clusters, Probe};
use crate::config::settings::{EMIT_SYNCS, MAX_LAG};
use crate::config::{Cluster, Config, Schedule};
use crate::records::OffsetSync;
use crate::translation::PendingSyncs;

/// A sync waits for the commit of its record's offset, and the worker's own interval is a minute.
const COMMIT_INTERVAL: Duration = Duration::from_secs(5);
/// A partition with so many runs has its commit at once, long before any run must be dropped.
const MANY_RUNS: usize = PendingSyncs::MOST_RUNS / 10;
const LAG_INTERVAL: Duration = Duration::from_secs(5);
/// Syncs that are lost at a stop only make a translation less exact.
const LAST_FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct CopyTask {
    cx: TaskContext,
    partitions: Partitions,
    reader: Reader,
    /// `None` under `emit.offset-syncs.enabled=false`.
    syncs: Option<SyncWriter>,
    commits: Schedule,
    /// Whether records were delivered since a commit was last asked for.
    has_deliveries: bool,
}

struct SyncWriter {
    producer: Producer,
    topic: String,
    max_lag: i64,
}

impl CopyTask {
    pub(super) async fn start(
        config: &Config,
        assigned: &[String],
        cx: &TaskContext,
    ) -> Result<Self> {
        let clusters = Clusters::new(config, cx.connector_context());
        let mut partitions = Partitions::new(assigned, &config.policy, cx)?;
        let probe = clusters.probe(Cluster::Source)?;
        let mut reader = Reader::new(&config.policy, &clusters, probe.clone())?;
        reader.open(&mut partitions).await?;
        let emits_syncs = config.settings.boolean(&EMIT_SYNCS);
        let syncs = emits_syncs.then(|| SyncWriter::new(config, &clusters));
        let syncs = syncs.transpose()?;
        let lags = (partitions.0.iter()).map(|it| (it.name.clone(), it.lag.clone()));
        let (names, lags) = lags.unzip();
        cx.spawn(watch_lag(probe, names, lags));
        Ok(Self {
            cx: cx.clone(),
            partitions,
            reader,
            syncs,
            commits: Schedule::every(COMMIT_INTERVAL),
            has_deliveries: false,
        })
    }
}

#[async_trait]
impl SourceTask for CopyTask {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        Ok(Vec::new())
    }

    async fn poll_into(&mut self, batch: &mut SourceBatch) -> Result<()> {
        if let Some(syncs) = &self.syncs {
            syncs.producer.check().map_err(about_syncs)?;
            if self.has_deliveries && self.commits.take_turn() {
                self.has_deliveries = false;
                self.cx.request_commit();
            }
        }
        self.reader.read(&mut self.partitions, batch).await
    }

    fn wants_deliveries(&self) -> bool {
        true
    }

    async fn delivered(&mut self, deliveries: &[Delivery]) -> Result<()> {
        self.has_deliveries = true;
        for run in deliveries.chunk_by(|one, next| key_of(one) == key_of(next)) {
            let name = key_of(&run[0]).and_then(partition_of);
            let Some(partition) = name.and_then(|it| self.partitions.find(it)) else {
                continue;
            };
            if let Some(last) = run.last().and_then(upstream_of) {
                partition.note_copied(last);
            }
            // An offset in a topic or a partition that a transform has chosen says nothing of the copy.
            let copy = (partition.remote.as_str(), partition.name.1);
            let is_synced =
                |it: &&Delivery| self.syncs.is_some() && (&*it.topic, it.partition) == copy;
            let copies = run.iter().filter(is_synced);
            for (upstream, downstream) in copies.filter_map(|it| upstream_of(it).zip(it.offset)) {
                partition.syncs.record(upstream, downstream);
            }
            if partition.syncs.runs() > MANY_RUNS {
                self.cx.request_commit();
            }
        }
        Ok(())
    }

    /// Syncs are written only here, so that none tells of a record whose transaction is aborted.
    async fn committed(&mut self, offsets: &SourceOffsets) -> Result<()> {
        for (key, offset) in offsets {
            let partition = partition_of(key).and_then(|it| self.partitions.find(it));
            let Some((partition, offset)) = partition.zip(last_copied(offset)) else {
                continue;
            };
            // A record that a transform has dropped has no delivery.
            partition.note_copied(offset);
            let Some(writer) = &self.syncs else { continue };
            for run in partition.syncs.take(offset, writer.max_lag) {
                let partition = partition.name.clone();
                let message = OffsetSync { partition, run }.encode(&writer.topic)?;
                (writer.producer.send(&message, ()).await).map_err(about_syncs)?;
            }
        }
        Ok(())
    }

    async fn stop(&mut self) -> Result<()> {
        let Some(syncs) = &self.syncs else {
            return Ok(());
        };
        let flushed = timeout(LAST_FLUSH_TIMEOUT, syncs.producer.flush()).await;
        flushed.unwrap_or(Ok(())).map_err(about_syncs)
    }
}

impl SyncWriter {
    fn new(config: &Config, clusters: &Clusters) -> Result<Self> {
        let (cluster, topic) = config.offset_syncs();
        let params = clusters.params(cluster, Client::Producer)?;
        Ok(Self {
            producer: Producer::new(&params, SendRules::default())?,
            topic,
            max_lag: config.settings.integer(&MAX_LAG).unwrap_or(0),
        })
    }
}

pub(super) fn about_syncs(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Denied => error.with_help(
            "allow that for the offset syncs, or keep them on the other cluster with \
             `offset-syncs.topic.location`",
        ),
        _ => error,
    }
}

fn key_of(delivery: &Delivery) -> Option<&Position> {
    delivery.source.as_ref().map(|(key, _)| key)
}

fn upstream_of(delivery: &Delivery) -> Option<i64> {
    last_copied(&delivery.source.as_ref()?.1)
}

/// Beside the task, since the lag matters most while that is paused or waits for the target.
async fn watch_lag(probe: Probe, names: Vec<TopicPartition>, lags: Vec<Lag>) -> Result<()> {
    loop {
        // The task's consumer reports an outage of the source, and the last lag then stands.
        let ranges = probe.ranges(names.clone()).await.unwrap_or_default();
        (lags.iter().zip(ranges)).for_each(|(lag, held)| lag.update(held.end));
        sleep(LAG_INTERVAL).await;
    }
}
