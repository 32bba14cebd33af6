//! The records of heartbeats and transactions.

use std::collections::BTreeMap;

use kconv::debezium::{LogPosition, topic_name};
use kconv::{Data, Record, Result, Schema, SchemaBuilder, Text, Value};

use crate::events::{self, Transaction};
use crate::settings::Config;
use crate::settings::table::{HEARTBEAT_TOPIC, TRANSACTION_TOPIC};

pub(super) struct Heartbeats {
    topic: Text,
    key: Data,
    value_schema: Schema,
}

/// Makes `BEGIN` and `END`, and counts the events between them.
pub(super) struct Transactions {
    topic: Text,
    key_schema: Schema,
    value_schema: Schema,
    /// `None` outside a transaction.
    counts: Option<Counts>,
}

#[derive(Default)]
struct Counts {
    total: i64,
    by_collection: BTreeMap<String, i64>,
}

impl Heartbeats {
    pub(super) fn new(config: &Config) -> Result<Self> {
        let key = common("ServerNameKey").field("serverName", SchemaBuilder::string());
        Ok(Self {
            topic: topic_name(&format!(
                "{}.{}",
                config.settings.text(&HEARTBEAT_TOPIC),
                config.prefix()
            ))
            .into(),
            key: structure(&key.build()?, vec![config.prefix().into()]),
            value_schema: common("Heartbeat")
                .field("ts_ms", SchemaBuilder::int64())
                .build()?,
        })
    }

    pub(super) fn record(&self) -> Record {
        let value = structure(&self.value_schema, vec![(events::now() / 1000).into()]);
        let mut record = Record::new(self.topic.clone())
            .with_key(self.key.clone())
            .with_value(value);
        record.partition = Some(0);
        record
    }
}

impl Transactions {
    pub(super) fn new(config: &Config) -> Result<Self> {
        use SchemaBuilder as B;
        let collection = B::structure()
            .name("event.collection")
            .version(1)
            .optional()
            .field("data_collection", B::string())
            .field("event_count", B::int64());
        let value = common("TransactionMetadataValue")
            .field("status", B::string())
            .field("id", B::string())
            .field("event_count", B::int64().optional())
            .field("data_collections", B::array(collection).optional())
            .field("ts_ms", B::int64());
        Ok(Self {
            topic: topic_name(&format!(
                "{}.{}",
                config.prefix(),
                config.settings.text(&TRANSACTION_TOPIC)
            ))
            .into(),
            key_schema: common("TransactionMetadataKey")
                .field("id", B::string())
                .build()?,
            value_schema: value.build()?,
            counts: None,
        })
    }

    pub(super) fn begin(&mut self, transaction: Transaction) -> Record {
        self.counts = Some(Counts::default());
        self.record("BEGIN", transaction, None)
    }

    pub(super) fn end(&mut self, transaction: Transaction) -> Record {
        let counts = self.counts.take().unwrap_or_default();
        self.record("END", transaction, Some(counts))
    }

    /// Counts an event and fills its `transaction`, if a `BEGIN` has come. A tombstone does not count.
    #[inline]
    pub(super) fn count(
        &mut self,
        record: &mut Record,
        position: &LogPosition,
        collection: impl FnOnce() -> String,
    ) {
        let (Some(counts), Some(xid), Some(lsn)) =
            (&mut self.counts, &position.tx_id, position.lsn)
        else {
            return;
        };
        let field = record.value.schema().and_then(|it| it.field("transaction"));
        let (Some(index), Value::Struct(values)) =
            (field.map(|it| it.index()), record.value.value_mut())
        else {
            return;
        };
        let in_collection = counts.by_collection.entry(collection()).or_default();
        *in_collection += 1;
        counts.total += 1;
        values[index] = Value::Struct(vec![
            id(xid, lsn),
            counts.total.into(),
            (*in_collection).into(),
        ]);
    }

    fn record(&self, status: &str, transaction: Transaction, counts: Option<Counts>) -> Record {
        let id = id(transaction.id, transaction.lsn);
        let total = counts.as_ref().map(|it| it.total);
        let collection =
            |(name, count): (String, i64)| Value::Struct(vec![name.into(), count.into()]);
        let collections =
            counts.map(|it| Value::Array(it.by_collection.into_iter().map(collection).collect()));
        let values = vec![
            status.into(),
            id.clone(),
            total.into(),
            collections.unwrap_or_default(),
            transaction.ts_us.div_euclid(1000).into(),
        ];
        Record::new(self.topic.clone())
            .with_key(structure(&self.key_schema, vec![id]))
            .with_value(structure(&self.value_schema, values))
    }
}

/// Debezium adds the place of the message at hand, so each record of a transaction has another id.
fn id(xid: impl std::fmt::Display, lsn: i64) -> Value {
    format!("{xid}:{lsn}").into()
}

fn common(name: &str) -> SchemaBuilder {
    SchemaBuilder::structure()
        .name(format!("io.debezium.connector.common.{name}"))
        .version(1)
}

fn structure(schema: &Schema, values: Vec<Value>) -> Data {
    Data::from_parts(Some(schema.clone()), Value::Struct(values))
}
