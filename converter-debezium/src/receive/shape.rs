//! From the schemas and names in a record to its table.

use std::collections::HashSet;

use converter_core::text::Quoted;
use converter_core::{DataRef, Error, Loss, Record, Result, Schema, SchemaRef, Text, Type, Value};

use super::column::{EventColumn, ReadOptions};
use super::envelope::Envelope;
use super::members::members;
use super::source::Source;
use super::{EventTable, Receiver};
use crate::names::topic_name;
use crate::table::full_name;

/// The column that holds MongoDB's document.
pub(super) const DOCUMENT: &str = "document";

/// All that a record's table depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    database: Text,
    schema: Text,
    name: Text,
    is_transferia: bool,
    rows: Layout,
    key: Layout,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Layout {
    /// The whole key's or value's.
    Schema(Schema),
    Names(Vec<Text>),
    Missing,
    /// That of the table's latest change.
    AsBefore,
}

type Named<'a> = (&'a str, Option<SchemaRef<'a>>);

impl Shape {
    pub(super) fn of(record: &Record, envelope: &Envelope<'_>, source: &Source<'_>) -> Self {
        let names = |columns: Vec<Named<'_>>| {
            Layout::Names(columns.into_iter().map(|(name, _)| name.into()).collect())
        };
        let rows = match record.value.schema() {
            Some(schema) if envelope.row_schema.is_some() => Layout::Schema(schema.clone()),
            _ => names(row_columns(envelope)),
        };
        let key = match (envelope.key, record.key.schema()) {
            (None, _) => Layout::Missing,
            (Some(_), Some(schema)) if schema.base_type() == Type::Struct => {
                Layout::Schema(schema.clone())
            }
            _ => names(key_columns(envelope)),
        };
        let (schema, name) = table_name(record, source);
        let (database, is_transferia) = (
            source.database.unwrap_or_default().into(),
            source.is_transferia(),
        );
        let shape = Self {
            database,
            schema: schema.into(),
            name: name.into(),
            is_transferia,
            rows,
            key,
        };
        if envelope.shows_its_table() {
            shape
        } else {
            shape.as_before()
        }
    }

    /// The shape of the changes that take their table from the one before them.
    pub(super) fn as_before(&self) -> Self {
        let rows = match &self.rows {
            Layout::Names(_) => Layout::AsBefore,
            schema => schema.clone(),
        };
        Self {
            rows,
            key: Layout::AsBefore,
            ..self.clone()
        }
    }

    /// A column that only the key has comes after those of the row.
    pub(super) fn describe(
        &self,
        envelope: &Envelope<'_>,
        receiver: &Receiver,
    ) -> Result<EventTable> {
        let mut seen = HashSet::new();
        let (own_key, mut named) = (key_columns(envelope), row_columns(envelope));
        named.extend(&own_key);
        named.retain(|(name, _)| seen.insert(*name));

        let table = full_name(&self.schema, &self.name);
        let column_names: Vec<_> = named.iter().map(|(name, _)| *name).collect();
        let chosen = receiver.key_columns.choose(&table, &column_names)?;
        let key = match chosen {
            // The message's own key wins over `message.key.columns`, which the source has already
            // applied.
            _ if !own_key.is_empty() => own_key.iter().map(|(name, _)| *name).collect(),
            Some(chosen) => chosen
                .into_iter()
                .map(|index| column_names[index])
                .collect(),
            None if self.key == Layout::Missing => self.guess_key(&named, receiver, &table)?,
            None => Vec::new(),
        };
        let reading = ReadOptions {
            is_transferia: self.is_transferia,
            limits: &receiver.limits,
            allowed: receiver.allowed,
        };
        let columns = named
            .iter()
            .map(|&(name, schema)| EventColumn::new(name, schema, reading));
        let names = [&self.database, &self.schema, &self.name].map(Text::as_str);
        EventTable::new(names, columns.collect(), &key, envelope.tells_nullability)
    }

    /// Transferia makes a column required exactly if it is in the key. For Debezium, a message
    /// without a key is one of a table without a key, unless a batch has dropped it. A wrong
    /// key would make a sink merge rows, so there is no guess unless the settings allow one.
    fn guess_key<'a>(
        &self,
        columns: &[Named<'a>],
        receiver: &Receiver,
        table: &str,
    ) -> Result<Vec<&'a str>> {
        let required = columns
            .iter()
            .filter(|(_, schema)| schema.is_some_and(|schema| !schema.is_optional()));
        let key: Vec<_> = required.map(|(name, _)| *name).collect();
        let table = Quoted(table);
        if self.is_transferia || receiver.is_batched && receiver.allowed.contains(Loss::GUESS) {
            return Ok(key);
        }
        if receiver.is_batched && !key.is_empty() {
            let problem = format!("batches have no keys, so that of {table} is not known");
            return Err(Error::data(problem).with_help("name it in `message.key.columns`; or else `allow.loss=guess` takes the NOT NULL columns"));
        }
        if receiver.may_be_batched && !key.is_empty() {
            tracing::warn!(
                "the messages of {table} have no key, so it gets none; \
                 if batches have dropped it, name it in `message.key.columns`"
            );
        }
        Ok(Vec::new())
    }
}

/// Without a schema, the names in the new row and then those in the old.
fn row_columns<'a>(envelope: &Envelope<'a>) -> Vec<Named<'a>> {
    let rows = || [envelope.after, envelope.before].into_iter().flatten();
    let is_document = |row: DataRef<'_>| matches!(row.value(), Value::String(_));
    match envelope.row_schema {
        Some(schema) if schema.base_type() == Type::Struct => schema
            .fields()
            .map(|field| (field.name(), Some(field.schema())))
            .collect(),
        Some(schema) if schema.base_type() == Type::String => vec![(DOCUMENT, Some(schema))],
        _ if rows().any(is_document) => vec![(DOCUMENT, None)],
        _ => rows()
            .flat_map(members)
            .map(|(name, _)| (name, None))
            .collect(),
    }
}

fn key_columns<'a>(envelope: &Envelope<'a>) -> Vec<Named<'a>> {
    envelope
        .key
        .into_iter()
        .flat_map(members)
        .map(|(name, value)| (name, value.schema()))
        .collect()
}

/// The schema and the table. What `source` does not name is found in `PREFIX.SCHEMA.TABLE`.
fn table_name<'a>(record: &'a Record, source: &Source<'a>) -> (&'a str, &'a str) {
    let schema = source
        .schema
        .or(source.database.filter(|_| !source.lacks_schema()));
    if let (Some(schema), Some(table)) = (schema, source.table) {
        return (schema, table);
    }
    let record_name = record.value.schema().and_then(Schema::name);
    let stem = record_name.and_then(|name| name.strip_suffix(".Envelope"));
    let path = match stem {
        // Its characters may have been adjusted, but not its dots.
        Some(stem) => stem
            .splitn(source.prefix.split('.').count() + 1, '.')
            .last(),
        None => record
            .topic
            .strip_prefix(&topic_name(source.prefix))
            .and_then(|rest| rest.strip_prefix('.')),
    };
    // A table's name may have dots of its own, so the schema is found by counting from the end.
    let parts = source.table.map_or(1, |table| table.split('.').count());
    let own_schema = path.and_then(|path| path.rsplitn(parts + 1, '.').nth(parts));
    let own_table = || path.unwrap_or(&record.topic).rsplit('.').next();
    (
        schema.or(own_schema).unwrap_or_default(),
        source.table.or_else(own_table).unwrap_or_default(),
    )
}
