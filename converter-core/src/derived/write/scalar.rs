//! Values without parts, fitted to a schema by what their Rust type is known to mean.

use super::Writer;
use crate::data::Temporal;
use crate::derived::Dialect;
use crate::derived::describe::{DecimalKind, Digits, Integer, Scalar, Shape, Time};
use crate::derived::time::{duration_value, has_offset, is_duration};
use crate::schema_parameters::DECIMAL_PRECISION;
use crate::text::base64;
use crate::time::{NANOS_PER_DAY, parse_date_time};
use crate::typed::{Leaf, decimal_text, is_placeholder, is_temporal};
use crate::{Decimal, Error, Kind, LogicalType, Result, TimeUnit, Value};

impl Writer<'_> {
    pub(super) fn scalar(self, leaf: Leaf<'_>) -> Result<Value> {
        let (&Shape::Scalar(own), kind) = (self.own, Kind::of(self.wire)) else {
            return Err(self.described_otherwise());
        };
        match (own, leaf) {
            (Scalar::Decimal(digits), Leaf::Text(text)) => {
                self.decimal(digits, self.mapping.limits.decimal_from_str(text)?)
            }
            (Scalar::Decimal(digits), Leaf::Integer(it)) => {
                self.decimal(digits, Decimal::new(it, 0))
            }
            (Scalar::Decimal(_), Leaf::Float(_)) => Err(Error::data(
                "the decimal is serialized as a float, which may have lost digits",
            )
            .with_help("turn off the feature `serde-float` of rust_decimal")),
            (Scalar::Time(time), Leaf::Text(text)) => self.time_from_text(time, text),
            (Scalar::Bytes, Leaf::Bytes(bytes))
                if kind == Kind::String && self.mapping.dialect == Dialect::JsonSchema =>
            {
                Ok(base64::encode(bytes).into())
            }
            (Scalar::Integer(Integer::U64), Leaf::Integer(_)) if kind == Kind::Int64 => {
                let help = "`#[connect(scale = 0)]` makes a `u64` a decimal, which holds them all";
                leaf.fit(self.wire).map_err(|error| error.with_help(help))
            }
            (Scalar::Boolean, Leaf::Boolean(_))
            | (Scalar::Integer(_), Leaf::Integer(_))
            | (Scalar::Float32 | Scalar::Float64, Leaf::Float(_)) => leaf.fit(self.wire),
            (Scalar::String | Scalar::Uuid, Leaf::Text(_)) | (Scalar::Bytes, Leaf::Bytes(_)) => {
                not_a_placeholder(leaf.fit(self.wire)?)
            }
            _ => Err(self.described_otherwise()),
        }
    }

    fn decimal(self, digits: Digits, number: Decimal) -> Result<Value> {
        let number = match digits.scale {
            Some(scale) => within(
                digits.precision.into(),
                rescaled(digits, &number, scale.into())?,
            )?,
            None => number,
        };
        let value = match (Kind::of(self.wire), self.wire.logical_type()) {
            // Only an exponent keeps a negative scale.
            (Kind::String, _) if number.scale() < 0 => number.to_string().into(),
            (Kind::String, _) => decimal_text(&number).into(),
            // Protobuf's message has each value's scale, and a field that states none reads as 0.
            (_, Some(LogicalType::Decimal { scale: 0 }))
                if self.mapping.dialect == Dialect::Protobuf =>
            {
                number.into()
            }
            (_, Some(LogicalType::Decimal { scale })) => rescaled(digits, &number, scale)?.into(),
            (Kind::Struct, _) => Leaf::Text(&number.to_string()).fit(self.wire)?,
            (kind, _) => {
                let exact = (number.to_integer().map(Leaf::Integer))
                    .or_else(|| number.to_exact_f64().map(Leaf::Float));
                let unfit = || Error::data(format!("the number does not fit {kind}"));
                exact.ok_or_else(unfit)?.fit(self.wire)?
            }
        };
        match (
            value,
            self.wire
                .parameter(DECIMAL_PRECISION)
                .and_then(|it| it.parse().ok()),
        ) {
            (Value::Decimal(number), Some(precision)) => within(precision, number).map(Value::from),
            (value, _) => Ok(value),
        }
    }

    fn time_from_text(self, time: Time, text: &str) -> Result<Value> {
        if time.has_zone && Kind::of(self.wire) == Kind::String {
            return Leaf::Text(text).fit(self.wire);
        }
        if parse_date_time(text).is_some_and(|it| it.offset.is_some_and(|offset| offset != 0)) {
            return Err(has_offset());
        }
        let temporal = Temporal::parse(text).ok_or_else(|| {
            Error::data("expected a time in ISO 8601 that is no leap second").with_content(text)
        })?;
        self.time(time, temporal)
    }

    pub(super) fn time(self, time: Time, temporal: Temporal) -> Result<Value> {
        let (wire, is_protobuf) = (self.wire, self.mapping.dialect == Dialect::Protobuf);
        let nanos = temporal.epoch_nanos().or(temporal.length());
        let unit = wire.logical_type().and_then(LogicalType::time_unit);
        match (Kind::of(wire), temporal, nanos) {
            (Kind::Struct, Temporal::Period(_), Some(nanos)) if is_duration(wire) => {
                duration_value(nanos, wire)
            }
            (Kind::String, ..) if !is_temporal(wire) => Ok(temporal.to_string().into()),
            // Protobuf's messages have nanoseconds, though Connect's types for them do not.
            (Kind::Timestamp, Temporal::Civil(nanos) | Temporal::Instant(nanos), _)
                if is_protobuf =>
            {
                Value::timestamp_from_nanos(nanos).ok_or_else(|| temporal.unfit_for("Timestamp"))
            }
            (Kind::Time, Temporal::Time(nanos), _)
                if is_protobuf && (0..NANOS_PER_DAY.into()).contains(&nanos) =>
            {
                Ok(Value::time_from_nanos(nanos as i64))
            }
            (.., Some(nanos))
                if let Some(unit) = unit
                    && nanos % i128::from(unit.nanoseconds()) != 0 =>
            {
                let cut = truncated(temporal, unit).filter(|_| time.truncates);
                Leaf::Temporal(cut.ok_or_else(|| too_fine(temporal, unit))?).fit(wire)
            }
            _ => Leaf::Temporal(temporal).fit(wire),
        }
    }
}

/// The start of the unit that a time lies in, so that one before 1970 does not become later.
fn truncated(temporal: Temporal, unit: TimeUnit) -> Option<Temporal> {
    let cut = |nanos: i128| nanos - nanos.rem_euclid(unit.nanoseconds().into());
    match temporal {
        Temporal::Time(nanos) => Some(Temporal::Time(cut(nanos))),
        Temporal::Civil(nanos) => Some(Temporal::Civil(cut(nanos))),
        Temporal::Instant(nanos) => Some(Temporal::Instant(cut(nanos))),
        _ => None,
    }
}

#[cold]
fn too_fine(temporal: Temporal, unit: TimeUnit) -> Error {
    let unit = format!("{unit:?}").to_lowercase();
    let help = match temporal {
        Temporal::Period(_) => format!("round it to {unit}"),
        _ => "`#[connect(truncate)]` drops the further digits, and in a derived schema \
              `#[connect(unit = \"nanos\")]` keeps them"
            .to_owned(),
    };
    Error::data(format!("the schema counts {unit}, and the time is finer"))
        .with_content(temporal.to_string())
        .with_help(help)
}

fn rescaled(digits: Digits, number: &Decimal, scale: i32) -> Result<Decimal> {
    // For our own type, more zeros make another value.
    if digits.kind == DecimalKind::Exact {
        number.check_scale(scale)?;
    }
    number.rescale(scale).ok_or_else(|| {
        Error::data(format!(
            "the number has more than {scale} digits after its point"
        ))
        .with_content(number.to_string())
        .with_help("round it, or give the field a larger `#[connect(scale = …)]`")
    })
}

/// Readers in other languages round a decimal to its schema's precision.
fn within(precision: usize, number: Decimal) -> Result<Decimal> {
    if number.precision() <= precision {
        return Ok(number);
    }
    Err(
        Error::data(format!("the number has more than {precision} digits"))
            .with_content(number.to_string())
            .with_help("give the field a larger `#[connect(precision = …)]`"),
    )
}

/// A reader takes Debezium's placeholder for an unchanged column, and not for a value.
fn not_a_placeholder(value: Value) -> Result<Value> {
    if is_placeholder(&value) {
        return Err(Error::data(
            "the value is Debezium's placeholder for an unchanged column",
        ));
    }
    Ok(value)
}
