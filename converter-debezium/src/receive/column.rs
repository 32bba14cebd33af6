//! A column, as an event describes it.

use converter_core::{
    DataRef, Limits, LogicalType, Loss, Result, Schema, SchemaRef, TimeUnit, Type,
};

use super::cells::CellReader;
use super::infer::{self, labels};
use crate::text::Printer;
use crate::types::{Dialect, OriginalType, SqlType, declared_length};
use crate::{Cell, Column};

const SOURCE_TYPE: &str = "__debezium.source.column.type";
const SOURCE_LENGTH: &str = "__debezium.source.column.length";
const SOURCE_SCALE: &str = "__debezium.source.column.scale";

/// A column of an [`EventTable`](crate::EventTable).
#[derive(Debug, PartialEq, Eq)]
pub struct EventColumn {
    kind: ColumnKind,
    precision: Option<u32>,
    scale: Option<i32>,
    source_type: Option<String>,
    schema: Option<Schema>,
    pub(super) key_position: Option<usize>,
    /// With its own type if that is known, and else with one of PostgreSQL's.
    pub(super) restored: Column,
    pub(super) reader: CellReader,
    pub(super) printer: Printer,
}

/// What a column holds, independent of Debezium's handling modes. Each variant's doc names the
/// [`Cell`](crate::Cell) that its values are read as.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColumnKind {
    /// `Boolean`.
    Boolean,
    /// An `Integer` that fits 16 bits.
    Int16,
    /// An `Integer` that fits 32 bits.
    Int32,
    /// `Integer`; `Unsigned` for a number from 2<sup>63</sup>.
    Int64,
    /// `Unsigned`.
    Unsigned64,
    /// `Float32`.
    Float32,
    /// `Float64`.
    Float64,
    /// `Decimal`; `Float64` for NaN, the infinities, and `decimal.handling.mode=double`.
    Decimal,
    /// `Text`.
    Text,
    /// `Text` that is JSON.
    Json,
    /// `Text` that is XML.
    Xml,
    /// `Text` that is one of these labels.
    Enum(Vec<String>),
    /// `Text` that is some of these labels, with commas between.
    Set(Vec<String>),
    /// `Uuid`.
    Uuid,
    /// `Bytes`.
    Bytes,
    /// `Bits`.
    Bits,
    /// `Date`, or an infinity.
    Date,
    /// `Time`.
    Time,
    /// `ZonedTime`.
    ZonedTime,
    /// `Timestamp`, or an infinity.
    Timestamp,
    /// `ZonedTimestamp`, or an infinity.
    ZonedTimestamp,
    /// `Duration`, or `Interval` under `interval.handling.mode=string`.
    Interval,
    /// `Hstore`.
    Hstore,
    /// `Point`.
    Point,
    /// `Geometry`.
    Geometry,
    /// An `Array` of these.
    Array(Box<ColumnKind>),
    /// Any cell: the message has no schema, or the column is nested data.
    Other,
}

/// What reading depends on, besides a column's schema.
#[derive(Clone, Copy)]
pub(super) struct ReadOptions<'a> {
    pub(super) is_transferia: bool,
    pub(super) limits: &'a Limits,
    pub(super) allowed: Loss,
}

impl EventColumn {
    pub(super) fn new(name: &str, schema: Option<SchemaRef<'_>>, reading: ReadOptions<'_>) -> Self {
        let original = schema.and_then(OriginalType::of);
        let (mut restored, dialect, sql_type) = restore(name, schema, original.as_ref());
        restored.is_nullable = schema.is_none_or(SchemaRef::is_optional);
        let propagated = schema.and_then(|schema| schema.parameter(SOURCE_TYPE));
        let (precision, scale) = match (schema, &sql_type) {
            (Some(schema), Some(sql_type)) => digits(schema, sql_type, original.as_ref()),
            _ => (None, None),
        };
        let printed = sql_type.clone().unwrap_or(SqlType::Verbatim(None));
        Self {
            kind: sql_type.as_ref().map_or(ColumnKind::Other, kind),
            precision,
            scale,
            source_type: original
                .as_ref()
                .map(|own| &*own.name)
                .or(propagated)
                .map(str::to_owned),
            schema: schema.map(SchemaRef::to_schema),
            key_position: None,
            printer: Printer::new(dialect, printed, restored.type_name(), reading.allowed),
            reader: CellReader {
                sql_type,
                binary_mode: original.and_then(|own| own.binary_mode),
                transferia: reading.is_transferia.then_some(dialect),
                limits: *reading.limits,
                allowed: reading.allowed,
            },
            restored,
        }
    }

    /// The name.
    pub fn name(&self) -> &str {
        self.restored.name()
    }

    /// What it holds.
    pub fn kind(&self) -> &ColumnKind {
        &self.kind
    }

    /// A decimal's digits, a time's digits of a second, or the length of bits, text or bytes, as far
    /// as the message has them. For an array, those of its items.
    pub fn precision(&self) -> Option<u32> {
        self.precision
    }

    /// A decimal's digits after the point, if they are fixed.
    pub fn scale(&self) -> Option<i32> {
        self.scale
    }

    /// Whether NULL is allowed. Plain JSON allows it everywhere, and Protobuf nearly so.
    pub fn is_nullable(&self) -> bool {
        self.restored.is_nullable
    }

    /// The default, if the message's schema has one. Protobuf and plain JSON have none.
    ///
    /// For a default that the database computes, such as `now()` or a `serial`'s, Debezium gives
    /// the type's zero.
    ///
    /// # Errors
    ///
    /// A data error, naming the column, if the default does not fit its type.
    pub fn default_value(&self) -> Result<Option<Cell<'_>>> {
        let default = self
            .schema
            .as_ref()
            .and_then(|schema| Some(DataRef::new(Some(schema.as_ref()), schema.default_value()?)));
        let cell = default.map(|default| self.reader.read(default)).transpose();
        cell.map_err(|error| error.in_field(self.name()))
    }

    /// Its place in the key, from 0.
    pub fn key_position(&self) -> Option<usize> {
        self.key_position
    }

    /// The type in its own database, under `dt.add.original.type.info` or Debezium's
    /// `column.propagate.source.type`.
    pub fn source_type(&self) -> Option<&str> {
        self.source_type.as_deref()
    }

    /// The Connect schema, with the default and all parameters.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }
}

/// An original type without a mapping keeps its name, and is read by its schema.
fn restore(
    name: &str,
    schema: Option<SchemaRef<'_>>,
    original: Option<&OriginalType>,
) -> (Column, Dialect, Option<SqlType>) {
    let (nearest, inferred) = schema.map_or(("text".to_owned(), None), infer::postgres_type);
    let mut column = Column::new(name, original.map_or(nearest, |own| own.name.clone()));
    let dialect = original.map_or(Dialect::Postgres, |own| own.dialect);
    column.base = original.and_then(|own| own.base.clone());
    let scalar = schema.map(|schema| schema.items().unwrap_or(schema));
    column.labels = scalar
        .filter(|scalar| {
            dialect == Dialect::Postgres && scalar.logical_type() == Some(LogicalType::Enum)
        })
        .map(|scalar| {
            original
                .and_then(|own| own.labels.clone())
                .unwrap_or_else(|| labels(scalar))
        });
    let own = original.and_then(|own| dialect.type_of(&own.name, &column));
    (column, dialect, own.or(inferred))
}

/// The precision and the scale.
fn digits(
    schema: SchemaRef<'_>,
    sql_type: &SqlType,
    original: Option<&OriginalType>,
) -> (Option<u32>, Option<i32>) {
    let length = schema
        .parameter(SOURCE_LENGTH)
        .and_then(|length| length.parse().ok());
    let scale: Option<i32> = schema
        .parameter(SOURCE_SCALE)
        .and_then(|scale| scale.parse().ok());
    let scalar = schema.items().unwrap_or(schema);
    let logical = scalar.logical_type();
    match (
        if let SqlType::Array(items) = sql_type {
            items
        } else {
            sql_type
        },
        logical,
    ) {
        (&SqlType::Decimal { precision, scale }, _) => (Some(precision), Some(scale)),
        (_, Some(LogicalType::Decimal { scale })) => (length, Some(scale)),
        (&SqlType::Bits { length, .. }, _) => {
            // Debezium gives `bit varying` without a length the length `i32::MAX`.
            (Some(length).filter(|&bits| bits < i32::MAX as u32), None)
        }
        (SqlType::Time(_) | SqlType::Timestamp(_), Some(logical))
            if original.is_none() && logical.time_unit() == Some(TimeUnit::Nanoseconds) =>
        {
            (Some(9), None)
        }
        (
            &(SqlType::Time(digits) | SqlType::Timestamp(digits) | SqlType::ZonedTimestamp(digits)),
            _,
        ) => (Some(digits.into()), None),
        (SqlType::Characters | SqlType::Binary { .. }, _) => {
            let declared =
                original.and_then(|own| declared_length(own.base.as_ref().unwrap_or(&own.name)));
            (declared.or(length), None)
        }
        _ => (length, scale.filter(|&scale| scale != 0)),
    }
}

fn kind(sql_type: &SqlType) -> ColumnKind {
    use {ColumnKind as K, SqlType as T};
    match sql_type {
        T::Boolean | T::Bit => K::Boolean,
        T::Integer {
            width: Type::Int8 | Type::Int16,
            ..
        } => K::Int16,
        T::Integer {
            width: Type::Int32, ..
        }
        | T::Year => K::Int32,
        T::Integer { .. } => K::Int64,
        T::Unsigned64 => K::Unsigned64,
        T::Float32 => K::Float32,
        T::Float64 | T::ScaledFloat { .. } => K::Float64,
        T::Decimal { .. } | T::VariableDecimal | T::Money => K::Decimal,
        T::Bits { .. } => K::Bits,
        T::Characters | T::Verbatim(_) => K::Text,
        T::Json => K::Json,
        T::Xml => K::Xml,
        T::Uuid => K::Uuid,
        T::Enum(labels) => K::Enum(labels.clone()),
        T::Set(labels) => K::Set(labels.clone()),
        T::Binary { .. } => K::Bytes,
        T::Date => K::Date,
        T::Time(_) => K::Time,
        T::ZonedTime => K::ZonedTime,
        T::Timestamp(_) => K::Timestamp,
        T::ZonedTimestamp(_) => K::ZonedTimestamp,
        T::Interval => K::Interval,
        T::Hstore => K::Hstore,
        T::Point => K::Point,
        T::Geometry | T::Geography => K::Geometry,
        T::Vector(Type::Float32) => K::Array(Box::new(K::Float32)),
        T::Vector(_) => K::Array(Box::new(K::Float64)),
        T::Array(items) => K::Array(Box::new(kind(items))),
    }
}
