//! A cell, printed as its database would.

use std::borrow::Cow;

use converter_core::json_text::Json;
use converter_core::text::base64;
use converter_core::time::{self, CivilDate, Fraction, NANOS_PER_SECOND};
use converter_core::{DataRef, Decimal, Loss, Value};

use super::collections::{array_text, hstore_text};
use super::interval::{postgres_interval, split_duration, ydb_interval};
use super::numbers::{float_text, is_mostly_zeros, money_text};
use super::parse::array_delimiter;
use super::spatial::geometry_text;
use super::{bits_to_bytes, fraction_of, iso_interval, iso_timestamp, point_to_wkb};
use crate::types::{Dialect, SqlType};
use crate::{Cell, Timestamp};

/// Prints the cells of one column.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Printer {
    dialect: Dialect,
    sql_type: SqlType,
    zero_fill: usize,
    allowed: Loss,
}

impl Printer {
    pub(crate) fn new(dialect: Dialect, sql_type: SqlType, type_name: &str, allowed: Loss) -> Self {
        Self {
            dialect,
            sql_type,
            zero_fill: dialect.zero_fill(type_name),
            allowed,
        }
    }

    /// The cell as [`Cell::Text`], unless it has no value.
    pub(crate) fn print<'a>(&self, cell: Cell<'a>) -> Cell<'a> {
        if matches!(cell, Cell::Unchanged | Cell::Absent) {
            return cell;
        }
        match self.text(cell, &self.sql_type) {
            Some(text) if text.len() < self.zero_fill => {
                format!("{text:0>width$}", width = self.zero_fill).into()
            }
            text => text.map_or(Cell::Null, Cell::Text),
        }
    }

    fn text<'a>(&self, cell: Cell<'a>, sql_type: &SqlType) -> Option<Cow<'a, str>> {
        let is_postgres = self.dialect == Dialect::Postgres;
        Some(Cow::Owned(match cell {
            Cell::Null | Cell::Unchanged | Cell::Absent => return None,
            Cell::Text(text) => return Some(text),
            Cell::Boolean(value) => return Some(self.boolean(value, sql_type).into()),
            Cell::Integer(year) if *sql_type == SqlType::Year => format!("{year:04}"),
            Cell::Integer(number) => number.to_string(),
            Cell::Unsigned(number) => number.to_string(),
            Cell::Float32(float) if matches!(sql_type, SqlType::ScaledFloat { .. }) => {
                self.float64(float.into(), sql_type)
            }
            // 6 and 15 digits are where PostgreSQL takes to an exponent for `real` and for `double
            // precision`.
            Cell::Float32(float) => float_text(float, 6, self.dialect),
            Cell::Float64(float) => self.float64(float, sql_type),
            Cell::Decimal(number) if is_mostly_zeros(&number) => number.to_string(),
            Cell::Decimal(amount) if *sql_type == SqlType::Money => money_text(&amount),
            Cell::Decimal(number) => number.plain().to_string(),
            Cell::Bytes(bytes) if is_postgres => format!(r"\x{}", hex::encode(bytes)),
            Cell::Bytes(bytes) => format!("0x{}", hex::encode(bytes)),
            Cell::Bits(bits) if is_postgres => bits
                .iter()
                .map(|&bit| if bit { '1' } else { '0' })
                .collect(),
            Cell::Bits(bits) => {
                let big_endian: Vec<_> = bits_to_bytes(&bits).into_iter().rev().collect();
                format!("0x{}", hex::encode(big_endian))
            }
            Cell::Uuid(uuid) => uuid_text(&uuid),
            Cell::Date(days) => self.dated(days.into(), ""),
            Cell::Time(nanos) => self.clock(nanos, sql_type),
            Cell::ZonedTime(nanos) => self.clock(nanos, sql_type) + "+00",
            Cell::Timestamp(time) => self.timestamp(time, sql_type, ""),
            Cell::ZonedTimestamp(time) => {
                self.timestamp(time, sql_type, if is_postgres { "+00" } else { "" })
            }
            Cell::Infinity => return Some("infinity".into()),
            Cell::NegativeInfinity => return Some("-infinity".into()),
            Cell::Duration(micros) if is_postgres => {
                postgres_interval(split_duration(micros, self.allowed))
            }
            Cell::Duration(micros) => ydb_interval(micros),
            Cell::Interval(interval) if is_postgres => postgres_interval(interval),
            Cell::Interval(interval) => iso_interval(interval),
            Cell::Point { x, y, .. } if is_postgres => {
                format!(
                    "({},{})",
                    self.float64(x, sql_type),
                    self.float64(y, sql_type)
                )
            }
            Cell::Point { x, y, srid } => geometry_text(&point_to_wkb(x, y), srid, self.dialect),
            Cell::Geometry { wkb, srid } => geometry_text(&wkb, srid, self.dialect),
            Cell::Hstore(entries) => hstore_text(&entries),
            Cell::Array(items) => self.array(items, sql_type),
            Cell::Other(data) => json((*data).as_ref()).to_string(),
        }))
    }

    fn boolean(&self, value: bool, sql_type: &SqlType) -> &'static str {
        let words = match (self.dialect, sql_type) {
            (Dialect::Postgres, SqlType::Boolean) => ["f", "t"],
            (Dialect::Postgres, SqlType::Bit) => ["0", "1"],
            (Dialect::MySql, SqlType::Bit) => ["0x00", "0x01"],
            (Dialect::MySql, _) => ["0", "1"],
            _ => ["false", "true"],
        };
        words[usize::from(value)]
    }

    fn float64(&self, float: f64, sql_type: &SqlType) -> String {
        // The shortest digits are the ones that the number was made from, if it had few enough.
        let exact = || float.to_string().parse::<Decimal>().ok();
        let text = match *sql_type {
            _ if !float.is_finite() => None,
            SqlType::ScaledFloat { scale, .. } => Some(format!("{float:.*}", usize::from(scale))),
            SqlType::Decimal { scale, .. } => {
                exact().map(|number| number.rescale(scale).unwrap_or(number).plain().to_string())
            }
            SqlType::VariableDecimal => Some(float.to_string()),
            SqlType::Money => exact().as_ref().map(money_text),
            _ => None,
        };
        text.unwrap_or_else(|| float_text(float, 15, self.dialect))
    }

    /// PostgreSQL drops a fraction's last zeros, and the others keep their type's digits.
    fn fraction(&self, nanos: u32, sql_type: &SqlType) -> Fraction {
        match *sql_type {
            SqlType::Time(digits)
            | SqlType::Timestamp(digits)
            | SqlType::ZonedTimestamp(digits)
                if self.dialect != Dialect::Postgres =>
            {
                fraction_of(nanos, digits, self.allowed)
            }
            _ => Fraction::Shortest,
        }
    }

    fn clock(&self, nanos: i64, sql_type: &SqlType) -> String {
        let fraction = self.fraction((nanos % NANOS_PER_SECOND).unsigned_abs() as u32, sql_type);
        time::clock(nanos.into(), fraction).to_string()
    }

    fn timestamp(&self, time: Timestamp, sql_type: &SqlType, zone: &str) -> String {
        if self.dialect == Dialect::Ydb {
            return iso_timestamp(time, 0, self.fraction(time.subsec_nanos(), sql_type));
        }
        let (days, nanos) = time.split();
        self.dated(days, &format!(" {}{zone}", self.clock(nanos, sql_type)))
    }

    /// The date, `rest`, and PostgreSQL's era.
    fn dated(&self, days: i64, rest: &str) -> String {
        let CivilDate { year, month, day } = CivilDate::from_epoch_days(days);
        let is_before_christ = year <= 0 && self.dialect == Dialect::Postgres;
        let (year, era) = if is_before_christ {
            (1 - year, " BC")
        } else {
            (year, "")
        };
        format!("{year:04}-{month:02}-{day:02}{rest}{era}")
    }

    fn array(&self, items: Vec<Cell<'_>>, sql_type: &SqlType) -> String {
        if self.dialect == Dialect::MySql && matches!(sql_type, SqlType::Vector(_)) {
            let floats = items.iter().map(|item| match *item {
                Cell::Float32(float) => float,
                Cell::Float64(float) => float as f32,
                _ => f32::NAN,
            });
            return format!(
                "0x{}",
                hex::encode(floats.flat_map(f32::to_le_bytes).collect::<Vec<_>>())
            );
        }
        let item_type = if let SqlType::Array(items) = sql_type {
            items
        } else {
            sql_type
        };
        let texts: Vec<_> = items
            .into_iter()
            .map(|item| self.text(item, item_type))
            .collect();
        let text = array_text(&texts, array_delimiter(item_type));
        match sql_type {
            // pgvector prints an array's items, but between square brackets.
            SqlType::Vector(_) => format!("[{}]", &text[1..text.len() - 1]),
            _ => text,
        }
    }
}

pub(crate) fn uuid_text(uuid: &[u8; 16]) -> String {
    uuid::Uuid::from_bytes(*uuid).to_string()
}

/// Nested data has no text in any database, so it becomes JSON.
fn json(data: DataRef<'_>) -> Json {
    let float = |text: String, is_finite| {
        if is_finite {
            Json::Number(text)
        } else {
            text.into()
        }
    };
    let name = |key: DataRef<'_>| {
        key.as_str()
            .map_or_else(|_| json(key).to_string(), str::to_owned)
    };
    match data.value() {
        Value::Null => Json::Null,
        Value::Boolean(value) => Json::Boolean(*value),
        Value::Float32(value) => float(value.to_string(), value.is_finite()),
        Value::Float64(value) => float(value.to_string(), value.is_finite()),
        Value::Date(count) | Value::Time(count) => Json::number(count),
        Value::Timestamp(count) => Json::number(count),
        Value::UInt64(number) => Json::number(number),
        // In milliseconds, as the coarser values of their types are.
        &Value::NanoTime(nanos) => Json::number(Decimal::new(nanos.into(), 6)),
        Value::NanoTimestamp { .. } => data
            .as_epoch_nanos()
            .map_or(Json::Null, |nanos| Json::number(Decimal::new(nanos, 6))),
        Value::String(text) => text.as_str().into(),
        Value::Bytes(bytes) => base64::encode(bytes).into(),
        Value::Decimal(number) => Json::number(number),
        Value::Array(_) => Json::Array(data.items().into_iter().flatten().map(json).collect()),
        Value::Map(_) => {
            let entries = data.entries().into_iter().flatten();
            Json::object(entries.map(|(key, value)| (name(key), json(value))))
        }
        Value::Struct(_) => {
            let fields = data.fields().into_iter().flatten();
            Json::object(fields.map(|(name, value)| (name, json(value))))
        }
        _ => data.as_i64().map_or(Json::Null, Json::number),
    }
}
