//! What a task knows of one of its partitions.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use kconv::text::Quoted;
use kconv::{Data, Error, Header, Message, Record, Result, SchemaBuilder, Value};
use kconv_connector::{Counter, Gauge, Position, SourceBatch, SourceRecord, TaskContext};
use kconv_kafka::{Consumed, TopicPartition};

use super::offsets::{self, Place};
use crate::config::Policy;
use crate::records;
use crate::translation::PendingSyncs;

pub(super) struct Partition {
    pub(super) name: TopicPartition,
    pub(super) remote: String,
    key: Position,
    /// `None` until there is a stored offset, or the partition was found on the source.
    place: Option<Place>,
    /// Whether the place has moved without a record, and is yet to be stored.
    has_moved: bool,
    /// The offset of the last record that went to the worker.
    last_sent: i64,
    pub(super) syncs: PendingSyncs,
    pub(super) lag: Lag,
    pub(super) metrics: Metrics,
}

/// The partitions of a task, sorted by name.
pub(super) struct Partitions(pub(super) Vec<Partition>);

/// How far the target is behind in one partition. Clones share it.
#[derive(Clone)]
pub(super) struct Lag {
    /// The target has all before this offset on the source; negative while that is unknown.
    copied: Arc<AtomicI64>,
    gauge: Gauge,
}

pub(super) struct Metrics {
    records: Counter,
    bytes: Counter,
    age: Gauge,
    pub(super) resets: Counter,
    pub(super) skipped: Counter,
}

impl Partitions {
    /// Each is named like `orders-0`.
    pub(super) fn new(names: &[String], policy: &Policy, cx: &TaskContext) -> Result<Self> {
        let partitions = names.iter().map(|name| {
            let parts = name.rsplit_once('-');
            let parsed = parts.and_then(|(topic, n)| Some((topic.to_owned(), n.parse().ok()?)));
            let invalid = || Error::config(format!("{} is no partition", Quoted(name)));
            Partition::new(parsed.ok_or_else(invalid)?, policy, cx)
        });
        let mut partitions = partitions.collect::<Result<Vec<_>>>()?;
        partitions.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(Self(partitions))
    }

    pub(super) fn find(&mut self, name: (&str, i32)) -> Option<&mut Partition> {
        let found = (self.0).binary_search_by(|it| (it.name.0.as_str(), it.name.1).cmp(&name));
        self.0.get_mut(found.ok()?)
    }
}

impl Partition {
    fn new(name: TopicPartition, policy: &Policy, cx: &TaskContext) -> Result<Self> {
        let (key, number) = (offsets::key(policy, &name), name.1.to_string());
        let labels = &[("topic", name.0.as_str()), ("partition", &number)];
        let stored = cx.offsets().get(&key).map(Place::stored).transpose();
        Ok(Self {
            remote: policy.remote(&name.0),
            place: stored.map_err(|it| it.context(key.to_string()))?.flatten(),
            key,
            has_moved: false,
            last_sent: -1,
            syncs: PendingSyncs::default(),
            lag: Lag::new(cx, labels)?,
            metrics: Metrics::new(cx, labels)?,
            name,
        })
    }

    pub(super) fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    /// A start is stored before any record is read, or a restart would not miss those that were
    /// deleted in between.
    pub(super) fn start_at(&mut self, place: Place) {
        if self.place.as_ref() != Some(&place) {
            (self.has_moved, self.last_sent) = (true, -1);
        }
        if self.last_sent < 0 {
            self.lag.copied.store(place.next, Ordering::Relaxed);
        }
        self.place = Some(place);
    }

    /// Moves past the markers of transactions, which would count as lost records once Kafka has
    /// deleted them.
    pub(super) fn pass_to(&mut self, next: i64) {
        if let Some(place) = self.place.as_mut().filter(|it| it.next < next) {
            if self.lag.copied.load(Ordering::Relaxed) == place.next {
                self.lag.copied.store(next, Ordering::Relaxed);
            }
            (place.next, self.has_moved) = (next, true);
        }
    }

    pub(super) fn push_moved_offset(&mut self, batch: &mut SourceBatch) {
        if let (true, Some(place)) = (std::mem::take(&mut self.has_moved), &self.place) {
            let offset = place.offset_at(place.next - 1);
            batch.push(SourceRecord::offset_only(&self.key, offset));
        }
    }

    /// Gives the worker these records of the partition, as bytes.
    pub(super) fn push(&mut self, run: &[Consumed<'_>], batch: &mut SourceBatch) -> Result<()> {
        let (Some(place), Some(last)) = (&mut self.place, run.last()) else {
            return Ok(());
        };
        let mut timestamp = None;
        for consumed in run {
            let (mut message, readable) = consumed.read();
            (message.topic, timestamp) = (self.remote.as_str().into(), message.timestamp);
            let offset = place.offset_at(consumed.offset());
            match readable {
                Ok(()) => batch.push_message(&message, &self.key, offset),
                Err(error) => batch.push(record_of(message)?.at(&self.key, offset).rejected(error)),
            }
        }
        (self.last_sent, place.next) = (last.offset(), last.offset() + 1);
        self.metrics.count(run, timestamp);
        Ok(())
    }

    /// Notes that nothing up to `offset` is still on its way to the target.
    pub(super) fn note_copied(&self, offset: i64) {
        let next = match &self.place {
            Some(place) if offset >= self.last_sent => place.next,
            _ => offset + 1,
        };
        self.lag.copied.fetch_max(next, Ordering::Relaxed);
    }
}

impl Lag {
    fn new(cx: &TaskContext, labels: &[(&str, &str)]) -> Result<Self> {
        let help = "Offsets on the source whose records the target has not acknowledged.";
        Ok(Self {
            copied: Arc::new(AtomicI64::new(-1)),
            gauge: cx.gauge("mirror_lag_records", help, labels)?,
        })
    }

    /// `end` is the partition's on the source.
    pub(super) fn update(&self, end: i64) {
        if let copied @ 0.. = self.copied.load(Ordering::Relaxed) {
            self.gauge.set((end - copied).max(0) as f64);
        }
    }
}

impl Metrics {
    fn new(cx: &TaskContext, labels: &[(&str, &str)]) -> Result<Self> {
        let counter = |name, help| cx.counter(name, help, labels);
        let age = "How old the latest record was when it was read from the source.";
        Ok(Self {
            records: counter("mirror_records", "Records that were read from the source.")?,
            bytes: counter("mirror_bytes", "The bytes of their keys and values.")?,
            age: cx.gauge("mirror_record_age_seconds", age, labels)?,
            resets: counter(
                "mirror_resets",
                "Times that `auto.offset.reset` was applied after a loss.",
            )?,
            skipped: counter(
                "mirror_skipped_offsets",
                "Offsets that were passed over by that.",
            )?,
        })
    }

    fn count(&self, run: &[Consumed<'_>], last_timestamp: Option<i64>) {
        self.records.add(run.len() as u64);
        self.bytes.add(run.iter().map(|it| it.size() as u64).sum());
        if let Some(timestamp) = last_timestamp {
            let millis = records::now().saturating_sub(timestamp);
            self.age.set(millis as f64 / 1000.0);
        }
    }
}

/// What can be read of a damaged message, for its dead letter.
#[cold]
fn record_of(message: Message<'_>) -> Result<SourceRecord> {
    let schema = SchemaBuilder::bytes().optional().build()?;
    let data = |bytes: Option<Vec<u8>>| Data::new(&schema, bytes.map_or(Value::Null, Value::from));
    let mut record = Record::new(&*message.topic)
        .with_key(data(message.key.map(Cow::into_owned))?)
        .with_value(data(message.value.map(Cow::into_owned))?);
    record.timestamp = message.timestamp;
    for header in message.headers {
        let value = data(header.value)?;
        record.headers.push(Header::new(header.name, value));
    }
    Ok(SourceRecord::new(record))
}
