//! `Serialize` for data and values.

use serde::ser::{Error as _, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};

use crate::data::Temporal;
use crate::typed::de::{decimal_text, or_default};
use crate::typed::{decimal_of, unions};
use crate::variant::{self, Item, Node};
use crate::{Data, DataRef, Limits, Value, additional_properties};

/// Writes the data in any serde format, without its schema.
///
/// A struct is a map of its fields' names, and bytes stay bytes. What serde has no type for is
/// exact text: decimals are digits, and dates, times and durations ISO 8601. A union is its member,
/// under the member's name where that matters, and a Variant is the JSON that it holds.
///
/// The path `Data::serialize` names [the function](Data::serialize) that makes data from a Rust
/// value. To call this one by its path, write `Serialize::serialize`.
///
/// ```
/// use converter_core::{Data, Decimal, SchemaBuilder};
///
/// let schema = SchemaBuilder::structure().field("total", SchemaBuilder::decimal(2)).build()?;
/// let order = Data::builder(&schema).set("total", Decimal::new(1250, 2))?.build()?;
/// assert_eq!(serde_json::to_string(&order).unwrap(), r#"{"total":"12.50"}"#);
/// # Ok::<(), converter_core::Error>(())
/// ```
impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_ref().serialize(serializer)
    }
}

/// As for [`Data`]. A value has no names, so a struct is the sequence of its fields.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        DataRef::new(None, self).serialize(serializer)
    }
}

/// As for [`Data`].
impl Serialize for DataRef<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let data = unions::through_anonymous_unions(or_default(*self)).map_err(S::Error::custom)?;
        if let Some(member) = unions::named_member(data).map_err(S::Error::custom)? {
            return serializer.collect_map([member]);
        }
        if let Some(decimal) = decimal_of(data) {
            return serializer.serialize_str(&decimal_text(&decimal.map_err(S::Error::custom)?));
        }
        if let Some(temporal) = Temporal::of_number(data.schema(), data.value()) {
            return serializer.collect_str(&temporal);
        }
        match data.value() {
            Value::Null => serializer.serialize_none(),
            Value::Boolean(value) => serializer.serialize_bool(*value),
            Value::Int8(value) => serializer.serialize_i8(*value),
            Value::Int16(value) => serializer.serialize_i16(*value),
            Value::Int32(value) => serializer.serialize_i32(*value),
            Value::Int64(value) => serializer.serialize_i64(*value),
            Value::UInt64(value) => serializer.serialize_u64(*value),
            Value::Float32(value) => serializer.serialize_f32(*value),
            Value::Float64(value) => serializer.serialize_f64(*value),
            Value::String(text) => serializer.serialize_str(text),
            Value::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Value::Array(_) => serializer.collect_seq(data.items().map_err(S::Error::custom)?),
            Value::Map(_) => serializer.collect_map(data.entries().map_err(S::Error::custom)?),
            Value::Struct(values) if data.schema().is_none() => serializer.collect_seq(values),
            // Decimals and times were written above, so this is a struct with its schema.
            _ => write_struct(data, serializer),
        }
    }
}

fn write_struct<S: Serializer>(data: DataRef<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    if let Some(fields) = variant::fields_of(data) {
        let reader = variant::Reader::new(fields, &Limits::default()).map_err(S::Error::custom)?;
        return VariantNode(reader.root()).serialize(serializer);
    }
    match additional_properties::flattened(data) {
        Some(members) => serializer.collect_map(members),
        None => serializer.collect_map(data.fields().map_err(S::Error::custom)?),
    }
}

struct VariantNode<'r, 'a>(Node<'r, 'a>);

impl Serialize for VariantNode<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.read().map_err(S::Error::custom)? {
            Item::Null => serializer.serialize_none(),
            Item::Boolean(value) => serializer.serialize_bool(value),
            Item::Integer(value) => serializer.serialize_i64(value),
            Item::Float32(value) => serializer.serialize_f32(value),
            Item::Float64(value) => serializer.serialize_f64(value),
            Item::Decimal(decimal) => serializer.serialize_str(&decimal_text(&decimal)),
            Item::Text(text) => serializer.serialize_str(&text),
            Item::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Item::Array(items) => {
                let mut sequence = serializer.serialize_seq(Some(items.len()))?;
                for index in 0..items.len() {
                    let item = items.value(index).map_err(S::Error::custom)?;
                    sequence.serialize_element(&Self(item))?;
                }
                sequence.end()
            }
            Item::Object(members) => {
                let mut map = serializer.serialize_map(Some(members.len()))?;
                for index in 0..members.len() {
                    let name = members.name(index).map_err(S::Error::custom)?;
                    let value = members.value(index).map_err(S::Error::custom)?;
                    map.serialize_entry(name, &Self(value))?;
                }
                map.end()
            }
        }
    }
}
