//! Conversions to and from `serde_json::Value`.

use serde_json::Value as Json;

use crate::{Data, DataRef, Decimal, Error, Result, Value};

/// As JsonConverter reads JSON without a schema: an integer beyond int64 becomes a Decimal.
impl From<Json> for Value {
    fn from(json: Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => value.into(),
            Json::Number(number) => match (number.as_i64(), number.as_i128()) {
                (Some(integer), _) => integer.into(),
                (_, Some(integer)) => Decimal::new(integer, 0).into(),
                _ => number.as_f64().into(),
            },
            Json::String(text) => text.into(),
            Json::Array(items) => Self::Array(items.into_iter().map(Into::into).collect()),
            Json::Object(members) => Self::Map(members.into_iter().collect()),
        }
    }
}

/// Data without a schema. To give it one, use [`Data::serialize`].
impl From<Json> for Data {
    fn from(json: Json) -> Self {
        Self::schemaless(json)
    }
}

/// Decimals become strings of digits, times ISO 8601, bytes base64, and a Variant or a JSON column
/// the JSON that it holds. A number of those or of plain JSON is a string only if no `u64` or `f64`
/// holds it.
/// It fails on a map whose keys are containers.
///
/// ```
/// use converter_core::{Data, Decimal};
///
/// let json = serde_json::Value::try_from(&Data::schemaless(Decimal::new(1250, 2)))?;
/// assert_eq!(json, "12.50");
/// # Ok::<(), converter_core::Error>(())
/// ```
impl TryFrom<&Data> for Json {
    type Error = Error;

    fn try_from(data: &Data) -> Result<Self> {
        data.deserialize()
    }
}

/// As for [`Data`].
impl TryFrom<DataRef<'_>> for Json {
    type Error = Error;

    fn try_from(data: DataRef<'_>) -> Result<Self> {
        data.deserialize()
    }
}
