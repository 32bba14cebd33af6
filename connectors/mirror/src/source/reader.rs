//! Reading a task's partitions, so that no record is passed over unnoticed.

use std::collections::BTreeMap;
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Params, Result};
use kconv_connector::SourceBatch;
use kconv_kafka::settings::Client;
use kconv_kafka::{Admin, Consumer, Positions, TopicPartition};
use tokio::time::{Instant, timeout};

use super::offsets::{self, Loss, Place};
use super::partition::{Partition, Partitions};
use crate::clusters::{Clusters, Probe, RESET, unblocked};
use crate::config::{Cluster, Policy, Schedule};

const MARKER_INTERVAL: Duration = Duration::from_secs(1);
/// The task hears of deliveries and commits only between its polls.
const POLL_WAIT: Duration = Duration::from_millis(100);
/// Between looks for a topic that is gone.
const MISSING_INTERVAL: Duration = Duration::from_secs(10);
const HOW_TO_GO_ON: &str = "to go on with the records that are left, set \
    `source.consumer.auto.offset.reset=earliest`, or alter the connector's offsets";

pub(super) struct Reader {
    policy: Policy,
    admin: Admin,
    /// It has the user's `auto.offset.reset`.
    probe: Probe,
    /// Without `auto.offset.reset`, so that the consumer fails at a loss and this can count it.
    consumer_params: Params,
    /// Whether the user has said where to go on after a loss.
    may_reset: bool,
    /// `None` until it is opened, and after a failure.
    consumer: Option<Consumer>,
    /// The consumer's, until a look at the source has explained it or not.
    failure: Option<Error>,
    /// Set while a partition is missing.
    reopen_at: Option<Instant>,
    markers: Schedule,
}

/// What a look at the source says about one partition that exists.
struct Finding<'a> {
    partition: &'a mut Partition,
    topic_id: Option<String>,
    loss: Option<Loss>,
}

impl Reader {
    pub(super) fn new(policy: &Policy, clusters: &Clusters, probe: Probe) -> Result<Self> {
        let mut consumer_params = clusters.params(Cluster::Source, Client::Consumer)?;
        let reset = consumer_params.get(RESET).unwrap_or_default();
        let may_reset = !["", "none", "error"].contains(&&*reset.trim().to_ascii_lowercase());
        consumer_params.retain(|name| !name.ends_with(RESET));
        Ok(Self {
            policy: policy.clone(),
            admin: clusters.admin(Cluster::Source)?,
            probe,
            consumer_params,
            may_reset,
            consumer: None,
            failure: None,
            reopen_at: None,
            markers: Schedule::every(MARKER_INTERVAL),
        })
    }

    /// Adds the next records to `batch`. It does not let the consumer wait for them, since that
    /// would block the thread on which the worker commits.
    pub(super) async fn read(
        &mut self,
        partitions: &mut Partitions,
        batch: &mut SourceBatch,
    ) -> Result<()> {
        if self.consumer.is_none() || self.reopen_at.is_some_and(|it| it <= Instant::now()) {
            self.open(partitions).await?;
            self.markers = Schedule::every(MARKER_INTERVAL);
        }
        if let Some(ready) = self.consumer.as_ref().map(Consumer::until_ready) {
            let _ = timeout(POLL_WAIT, ready).await;
        }
        if let Err(error) = self.poll(partitions, batch) {
            // librdkafka does not say which partition has lost what, so `open` looks.
            (self.consumer, self.failure) = (None, Some(error));
        }
        Ok(())
    }

    /// Compares each partition's place with what the source holds, and starts a consumer there.
    /// No place changes unless all of that succeeds.
    pub(super) async fn open(&mut self, partitions: &mut Partitions) -> Result<()> {
        let counts = self.admin.topics().await?;
        let (present, missing): (Vec<_>, Vec<_>) =
            (partitions.0.iter_mut()).partition(|it| counts.get(&it.name.0) > Some(&it.name.1));
        let (consumer, findings) = self.inspect(present).await?;
        let is_explained = !missing.is_empty() || findings.iter().any(|it| it.loss.is_some());
        if let Some(failure) = self.failure.as_ref().filter(|_| !is_explained) {
            return Err(unexplained(failure.clone()).context(self.policy.to_string()));
        }
        if !self.may_reset {
            let losses = (findings.iter())
                .filter_map(|it| Some(it.loss.as_ref()?.error(&it.partition.name)));
            Error::all(losses.map(|it| it.with_help(HOW_TO_GO_ON)))
                .map_err(|it| it.context(self.policy.to_string()))?;
        }
        let starts = self.starts(&findings).await?;
        let assigned = starts.clone().into_iter().map(|(it, at)| (it, Some(at)));
        let assigning = unblocked(move || consumer.assign(assigned).map(|()| consumer));
        (self.consumer, self.failure) = (Some(assigning.await?), None);

        for finding in findings {
            let next = starts[&finding.partition.name];
            finding.apply(next, &self.policy);
        }
        self.reopen_at = missing.first().map(|partition| {
            let (policy, topic) = (&self.policy, Quoted(&partition.name.0));
            tracing::warn!("{policy}: {topic} is gone from the source, or may not be described");
            Instant::now() + MISSING_INTERVAL
        });
        Ok(())
    }

    /// The new consumer asks for the ids, so it also notices a topic that is replaced after that.
    async fn inspect<'a>(
        &mut self,
        partitions: Vec<&'a mut Partition>,
    ) -> Result<(Consumer, Vec<Finding<'a>>)> {
        let names = Vec::from_iter(partitions.iter().map(|it| it.name.clone()));
        let topics = names.iter().map(|(topic, _)| topic.clone()).collect();
        let consumer = Consumer::new(&self.consumer_params)?;
        let (ids, consumer) = unblocked(|| Ok((consumer.topic_ids(topics)?, consumer))).await?;
        let ranges = self.probe.ranges(names).await?;
        let findings = partitions.into_iter().zip(ranges).map(|(partition, held)| {
            let topic_id = ids.get(&partition.name.0).copied().map(offsets::id_text);
            let loss = (partition.place()).and_then(|it| it.find_loss(topic_id.as_deref(), held));
            Finding {
                partition,
                topic_id,
                loss,
            }
        });
        Ok((consumer, findings.collect()))
    }

    async fn starts(&mut self, findings: &[Finding<'_>]) -> Result<BTreeMap<TopicPartition, i64>> {
        let (mut starts, mut unplaced) = (BTreeMap::new(), Vec::new());
        for Finding {
            partition, loss, ..
        } in findings
        {
            match partition.place().filter(|_| loss.is_none()) {
                Some(place) => drop(starts.insert(partition.name.clone(), place.next)),
                None => unplaced.push(partition.name.clone()),
            }
        }
        let offsets = self.probe.starts(unplaced.clone()).await?;
        starts.extend(unplaced.into_iter().zip(offsets));
        Ok(starts)
    }

    fn poll(&mut self, partitions: &mut Partitions, batch: &mut SourceBatch) -> Result<()> {
        let Some(consumer) = &self.consumer else {
            return Ok(());
        };
        if self.markers.take_turn() {
            let mut positions = Positions::default();
            consumer.pass_all(&mut positions);
            for partition in &mut partitions.0 {
                if let Some(next) = positions.get(&partition.name.0, partition.name.1) {
                    partition.pass_to(next);
                }
                partition.push_moved_offset(batch);
            }
        }
        let consumed = consumer.poll(consumer.max_poll_records(), Duration::ZERO)?;
        let runs = consumed
            .chunk_by(|one, next| one.partition() == next.partition() && one.has_topic_of(next));
        for run in runs {
            if let Some(partition) = partitions.find((run[0].topic(), run[0].partition())) {
                partition.push(run, batch)?;
            }
        }
        Ok(())
    }
}

impl Finding<'_> {
    fn apply(self, next: i64, policy: &Policy) {
        let Self {
            partition,
            topic_id,
            loss,
        } = self;
        if let Some(loss) = loss {
            let error = loss.error(&partition.name);
            tracing::warn!("{policy}: {error}; `{RESET}` has the task go on at {next}");
            partition.metrics.resets.add(1);
            partition.metrics.skipped.add(loss.skipped(next));
        }
        partition.start_at(Place { next, topic_id });
    }
}

/// The consumer's own advice is for sinks and commands.
fn unexplained(failure: Error) -> Error {
    match failure.kind() {
        ErrorKind::Denied => failure,
        _ => (failure.with_kind(ErrorKind::Io)).with_help("restart the task to try again"),
    }
}
