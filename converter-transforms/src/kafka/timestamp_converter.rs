//! Converts an instant between text, a number and Connect's three logical types.

use converter_core::time::{MILLIS_PER_DAY, NANOS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND};
use converter_core::{
    Error, Kind, LogicalType, Loss, Plugin, Record, Result, SchemaBuilder, SchemaRef, Setting,
    Settings, Side, TimeUnit, Transform, Value,
};

use crate::editor::{Edit, Editor};
use crate::instant::Instant;
use crate::java::date_pattern::DatePattern;
use crate::settings::{REPLACE_NULL, exact_choice, parsed, unset};
use crate::{operand, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.TimestampConverter";

const TARGET: Setting = Setting::choice(
    "target.type",
    &["string", "unix", "Date", "Time", "Timestamp"],
    "What the instant becomes.",
)
.required();
const FIELD: Setting = Setting::text("field", "The field to convert; without it, the whole.");
const FORMAT: Setting = Setting::text(
    "format",
    "The SimpleDateFormat pattern by which strings are read and written.",
);
const PRECISION: Setting = Setting::choice(
    "unix.precision",
    &["seconds", "milliseconds", "microseconds", "nanoseconds"],
    "The unit in which an int64 is written, and is read unless its schema names one.",
)
.with_default("milliseconds");

pub(super) fn plugins() -> Vec<Plugin> {
    let table = [TARGET, FIELD, FORMAT, PRECISION, REPLACE_NULL];
    plugin::for_each_side(CLASS, &table, TimestampConverter::new)
}

#[derive(Debug)]
struct TimestampConverter {
    side: Side,
    editor: Editor<Conversion>,
}

impl TimestampConverter {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let conversion = Conversion::new(settings)?;
        let editor = match settings.get(&FIELD) {
            Some(field) => Editor::of_fields(vec![(field.into(), conversion)], settings),
            None => Editor::of_whole(conversion),
        };
        Ok(Self { side, editor })
    }
}

impl Transform for TimestampConverter {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        operand::change(record, self.side, |data| self.editor.apply(data))
    }
}

#[derive(Debug)]
struct Conversion {
    target: Target,
    pattern: Option<DatePattern>,
    /// The nanoseconds in `unix.precision`.
    unit: i64,
    /// A unit that the user chose asks for finer digits to be dropped.
    is_unit_chosen: bool,
    allowed: Loss,
}

#[derive(Debug, PartialEq)]
enum Target {
    String,
    Unix,
    Date,
    Time,
    Timestamp,
}

impl Conversion {
    fn new(settings: &Settings) -> Result<Self> {
        let target = match exact_choice(settings, &TARGET)? {
            "string" => Target::String,
            "unix" => Target::Unix,
            "Date" => Target::Date,
            "Time" => Target::Time,
            _ => Target::Timestamp,
        };
        let unit = match exact_choice(settings, &PRECISION)? {
            "seconds" => NANOS_PER_SECOND,
            "microseconds" => 1000,
            "nanoseconds" => 1,
            _ => NANOS_PER_MILLI,
        };
        let allowed = settings.allowed_loss();
        let pattern = match settings.get(&FORMAT) {
            Some(_) => Some(parsed(settings, &FORMAT, |text| {
                DatePattern::new(text, allowed)
            })?),
            None if target == Target::String => return Err(unset(settings, &FORMAT)),
            None => None,
        };
        Ok(Self {
            target,
            pattern,
            unit,
            is_unit_chosen: settings.is_set(&PRECISION),
            allowed,
        })
    }

    /// The nanoseconds in one count of an integer whose schema says so. Java goes by no such name.
    fn unit_of(&self, logical: Option<LogicalType>) -> Option<i64> {
        match logical.filter(|_| !self.allowed.contains(Loss::GUESS))? {
            LogicalType::EpochDate => Some(NANOS_PER_DAY),
            other => other.time_unit().map(TimeUnit::nanoseconds),
        }
    }

    fn instant_of(&self, value: &Value, logical: Option<LogicalType>) -> Result<Instant> {
        let (count, unit) = match (value, self.unit_of(logical)) {
            (Value::String(text), _) => return self.pattern()?.parse(text),
            (&Value::NanoTimestamp { millis, nanos }, _) => {
                return Ok(Instant {
                    millis,
                    nanos: nanos.into(),
                });
            }
            (&Value::Timestamp(millis), _) => return Ok(Instant::from_millis(millis)),
            (&Value::Int64(count), unit) => (count, unit.unwrap_or(self.unit)),
            (&Value::Int32(count), Some(unit)) => (count.into(), unit),
            (&Value::Date(days), _) => (days.into(), NANOS_PER_DAY),
            (&Value::Time(millis), _) => (millis.into(), NANOS_PER_MILLI),
            (&Value::NanoTime(nanos), _) => (nanos, 1),
            (Value::UInt64(_), _) => {
                return self.instant_of(&self.allowed.narrow(Kind::Int64, value)?, logical);
            }
            _ => return Err(no_instant(value.describe())),
        };
        let instant = Instant::from_count(count, unit).ok_or_else(overflow)?;
        // Java divides, which rounds an instant before 1970 up.
        let rounds_up = count < 0 && instant.nanos > 0 && self.allowed.contains(Loss::PRECISION);
        Ok(if rounds_up {
            Instant::from_millis(instant.millis + 1)
        } else {
            instant
        })
    }

    fn count_of(&self, instant: Instant) -> Result<i64> {
        if self.unit == NANOS_PER_SECOND && self.allowed.contains(Loss::PRECISION) {
            // Java divides, which rounds toward 1970 from either side.
            return Ok(instant.millis / 1000);
        }
        if instant.nanos != 0 && !self.is_unit_chosen {
            let remedy = "set `unix.precision` to `microseconds` or `nanoseconds`";
            return Err(
                Loss::PRECISION.refusal("the instant is finer than milliseconds", Some(remedy))
            );
        }
        instant.count(self.unit).ok_or_else(overflow)
    }

    /// MySQL's `time` may be negative or longer than a day, and would wrap around the clock.
    fn check_time_of_day(&self, instant: Instant, logical: Option<LogicalType>) -> Result<()> {
        use LogicalType::{MicroTime, MilliTime, NanoTime, Time};
        let wraps = matches!(logical, Some(Time | MilliTime | MicroTime | NanoTime))
            && matches!(self.target, Target::String | Target::Time)
            && !(0..MILLIS_PER_DAY).contains(&instant.millis);
        if wraps && !self.allowed.contains(Loss::RANGE) {
            let remedy = "set `target.type=unix`";
            return Err(Loss::RANGE.refusal("the time is outside the day", Some(remedy)));
        }
        Ok(())
    }

    fn pattern(&self) -> Result<&DatePattern> {
        let missing =
            || Error::data("a string cannot be read without a pattern").with_help("set `format`");
        self.pattern.as_ref().ok_or_else(missing)
    }
}

impl Edit for Conversion {
    fn value(&self, value: Value, logical: Option<LogicalType>) -> Result<Value> {
        let mut instant = self.instant_of(&value, logical)?;
        if self.allowed.contains(Loss::PRECISION) {
            // In Java, every conversion goes through milliseconds.
            instant.nanos = 0;
        }
        self.check_time_of_day(instant, logical)?;
        let Instant { millis, nanos } = instant;
        Ok(match self.target {
            Target::String => {
                let mut text = String::new();
                self.pattern()?.append(&mut text, instant)?;
                text.into()
            }
            Target::Unix => self.count_of(instant)?.into(),
            Target::Date => Value::Date(
                millis
                    .div_euclid(MILLIS_PER_DAY)
                    .try_into()
                    .map_err(|_| overflow())?,
            ),
            Target::Time => {
                Value::time_from_nanos(millis.rem_euclid(MILLIS_PER_DAY) * NANOS_PER_MILLI + nanos)
            }
            Target::Timestamp => instant.to_timestamp(),
        })
    }

    fn schema(&self, schema: SchemaRef<'_>) -> Result<Option<SchemaBuilder>> {
        let kind = Kind::of(schema);
        if !matches!(
            kind,
            Kind::String | Kind::Int64 | Kind::Date | Kind::Time | Kind::Timestamp
        ) && self.unit_of(schema.logical_type()).is_none()
        {
            return Err(no_instant(kind));
        }
        let target = match self.target {
            Target::String => SchemaBuilder::string(),
            Target::Unix => SchemaBuilder::int64(),
            Target::Date => SchemaBuilder::date(),
            Target::Time => SchemaBuilder::time(),
            Target::Timestamp => SchemaBuilder::timestamp(),
        };
        // As in Java, the field keeps only its optionality: no name, doc or default.
        Ok(Some(target.optional_if(schema.is_optional())))
    }
}

#[cold]
fn overflow() -> Error {
    Error::data("the instant is too far from 1970 for its new type")
        .with_help("check `unix.precision`")
}

#[cold]
fn no_instant(found: impl std::fmt::Display) -> Error {
    Error::data(format!(
        "expected a string, an int64, a Date, a Time or a Timestamp, found {found}"
    ))
    .with_help("make another number an int64 first, with Cast")
}
