//! Rust's scalars, fitted to a schema.

use crate::data::Temporal;
use crate::float::{JavaFloat, narrow};
use crate::schema_parameters::{PROTOBUF_TAG, PROTOBUF_TYPE};
use crate::time::{MILLIS_PER_DAY, NANOS_PER_DAY};
use crate::typed::decimal::has_variable_scale;
use crate::typed::unions;
use crate::{Decimal, Error, Kind, LogicalType, Result, SchemaRef, Value};

#[derive(Clone, Copy)]
pub(crate) enum Leaf<'a> {
    Null,
    Boolean(bool),
    Integer(i128),
    Float(f64),
    Text(&'a str),
    /// The name of a variant without contents.
    Symbol(&'a str),
    Bytes(&'a [u8]),
    Temporal(Temporal),
}

impl Leaf<'_> {
    pub(crate) fn fit(self, schema: SchemaRef<'_>) -> Result<Value> {
        let kind = Kind::of(schema);
        let is_decimal =
            kind == Kind::Decimal || kind == Kind::Struct && has_variable_scale(schema);
        match (self, kind) {
            (Self::Null, _) if schema.is_optional() => Ok(Value::Null),
            (Self::Null, _) => Err(Error::mismatch(kind, &Value::Null)),
            (Self::Integer(integer), _) if is_decimal => decimal(&Decimal::new(integer, 0), schema),
            (Self::Text(text), _) if is_decimal => decimal(&text.parse()?, schema),
            (Self::Float(_), _) if is_decimal => Err(self
                .unfit_for(Kind::Decimal)
                .with_help("a float may have lost digits; pass a decimal type or a string")),
            (Self::Boolean(value), Kind::Boolean) => Ok(value.into()),
            (Self::Bytes(bytes), Kind::Bytes) => Ok(bytes.into()),
            (Self::Integer(whole), Kind::Int64) if is_unsigned(schema) => whole
                .try_into()
                .map(Value::from_unsigned)
                .map_err(|_| does_not_fit("a uint64", whole)),
            (Self::Integer(whole), _) => integer(whole, kind),
            (Self::Float(wide), Kind::Float32 | Kind::Float64) => float(wide, kind),
            (Self::Text(text), _) if is_temporal(schema) => temporal_text(text, schema),
            (Self::Temporal(value), _) if is_temporal(schema) => temporal(value, schema),
            (Self::Text(text), Kind::String) => Ok(text.into()),
            (Self::Symbol(name), Kind::String) => symbol(name, schema),
            _ => Err(self.unfit_for(kind)),
        }
    }

    #[cold]
    fn unfit_for(self, kind: Kind) -> Error {
        let found = match self {
            Self::Null => "null",
            Self::Boolean(_) => "a boolean",
            Self::Integer(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Text(_) => "a string",
            Self::Symbol(_) => "a variant",
            Self::Bytes(_) => "bytes",
            Self::Temporal(_) => "a time",
        };
        Error::data(format!("expected {kind}, found {found}"))
    }
}

fn integer(integer: i128, kind: Kind) -> Result<Value> {
    let value = match kind {
        Kind::Int8 => integer.try_into().ok().map(Value::Int8),
        Kind::Int16 => integer.try_into().ok().map(Value::Int16),
        Kind::Int32 => integer.try_into().ok().map(Value::Int32),
        Kind::Int64 => integer.try_into().ok().map(Value::Int64),
        Kind::Date => integer.try_into().ok().map(Value::Date),
        Kind::Time => integer
            .try_into()
            .ok()
            .filter(is_within_day)
            .map(Value::Time),
        Kind::Timestamp => integer.try_into().ok().map(Value::Timestamp),
        Kind::Float32 | Kind::Float64 => Decimal::new(integer, 0)
            .to_exact_f64()
            .and_then(|wide| float(wide, kind).ok()),
        _ => return Err(Leaf::Integer(integer).unfit_for(kind)),
    };
    value.ok_or_else(|| does_not_fit(kind, integer))
}

pub(crate) fn is_unsigned(schema: SchemaRef<'_>) -> bool {
    matches!(schema.parameter(PROTOBUF_TYPE), Some("uint64" | "fixed64"))
}

fn is_within_day(millis: &i32) -> bool {
    // The end of the day is included, as in Java's check of a Time.
    (0..=MILLIS_PER_DAY).contains(&(*millis).into())
}

fn float(wide: f64, kind: Kind) -> Result<Value> {
    match kind {
        Kind::Float32 => narrow(wide)
            .map(Value::from)
            .ok_or_else(|| does_not_fit(kind, JavaFloat(wide))),
        _ => Ok(wide.into()),
    }
}

#[cold]
fn does_not_fit(kind: impl std::fmt::Display, number: impl std::fmt::Display) -> Error {
    Error::data(format!("the number does not fit {kind}")).with_content(number.to_string())
}

fn decimal(number: &Decimal, schema: SchemaRef<'_>) -> Result<Value> {
    let Some(LogicalType::Decimal { scale }) = schema.logical_type() else {
        // The only other decimal schema is Debezium's struct of `scale` and `value`.
        return Ok(Value::Struct(vec![
            number.scale().into(),
            number.to_be_bytes().into(),
        ]));
    };
    number.rescale(scale).map(Value::from).ok_or_else(|| {
        Error::data(format!(
            "the number has digits that the schema's scale of {scale} would drop"
        ))
        .with_content(number.to_string())
        .with_help("round it first, or give the schema a larger scale")
    })
}

fn symbol(name: &str, schema: SchemaRef<'_>) -> Result<Value> {
    let symbols = unions::symbols(schema);
    // A plain string lists no symbols, and takes any name.
    if symbols.clone().next().is_none() {
        return Ok(name.into());
    }
    let is_prefixed = |symbol: &&str| {
        unions::without_enum_name(symbol, schema).is_some_and(|it| unions::is_alike(name, it))
    };
    let symbol = unions::pick(name, symbols.clone()).or_else(|| symbols.clone().find(is_prefixed));
    symbol
        .map(Value::from)
        .ok_or_else(|| unions::none_of(symbols).with_content(name))
}

pub(crate) fn is_temporal(schema: SchemaRef<'_>) -> bool {
    use LogicalType::*;
    schema.logical_type().is_some_and(|logical| match logical {
        Date | EpochDate | IsoDate | IsoTime | IsoTimestamp | ZonedTime | ZonedTimestamp
        | Interval => true,
        _ => logical.time_unit().is_some(),
    })
}

fn temporal_text(text: &str, schema: SchemaRef<'_>) -> Result<Value> {
    let parsed = Temporal::parse(text).ok_or_else(|| {
        Error::data("expected a date, time or duration in ISO 8601, found other text")
            .with_content(text)
    })?;
    let value = temporal(parsed, schema)?;
    // A zoned type has room for the offset and the digits that the value was written with.
    let text = text.split_once('[').map_or(text, |(text, _)| text);
    // Other spellings are replaced by the same time in UTC, which `value` holds.
    let time = match (schema.logical_type(), parsed) {
        (Some(LogicalType::ZonedTimestamp), Temporal::Instant(_)) => {
            text.split_once('T').map(|(_, time)| time)
        }
        (Some(LogicalType::ZonedTime), _) => Some(text),
        _ => None,
    };
    Ok(if time.is_some_and(is_usual_zoned_time) {
        text.into()
    } else {
        value
    })
}

/// Whether a valid time has an offset, and none of the rarer spellings that Java's consumers refuse.
fn is_usual_zoned_time(text: &str) -> bool {
    let (clock, offset) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    matches!(
        clock.as_bytes(),
        [b'0' | b'1', _, b':', ..] | [b'2', b'0'..=b'3', b':', ..]
    ) && matches!(
        offset.as_bytes(),
        [b'Z'] | [_, _, _] | [_, _, _, b':', _, _] | [_, _, _, b':', _, _, b':', _, _]
    )
}

fn temporal(value: Temporal, schema: SchemaRef<'_>) -> Result<Value> {
    match (schema.logical_type(), Kind::of(schema)) {
        (Some(logical), Kind::String) => value.to_text(logical).map(Value::from),
        (Some(logical), kind) => match value.to_count(logical) {
            Ok(count) => integer(count, kind),
            Err(error) => finer_than_millis(value, schema).ok_or(error),
        },
        (None, kind) => Err(Leaf::Temporal(value).unfit_for(kind)),
    }
}

/// A Protobuf field that is a Time or a Timestamp has room for nanoseconds.
#[cold]
fn finer_than_millis(value: Temporal, schema: SchemaRef<'_>) -> Option<Value> {
    schema.parameter(PROTOBUF_TAG)?;
    match (Kind::of(schema), value) {
        (Kind::Time, Temporal::Time(nanos)) => {
            let nanos = nanos
                .try_into()
                .ok()
                .filter(|nanos| (0..NANOS_PER_DAY).contains(nanos));
            nanos.map(Value::time_from_nanos)
        }
        (Kind::Timestamp, _) => Value::timestamp_from_nanos(value.epoch_nanos()?),
        _ => None,
    }
}
