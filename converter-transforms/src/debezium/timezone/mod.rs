//! Moves the timestamps of a change event to another time zone.

mod rules;
mod zone;

use converter_core::time::NANOS_PER_SECOND;
use converter_core::{
    Field, LogicalType, Plugin, Record, Result, SchemaRef, Setting, Settings, Transform, Value,
};
use rules::{EXCLUDE, INCLUDE, Rules};
use zone::Zone;

use super::envelope::{Block, Envelopes};
use crate::operand::values_of;
use crate::plugin;
use crate::settings::parsed;

const CLASS: &str = "io.debezium.transforms.TimezoneConverter";

const ZONE: Setting = Setting::text(
    "converted.timezone",
    "An offset like `+05:30`, or a region like `Europe/Vienna`.",
)
.required();

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &[ZONE, INCLUDE, EXCLUDE], TimezoneConverter::new)
}

#[derive(Debug)]
struct TimezoneConverter {
    zone: Zone,
    rules: Rules,
    envelopes: Envelopes<TimezonePlan>,
}

#[derive(Debug)]
struct TimezonePlan {
    /// Where the table's name is.
    table: Option<(Block, usize)>,
    columns: Vec<Column>,
}

#[derive(Debug)]
struct Column {
    block: Block,
    position: usize,
    path: String,
    meaning: Meaning,
    /// For each case of the rules.
    is_converted: Vec<bool>,
}

#[derive(Clone, Copy, Debug)]
enum Meaning {
    ZonedTimestamp,
    ZonedTime,
    WallTime { per_second: i64 },
    Instant { per_second: i64 },
}

impl TimezoneConverter {
    fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            zone: parsed(settings, &ZONE, |name| {
                Zone::new(name, settings.allowed_loss())
            })?,
            rules: Rules::new(settings)?,
            envelopes: Envelopes::new(CLASS),
        })
    }

    fn plan(&self, envelope: SchemaRef<'_>) -> TimezonePlan {
        let mut plan = TimezonePlan {
            table: None,
            columns: Vec::new(),
        };
        for name in ["before", "after", "source"] {
            let Ok((block, schema)) = Block::find(envelope, name) else {
                continue;
            };
            if name == "source" {
                plan.table = schema.field("table").map(|field| (block, field.index()));
            }
            plan.columns.extend(schema.fields().filter_map(|field| {
                let converts = |case| self.rules.converts(case, name, field.name());
                Some(Column {
                    meaning: Meaning::of(name, field)?,
                    block,
                    position: field.index(),
                    path: format!("{name}.{}", field.name()),
                    // One schema may serve several tables or topics, so the plan has an answer for
                    // each rule, and a record only picks its own.
                    is_converted: (0..self.rules.cases()).map(converts).collect(),
                })
            }));
        }
        plan
    }

    fn convert(&self, meaning: Meaning, value: &mut Value) -> Result<()> {
        match (meaning, value) {
            // PostgreSQL's infinities are the same in every zone.
            (_, Value::String(text)) if matches!(&**text, "infinity" | "-infinity") => {}
            (Meaning::ZonedTimestamp, Value::String(text)) => {
                *text = self.zone.zoned_timestamp(text)?.into()
            }
            (Meaning::ZonedTime, Value::String(text)) => *text = self.zone.zoned_time(text)?.into(),
            (Meaning::WallTime { per_second }, Value::Int64(count) | Value::Timestamp(count)) => {
                *count = self.zone.instant_of_wall_time(*count, per_second)?;
            }
            // Offsets are whole seconds, so the nanoseconds stay.
            (Meaning::WallTime { per_second }, Value::NanoTimestamp { millis, .. }) => {
                *millis = self.zone.instant_of_wall_time(*millis, per_second)?;
            }
            (Meaning::Instant { per_second }, Value::Int64(count)) => {
                *count = self.zone.wall_time_of_instant(*count, per_second)?;
            }
            _ => {}
        }
        Ok(())
    }
}

impl Transform for TimezoneConverter {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let Some(planned) = self
            .envelopes
            .plan(&record, |schema| Ok(self.plan(schema)))?
        else {
            return Ok(Some(record));
        };
        let (arity, plan) = &*planned;
        let envelope = values_of(record.value.value_mut(), *arity)?;
        let case = self.rules.case_of(&record.topic, plan.table_of(envelope)?);
        for column in plan
            .columns
            .iter()
            .filter(|column| column.is_converted[case])
        {
            if let Some(values) = column.block.values(envelope)? {
                let converted = self.convert(column.meaning, &mut values[column.position]);
                converted.map_err(|error| error.in_field(&column.path))?;
            }
        }
        Ok(Some(record))
    }
}

impl TimezonePlan {
    /// Empty if the event names none.
    fn table_of<'a>(&self, envelope: &'a [Value]) -> Result<&'a str> {
        let Some((source, position)) = self.table else {
            return Ok("");
        };
        Ok(
            match source.read(envelope)?.map(|source| &source[position]) {
                Some(Value::String(table)) => table,
                _ => "",
            },
        )
    }
}

impl Meaning {
    fn of(block: &str, field: Field<'_>) -> Option<Self> {
        use LogicalType::{MicroTimestamp, MilliTimestamp, NanoTimestamp, Timestamp};
        Some(match (field.schema().logical_type(), block, field.name()) {
            (Some(LogicalType::ZonedTimestamp), ..) => Self::ZonedTimestamp,
            (Some(LogicalType::ZonedTime), ..) => Self::ZonedTime,
            (Some(counted @ (Timestamp | MilliTimestamp | MicroTimestamp | NanoTimestamp)), ..) => {
                // Debezium reads these as wall time in the zone and subtracts the offset, but adds
                // it to the times in `source`.
                Self::WallTime {
                    per_second: NANOS_PER_SECOND / counted.time_unit()?.nanoseconds(),
                }
            }
            (None, "source", "ts_ms") => Self::Instant { per_second: 1000 },
            (None, "source", "ts_us") => Self::Instant {
                per_second: 1_000_000,
            },
            (None, "source", "ts_ns") => Self::Instant {
                per_second: NANOS_PER_SECOND,
            },
            _ => return None,
        })
    }
}
