//! Reading one cell of an Arrow array as a Connect value.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, OffsetSizeTrait, downcast_dictionary_array};
use arrow_schema::{DataType, TimeUnit};
use converter_core::time::{self, CivilDate, Fraction, NANOS_PER_DAY, NANOS_PER_MILLI};
use converter_core::{Decimal, Error, Kind, Limits, LogicalType, Result, SchemaRef, Value};

use crate::schema::nanoseconds_in;
use crate::uuid;

/// Reads the cells of one row, which together stay within the limits of a message.
pub(super) struct Cells<'a> {
    limits: &'a Limits,
    values: usize,
    bytes: usize,
}

impl<'a> Cells<'a> {
    pub(super) fn new(limits: &'a Limits) -> Self {
        Self {
            limits,
            values: 0,
            bytes: 0,
        }
    }

    /// `schema` is the one that the array's field is converted to.
    pub(super) fn read(
        &mut self,
        array: &dyn Array,
        row: usize,
        schema: SchemaRef<'_>,
    ) -> Result<Value> {
        self.values += 1;
        self.limits.check_values(self.values)?;
        match array.data_type() {
            data_type if array.is_null(row) || data_type.is_null() => match schema.is_optional() {
                true => Ok(Value::Null),
                false => Err(Error::mismatch(Kind::of(schema), &Value::Null)),
            },
            DataType::Dictionary(..) => downcast_dictionary_array! {
                array => self.read(array.values(), array.key(row).unwrap_or(0), schema),
                _ => Err(unexpected(array)),
            },
            DataType::Struct(_) => self.fields(array.as_struct().columns(), row, schema),
            DataType::List(_) => self.list::<i32>(array, row, schema),
            DataType::LargeList(_) => self.list::<i64>(array, row, schema),
            DataType::FixedSizeList(_, size) => {
                let (items, size) = (array.as_fixed_size_list().values(), *size as usize);
                self.items(items, row * size..(row + 1) * size, schema)
            }
            DataType::Map(..) => self.entries(array, row, schema),
            DataType::Utf8 => self.text(array.as_string::<i32>().value(row), schema),
            DataType::LargeUtf8 => self.text(array.as_string::<i64>().value(row), schema),
            DataType::Utf8View => self.text(array.as_string_view().value(row), schema),
            DataType::Binary => self.binary(array.as_binary::<i32>().value(row), schema),
            DataType::LargeBinary => self.binary(array.as_binary::<i64>().value(row), schema),
            DataType::BinaryView => self.binary(array.as_binary_view().value(row), schema),
            DataType::FixedSizeBinary(_) => {
                self.binary(array.as_fixed_size_binary().value(row), schema)
            }
            DataType::Boolean if Kind::of(schema) == Kind::Struct => Ok(Value::Struct(Vec::new())),
            DataType::Boolean => Ok(array.as_boolean().value(row).into()),
            _ => match nanoseconds(array, row) {
                Some(nanos) => temporal(nanos, schema),
                None => number(array, row, schema),
            },
        }
    }

    /// The struct of one cell of each column.
    pub(super) fn fields<'c>(
        &mut self,
        columns: impl IntoIterator<Item = &'c ArrayRef>,
        row: usize,
        schema: SchemaRef<'_>,
    ) -> Result<Value> {
        let mut values = Vec::with_capacity(schema.fields().len());
        for (field, column) in schema.fields().zip(columns) {
            let value = self.read(column, row, field.schema());
            values.push(value.map_err(|error| error.in_field(field.name()))?);
        }
        Ok(Value::Struct(values))
    }

    fn list<O: OffsetSizeTrait>(
        &mut self,
        array: &dyn Array,
        row: usize,
        schema: SchemaRef<'_>,
    ) -> Result<Value> {
        let list = array.as_list::<O>();
        self.items(list.values(), range(list.value_offsets(), row), schema)
    }

    fn items(
        &mut self,
        items: &dyn Array,
        rows: Range<usize>,
        schema: SchemaRef<'_>,
    ) -> Result<Value> {
        let schema = schema.items().ok_or_else(|| unexpected(items))?;
        let items = rows.enumerate().map(|(index, row)| {
            (self.read(items, row, schema)).map_err(|error| error.at_index(index))
        });
        items.collect::<Result<_>>().map(Value::Array)
    }

    fn entries(&mut self, array: &dyn Array, row: usize, schema: SchemaRef<'_>) -> Result<Value> {
        let (keys, values) =
            (schema.keys().zip(schema.values())).ok_or_else(|| unexpected(array))?;
        let (map, mut entries) = (array.as_map(), Vec::new());
        for (index, row) in range(map.value_offsets(), row).enumerate() {
            let entry = (self.read(map.keys(), row, keys))
                .and_then(|key| Ok((key, self.read(map.values(), row, values)?)));
            entries.push(entry.map_err(|error| error.at_index(index))?);
        }
        let (count, map) = (entries.len(), converter_core::Map::from(entries));
        if map.len() < count {
            return Err(Error::data("the map has a key twice"));
        }
        Ok(map.into())
    }

    fn text(&mut self, text: &str, schema: SchemaRef<'_>) -> Result<Value> {
        self.count_bytes(text.len())?;
        match Kind::of(schema) {
            Kind::Decimal => decimal(&self.limits.decimal_from_str(text)?, schema),
            _ => Ok(text.into()),
        }
    }

    fn binary(&mut self, bytes: &[u8], schema: SchemaRef<'_>) -> Result<Value> {
        self.count_bytes(bytes.len())?;
        Ok(match (Kind::of(schema), bytes.try_into()) {
            (Kind::String, Ok(bytes)) => uuid::print(bytes).into(),
            _ => bytes.into(),
        })
    }

    fn count_bytes(&mut self, count: usize) -> Result<()> {
        self.bytes += count;
        self.limits.check_message_bytes(self.bytes)
    }
}

fn range<O: OffsetSizeTrait>(offsets: &[O], row: usize) -> Range<usize> {
    offsets[row].as_usize()..offsets[row + 1].as_usize()
}

fn cell<T: ArrowPrimitiveType>(array: &dyn Array, row: usize) -> T::Native {
    array.as_primitive::<T>().value(row)
}

fn number(array: &dyn Array, row: usize, schema: SchemaRef<'_>) -> Result<Value> {
    let scaled = |unscaled: i128, scale: i8| decimal(&Decimal::new(unscaled, scale.into()), schema);
    Ok(match *array.data_type() {
        DataType::Int8 => cell::<Int8Type>(array, row).into(),
        DataType::Int16 => cell::<Int16Type>(array, row).into(),
        DataType::Int32 => cell::<Int32Type>(array, row).into(),
        DataType::Int64 => cell::<Int64Type>(array, row).into(),
        DataType::UInt8 => Value::Int16(cell::<UInt8Type>(array, row).into()),
        DataType::UInt16 => Value::Int32(cell::<UInt16Type>(array, row).into()),
        DataType::UInt32 => Value::Int64(cell::<UInt32Type>(array, row).into()),
        DataType::UInt64 if Kind::of(schema) == Kind::Int64 => {
            Value::from_unsigned(cell::<UInt64Type>(array, row))
        }
        DataType::UInt64 => scaled(cell::<UInt64Type>(array, row).into(), 0)?,
        DataType::Float16 => cell::<Float16Type>(array, row).to_f32().into(),
        DataType::Float32 => cell::<Float32Type>(array, row).into(),
        DataType::Float64 => cell::<Float64Type>(array, row).into(),
        DataType::Decimal32(_, scale) => scaled(cell::<Decimal32Type>(array, row).into(), scale)?,
        DataType::Decimal64(_, scale) => scaled(cell::<Decimal64Type>(array, row).into(), scale)?,
        DataType::Decimal128(_, scale) => scaled(cell::<Decimal128Type>(array, row), scale)?,
        DataType::Decimal256(_, scale) => {
            let bytes = cell::<Decimal256Type>(array, row).to_be_bytes();
            decimal(&Decimal::from_be_bytes(&bytes, scale.into()), schema)?
        }
        _ => return Err(unexpected(array)),
    })
}

/// The number at its schema's scale, which is not the column's if it is negative.
fn decimal(number: &Decimal, schema: SchemaRef<'_>) -> Result<Value> {
    let rescaled = match schema.logical_type() {
        Some(LogicalType::Decimal { scale }) => number.rescale(scale),
        _ => None,
    };
    let error = || Error::data("the decimal does not have its schema's scale");
    rescaled.map(Value::Decimal).ok_or_else(error)
}

/// A date, time, timestamp or duration, in nanoseconds.
fn nanoseconds(array: &dyn Array, row: usize) -> Option<i128> {
    use DataType::{Date32, Date64, Duration, Time32, Time64, Timestamp};
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    let unit = match *array.data_type() {
        Date32 => NANOS_PER_DAY,
        Date64 => NANOS_PER_MILLI,
        Time32(unit) | Time64(unit) | Timestamp(unit, _) | Duration(unit) => nanoseconds_in(unit),
        _ => return None,
    };
    let count = match array.data_type() {
        Date32 => cell::<Date32Type>(array, row).into(),
        Date64 => cell::<Date64Type>(array, row),
        Time32(Second) => cell::<Time32SecondType>(array, row).into(),
        Time32(_) => cell::<Time32MillisecondType>(array, row).into(),
        Time64(Microsecond) => cell::<Time64MicrosecondType>(array, row),
        Time64(_) => cell::<Time64NanosecondType>(array, row),
        Timestamp(Second, _) => cell::<TimestampSecondType>(array, row),
        Timestamp(Millisecond, _) => cell::<TimestampMillisecondType>(array, row),
        Timestamp(Microsecond, _) => cell::<TimestampMicrosecondType>(array, row),
        Timestamp(Nanosecond, _) => cell::<TimestampNanosecondType>(array, row),
        Duration(Second) => cell::<DurationSecondType>(array, row),
        Duration(Millisecond) => cell::<DurationMillisecondType>(array, row),
        Duration(Microsecond) => cell::<DurationMicrosecondType>(array, row),
        _ => cell::<DurationNanosecondType>(array, row),
    };
    Some(i128::from(count) * i128::from(unit))
}

fn temporal(nanos: i128, schema: SchemaRef<'_>) -> Result<Value> {
    use LogicalType::{IsoDate, IsoTime, ZonedTimestamp};
    let logical = schema.logical_type();
    let unit = logical.and_then(LogicalType::time_unit);
    let unit = i128::from(unit.map_or(NANOS_PER_DAY, |unit| unit.nanoseconds()));
    let wide = i64::try_from(nanos / unit)
        .ok()
        .filter(|_| nanos % unit == 0);
    let narrow = wide.and_then(|count| i32::try_from(count).ok());
    let in_utc = |text: &dyn std::fmt::Display| Value::from(format!("{text}Z"));
    let value = match Kind::of(schema) {
        Kind::Date => narrow.map(Value::Date),
        Kind::Time => nanos.try_into().ok().map(Value::time_from_nanos),
        Kind::Timestamp => Value::timestamp_from_nanos(nanos),
        Kind::Int32 => narrow.map(Value::Int32),
        Kind::Int64 => wide.map(Value::Int64),
        _ => match logical {
            Some(IsoDate) => wide.map(|days| in_utc(&CivilDate::from_epoch_days(days))),
            Some(IsoTime) => Some(in_utc(&time::clock(nanos, Fraction::Shortest))),
            // Debezium prints all the digits of a column, which are six unless it says otherwise.
            Some(ZonedTimestamp) => Some(in_utc(&time::date_time(nanos, Fraction::Digits(6)))),
            _ => Some(in_utc(&time::date_time(nanos, Fraction::Shortest))),
        },
    };
    value.ok_or_else(|| {
        let name = schema.name().unwrap_or_default();
        Error::data(format!("`{name}` cannot hold the value"))
    })
}

fn unexpected(array: &dyn Array) -> Error {
    Error::data(format!("{} cannot be read here", array.data_type()))
}
