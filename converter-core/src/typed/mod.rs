//! Rust's own types from Connect data and back, through serde.

mod de;
mod decimal;
mod failure;
#[cfg(feature = "serde_json-1")]
mod json;
mod self_describing;
mod ser;
mod unchanged;
pub(crate) mod unions;

use serde::{Deserialize, Serialize};

pub(crate) use de::{
    Document, Form, Reader, decimal_text, is_ordinary, visit_all, visit_items, visit_members,
};
pub(crate) use decimal::decimal_of;
pub(crate) use failure::{Failure, Outcome};
pub(crate) use ser::{
    INTEGER, Leaf, NAME, built, complete, distinct, is_temporal, is_unsigned, json_text, stand_in,
    to_value,
};
pub use unchanged::MaybeUnchanged;
pub(crate) use unchanged::{is_placeholder, is_placeholder_text};

use crate::{Data, DataRef, Result, Schema};

impl Data {
    /// Reads the data as a Rust type, the same whatever format it came in.
    ///
    /// Decimals, dates, times, timestamps, durations and UUIDs, Debezium's included, go into the
    /// types of `rust_decimal`, `jiff`, `chrono` and `uuid`, into a `String` as digits or
    /// ISO 8601, or into an integer as the number that is stored.
    ///
    /// ```
    /// use converter_core::{Data, Decimal, LogicalType, SchemaBuilder};
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Order<'a> {
    ///     customer: &'a str,
    ///     total: rust_decimal::Decimal,
    ///     due: jiff::civil::Date,
    /// }
    ///
    /// let schema = SchemaBuilder::structure()
    ///     .field("customer", SchemaBuilder::string())
    ///     .field("total", SchemaBuilder::decimal(2))
    ///     .field("due", SchemaBuilder::logical(LogicalType::EpochDate))
    ///     .build()?;
    /// let data = Data::builder(&schema)
    ///     .set("customer", "Zoë")?
    ///     .set("total", Decimal::new(1250, 2))?
    ///     .set("due", 19_000)?
    ///     .build()?;
    ///
    /// let order: Order = data.deserialize()?;
    /// assert_eq!(format!("{} owes {} on {}", order.customer, order.total, order.due), "Zoë owes 12.50 on 2022-01-08");
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A data error with the field's path, if a value does not fit its type or would lose digits.
    pub fn deserialize<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        self.as_ref().deserialize()
    }

    /// Puts a Rust value under a schema. It takes the types that [`Data::deserialize`] gives.
    ///
    /// ```
    /// use converter_core::{Data, SchemaBuilder};
    ///
    /// #[derive(serde::Serialize)]
    /// struct Price {
    ///     net: rust_decimal::Decimal,
    /// }
    ///
    /// let schema = SchemaBuilder::structure().field("net", SchemaBuilder::decimal(2)).build()?;
    ///
    /// let padded = Data::serialize(&Price { net: rust_decimal::Decimal::new(15, 1) }, &schema)?;
    /// assert_eq!(padded.field("net")?.as_decimal()?.to_string(), "1.50");
    ///
    /// let too_fine = Data::serialize(&Price { net: rust_decimal::Decimal::new(1_505, 3) }, &schema);
    /// assert_eq!(too_fine.unwrap_err().path().as_deref(), Some("net"));
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A data error with the field's path, if a value does not fit, would lose digits, or has no
    /// field in the schema.
    pub fn serialize<T: Serialize + ?Sized>(value: &T, schema: &Schema) -> Result<Self> {
        Ok(Self::from_parts(
            Some(schema.clone()),
            ser::to_value(value, schema.as_ref())?,
        ))
    }
}

impl<'a> DataRef<'a> {
    /// As [`Data::deserialize`]. Strings and bytes can be borrowed.
    ///
    /// # Errors
    ///
    /// A data error with the field's path, if a value does not fit its type or would lose digits.
    pub fn deserialize<T: Deserialize<'a>>(self) -> Result<T> {
        T::deserialize(de::Reader::new(self)).map_err(|failure| self.locate(failure.0))
    }
}
