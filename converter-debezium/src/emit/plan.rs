//! All that is worked out once for a table.

use std::collections::HashMap;

use converter_core::cache::SharedSchema;
use converter_core::text::Quoted;
use converter_core::{Error, Loss, Result, Schema, SchemaBuilder, Text};

use super::column::ColumnPlan;
use super::masks;
use super::settings::Config;
use super::source::{SourcePlan, number};
use crate::names::topic_name;
use crate::{Column, Table};

#[derive(Debug)]
pub(super) struct TablePlan {
    pub(super) topic: Text,
    pub(super) key: Vec<ColumnPlan>,
    pub(super) key_schema: SharedSchema,
    /// The published columns.
    pub(super) columns: Vec<ColumnPlan>,
    pub(super) has_masks: bool,
    pub(super) source: SourcePlan,
    pub(super) envelope_schema: SharedSchema,
}

impl TablePlan {
    /// None if the table is not published.
    pub(super) fn new(table: &Table, config: &Config) -> Result<Option<Self>> {
        if !config.publishes(table.schema(), table.name())? {
            return Ok(None);
        }
        let mut columns = Vec::new();
        for (index, column) in table.columns().iter().enumerate() {
            if config.filters.admit_column(table, column.name())? {
                columns.extend(ColumnPlan::new(table, index, config)?);
            }
        }
        let key = key(table, config)?;
        if let Some(masked) = key.iter().find(|column| column.is_masked()) {
            let column = &table.columns()[masked.index];
            return Err(masks::refusal(column, "it is in the key"));
        }
        // Schemas are named after the table's own topic even if all tables share one, so that their
        // names stay distinct.
        let stem = config.schema_names.schema_name(&own_topic(table, config));
        let row = structure(&columns, config)?
            .name(format!("{stem}.Value"))
            .optional()
            .build()?;
        let key_schema = structure(&key, config)?
            .name(format!("{stem}.Key"))
            .build()?;
        let (source, source_schema) = SourcePlan::new(table, config);
        let envelope_schema = envelope(&row, source_schema)
            .name(format!("{stem}.Envelope"))
            .build()?;
        Ok(Some(Self {
            topic: topic(table, config),
            key,
            key_schema: SharedSchema::new(key_schema),
            has_masks: columns.iter().any(ColumnPlan::is_masked),
            columns,
            source,
            envelope_schema: SharedSchema::new(envelope_schema),
        }))
    }
}

pub(super) fn topic(table: &Table, config: &Config) -> Text {
    match config.is_one_topic {
        true => topic_name(&config.prefix).into(),
        false => own_topic(table, config).into(),
    }
}

fn own_topic(table: &Table, config: &Config) -> String {
    topic_name(&format!("{}.{}", config.prefix, table.full_name()))
}

/// The positions that `message.key.columns` gives, if it speaks of this table.
pub(super) fn chosen_key(table: &Table, config: &Config) -> Result<Option<Vec<usize>>> {
    let names: Vec<_> = table.columns().iter().map(Column::name).collect();
    config.key_columns.choose(&table.full_name(), &names)
}

/// As in Debezium, the lists of columns do not apply to a key.
fn key(table: &Table, config: &Config) -> Result<Vec<ColumnPlan>> {
    let chosen = chosen_key(table, config)?;
    if chosen.is_none() && table.is_key_uncertain() && !config.modes.allowed.contains(Loss::SCHEMA)
    {
        return Err(uncertain_key(table));
    }
    let plan = |&index: &usize| {
        ColumnPlan::new(table, index, config)?.ok_or_else(|| {
            let column = &table.columns()[index];
            let (name, type_name) = (Quoted(column.name()), Quoted(column.type_name()));
            Error::data(format!(
                "column {name} of the unknown type {type_name} is in the key"
            ))
            .with_help("a key cannot be skipped; set `dt.unknown.types.policy=to_string`")
        })
    };
    chosen
        .as_deref()
        .unwrap_or(table.key_positions())
        .iter()
        .map(plan)
        .collect()
}

#[cold]
fn uncertain_key(table: &Table) -> Error {
    let problem = match table.key().len() {
        0 => "wal2json names no key, so the table has none, or one that is deferrable",
        _ => "wal2json does not say in which order the key has its columns",
    };
    Error::data(problem).with_help(
        "put a table line before its output, or name the key in `message.key.columns`; \
         or else `allow.loss=schema` takes the key as wal2json gives it",
    )
}

fn structure(columns: &[ColumnPlan], config: &Config) -> Result<SchemaBuilder> {
    let mut owners = HashMap::new();
    columns
        .iter()
        .try_fold(SchemaBuilder::structure(), |schema, column| {
            let field = config.field_names.field_name(&column.name);
            let Some(first) = owners.insert(field.clone(), &column.name) else {
                return Ok(schema.field(field, &column.schema));
            };
            let (first, second, field) = (Quoted(first), Quoted(&column.name), Quoted(&field));
            Err(Error::data(format!(
                "the columns {first} and {second} both become the field {field}"
            ))
            .with_help("set `field.name.adjustment.mode=avro_unicode`"))
        })
}

/// The emitter leaves its value null, for a connector to fill.
pub(super) fn transaction_block() -> SchemaBuilder {
    SchemaBuilder::structure()
        .name("event.block")
        .version(1)
        .optional()
        .field("id", SchemaBuilder::string())
        .field("total_order", SchemaBuilder::int64())
        .field("data_collection_order", SchemaBuilder::int64())
}

fn envelope(row: &Schema, source: SchemaBuilder) -> SchemaBuilder {
    SchemaBuilder::structure()
        .version(2)
        .field("before", row)
        .field("after", row)
        .field("source", source)
        .field("transaction", transaction_block())
        .field("op", SchemaBuilder::string())
        .field("ts_ms", number())
        .field("ts_us", number())
        .field("ts_ns", number())
}
