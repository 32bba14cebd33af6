//! A cell as a Rust value, and as text.

use std::fmt;

use converter_core::{Data, Decimal, Error, LogicalType, Loss, Result, SchemaBuilder};
use serde::Serialize;

use crate::text::Printer;
use crate::types::{Dialect, SqlType};
use crate::{Cell, Timestamp};

/// Each getter gives a data error for a cell of another kind, and for one without a value.
/// [`Row::get_as`](crate::Row::get_as) reads any Rust type, and its errors name the column.
///
/// ```
/// use converter_debezium::Cell;
///
/// assert_eq!(Cell::from(7).as_i64()?, 7);
/// assert_eq!(Cell::Null.non_null().map(Cell::as_i64).transpose()?, None);
/// assert!(Cell::Unchanged.as_str().is_err());
/// # Ok::<(), converter_core::Error>(())
/// ```
impl<'a> Cell<'a> {
    /// The cell of a JSON column, as [`Data::serialize`] writes it: a string is the document's
    /// text, and any other value is the document.
    ///
    /// # Errors
    ///
    /// A data error if JSON cannot hold the value, such as a NaN.
    pub fn json<T: Serialize + ?Sized>(value: &T) -> Result<Self> {
        let schema = SchemaBuilder::logical(LogicalType::Json)
            .optional()
            .build()?;
        let data = Data::serialize(value, &schema)?;
        let text = data.as_ref().non_null().map(|text| text.as_str());
        Ok(text.transpose()?.map(str::to_owned).into())
    }

    /// The cell, unless it is SQL's NULL. An unchanged or absent one is not NULL.
    pub fn non_null(&self) -> Option<&Self> {
        (!matches!(self, Self::Null)).then_some(self)
    }

    /// A boolean.
    pub fn as_bool(&self) -> Result<bool> {
        match *self {
            Self::Boolean(value) => Ok(value),
            _ => Err(self.is_not("a boolean")),
        }
    }

    /// An integer that fits.
    pub fn as_i64(&self) -> Result<i64> {
        self.as_integer("an i64")
    }

    /// An integer that is not negative.
    pub fn as_u64(&self) -> Result<u64> {
        self.as_integer("a u64")
    }

    /// A float of either width.
    pub fn as_f64(&self) -> Result<f64> {
        match *self {
            Self::Float32(float) => Ok(float.into()),
            Self::Float64(float) => Ok(float),
            _ => Err(self.is_not("a float")),
        }
    }

    /// An exact number, or an integer.
    pub fn as_decimal(&self) -> Result<Decimal> {
        match self {
            Self::Decimal(number) => Ok(number.clone()),
            _ => Ok(Decimal::new(self.as_integer("a decimal")?, 0)),
        }
    }

    /// Text. For any other cell's text, use `to_string`.
    pub fn as_str(&self) -> Result<&str> {
        match self {
            Self::Text(text) => Ok(text),
            _ => Err(self.is_not("text")),
        }
    }

    /// Bytes.
    pub fn as_bytes(&self) -> Result<&[u8]> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            _ => Err(self.is_not("bytes")),
        }
    }

    /// A UUID's bytes.
    pub fn as_uuid(&self) -> Result<[u8; 16]> {
        match *self {
            Self::Uuid(uuid) => Ok(uuid),
            _ => Err(self.is_not("a UUID")),
        }
    }

    /// A date, as days since 1970-01-01.
    pub fn as_epoch_days(&self) -> Result<i32> {
        match *self {
            Self::Date(days) => Ok(days),
            _ => Err(self.is_not("a date")),
        }
    }

    /// A time, as nanoseconds since midnight. One with a zone is in UTC.
    pub fn as_nanos_of_day(&self) -> Result<i64> {
        match *self {
            Self::Time(nanos) | Self::ZonedTime(nanos) => Ok(nanos),
            _ => Err(self.is_not("a time")),
        }
    }

    /// A timestamp. One with a zone is in UTC.
    pub fn as_timestamp(&self) -> Result<Timestamp> {
        match *self {
            Self::Timestamp(time) | Self::ZonedTimestamp(time) => Ok(time),
            _ => Err(self.is_not("a timestamp")),
        }
    }

    /// The items of an array or a vector.
    pub fn as_array(&self) -> Result<&[Cell<'a>]> {
        match self {
            Self::Array(items) => Ok(items),
            _ => Err(self.is_not("an array")),
        }
    }

    fn as_integer<T: TryFrom<i128>>(&self, expected: &str) -> Result<T> {
        let integer: i128 = match *self {
            Self::Integer(integer) => integer.into(),
            Self::Unsigned(integer) => integer.into(),
            _ => return Err(self.is_not(expected)),
        };
        T::try_from(integer).map_err(|_| {
            Error::data(format!("the integer does not fit {expected}"))
                .with_content(integer.to_string())
        })
    }

    #[cold]
    fn is_not(&self, expected: &str) -> Error {
        Error::data(format!("expected {expected}, found {}", self.describe()))
    }
}

/// PostgreSQL's text for the value, or `NULL`, `(unchanged)` or `(absent)`. It is for people, and is
/// not quoted for SQL.
impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printer = Printer::new(Dialect::Postgres, SqlType::Verbatim(None), "", Loss::NONE);
        match printer.print(self.clone()) {
            Cell::Text(text) => f.pad(&text),
            Cell::Unchanged => f.pad("(unchanged)"),
            Cell::Absent => f.pad("(absent)"),
            _ => f.pad("NULL"),
        }
    }
}
