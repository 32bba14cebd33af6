//! Telling Debezium's kinds of record apart, and finding the parts of a change by their names.

use converter_core::{DataRef, Error, Record, Result, SchemaRef, Value};

use super::members::{member, members};
use super::{Event, LogicalMessage, SchemaChange, Transaction};
use crate::Operation;

/// What CloudEvents puts before the names of `op` and of the members of `source`.
const CLOUD_EVENTS: &str = "iodebezium";

#[expect(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub(super) enum Contents<'a> {
    Change(Envelope<'a>),
    Other(Event<'a>),
}

/// The parts of a change. None of them is null.
pub(super) struct Envelope<'a> {
    pub(super) operation: Operation,
    /// Only a key of named columns.
    pub(super) key: Option<DataRef<'a>>,
    pub(super) before: Option<DataRef<'a>>,
    pub(super) after: Option<DataRef<'a>>,
    /// The schema of the rows, which a truncate has too.
    pub(super) row_schema: Option<SchemaRef<'a>>,
    /// Protobuf makes even `source` optional, and plain JSON says nothing.
    pub(super) tells_nullability: bool,
    pub(super) source: DataRef<'a>,
    /// The struct or the object that has the rows.
    pub(super) rows: DataRef<'a>,
    pub(super) source_prefix: &'static str,
}

impl Envelope<'_> {
    /// Whether the change shows its table's columns and key. A truncate has no key, and a delete
    /// without a schema may have no row.
    pub(super) fn shows_its_table(&self) -> bool {
        let shows_columns = self.row_schema.is_some() || self.after.or(self.before).is_some();
        shows_columns && self.operation != Operation::Truncate
    }
}

pub(super) fn open(record: &Record) -> Result<Contents<'_>> {
    let value = unwrapped(record.value.as_ref())?;
    // Fields are found by name, since their order and presence vary between Debezium's versions.
    let (op, rows, source, source_prefix) = match member(value, "op") {
        Some(op) => (op, value, member(value, "source"), ""),
        None => match (member(value, "iodebeziumop"), member(value, "data")) {
            (Some(op), Some(data)) => (op, unwrapped(data)?, Some(value), CLOUD_EVENTS),
            _ => return other_event(value).map(Contents::Other),
        },
    };
    // A flattened row may have a column `op` of its own, of any type.
    let operation = match op.as_str().map_err(|_| flattened())? {
        "m" => {
            return Ok(Contents::Other(Event::LogicalMessage(
                LogicalMessage::read(rows)?,
            )));
        }
        code => Operation::from_code(code)?,
    };
    let (before, after) = (row(rows, "before")?, row(rows, "after")?);
    let key = Some(unwrapped(record.key.as_ref())?).filter(|key| has_members(*key));
    if after.is_none() && !matches!(operation, Operation::Delete | Operation::Truncate) {
        return Err(no_new_row(value));
    }
    // A truncate has no rows, but its null fields still have the row's schema.
    let slot = || member(rows, "after").or_else(|| member(rows, "before"));
    Ok(Contents::Change(Envelope {
        operation,
        key,
        before,
        after,
        row_schema: after.or(before).or_else(slot).and_then(DataRef::schema),
        tells_nullability: source
            .and_then(DataRef::schema)
            .is_some_and(|schema| !schema.is_optional()),
        source: source.unwrap_or(DataRef::new(None, &Value::Null)),
        rows,
        source_prefix,
    }))
}

fn has_members(data: DataRef<'_>) -> bool {
    matches!(data.value(), Value::Struct(_) | Value::Map(_))
}

/// MongoDB's row is a string that holds a document.
fn row<'a>(rows: DataRef<'a>, name: &str) -> Result<Option<DataRef<'a>>> {
    match member(rows, name).and_then(DataRef::non_null) {
        Some(row) if !has_members(row) && !matches!(row.value(), Value::String(_)) => {
            let found = row.value().describe();
            Err(Error::data(format!("expected a row, found {found}")).in_field(name))
        }
        row => Ok(row),
    }
}

/// YDB's changefeeds and some others wrap plain JSON as `{"payload":…}`.
fn unwrapped(data: DataRef<'_>) -> Result<DataRef<'_>> {
    let Value::Map(map) = data.value() else {
        return Ok(data);
    };
    Ok(match (map.len(), map.get("payload"), map.get("schema")) {
        (1, Some(payload @ (Value::Map(_) | Value::Null)), _)
        | (2, Some(payload), Some(Value::Null)) => DataRef::new(None, payload),
        (2, Some(_), Some(Value::Map(_))) => {
            return Err(
                Error::data("the JSON has a `schema`, but was read without it")
                    .with_help("read it as `json`, with `schemas.enable=true`"),
            );
        }
        _ => data,
    })
}

fn other_event(value: DataRef<'_>) -> Result<Event<'_>> {
    let has = |name| member(value, name).is_some();
    let status = member(value, "status").filter(|_| has("id") && has("event_count"));
    // These records are told by their members, since plain JSON has no schema name to go by.
    Ok(match status.and_then(|status| status.as_str().ok()) {
        Some("BEGIN") => Event::TransactionBegin(Transaction::read(value)?),
        Some("END") => Event::TransactionEnd(Transaction::read(value)?),
        _ if value.is_null() => Event::Tombstone,
        _ if has("source")
            && ["ddl", "tableChanges", "historyRecord"]
                .into_iter()
                .any(has) =>
        {
            Event::SchemaChange(SchemaChange::read(value)?)
        }
        _ if members(value).map(|(name, _)| name).eq(["ts_ms"]) => Event::Heartbeat,
        _ if members(value).map(|(name, _)| name).eq(["before", "after"]) => {
            return Err(Error::data("the value has `before` and `after`, but no `op`").with_help(
                "Flink CDC leaves `op` out of the schema; have it write no schema, and read that as plain JSON",
            ));
        }
        _ if has_members(value) => return Err(flattened()),
        _ => {
            let found = value.value().describe();
            return Err(Error::data(format!(
                "expected a Debezium event, found {found}"
            )));
        }
    })
}

#[cold]
fn flattened() -> Error {
    Error::data("expected a Debezium event, but the value has no operation in `op`").with_help(
        "a row that `ExtractNewRecordState` has flattened is plain data: convert or deserialize it",
    )
}

#[cold]
fn no_new_row(value: DataRef<'_>) -> Error {
    let error = Error::data("expected the new row, found none").in_field("after");
    match member(value, "updateDescription").or_else(|| member(value, "patch")) {
        Some(_) => {
            error.with_help("set MongoDB's connector to `capture.mode=change_streams_update_full`")
        }
        None => error,
    }
}
