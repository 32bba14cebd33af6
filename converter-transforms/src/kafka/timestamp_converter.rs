//! Converts an instant between text, a number and Connect's three logical types.

use converter_core::internal::calendar::MILLIS_PER_DAY;
use converter_core::internal::{Kind, describe};
use converter_core::{
    Error, Plugin, Record, Result, SchemaBuilder, SchemaRef, Setting, Settings, Side, Transform,
    Value,
};

use crate::editor::{Edit, Editor};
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
const FORMAT: Setting =
    Setting::text("format", "The SimpleDateFormat pattern by which strings are read and written.");
const PRECISION: Setting = Setting::choice(
    "unix.precision",
    &["seconds", "milliseconds", "microseconds", "nanoseconds"],
    "The unit in which an int64 is read and written.",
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
            Some(field) => {
                Editor::of_fields(vec![(field.into(), conversion)], settings.boolean(&REPLACE_NULL))
            }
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
    /// A unit is `millis_per_unit / units_per_milli` milliseconds; one of the two is 1.
    millis_per_unit: i64,
    units_per_milli: i64,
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
        let (millis_per_unit, units_per_milli) = match exact_choice(settings, &PRECISION)? {
            "seconds" => (1000, 1),
            "microseconds" => (1, 1000),
            "nanoseconds" => (1, 1_000_000),
            _ => (1, 1),
        };
        let pattern = match settings.get(&FORMAT) {
            Some(_) => Some(parsed(settings, &FORMAT, DatePattern::new)?),
            None if target == Target::String => return Err(unset(settings, &FORMAT)),
            None => None,
        };
        Ok(Self { target, pattern, millis_per_unit, units_per_milli })
    }

    fn millis_of(&self, value: &Value) -> Result<i64> {
        match *value {
            Value::String(ref text) => self.pattern()?.parse(text),
            Value::Int64(units) => rescaled(units, self.millis_per_unit, self.units_per_milli),
            Value::Date(days) => Ok(i64::from(days) * MILLIS_PER_DAY),
            Value::Time(millis) => Ok(millis.into()),
            Value::Timestamp(millis) => Ok(millis),
            _ => Err(no_instant(describe(value))),
        }
    }

    fn pattern(&self) -> Result<&DatePattern> {
        let missing =
            || Error::data("a string cannot be read without a pattern").with_help("set `format`");
        self.pattern.as_ref().ok_or_else(missing)
    }
}

impl Edit for Conversion {
    fn value(&self, value: Value) -> Result<Value> {
        let millis = self.millis_of(&value)?;
        Ok(match self.target {
            Target::String => {
                let mut text = String::new();
                self.pattern()?.append(&mut text, millis);
                text.into()
            }
            Target::Unix => rescaled(millis, self.units_per_milli, self.millis_per_unit)?.into(),
            Target::Date => {
                Value::Date(millis.div_euclid(MILLIS_PER_DAY).try_into().map_err(|_| overflow())?)
            }
            Target::Time => Value::Time(millis.rem_euclid(MILLIS_PER_DAY) as i32),
            Target::Timestamp => Value::Timestamp(millis),
        })
    }

    fn schema(&self, schema: SchemaRef<'_>) -> Result<Option<SchemaBuilder>> {
        let kind = Kind::of(schema);
        if !matches!(kind, Kind::String | Kind::Int64 | Kind::Date | Kind::Time | Kind::Timestamp) {
            return Err(no_instant(kind));
        }
        let target = match self.target {
            Target::String => SchemaBuilder::string(),
            Target::Unix => SchemaBuilder::int64(),
            Target::Date => SchemaBuilder::date(),
            Target::Time => SchemaBuilder::time(),
            Target::Timestamp => SchemaBuilder::timestamp(),
        };
        Ok(Some(target.optional_if(schema.is_optional())))
    }
}

fn rescaled(count: i64, factor: i64, divisor: i64) -> Result<i64> {
    Ok(count.checked_mul(factor).ok_or_else(overflow)? / divisor)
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
