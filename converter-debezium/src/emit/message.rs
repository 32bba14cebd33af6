//! The record of a message from PostgreSQL's `pg_logical_emit_message`.

use converter_core::{Data, Record, Result, Schema, SchemaBuilder, Text, Value};

use super::codec::Codec;
use super::plan::transaction_block;
use super::records::nanos_since_1970;
use super::settings::Config;
use super::source::{SourcePlan, number, text};
use crate::names::topic_name;
use crate::types::{Dialect, SqlType};
use crate::{Cell, LogPosition, Table};

#[derive(Debug)]
pub(super) struct MessagePlan {
    topic: Text,
    key_schema: Schema,
    value_schema: Schema,
    source: SourcePlan,
}

impl MessagePlan {
    pub(super) fn new(config: &Config) -> Result<Self> {
        let named = |name| {
            SchemaBuilder::structure()
                .name(format!("io.debezium.connector.postgresql.{name}"))
                .version(1)
        };
        let content = content_codec(config).schema(&|items| items).optional();
        let message = named("Message")
            .field("prefix", text())
            .field("content", content);
        // A message belongs to no table, so `source` has an empty schema and table.
        let (source, source_schema) = SourcePlan::new(&Table::new("", "", [], &[])?, config);
        let value = named("MessageValue")
            .field("op", SchemaBuilder::string())
            .field("ts_ms", number())
            .field("source", source_schema)
            .field("transaction", transaction_block())
            .field("message", message);
        let topic = match config.is_one_topic {
            true => topic_name(&config.prefix),
            false => topic_name(&format!("{}.message", config.prefix)),
        };
        Ok(Self {
            topic: topic.into(),
            key_schema: named("MessageKey").field("prefix", text()).build()?,
            value_schema: value.build()?,
            source,
        })
    }

    pub(super) fn record(
        &self,
        config: &Config,
        prefix: &str,
        content: &[u8],
        position: &LogPosition,
    ) -> Result<Record> {
        let now = nanos_since_1970();
        let content = content_codec(config).value(&Cell::from(content))?;
        let value = Value::Struct(vec![
            "m".into(),
            (now / 1_000_000).into(),
            self.source.value(position, now / 1000)?,
            Value::Null,
            Value::Struct(vec![prefix.into(), content]),
        ]);
        let key = Value::Struct(vec![prefix.into()]);
        let mut record = Record::new(self.topic.clone())
            .with_key(Data::from_parts(Some(self.key_schema.clone()), key))
            .with_value(Data::from_parts(Some(self.value_schema.clone()), value));
        record.partition = config.partition;
        Ok(record)
    }
}

fn content_codec(config: &Config) -> Codec<'_> {
    Codec {
        sql_type: &SqlType::Binary { padded_to: 0 },
        dialect: Dialect::Postgres,
        modes: &config.modes,
        is_snapshot: false,
    }
}
