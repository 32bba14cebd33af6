//! The events that are no change to a row: transactions, changes of schemas, and messages.

use converter_core::{DataRef, Error, Result, Value};
use serde::{Deserialize, Deserializer};

use super::cells::untyped;
use super::members::{integer, member};
use super::source::Source;
use crate::{Cell, LogPosition};

/// The marker before or after a transaction's changes, under `provide.transaction.metadata`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transaction<'a> {
    /// The transaction. PostgreSQL's is `TXID:LSN`, of which only the first part is the same in
    /// both markers and in the changes.
    pub id: &'a str,
    /// When it happened, in microseconds since 1970.
    pub ts_us: Option<i64>,
    /// How many changes it has. Only the end says so.
    pub event_count: Option<u64>,
    /// How many of them each table has. Only the end says so.
    pub tables: Vec<TableCount<'a>>,
}

/// How many of a [`Transaction`]'s changes are to one table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableCount<'a> {
    /// The table's full name, such as `public.orders`.
    pub table: &'a str,
    /// The number of changes.
    pub event_count: u64,
}

/// The place of a change in its [`Transaction`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TransactionPosition<'a> {
    /// As [`Transaction::id`].
    pub id: &'a str,
    /// Its place among all the transaction's changes, from 1.
    pub total_order: u64,
    /// Its place among those to its table, from 1.
    pub table_order: u64,
}

/// A DDL statement, and the tables as it left them.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct SchemaChange {
    /// The database.
    #[serde(rename = "databaseName")]
    pub database: Option<String>,
    /// The schema, in a database that has those.
    #[serde(rename = "schemaName")]
    pub schema: Option<String>,
    /// The statement. The connectors for SQL Server and Db2 do not know it.
    pub ddl: Option<String>,
    /// The tables that it created, altered or dropped.
    #[serde(rename = "tableChanges", default, deserialize_with = "or_default")]
    pub tables: Vec<TableChange>,
    /// Where and when it happened.
    #[serde(skip)]
    pub position: LogPosition,
}

/// What a [`SchemaChange`] did to one table.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct TableChange {
    /// `CREATE`, `ALTER` or `DROP`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The table's full name, with each part in double quotes.
    pub id: String,
    /// The table afterwards; usually none if it was dropped.
    pub table: Option<TableDefinition>,
}

/// A table, as a [`SchemaChange`] describes it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct TableDefinition {
    /// The columns of the primary key, in its order.
    #[serde(
        rename = "primaryKeyColumnNames",
        default,
        deserialize_with = "or_default"
    )]
    pub key: Vec<String>,
    /// The columns.
    #[serde(default, deserialize_with = "or_default")]
    pub columns: Vec<ColumnDefinition>,
}

/// A column of a [`TableDefinition`].
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ColumnDefinition {
    /// The name.
    pub name: String,
    /// The type in the database's own spelling, without its length and scale.
    pub type_name: String,
    /// The length of text, or the digits of a number.
    pub length: Option<i64>,
    /// A number's digits after the point.
    pub scale: Option<i64>,
    /// Whether NULL is allowed.
    #[serde(rename = "optional")]
    pub is_nullable: Option<bool>,
    /// The expression of the default, if the connector gives it.
    #[serde(rename = "defaultValueExpression")]
    pub default: Option<String>,
    /// The labels of an enum or a set, as the statement spells them.
    #[serde(rename = "enumValues", default, deserialize_with = "or_default")]
    pub labels: Vec<String>,
}

/// What `pg_logical_emit_message` wrote to the log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogicalMessage<'a> {
    /// The prefix, by which readers tell which messages are theirs.
    pub prefix: &'a str,
    /// [`Cell::Bytes`], or [`Cell::Text`] where the record has a string: base64 in plain JSON, or
    /// what the source's `binary.handling.mode` chose.
    pub content: Cell<'a>,
    /// Where and when it happened. Only a message that is part of a transaction has a `tx_id`.
    pub position: LogPosition,
}

impl<'a> Transaction<'a> {
    pub(super) fn read(value: DataRef<'a>) -> Result<Self> {
        let table_count = |table| {
            Ok(TableCount {
                table: text(table, "data_collection")?,
                event_count: count(table, "event_count")?,
            })
        };
        let tables = match present(value, "data_collections") {
            Some(tables) => tables.items()?.map(table_count).collect::<Result<_>>(),
            None => Ok(Vec::new()),
        };
        let millis = present(value, "ts_ms").and_then(|millis| integer(millis.value()));
        let event_count = present(value, "event_count").map(|_| count(value, "event_count"));
        Ok(Self {
            id: text(value, "id")?,
            ts_us: millis.and_then(|millis| millis.checked_mul(1000)),
            event_count: event_count.transpose()?,
            tables: tables.map_err(|error| error.in_field("data_collections"))?,
        })
    }
}

impl<'a> TransactionPosition<'a> {
    pub(super) fn read(block: DataRef<'a>) -> Result<Self> {
        Ok(Self {
            id: text(block, "id")?,
            total_order: count(block, "total_order")?,
            table_order: count(block, "data_collection_order")?,
        })
    }
}

impl SchemaChange {
    pub(super) fn read(value: DataRef<'_>) -> Result<Self> {
        // Flink CDC has the same members, but as the text of a JSON object.
        let members = present(value, "historyRecord").unwrap_or(value);
        Ok(Self {
            position: position(value),
            ..members.deserialize()?
        })
    }
}

impl<'a> LogicalMessage<'a> {
    pub(super) fn read(value: DataRef<'a>) -> Result<Self> {
        let part = |name| present(present(value, "message")?, name);
        Ok(Self {
            prefix: part("prefix").map_or(Ok(""), DataRef::as_str)?,
            content: part("content").map_or(Cell::Null, untyped),
            position: position(value),
        })
    }
}

fn position(value: DataRef<'_>) -> LogPosition {
    let source = member(value, "source").map(|source| Source::read(source, ""));
    source.unwrap_or_default().position
}

fn present<'a>(data: DataRef<'a>, name: &str) -> Option<DataRef<'a>> {
    member(data, name)?.non_null()
}

fn text<'a>(data: DataRef<'a>, name: &str) -> Result<&'a str> {
    match member(data, name).map(DataRef::value) {
        Some(Value::String(text)) => Ok(text),
        _ => Err(Error::data("expected a string").in_field(name)),
    }
}

/// Debezium's manual shows some counts as strings.
fn count(data: DataRef<'_>, name: &str) -> Result<u64> {
    let number = member(data, name).and_then(|count| match count.value() {
        Value::String(digits) => digits.parse().ok(),
        value => integer(value)?.try_into().ok(),
    });
    number.ok_or_else(|| Error::data("expected a count").in_field(name))
}

fn or_default<'a, D: Deserializer<'a>, T: Deserialize<'a> + Default>(
    member: D,
) -> Result<T, D::Error> {
    Option::deserialize(member).map(Option::unwrap_or_default)
}
