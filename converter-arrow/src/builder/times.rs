//! Fitting a value into a column of dates, times or timestamps.

use std::ops::Range;

use converter_core::text::Quoted;
use converter_core::time::{self, NANOS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND, infinity};
use converter_core::{Error, Kind, LogicalType, Loss, Result, Value};

use super::column_type::Unit;
use super::numbers::signed;
use super::plan::Plan;

const DAYS: Unit = Unit(NANOS_PER_DAY);
const MILLISECONDS: Unit = Unit(NANOS_PER_MILLI);
const MICROSECONDS: Unit = Unit(1000);
const NANOSECONDS: Unit = Unit(1);

/// The years 1 to 9999, in milliseconds since 1970.
const USUAL_MILLIS: Range<i64> = -62_135_596_800_000..253_402_300_800_000;

/// A time since midnight or since 1970.
#[derive(Clone, Copy)]
struct Count {
    number: i128,
    unit: Unit,
}

#[inline]
pub(super) fn date(value: &Value, plan: &Plan, allowed: Loss) -> Result<i32> {
    let count = match (signed(value), plan.logical) {
        (Some(days), None) => DAYS.count(days),
        _ => since_1970(value, plan, allowed, Kind::Date)?,
    };
    DAYS.convert(count, allowed)
}

impl Unit {
    #[inline]
    pub(super) fn timestamp(self, value: &Value, plan: &Plan, allowed: Loss) -> Result<i64> {
        let count = match (signed(value), plan.logical) {
            (Some(millis), None) => bare_milliseconds(millis, allowed)?,
            _ => since_1970(value, plan, allowed, Kind::Timestamp)?,
        };
        self.convert(count, allowed)
    }

    #[inline]
    pub(super) fn time<T>(self, value: &Value, plan: &Plan, allowed: Loss) -> Result<T>
    where
        T: TryFrom<i128>,
    {
        let count = since_midnight(value, plan)?;
        let is_in_day = (0..NANOS_PER_DAY.into()).contains(&count.nanoseconds());
        if !is_in_day && !allowed.contains(Loss::RANGE) {
            let message = "the time is outside the day, so no column of times holds it";
            return Err(Loss::RANGE.refusal(message, None));
        }
        self.convert(count, allowed)
    }

    #[inline]
    fn count(self, number: impl Into<i128>) -> Count {
        Count {
            number: number.into(),
            unit: self,
        }
    }

    /// The count in this unit.
    #[inline]
    fn convert<T: TryFrom<i128>>(self, count: Count, allowed: Loss) -> Result<T> {
        let number = if count.unit.0 >= self.0 {
            count.number * i128::from(count.unit.0 / self.0)
        } else {
            let factor = i128::from(self.0 / count.unit.0);
            if count.number % factor != 0 && !allowed.contains(Loss::PRECISION) {
                return Err(self.too_fine());
            }
            count.number.div_euclid(factor)
        };
        T::try_from(number).map_err(|_| self.out_of_range())
    }

    #[cold]
    fn out_of_range(self) -> Error {
        let error = Error::data(format!(
            "the value is outside the range of a column that counts {}",
            self.name()
        ));
        match self {
            NANOSECONDS => error.with_help(
                "it holds the years 1677 to 2262; for Protobuf, `time.precision=microseconds` \
                 gives a column that holds all years",
            ),
            _ => error,
        }
    }

    #[cold]
    fn too_fine(self) -> Error {
        let message = format!("the column counts {}, and the value is finer", self.name());
        let remedy = "use a column of a finer type";
        Loss::PRECISION.refusal(message, Some(remedy))
    }

    fn name(self) -> &'static str {
        match self {
            DAYS => "days",
            MILLISECONDS => "milliseconds",
            MICROSECONDS => "microseconds",
            NANOSECONDS => "nanoseconds",
            _ => "seconds",
        }
    }
}

impl Count {
    #[inline]
    fn nanoseconds(self) -> i128 {
        self.number * i128::from(self.unit.0)
    }

    /// Whether this is the number that Debezium writes for PostgreSQL's `infinity` or `-infinity`.
    #[inline]
    fn is_infinite(self) -> bool {
        const MICROS: [i64; 2] = [infinity::NEGATIVE_MICROS, infinity::MICROS];
        let ends = match self.unit {
            DAYS => [infinity::NEGATIVE_DAYS.into(), infinity::DAYS.into()],
            MILLISECONDS => MICROS.map(|end| end / 1000),
            MICROSECONDS => MICROS,
            _ => [i64::MIN, i64::MAX],
        };
        ends.map(i128::from).contains(&self.number)
    }
}

/// A date is its midnight, and a timestamp without a zone is taken to be in UTC.
#[inline]
fn since_1970(value: &Value, plan: &Plan, allowed: Loss, expected: Kind) -> Result<Count> {
    use LogicalType::*;
    let count = match (value, signed(value), plan.logical) {
        (&Value::Date(days), ..) => DAYS.count(days),
        (&Value::Timestamp(millis), ..) => MILLISECONDS.count(millis),
        (Value::NanoTimestamp { .. }, ..) => NANOSECONDS.count(plan.data(value).as_epoch_nanos()?),
        (_, Some(days), Some(EpochDate)) => DAYS.count(days),
        (_, Some(number), Some(MilliTimestamp)) => MILLISECONDS.count(number),
        (_, Some(number), Some(MicroTimestamp | MicroInstant)) => MICROSECONDS.count(number),
        (_, Some(number), Some(NanoTimestamp | NanoInstant)) => NANOSECONDS.count(number),
        (Value::String(text), ..) => {
            let timestamp = time::parse_date_time(text).map(|it| NANOSECONDS.count(it.utc_nanos()));
            let count = timestamp.or_else(|| time::parse_date(text).map(|days| DAYS.count(days)));
            return count.ok_or_else(|| not_iso(expected, text));
        }
        _ => return Err(mismatch(expected, value, plan)),
    };
    if count.is_infinite() && !allowed.contains(Loss::RANGE) {
        let message = "the value is `infinity` or `-infinity`, which Arrow does not have";
        return Err(Loss::RANGE.refusal(message, None));
    }
    Ok(count)
}

#[inline]
fn since_midnight(value: &Value, plan: &Plan) -> Result<Count> {
    use LogicalType::{MicroTime, MilliTime, NanoTime};
    Ok(match (value, signed(value), plan.logical) {
        (&Value::Time(millis), ..) => MILLISECONDS.count(millis),
        (&Value::NanoTime(nanos), ..) => NANOSECONDS.count(nanos),
        (_, Some(number), None | Some(MilliTime)) => MILLISECONDS.count(number),
        (_, Some(number), Some(MicroTime)) => MICROSECONDS.count(number),
        (_, Some(number), Some(NanoTime)) => NANOSECONDS.count(number),
        (Value::String(text), ..) => NANOSECONDS.count(parse_time(text)?),
        _ => return Err(mismatch(Kind::Time, value, plan)),
    })
}

/// A time with an offset is moved to UTC.
fn parse_time(text: &str) -> Result<i128> {
    let read = time::parse_time(text).ok_or_else(|| not_iso(Kind::Time, text))?;
    let day = i128::from(NANOS_PER_DAY);
    Ok(match read.offset {
        Some(offset) if (0..day).contains(&read.nanos) => {
            (read.nanos - i128::from(offset) * i128::from(NANOS_PER_SECOND)).rem_euclid(day)
        }
        _ => read.nanos,
    })
}

/// JsonConverter writes a Timestamp as milliseconds, but Debezium's types may count finer units.
fn bare_milliseconds(millis: i64, allowed: Loss) -> Result<Count> {
    if USUAL_MILLIS.contains(&millis) || allowed.contains(Loss::GUESS) {
        return Ok(MILLISECONDS.count(millis));
    }
    let message = "the number has no unit, and as milliseconds it is outside the years 1 to 9999";
    let error = Loss::GUESS.refusal(message, Some("read it with a schema that names its unit"));
    Err(error.with_content(millis.to_string()))
}

#[cold]
fn not_iso(expected: Kind, text: &str) -> Error {
    Error::data(format!("expected {expected} in ISO 8601, found other text")).with_content(text)
}

#[cold]
fn mismatch(expected: Kind, value: &Value, plan: &Plan) -> Error {
    match plan.logical {
        Some(logical) => {
            let found = Quoted(logical.name());
            Error::data(format!("expected {expected}, found a value of {found}"))
        }
        None => Error::mismatch(expected, value),
    }
}
