//! Keeping an amount when the reader's or the registered type counts it in another unit or scale.

use converter_core::json_text::Json;
use converter_core::time::NANOS_PER_MILLI;
use converter_core::{Decimal, Error, Kind, LogicalType, Loss, Result, TimeUnit, Value};

use super::connect_form::{Scalar, base_type};
use super::{logical, marks};
use crate::schema::{Node, Shape};
use crate::settings::Options;

/// A change of time unit or decimal scale. It is exact or fails, whatever `allow.loss` says, since
/// Java has no rounding to copy: it keeps the digits and so changes the amount.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Conversion {
    Unit { from: TimeUnit, to: TimeUnit },
    Scale { from: i32, to: i32 },
}

/// What a logical type makes of a number or of bytes.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Date,
    /// A time of day or a duration.
    Time(TimeUnit),
    /// With or without a zone, since Debezium takes a timestamp without one to be in UTC.
    Timestamp(TimeUnit),
    Decimal(i32),
    BigDecimal,
    Uuid,
    Interval,
}

impl Conversion {
    /// The conversion that a value of `found` needs to become one of `expected`, if any. `schema`
    /// names the schema of `expected` in error messages.
    ///
    /// `own` is the value's Connect type, which `found` may not state.
    pub(crate) fn between(
        own: Option<LogicalType>,
        found: &Node,
        expected: &Node,
        schema: &str,
        options: &Options,
    ) -> Result<Option<Self>> {
        let from = own
            .and_then(Meaning::of)
            .or_else(|| Meaning::of_node(found, options));
        let to = Meaning::of_node(expected, options);
        let misfit = |found: &dyn std::fmt::Display, expected: &dyn std::fmt::Display| {
            format!("{schema} expects {expected}, found {found}")
        };
        // The specification promotes between `bytes` and `string`, whatever the bytes stand for.
        let is_text = |node: &Node| matches!(node.shape, Shape::String | Shape::Enum(..));
        let (from, to) = match (from, to) {
            (Some(from), Some(to)) if from != to => (from, to),
            _ if options.has_javas_schemas() => return Ok(None),
            (Some(from), None) if from.is_decimal() && is_text(expected) => {
                return Err(Loss::SCHEMA.refusal(misfit(&from, expected), Some(SAME_TYPE)));
            }
            (None, Some(to)) if to.is_decimal() && is_text(found) => {
                return Err(Loss::SCHEMA.refusal(misfit(found, &to), Some(SAME_TYPE)));
            }
            _ => return Ok(None),
        };
        let error = || Error::data(misfit(&from, &to));
        let conversion = match (from, to) {
            (Meaning::Time(from), Meaning::Time(to))
            | (Meaning::Timestamp(from), Meaning::Timestamp(to)) => Self::Unit { from, to },
            (Meaning::Decimal(from), Meaning::Decimal(to)) => {
                // This only checks the new scale against the limits, before any value is padded to
                // it.
                options.limits.decimal_from_bytes(&[0], to)?;
                Self::Scale { from, to }
            }
            _ => return Err(error().with_help(SAME_TYPE)),
        };
        if options.has_javas_schemas() {
            return Err(error().with_help("it is converted unless `allow.loss` includes `schema`"));
        }
        Ok(Some(conversion))
    }

    /// A time as an int64 in the other unit, or a decimal at the other scale.
    pub(crate) fn apply(self, value: &Value) -> Result<Value> {
        match (self, value) {
            (Self::Unit { from, to }, _) => change_unit(value, from, to).map(Value::Int64),
            (Self::Scale { to, .. }, Value::Decimal(decimal)) => decimal
                .rescale(to)
                .map(Value::Decimal)
                .ok_or_else(|| too_fine(decimal, to)),
            (Self::Scale { .. }, _) => Err(Error::mismatch(Kind::Decimal, value)),
        }
    }

    /// How many zeros it appends to a decimal.
    pub(crate) fn padding(self) -> usize {
        match self {
            Self::Scale { from, to } if to > from => to.abs_diff(from) as usize,
            _ => 0,
        }
    }
}

const SAME_TYPE: &str = "give the field the same type in both schemas";

impl Meaning {
    fn of(logical: LogicalType) -> Option<Self> {
        use LogicalType::*;
        Some(match logical {
            Date | EpochDate => Self::Date,
            Time | MilliTime | MicroTime | NanoTime | MicroDuration | NanoDuration => {
                Self::Time(logical.time_unit()?)
            }
            Decimal { scale } => Self::Decimal(scale),
            VariableScaleDecimal => Self::BigDecimal,
            Uuid => Self::Uuid,
            Interval => Self::Interval,
            _ => Self::Timestamp(logical.time_unit()?),
        })
    }

    /// By its `logicalType`, or else by its `connect.name`.
    fn of_node(node: &Node, options: &Options) -> Option<Self> {
        let by_name = || match Scalar::of(node, options).ok()? {
            Scalar::Decimal { scale } => Some(LogicalType::Decimal { scale }),
            _ => node
                .property(marks::NAME)
                .and_then(Json::as_str)
                .and_then(LogicalType::named),
        };
        let has_base = |logical: &LogicalType| base_type(node).ok() == Some(logical.base_type());
        logical::stated(node)
            .or_else(|| by_name().filter(has_base))
            .and_then(Self::of)
    }

    fn is_decimal(self) -> bool {
        matches!(self, Self::Decimal(_) | Self::BigDecimal)
    }
}

impl std::fmt::Display for Meaning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Date => f.write_str("a date"),
            Self::Time(unit) => write!(f, "a time in {}", unit_name(unit)),
            Self::Timestamp(unit) => write!(f, "a timestamp in {}", unit_name(unit)),
            Self::Decimal(scale) => write!(f, "a decimal of the scale {scale}"),
            Self::BigDecimal => f.write_str("a `big-decimal`"),
            Self::Uuid => f.write_str("a UUID"),
            Self::Interval => f.write_str("a `duration`"),
        }
    }
}

/// Whether one number, or the same bytes, would stand for different things under the two.
pub(super) fn contradict(first: LogicalType, second: LogicalType) -> bool {
    Meaning::of(first)
        .zip(Meaning::of(second))
        .is_some_and(|(first, second)| first != second)
}

/// Refuses the specification's promotion of an integer to a float where it rounds.
#[inline]
pub(crate) fn check_unrounded(integer: i64, float: f64, allowed: Loss) -> Result<()> {
    // `i64::MAX` rounds up to 2^63, which a cast to `i64` would turn back into `i64::MAX`.
    if float as i128 == i128::from(integer) || allowed.contains(Loss::PRECISION) {
        return Ok(());
    }
    let message = "the integer has more digits than the schema's `float` or `double` keeps";
    Err(Loss::PRECISION
        .refusal(message, Some(SAME_TYPE))
        .with_content(integer.to_string()))
}

fn change_unit(value: &Value, from: TimeUnit, to: TimeUnit) -> Result<i64> {
    let in_nanos = |count: i64| i128::from(count) * i128::from(from.nanoseconds());
    let nanos = match *value {
        Value::Int32(count) | Value::Time(count) => in_nanos(count.into()),
        Value::Int64(count) | Value::Timestamp(count) => in_nanos(count),
        Value::NanoTime(nanos) => nanos.into(),
        Value::NanoTimestamp { millis, nanos } => {
            i128::from(millis) * i128::from(NANOS_PER_MILLI) + i128::from(nanos)
        }
        _ => return Err(Error::mismatch(Kind::Int64, value)),
    };
    let unit = i128::from(to.nanoseconds());
    if nanos % unit != 0 {
        return Err(does_not_fit(to, "is finer", "a finer"));
    }
    (nanos / unit)
        .try_into()
        .map_err(|_| does_not_fit(to, "is beyond their range", "a coarser"))
}

fn unit_name(unit: TimeUnit) -> String {
    format!("{unit:?}").to_lowercase()
}

#[cold]
fn does_not_fit(unit: TimeUnit, problem: &str, better: &str) -> Error {
    Error::data(format!(
        "the schema counts {}, and the time {problem}",
        unit_name(unit)
    ))
    .with_help(format!("register a schema with {better} unit"))
}

#[cold]
fn too_fine(decimal: &Decimal, scale: i32) -> Error {
    Error::data(format!(
        "the decimal has more digits than the schema's scale of {scale} keeps"
    ))
    .with_content(decimal.to_string())
    .with_help("register a schema with a larger scale")
}
