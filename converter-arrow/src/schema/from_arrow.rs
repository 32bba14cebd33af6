//! The Connect types of Arrow's types.

use arrow_schema::{DataType, Field, TimeUnit};
use converter_core::schema_parameters::DECIMAL_PRECISION;
use converter_core::{Error, Limits, LogicalType, Result, Schema, SchemaBuilder, Type};

use super::to_arrow::{leaf_type, nanosecond_type};
use super::{JSON_EXTENSION, UUID_EXTENSION, labels, parts_of};
use crate::uuid;

/// The Connect struct with a field for each column. It undoes
/// [`to_arrow_schema`](crate::to_arrow_schema).
///
/// In a schema from elsewhere, an unsigned integer becomes the next wider type, and a time that is
/// finer than milliseconds becomes Debezium's type for it.
///
/// ```
/// use arrow_schema::{DataType, Field, Schema, TimeUnit};
///
/// let at = Field::new("at", DataType::Timestamp(TimeUnit::Microsecond, None), true);
/// let row = converter_arrow::from_arrow_schema(&Schema::new(vec![at]))?;
/// assert_eq!(row.field("at").unwrap().schema().name(), Some("io.debezium.time.MicroTimestamp"));
/// # Ok::<(), converter_core::Error>(())
/// ```
///
/// # Errors
///
/// A data error, with the column's path, for a union, an interval, a run-end encoding or a list
/// view, for damaged metadata, and for columns that share a name.
pub fn from_arrow_schema(schema: &arrow_schema::Schema) -> Result<Schema> {
    let is_optional = labels::stated_optional(schema.metadata()).unwrap_or(false);
    let row = Field::new_struct("", schema.fields().clone(), is_optional);
    from_arrow_field(&row.with_metadata(schema.metadata().clone()))
}

/// The schema of a column's values.
pub(crate) fn from_arrow_field(field: &Field) -> Result<Schema> {
    convert(field, 1)
}

fn convert(field: &Field, level: usize) -> Result<Schema> {
    let finish = |schema: SchemaBuilder| schema.optional_if(labels::is_optional(field)).build();
    let data_type = match field.data_type() {
        DataType::Dictionary(_, values) => values,
        other => other,
    };
    let plain = match leaf(data_type, field) {
        Some(leaf) => leaf,
        None => nested(field.data_type(), level)?,
    };
    let plain = finish(plain)?;
    let Some(stated) = labels::base_type(field.metadata()) else {
        return Ok(plain);
    };
    let unlabelled = match stated {
        _ if data_type.is_nested() => plain.to_builder(),
        Type::Array | Type::Map => return Ok(plain),
        _ => SchemaBuilder::new(stated),
    };
    let labelled = finish(labels::apply(field.metadata(), unlabelled)?)?;
    // A tool that casts a column may keep its metadata, which then describes other values.
    let is_true = match leaf_type(labelled.as_ref()) {
        Some(expected) if !data_type.is_nested() => {
            let mut types = nanosecond_type(labelled.as_ref())
                .into_iter()
                .chain([expected]);
            types.any(|it| is_stored_alike(&it, data_type))
        }
        _ => stated == plain.base_type(),
    };
    Ok(if is_true { labelled } else { plain })
}

fn is_stored_alike(expected: &DataType, found: &DataType) -> bool {
    use DataType::*;
    match (expected, found) {
        (Utf8, LargeUtf8 | Utf8View) | (Binary, LargeBinary | BinaryView) => true,
        (Timestamp(unit, Some(_)), Timestamp(other, Some(_))) => unit == other,
        _ => expected == found,
    }
}

fn nested(data_type: &DataType, level: usize) -> Result<SchemaBuilder> {
    Limits::default().check_nesting(level)?;
    let part = |it: &Field| convert(it, level + 1).map_err(|error| error.in_field(it.name()));
    match (data_type, parts_of(data_type)) {
        (DataType::Struct(_), fields) => (fields.iter())
            .try_fold(SchemaBuilder::structure(), |schema, field| {
                Ok(schema.field(field.name().as_str(), part(field)?))
            }),
        (DataType::Map(..), [keys, values]) => Ok(SchemaBuilder::map(part(keys)?, part(values)?)),
        (DataType::List(_) | DataType::LargeList(_) | DataType::FixedSizeList(..), [items]) => {
            Ok(SchemaBuilder::array(part(items)?))
        }
        _ => Err(Error::data(format!("Connect has no type for {data_type}"))
            .with_help("cast the column to another type")),
    }
}

fn leaf(data_type: &DataType, field: &Field) -> Option<SchemaBuilder> {
    use DataType::*;
    let decimal = |precision: u8, scale: i8| {
        SchemaBuilder::decimal(scale.into()).parameter(DECIMAL_PRECISION, precision.to_string())
    };
    let is_marked = |extension| field.extension_type_name() == Some(extension);
    Some(match *data_type {
        Boolean => SchemaBuilder::boolean(),
        Int8 => SchemaBuilder::int8(),
        Int16 | UInt8 => SchemaBuilder::int16(),
        Int32 | UInt16 => SchemaBuilder::int32(),
        Int64 | UInt32 => SchemaBuilder::int64(),
        UInt64 => decimal(20, 0),
        Float16 | Float32 => SchemaBuilder::float32(),
        Float64 => SchemaBuilder::float64(),
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => decimal(precision, scale),
        Utf8 | LargeUtf8 | Utf8View if is_marked(JSON_EXTENSION) => {
            SchemaBuilder::logical(LogicalType::Json)
        }
        Null | Utf8 | LargeUtf8 | Utf8View => SchemaBuilder::string(),
        FixedSizeBinary(size) if size == uuid::SIZE as i32 && is_marked(UUID_EXTENSION) => {
            SchemaBuilder::logical(LogicalType::Uuid)
        }
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => SchemaBuilder::bytes(),
        _ => SchemaBuilder::logical(temporal(data_type)?),
    })
}

fn temporal(data_type: &DataType) -> Option<LogicalType> {
    use DataType::{Date32, Date64, Duration, Time32, Time64, Timestamp};
    use TimeUnit::{Microsecond, Nanosecond};
    Some(match data_type {
        Date32 | Date64 => LogicalType::Date,
        Time32(_) => LogicalType::Time,
        Time64(Nanosecond) => LogicalType::NanoTime,
        Time64(_) => LogicalType::MicroTime,
        Timestamp(Nanosecond, Some(_)) => LogicalType::NanoInstant,
        Timestamp(Microsecond, Some(_)) => LogicalType::MicroInstant,
        Timestamp(_, Some(_)) => LogicalType::Timestamp,
        Timestamp(Nanosecond, None) => LogicalType::NanoTimestamp,
        Timestamp(Microsecond, None) => LogicalType::MicroTimestamp,
        Timestamp(_, None) => LogicalType::MilliTimestamp,
        Duration(Nanosecond) => LogicalType::NanoDuration,
        Duration(_) => LogicalType::MicroDuration,
        _ => return None,
    })
}
