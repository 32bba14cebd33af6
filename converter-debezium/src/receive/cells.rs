//! From a column's Connect value, in any mode, to its cell.

use std::borrow::Cow;

use converter_core::data_transfer::BinaryMode;
use converter_core::text::base64;
use converter_core::time::{NANOS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND, infinity};
use converter_core::{
    DataRef, Error, Limits, LogicalType, Loss, Result, SchemaRef, TimeUnit, Type, Value,
};

use super::members::integer;
use crate::text::{
    bits_from_bytes, expected, hstore_from_json, is_finer_than_micros, parse_date, parse_decimal,
    parse_interval, parse_time, parse_timestamp, parse_uuid,
};
use crate::types::{Dialect, SqlType};
use crate::{Cell, Timestamp};

/// A schema's `length` must not decide how much memory a value of a few bytes takes.
const MOST_PADDED_BITS: usize = 4096;

/// Reads the values of one column.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct CellReader {
    /// None for nested data, and without a schema.
    pub(super) sql_type: Option<SqlType>,
    pub(super) binary_mode: Option<BinaryMode>,
    /// The column's dialect, if Transferia wrote the message.
    pub(super) transferia: Option<Dialect>,
    pub(super) limits: Limits,
    pub(super) allowed: Loss,
}

impl CellReader {
    pub(super) fn read<'a>(&self, data: DataRef<'a>) -> Result<Cell<'a>> {
        match &self.sql_type {
            Some(sql_type) => self.typed(sql_type, data),
            None => Ok(untyped(data)),
        }
    }

    /// The unsigned number that Debezium wrote as a negative one.
    pub(super) fn unwrapped(&self, value: &Value) -> Option<Value> {
        match (&self.sql_type, value) {
            (Some(SqlType::Unsigned64), &Value::Int64(bits @ ..0))
                if !self.allowed.contains(Loss::RANGE) =>
            {
                Some(Value::UInt64(bits.cast_unsigned()))
            }
            _ => None,
        }
    }

    fn typed<'a>(&self, sql_type: &SqlType, data: DataRef<'a>) -> Result<Cell<'a>> {
        use SqlType as T;
        // The errors of a view name its field, which the row does too.
        let data = DataRef::new(data.schema(), data.value());
        Ok(match (sql_type, data.value()) {
            (_, Value::Null) => Cell::Null,
            (T::Boolean | T::Bit, _) => data.as_bool()?.into(),
            (T::Integer { .. }, &Value::Boolean(value)) => Cell::Integer(value.into()),
            (T::Integer { .. } | T::Unsigned64, &Value::UInt64(number)) => number.into(),
            // Transferia lets an unsigned number overflow the signed type of its width.
            (&T::Integer { min: 0, max, .. }, _) => {
                let number = data.as_i64()?;
                // `max` is all ones at the type's width, so this keeps the low bits.
                Cell::Integer(if number < 0 { number & max } else { number })
            }
            (T::Integer { .. } | T::Year, _) => data.as_i64()?.into(),
            (T::Unsigned64, Value::Decimal(number)) => {
                let whole = number
                    .rescale(0)
                    .and_then(|whole| u64::try_from(whole.unscaled()?).ok());
                whole
                    .ok_or_else(|| Error::data("expected an unsigned integer of 64 bits"))?
                    .into()
            }
            // Debezium wraps a number from 2^63, and the same bits give it back.
            (T::Unsigned64, _) => data.as_i64()?.cast_unsigned().into(),
            (T::Float32, &Value::Float32(float)) => float.into(),
            (T::Float32, _) => Cell::Float32(data.as_f64()? as f32),
            (T::Float64 | T::ScaledFloat { .. }, _) => data.as_f64()?.into(),
            (T::Decimal { .. } | T::VariableDecimal | T::Money, value) => match value {
                Value::String(digits) => parse_decimal(digits, &self.limits)?,
                &Value::Float64(float) => float.into(),
                _ => data.as_decimal()?.into(),
            },
            (&T::Bits { length, is_varying }, _) => {
                self.bits(data.as_bytes()?, length, is_varying)?
            }
            (T::Binary { .. }, Value::String(text)) => self.binary(text)?.into(),
            (T::Binary { .. }, _) => data.as_bytes()?.into(),
            // The UUID that Debezium makes up for a column that was not logged is empty text.
            (T::Uuid, Value::String(text)) if !text.is_empty() => Cell::Uuid(parse_uuid(text)?),
            (
                T::Characters
                | T::Verbatim(_)
                | T::Json
                | T::Xml
                | T::Uuid
                | T::Enum(_)
                | T::Set(_),
                _,
            ) => untyped(data),
            (T::Date, _) => date(data)?,
            (T::Time(_) | T::ZonedTime, _) => time(data, *sql_type == T::ZonedTime)?,
            (T::Timestamp(_), _) => timestamp(data, Cell::Timestamp)?,
            (T::ZonedTimestamp(_), _) => timestamp(data, Cell::ZonedTimestamp)?,
            (T::Interval, Value::String(text)) => {
                if is_finer_than_micros(text) && !self.allowed.contains(Loss::PRECISION) {
                    return Err(
                        Loss::PRECISION.refusal("the interval is finer than microseconds", None)
                    );
                }
                parse_interval(text)?.into()
            }
            // Before Debezium 0.10, a MicroDuration was a float.
            (T::Interval, &Value::Float64(micros)) => Cell::Duration(micros.round() as i64),
            // Transferia writes YDB's intervals in nanoseconds.
            (T::Interval, _) if self.transferia == Some(Dialect::Ydb) => {
                Cell::Duration(data.as_i64()? / 1000)
            }
            (T::Interval, _) => Cell::Duration(data.as_i64()?),
            (T::Hstore, Value::String(json)) => Cell::Hstore(hstore_from_json(json)?),
            (T::Hstore, _) => Cell::Hstore(data.entries()?.map(entry).collect::<Result<_>>()?),
            (T::Point, _) => {
                let (x, y) = (data.field("x")?.as_f64()?, data.field("y")?.as_f64()?);
                Cell::Point {
                    x,
                    y,
                    srid: srid(data),
                }
            }
            (T::Geometry | T::Geography, _) => Cell::Geometry {
                wkb: data.field("wkb")?.as_bytes()?.into(),
                srid: srid(data),
            },
            (T::Vector(Type::Float32), _) => self.items(&T::Float32, data)?,
            (T::Vector(_), _) => self.items(&T::Float64, data)?,
            (T::Array(items), _) => self.items(items, data)?,
        })
    }

    fn items<'a>(&self, sql_type: &SqlType, array: DataRef<'a>) -> Result<Cell<'a>> {
        let item = |(index, item)| {
            self.typed(sql_type, item)
                .map_err(|error| error.at_index(index))
        };
        array
            .items()?
            .enumerate()
            .map(item)
            .collect::<Result<_>>()
            .map(Cell::Array)
    }

    /// A varying string has lost the zeros at its start.
    fn bits(&self, little_endian: &[u8], length: u32, is_varying: bool) -> Result<Cell<'static>> {
        let length = length as usize;
        let mut bits = bits_from_bytes(little_endian.iter().rev().copied());
        if self.transferia == Some(Dialect::Postgres) && !bits.is_empty() {
            // It fills the last byte from the left.
            bits.truncate(length);
            return Ok(Cell::Bits(bits));
        }
        let significant = bits.iter().skip_while(|&&bit| !bit).count();
        let lacks_zeros = !is_varying && length > MOST_PADDED_BITS && significant < length;
        if lacks_zeros && !self.allowed.contains(Loss::PRECISION) {
            let problem =
                format!("the first zeros of more than {MOST_PADDED_BITS} bits are not restored");
            return Err(Error::data(problem).with_help("`allow.loss=precision` leaves them out"));
        }
        // The width is at least 1, so that a zero, which comes as no bytes, is one bit and not
        // none.
        let width = if is_varying || length > MOST_PADDED_BITS {
            1
        } else {
            length
        };
        let mut padded = vec![false; width.saturating_sub(significant)];
        padded.extend(&bits[bits.len() - significant..]);
        Ok(Cell::Bits(padded))
    }

    fn binary(&self, text: &str) -> Result<Vec<u8>> {
        match self.binary_mode {
            Some(BinaryMode::Hex) => {
                hex::decode(text).map_err(|_| expected("hexadecimal digits", text))
            }
            Some(BinaryMode::Base64UrlSafe) => base64::decode_url_safe(text.as_bytes()),
            _ => base64::decode(text.as_bytes()),
        }
    }
}

/// The cell of a value about which nothing else is known.
pub(super) fn untyped(data: DataRef<'_>) -> Cell<'_> {
    match data.value() {
        Value::Null => Cell::Null,
        &Value::Boolean(value) => value.into(),
        &Value::Float32(float) => float.into(),
        &Value::Float64(float) => float.into(),
        Value::String(text) => text.as_str().into(),
        Value::Bytes(bytes) => Cell::Bytes(Cow::Borrowed(bytes)),
        Value::Decimal(number) => number.clone().into(),
        &Value::UInt64(number) => number.into(),
        other => {
            integer(other).map_or_else(|| Cell::Other(Box::new(data.to_data())), Cell::Integer)
        }
    }
}

fn entry<'a>(
    (key, value): (DataRef<'a>, DataRef<'a>),
) -> Result<(Cow<'a, str>, Option<Cow<'a, str>>)> {
    Ok((
        key.as_str()?.into(),
        value
            .non_null()
            .map(DataRef::as_str)
            .transpose()?
            .map(Cow::from),
    ))
}

/// MySQL's 0 is none, and Protobuf reads none as 0.
fn srid(shape: DataRef<'_>) -> Option<i32> {
    integer(shape.field("srid").ok()?.value())?
        .try_into()
        .ok()
        .filter(|&srid| srid != 0)
}

fn date(data: DataRef<'_>) -> Result<Cell<'static>> {
    let days = match data.value() {
        Value::String(text) => parse_date(text)?,
        _ => data.as_epoch_days()?,
    };
    Ok(match days {
        infinity::DAYS => Cell::Infinity,
        infinity::NEGATIVE_DAYS => Cell::NegativeInfinity,
        _ => Cell::Date(days),
    })
}

fn time(data: DataRef<'_>, is_zoned: bool) -> Result<Cell<'static>> {
    let (nanos, offset) = match data.value() {
        Value::String(text) => parse_time(text)?,
        _ => {
            let nanos = i64::try_from(data.as_nanos_of_day()?);
            (
                nanos.map_err(|_| Error::data("the time is centuries from midnight"))?,
                None,
            )
        }
    };
    let in_utc = nanos - offset.unwrap_or(0) * NANOS_PER_SECOND;
    Ok(if is_zoned {
        Cell::ZonedTime(in_utc.rem_euclid(NANOS_PER_DAY))
    } else {
        Cell::Time(nanos)
    })
}

fn timestamp(data: DataRef<'_>, cell: fn(Timestamp) -> Cell<'static>) -> Result<Cell<'static>> {
    let unit = data
        .schema()
        .and_then(SchemaRef::logical_type)
        .and_then(LogicalType::time_unit);
    let time = match (data.value(), unit) {
        (Value::String(text), _) if text == "infinity" => Timestamp::INFINITY,
        (Value::String(text), _) if text == "-infinity" => Timestamp::NEGATIVE_INFINITY,
        (Value::String(text), _) => {
            let (local, offset) = parse_timestamp(text)?;
            local.plus_seconds(-offset.unwrap_or(0))
        }
        (Value::Int64(i64::MAX), Some(TimeUnit::Nanoseconds)) => Timestamp::INFINITY,
        (Value::Int64(i64::MIN), Some(TimeUnit::Nanoseconds)) => Timestamp::NEGATIVE_INFINITY,
        (&(Value::Int64(count) | Value::Timestamp(count)), Some(unit)) => {
            Timestamp::from_count(count, unit)
        }
        (&Value::NanoTimestamp { millis, nanos }, _) => Timestamp::new(
            millis / 1000,
            millis % 1000 * NANOS_PER_MILLI + i64::from(nanos),
        ),
        (other, _) => {
            return Err(Error::data(format!(
                "expected a timestamp with its unit, found {}",
                other.describe()
            )));
        }
    };
    Ok(match time {
        Timestamp::INFINITY => Cell::Infinity,
        Timestamp::NEGATIVE_INFINITY => Cell::NegativeInfinity,
        _ => cell(time),
    })
}
