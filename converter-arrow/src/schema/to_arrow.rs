//! The Arrow types of Connect's and Debezium's types.

use std::sync::Arc;

use arrow_schema::extension::EXTENSION_TYPE_NAME_KEY;
use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use converter_core::schema_parameters::{DECIMAL_PRECISION, PROTOBUF_TAG, PROTOBUF_TYPE};
use converter_core::{Error, Limits, LogicalType, Result, SchemaRef, Type};

use super::{JSON_EXTENSION, UUID_EXTENSION, labels};
use crate::uuid;

/// The name that Java's Iceberg sink knows a UUID by.
const UUID_NAME: &str = "uuid";
/// Unlike the name `UTC`, an offset needs no database of zones in whoever reads it.
const UTC: &str = "+00:00";

/// The Arrow schema with a column for each field of a struct.
///
/// Names, versions, docs, parameters and defaults are kept as metadata.
///
/// ```
/// use arrow_schema::DataType;
/// use converter_core::{LogicalType, SchemaBuilder};
///
/// let order = SchemaBuilder::structure()
///     .field("total", SchemaBuilder::decimal(2))
///     .field("due", SchemaBuilder::logical(LogicalType::EpochDate).optional())
///     .build()?;
/// let columns = converter_arrow::to_arrow_schema(order.as_ref())?;
/// assert_eq!(columns.field(0).data_type(), &DataType::Decimal128(38, 2));
/// assert_eq!(columns.field(1).data_type(), &DataType::Date32);
/// # Ok::<(), converter_core::Error>(())
/// ```
///
/// # Errors
///
/// A data error if the schema is no struct, is recursive, or is beyond the default [`Limits`].
pub fn to_arrow_schema(schema: SchemaRef<'_>) -> Result<Schema> {
    if schema.base_type() != Type::Struct {
        let found = schema.base_type();
        return Err(Error::data(format!("a row is a struct, and not {found}")));
    }
    check(schema)?;
    Ok(Schema::new(fields(schema)).with_metadata(labels::of_row(schema)))
}

/// The column for the values of a schema.
pub(crate) fn to_arrow_field(name: &str, schema: SchemaRef<'_>) -> Result<Field> {
    check(schema).map(|()| field(name, schema))
}

/// Whether a schema's values would be read back from a column that has no children as they were.
pub(crate) fn is_column_type_of(schema: SchemaRef<'_>, column: &Field) -> bool {
    let is_plain = |data_type: &DataType| data_type.is_integer() || data_type.is_floating();
    let has_same_name = schema.name() == labels::name(column);
    leaf_type(schema).is_some_and(|own| match (&own, column.data_type()) {
        (DataType::Decimal128(..) | DataType::Decimal256(..), other) => other.is_numeric(),
        // A duration's name holds its unit.
        (own, other) if is_plain(own) => is_plain(other) && has_same_name,
        (DataType::Timestamp(_, own), DataType::Timestamp(_, other)) => own == other,
        (DataType::Time32(_) | DataType::Time64(_), other) => {
            matches!(other, DataType::Time32(_) | DataType::Time64(_))
        }
        (own, other) => {
            own == other
                && labels::base_type(column.metadata()).is_none_or(|it| it == schema.base_type())
        }
    })
}

fn check(schema: SchemaRef<'_>) -> Result<()> {
    if schema.is_recursive() {
        return Err(Error::data("a recursive schema has no form in Arrow")
            .with_help("drop the field that holds its own struct, with ReplaceField"));
    }
    Limits::default().check_schema(schema)
}

fn fields(schema: SchemaRef<'_>) -> Fields {
    let fields = schema.fields();
    fields.map(|it| field(it.name(), it.schema())).collect()
}

fn field(name: &str, schema: SchemaRef<'_>) -> Field {
    part(name, schema, schema)
}

/// Protobuf's tag is on the `owner`: the schema itself, or the array or map that it is a part of.
fn part(name: &str, schema: SchemaRef<'_>, owner: SchemaRef<'_>) -> Field {
    let data_type = (owner.parameter(PROTOBUF_TAG))
        .and_then(|_| nanosecond_type(schema))
        .or_else(|| leaf_type(schema))
        .unwrap_or_else(|| nested_type(schema));
    let mut metadata = labels::of(schema);
    let extension = match (&data_type, schema.logical_type()) {
        (DataType::FixedSizeBinary(_), _) => Some(UUID_EXTENSION),
        (_, Some(LogicalType::Json)) => Some(JSON_EXTENSION),
        _ => None,
    };
    metadata.extend(extension.map(|name| (EXTENSION_TYPE_NAME_KEY.into(), name.into())));
    Field::new(name, data_type, schema.is_optional()).with_metadata(metadata)
}

/// The children have the names that Parquet's specification gives them.
fn nested_type(schema: SchemaRef<'_>) -> DataType {
    match (schema.items(), schema.keys().zip(schema.values())) {
        (Some(items), _) => DataType::List(Arc::new(part("element", items, schema))),
        (_, Some((keys, values))) => {
            let keys = labels::with_nullable(field("key", keys), false);
            let values = part("value", values, schema);
            let entry = Field::new_struct("key_value", vec![keys, values], false);
            DataType::Map(Arc::new(entry), false)
        }
        _ => DataType::Struct(fields(schema)),
    }
}

/// The type of a column that has no children, or `None` if it has some.
pub(super) fn leaf_type(schema: SchemaRef<'_>) -> Option<DataType> {
    let is_unsigned = matches!(schema.parameter(PROTOBUF_TYPE), Some("uint64" | "fixed64"));
    Some(match schema.base_type() {
        _ if let Some(data_type) = logical_type(schema) => data_type,
        Type::Boolean => DataType::Boolean,
        Type::Int8 => DataType::Int8,
        Type::Int16 => DataType::Int16,
        Type::Int32 => DataType::Int32,
        Type::Int64 if is_unsigned => DataType::UInt64,
        Type::Int64 => DataType::Int64,
        Type::Float32 => DataType::Float32,
        Type::Float64 => DataType::Float64,
        Type::String if schema.name() == Some(UUID_NAME) => UUID,
        Type::String => DataType::Utf8,
        Type::Bytes => DataType::Binary,
        // Parquet has no empty struct.
        Type::Struct if schema.fields().len() == 0 => DataType::Boolean,
        Type::Array | Type::Map | Type::Struct => return None,
    })
}

/// The type of a Time or a Timestamp that came from Protobuf, whose values may be that fine.
pub(super) fn nanosecond_type(schema: SchemaRef<'_>) -> Option<DataType> {
    match schema.logical_type()? {
        LogicalType::Time => Some(DataType::Time64(TimeUnit::Nanosecond)),
        LogicalType::Timestamp => Some(DataType::Timestamp(TimeUnit::Nanosecond, Some(UTC.into()))),
        _ => None,
    }
}

const UUID: DataType = DataType::FixedSizeBinary(uuid::SIZE as i32);

fn logical_type(schema: SchemaRef<'_>) -> Option<DataType> {
    use LogicalType::*;
    use TimeUnit::{Microsecond, Millisecond, Nanosecond};
    let in_utc = |unit| DataType::Timestamp(unit, Some(UTC.into()));
    Some(match schema.logical_type()? {
        Decimal { scale } => decimal_type(schema, scale),
        Date | EpochDate | IsoDate => DataType::Date32,
        Time | MilliTime => DataType::Time32(Millisecond),
        MicroTime | IsoTime => DataType::Time64(Microsecond),
        NanoTime => DataType::Time64(Nanosecond),
        Timestamp => in_utc(Millisecond),
        MicroInstant | ZonedTimestamp => in_utc(Microsecond),
        NanoInstant => in_utc(Nanosecond),
        MilliTimestamp => DataType::Timestamp(Millisecond, None),
        MicroTimestamp | IsoTimestamp => DataType::Timestamp(Microsecond, None),
        NanoTimestamp => DataType::Timestamp(Nanosecond, None),
        Uuid => UUID,
        _ => return None,
    })
}

/// Parquet allows only a scale from 0 to the precision, so any other gets more digits.
fn decimal_type(schema: SchemaRef<'_>, scale: i32) -> DataType {
    let stated = schema
        .parameter(DECIMAL_PRECISION)
        .and_then(|it| it.parse().ok());
    let scale = i64::from(scale);
    let precision = match stated.filter(|&digits: &u32| digits > 0) {
        Some(digits) => i64::from(digits) - scale.min(0),
        None if scale < 38 => 38,
        None => 76,
    };
    match (precision.max(scale), scale.max(0) as i8) {
        (precision @ ..=38, scale) => DataType::Decimal128(precision as u8, scale),
        (precision @ ..=76, scale) => DataType::Decimal256(precision as u8, scale),
        _ => DataType::Utf8,
    }
}
