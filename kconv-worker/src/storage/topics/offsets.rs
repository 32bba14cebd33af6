//! The offset topic: how far each source has read.

use std::collections::{BTreeMap, HashMap};

use kconv::{ErrorKind, Message, Result, async_trait};
use kconv_kafka::internal::{Log, LogState};
use serde_json::json;

use super::{Entry, Record};
use crate::storage::{OffsetChange, OffsetStore, parse_key, parse_offset};
use crate::{Position, SourceOffsets};

#[derive(Default)]
pub(crate) struct Offsets {
    by_connector: HashMap<String, HashMap<Position, KeyVariants>>,
}

/// Java matches keys as bytes, and orders a partition's members otherwise than we do. So each key
/// that was found is kept, with its record's time, and written again; the latest counts.
type KeyVariants = BTreeMap<Vec<u8>, (i64, Option<Position>)>;

impl Offsets {
    fn of(&self, connector: &str) -> SourceOffsets {
        let partitions = self.by_connector.get(connector).into_iter().flatten();
        let latest = partitions.filter_map(|(partition, variants)| {
            // Variants hash to different partitions, so only their times can order them.
            let (_, offset) = variants.values().max_by_key(|(timestamp, _)| timestamp)?;
            Some((partition.clone(), offset.clone()?))
        });
        latest.collect()
    }

    pub(crate) fn records(&self, connector: &str, changes: Vec<OffsetChange>) -> Vec<Record> {
        let known = self.by_connector.get(connector);
        let records = changes.into_iter().flat_map(|(partition, offset)| {
            let keys = match known.and_then(|known| known.get(&partition)) {
                Some(variants) => variants.keys().cloned().collect(),
                None => vec![json!([connector, partition]).to_string().into_bytes()],
            };
            let value = offset.map(|offset| offset.to_string().into_bytes());
            keys.into_iter()
                .map(move |key| Record::new(key, value.clone()))
        });
        records.collect()
    }
}

impl LogState for Offsets {
    fn apply(&mut self, message: &Message<'_>) -> Result<()> {
        let entry = Entry::of(message);
        let parsed = parse_key(entry.key).and_then(|key| Ok((key, parse_offset(entry.value)?)));
        // As a data error it is skipped, so that one foreign record stops no worker.
        let ((connector, partition), offset) =
            parsed.map_err(|error| error.with_kind(ErrorKind::Data))?;
        let partitions = self.by_connector.entry(connector).or_default();
        let variants = partitions.entry(partition.clone()).or_default();
        variants.insert(entry.key.to_vec(), (entry.timestamp, offset));
        if variants.values().all(|(_, offset)| offset.is_none()) {
            partitions.remove(&partition);
        }
        Ok(())
    }
}

#[async_trait]
impl OffsetStore for Log<Offsets> {
    async fn read(&self, connector: &str) -> Result<SourceOffsets> {
        self.read_to_end().await?;
        Ok(self.contents().of(connector))
    }

    async fn write(&self, connector: &str, changes: Vec<OffsetChange>) -> Result<()> {
        let records = self.contents().records(connector, changes);
        self.append(&records).await
    }

    fn as_topic(&self) -> Option<&Self> {
        Some(self)
    }
}
