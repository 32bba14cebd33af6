//! A type under the handling modes, and the Connect value that this makes of a cell.

use converter_core::data_transfer::{
    BinaryMode, DecimalMode, HstoreMode, IntervalMode, TimePrecision,
};
use converter_core::text::base64;
use converter_core::{Error, Limits, Loss, Map, Result, Text, Type, Value};
use jiff::tz::TimeZone;

use crate::Cell;
use crate::text::{self, bits_to_bytes, hstore_to_json, point_to_wkb, uuid_text};
use crate::types::{Dialect, SqlType};

/// The settings that decide how values are written.
#[derive(Debug)]
pub(super) struct Modes {
    pub(super) time: TimePrecision,
    pub(super) decimal: DecimalMode,
    pub(super) hstore: HstoreMode,
    pub(super) interval: IntervalMode,
    pub(super) binary: BinaryMode,
    pub(super) money_scale: i32,
    pub(super) is_unsigned_precise: bool,
    pub(super) wraps_unsigned: bool,
    /// Whether an interval's months may be counted in microseconds.
    pub(super) counts_months: bool,
    pub(super) adjusts_years: bool,
    pub(super) mysql_zone: TimeZone,
    pub(super) limits: Limits,
    pub(super) allowed: Loss,
}

/// All that a column's schema and values depend on.
#[derive(Clone, Copy)]
pub(super) struct Codec<'a> {
    pub(super) sql_type: &'a SqlType,
    pub(super) dialect: Dialect,
    pub(super) modes: &'a Modes,
    /// Debezium spells some of MySQL's values differently when it reads them from the table.
    pub(super) is_snapshot: bool,
}

impl<'a> Codec<'a> {
    /// The codec of an array's items.
    pub(super) fn of(self, sql_type: &'a SqlType) -> Self {
        Self { sql_type, ..self }
    }

    /// Null also for a value that Debezium has no form for: a zero date, or NaN where that is allowed.
    #[inline]
    pub(super) fn value(self, cell: &Cell<'_>) -> Result<Value> {
        match cell {
            Cell::Text(text) if self.sql_type.is_textual() => Ok(self.string(text)),
            // The cell is read where it was made, since moving it stalls the processor.
            Cell::Text(text) => match self.parse(text) {
                Ok(ref parsed) => {
                    self.check_text(text, parsed)?;
                    self.typed(parsed)
                }
                Err(error) => Err(error),
            },
            typed => self.typed(typed),
        }
    }

    #[inline]
    pub(super) fn parse<'t>(self, text: &'t str) -> Result<Cell<'t>> {
        text::parse(text, self.sql_type, self.dialect, &self.modes.limits)
    }

    /// Whether an unsigned int64 is written as a Decimal. In Transferia, YDB's wrap in either mode,
    /// which `allow.loss=range` brings back.
    pub(super) fn is_unsigned_a_decimal(self) -> bool {
        self.modes.is_unsigned_precise
            && (self.dialect == Dialect::MySql || !self.modes.allowed.contains(Loss::RANGE))
    }

    #[cold]
    pub(super) fn mismatch(self, cell: &Cell<'_>) -> Error {
        Error::data(format!(
            "expected a value of the column's type, found {}",
            cell.describe()
        ))
    }

    #[inline]
    fn typed(self, cell: &Cell<'_>) -> Result<Value> {
        use SqlType as T;
        Ok(match (self.sql_type, cell) {
            (_, Cell::Null) => Value::Null,
            (T::Boolean | T::Bit, &Cell::Boolean(value)) => value.into(),
            (T::Integer { .. } | T::Unsigned64 | T::Year, _) => self.integer(cell)?,
            (T::Decimal { .. } | T::VariableDecimal | T::Money, _) => self.decimal(cell)?,
            (T::Date | T::Time(_) | T::ZonedTime | T::Interval, _)
            | (T::Timestamp(_) | T::ZonedTimestamp(_), _) => self.temporal(cell)?,
            (T::Float32, &Cell::Float32(value)) => value.into(),
            // MySQL's `float(m,d)` is read as a float32 and then widened, as Debezium does.
            (T::Float64 | T::ScaledFloat { .. }, &Cell::Float32(value)) => f64::from(value).into(),
            (T::Float64 | T::ScaledFloat { .. }, &Cell::Float64(value)) => value.into(),
            (T::Bit, Cell::Bits(bits)) => {
                (!self.bits(bits, 1)?.iter().all(|&byte| byte == 0)).into()
            }
            (&T::Bits { length, is_varying }, Cell::Bits(bits)) => {
                // A leading zero is lost in the number, unless it is the string's only bit.
                if is_varying && !matches!(**bits, [true, ..] | [false]) {
                    let problem = "bits are written as a number, which loses this string's length";
                    self.check_loss(Loss::PRECISION, problem, None)?;
                }
                self.bits(bits, length)?.into()
            }
            (T::Binary { .. }, Cell::Bytes(bytes)) => self.binary(bytes),
            (T::Uuid | T::Verbatim(None), Cell::Uuid(uuid)) => uuid_text(uuid).into(),
            (T::Hstore, Cell::Hstore(entries)) => match self.modes.hstore {
                HstoreMode::Map => entries
                    .iter()
                    .map(|(key, value)| (&**key, value.as_deref()))
                    .collect::<Map>()
                    .into(),
                _ => hstore_to_json(entries).into(),
            },
            (T::Point, &Cell::Point { x, y, srid }) => Value::Struct(vec![
                x.into(),
                y.into(),
                point_to_wkb(x, y).into(),
                srid.into(),
            ]),
            (T::Geometry | T::Geography, Cell::Geometry { wkb, srid }) => {
                Value::Struct(vec![(**wkb).into(), (*srid).into()])
            }
            // Debezium's schemas make the items required for vectors and for arrays of enums.
            (T::Vector(Type::Float32), Cell::Array(items)) => {
                self.of(&T::Float32).items(items, true)?
            }
            (T::Vector(_), Cell::Array(items)) => self.of(&T::Float64).items(items, true)?,
            (T::Array(item_type), Cell::Array(items)) => self
                .of(item_type)
                .items(items, matches!(**item_type, T::Enum(_)))?,
            _ => return Err(self.mismatch(cell)),
        })
    }

    #[inline]
    fn string(self, text: &str) -> Value {
        // Debezium prints streamed JSON itself, without spaces, and passes MySQL's text in a
        // snapshot.
        if self.dialect == Dialect::MySql && *self.sql_type == SqlType::Json && !self.is_snapshot {
            return compact_json(text).into();
        }
        Value::String(Text::from(text))
    }

    fn items(self, items: &[Cell<'_>], are_required: bool) -> Result<Value> {
        let item = |(index, item): (usize, &Cell<'_>)| match item {
            Cell::Null if are_required => {
                let problem = "expected a value, found null, which Debezium's schema forbids here";
                Err(Error::data(problem).at_index(index))
            }
            _ => self.value(item).map_err(|error| error.at_index(index)),
        };
        items
            .iter()
            .enumerate()
            .map(item)
            .collect::<Result<_>>()
            .map(Value::Array)
    }

    /// A little-endian number: as short as it can be for PostgreSQL, and whole for MySQL.
    fn bits(self, bits: &[bool], length: u32) -> Result<Vec<u8>> {
        // Leading zeros do not count, since MySQL's text pads the bits to whole bytes.
        let significant = &bits[bits.iter().position(|&bit| bit).unwrap_or(bits.len())..];
        if significant.len() > length as usize {
            return Err(Error::data(format!(
                "expected at most {length} bits, found more"
            )));
        }
        let mut bytes = bits_to_bytes(significant);
        if self.dialect == Dialect::MySql {
            bytes.resize(length.div_ceil(8) as usize, 0);
        }
        Ok(bytes)
    }

    fn binary(self, bytes: &[u8]) -> Value {
        match self.modes.binary {
            BinaryMode::Base64 => base64::encode(bytes).into(),
            BinaryMode::Base64UrlSafe => base64::encode_url_safe(bytes).into(),
            BinaryMode::Hex => hex::encode(bytes).into(),
            _ => bytes.into(),
        }
    }
}

/// JSON without the spaces between its tokens.
fn compact_json(json: &str) -> String {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let mut compact = json.to_owned();
    compact.retain(|character| {
        is_in_string ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_in_string || character != ' '
    });
    compact
}
