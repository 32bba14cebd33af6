//! The values that are in no row: a column's default, its made-up zero, and its placeholder.

use converter_core::data_transfer::{DecimalMode, HstoreMode};
use converter_core::{Decimal, LogicalType, SchemaRef, Type, Value};

use super::codec::Codec;
use crate::placeholder::Placeholder;
use crate::text::round_half_up;
use crate::types::{Dialect, SqlType};
use crate::{Cell, Column, Timestamp};

const CLOCKS: [&str; 5] = [
    "current_timestamp",
    "current_time",
    "current_date",
    "localtimestamp",
    "localtime",
];

impl Codec<'_> {
    /// The schema's default; null if there is none, or Debezium does not carry it.
    pub(super) fn default_value(self, column: &Column) -> Value {
        let carried = column
            .default
            .as_deref()
            .and_then(|default| match self.dialect {
                // Debezium carries no default for a column whose type is a domain.
                Dialect::Postgres if column.base.is_none() => self.postgres_default(default),
                Dialect::MySql => self.mysql_default(default, column),
                _ => None,
            });
        // A default that the schema's type cannot hold would refuse every row.
        carried
            .filter(|value| !matches!(value, Value::UInt64(_)))
            .unwrap_or_default()
    }

    /// What Debezium makes up for a required column that the log left out.
    pub(super) fn zero(self) -> Value {
        match self.sql_type {
            // Debezium writes this one without a fraction, whatever the column's precision.
            SqlType::ZonedTimestamp(_) => "1970-01-01T00:00:00Z".into(),
            _ => self.value(&self.zero_cell()).unwrap_or_default(),
        }
    }

    /// The placeholder in a shape that fits `schema`, if Debezium has one.
    pub(super) fn unchanged(
        self,
        schema: SchemaRef<'_>,
        placeholder: &Placeholder,
    ) -> Option<Value> {
        use SqlType as T;
        let text = || Value::String(placeholder.text.clone());
        let numbers =
            |number: fn(i32) -> Value| Value::Array(placeholder.numbers().map(number).collect());
        let Some(items) = schema.items() else {
            return match (self.sql_type, schema.base_type()) {
                (T::Hstore, _) if self.modes.hstore == HstoreMode::Map => {
                    Some(Value::Map([(text(), text())].into_iter().collect()))
                }
                (T::Hstore, _) => Some(placeholder.hstore.as_str().into()),
                (_, Type::String) => Some(text()),
                (T::Binary { .. } | T::Bits { .. }, _) => Some(placeholder.bytes.clone().into()),
                _ => None,
            };
        };
        let T::Array(item_type) = self.sql_type else {
            return None;
        };
        match (&**item_type, items.logical_type()) {
            (T::Characters | T::Json | T::Binary { .. }, _) => Some(Value::Array(vec![
                self.of(item_type).unchanged(items, placeholder)?,
            ])),
            (T::Uuid, _) => Some(Value::Array(vec![placeholder.uuid.clone().into()])),
            (
                T::Integer {
                    width: Type::Int32, ..
                },
                _,
            )
            | (_, Some(LogicalType::EpochDate)) => Some(numbers(Value::Int32)),
            // This is `bigint`. `oid` is an int64 too, but Debezium has no placeholder for its
            // arrays.
            (T::Integer { min: i64::MIN, .. }, _) => {
                Some(numbers(|byte| Value::Int64(byte.into())))
            }
            (_, Some(LogicalType::Date)) => Some(numbers(Value::Date)),
            _ => None,
        }
    }

    fn zero_cell(self) -> Cell<'static> {
        use SqlType as T;
        match self.sql_type {
            T::Boolean | T::Bit => Cell::Boolean(false),
            T::Integer { .. } | T::Unsigned64 | T::Year => Cell::Integer(0),
            T::Decimal { .. } | T::VariableDecimal => Cell::Integer(0),
            T::Money => Cell::Decimal(Decimal::new(0, self.modes.money_scale)),
            T::Float32 | T::Float64 | T::ScaledFloat { .. } => Cell::Float32(0.0),
            T::Bits { .. } => Cell::Bits(vec![false]),
            T::Binary { .. } => Vec::new().into(),
            T::Date => Cell::Date(0),
            T::Time(_) => Cell::Time(0),
            T::ZonedTime => Cell::ZonedTime(0),
            T::Timestamp(_) => Cell::Timestamp(Timestamp::default()),
            T::ZonedTimestamp(_) => Cell::ZonedTimestamp(Timestamp::default()),
            T::Interval => Cell::Duration(0),
            T::Hstore => Cell::Hstore(Vec::new()),
            T::Point => Cell::Point {
                x: 0.0,
                y: 0.0,
                srid: None,
            },
            T::Geometry | T::Geography => Cell::Geometry {
                wkb: Vec::new().into(),
                srid: None,
            },
            T::Vector(_) | T::Array(_) => Cell::Array(Vec::new()),
            T::Characters
            | T::Verbatim(_)
            | T::Json
            | T::Xml
            | T::Uuid
            | T::Enum(_)
            | T::Set(_) => "".into(),
        }
    }

    fn postgres_default(self, expression: &str) -> Option<Value> {
        if !self.has_postgres_defaults() || expression == "NULL" || expression.starts_with("NULL::")
        {
            return None;
        }
        // Debezium evaluates nothing. It takes the first quoted literal, even of `'a' || 'b'`, and
        // gives a call such as `nextval(…)` the type's zero.
        if !is_call(expression) {
            return self
                .literal(&first_literal(expression).unwrap_or_else(|| expression.to_owned()));
        }
        let substitute = match self.sql_type {
            SqlType::Json => "{}".into(),
            SqlType::Uuid => Cell::Uuid([0; 16]),
            _ => self.zero_cell(),
        };
        self.value(&substitute).ok()
    }

    fn has_postgres_defaults(self) -> bool {
        use SqlType as T;
        match self.sql_type {
            // `oid` is the one integer without a sign.
            T::Integer { min, .. } => *min < 0,
            T::VariableDecimal => self.decimal_mode() != DecimalMode::Precise,
            T::Boolean | T::Float32 | T::Float64 | T::Decimal { .. } | T::Bit | T::Bits { .. } => {
                true
            }
            T::Characters | T::Json | T::Xml | T::Uuid | T::Enum(_) => true,
            T::Date | T::Time(_) | T::Timestamp(_) | T::ZonedTimestamp(_) | T::Interval => true,
            _ => false,
        }
    }

    fn mysql_default(self, default: &str, column: &Column) -> Option<Value> {
        let is_clock = default.to_ascii_lowercase().starts_with(CLOCKS[0]);
        match self.sql_type {
            SqlType::ZonedTimestamp(_) if is_clock && column.is_nullable => None,
            SqlType::ZonedTimestamp(_) | SqlType::Timestamp(_) if is_clock => Some(self.zero()),
            _ if column.is_default_computed => None,
            _ => match self.literal(default)? {
                // A zero date reads as null, and becomes the epoch where null is not allowed.
                Value::Null if !column.is_nullable => Some(self.zero()),
                value => Some(value),
            },
        }
    }

    /// Rounded or padded, as the database would store it.
    fn literal(self, text: &str) -> Option<Value> {
        let cell = match (self.sql_type, self.parse(text)) {
            (&SqlType::Decimal { scale, .. }, Ok(Cell::Decimal(number))) => {
                Cell::Decimal(round_half_up(&number, scale)?)
            }
            (&SqlType::Binary { padded_to }, parsed) => {
                // `COLUMN_DEFAULT` has no `0x` for an empty one, nor before MySQL 8.
                let mut bytes = match parsed {
                    Ok(Cell::Bytes(bytes)) => bytes.into_owned(),
                    _ => text.into(),
                };
                bytes.resize(bytes.len().max(padded_to.into()), 0);
                bytes.into()
            }
            (_, parsed) => parsed.ok()?,
        };
        self.value(&cell).ok()
    }
}

/// Whether an expression starts with a function call, or reads the clock.
fn is_call(expression: &str) -> bool {
    let start = expression.strip_prefix('(').unwrap_or(expression);
    let rest =
        start.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.');
    // A name followed by `(` is a call, and `(2 + 3)` is none.
    rest.len() < start.len() && rest.starts_with('(')
        || CLOCKS
            .iter()
            .any(|clock| expression.eq_ignore_ascii_case(clock))
}

/// The first text in single quotes, within which two of them are one.
fn first_literal(expression: &str) -> Option<String> {
    let mut rest = expression.split_once('\'')?.1.chars().peekable();
    let mut literal = String::new();
    loop {
        match rest.next()? {
            '\'' if rest.next_if_eq(&'\'').is_none() => return Some(literal),
            character => literal.push(character),
        }
    }
}
