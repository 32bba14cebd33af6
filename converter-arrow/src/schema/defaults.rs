//! A schema's default as JSON, which only its schema can read.

use converter_core::json_text::Json;
use converter_core::text::base64;
use converter_core::{DataRef, Kind, SchemaRef, Value};

/// Numbers that JSON might change are strings, times count nanoseconds, a struct is an array of its
/// values, and a map is an array of pairs.
pub(super) fn to_json(value: &Value) -> Json {
    let data = DataRef::new(None, value);
    match value {
        Value::Boolean(value) => Json::Boolean(*value),
        Value::Float32(number) => Json::String(format!("{number:?}")),
        Value::Float64(number) => Json::String(format!("{number:?}")),
        Value::Decimal(number) => Json::String(number.to_string()),
        Value::String(text) => Json::String(text.to_string()),
        Value::Bytes(bytes) => Json::String(base64::encode(bytes)),
        Value::UInt64(number) => Json::number(number),
        Value::Date(days) => Json::number(days),
        Value::Array(parts) | Value::Struct(parts) => {
            Json::Array(parts.iter().map(to_json).collect())
        }
        Value::Map(map) => {
            let pair = |(key, value)| Json::Array(vec![to_json(key), to_json(value)]);
            Json::Array(map.iter().map(pair).collect())
        }
        _ => (data.as_i64().map(i128::from))
            .or_else(|_| data.as_nanos_of_day())
            .or_else(|_| data.as_epoch_nanos())
            .map_or(Json::Null, Json::number),
    }
}

pub(super) fn from_json(json: &Json, schema: SchemaRef<'_>) -> Option<Value> {
    Some(match Kind::of(schema) {
        _ if *json == Json::Null => Value::Null,
        Kind::Boolean => Value::Boolean(json.as_bool()?),
        Kind::Int8 => Value::Int8(json.as_number()?),
        Kind::Int16 => Value::Int16(json.as_number()?),
        Kind::Int32 => Value::Int32(json.as_number()?),
        Kind::Int64 => {
            (json.as_number().map(Value::Int64)).or_else(|| json.as_number().map(Value::UInt64))?
        }
        Kind::Float32 => Value::Float32(json.as_str()?.parse().ok()?),
        Kind::Float64 => Value::Float64(json.as_str()?.parse().ok()?),
        Kind::Decimal => Value::Decimal(json.as_str()?.parse().ok()?),
        Kind::String => json.as_str()?.into(),
        Kind::Bytes => base64::decode(json.as_str()?.as_bytes()).ok()?.into(),
        Kind::Date => Value::Date(json.as_number()?),
        Kind::Time => Value::time_from_nanos(json.as_number()?),
        Kind::Timestamp => Value::timestamp_from_nanos(json.as_number()?)?,
        Kind::Array => {
            let (parts, items) = (json.as_array()?.iter(), schema.items()?);
            Value::Array((parts.map(|item| from_json(item, items))).collect::<Option<_>>()?)
        }
        Kind::Struct => {
            let parts = json.as_array()?.iter().zip(schema.fields());
            let values = parts.map(|(part, field)| from_json(part, field.schema()));
            Value::Struct(values.collect::<Option<_>>()?)
        }
        Kind::Map => {
            let entries = json.as_array()?.iter().map(|pair| entry(pair, schema));
            Value::Map(entries.collect::<Option<Vec<_>>>()?.into())
        }
    })
}

fn entry(pair: &Json, map: SchemaRef<'_>) -> Option<(Value, Value)> {
    let [key, value] = pair.as_array()? else {
        return None;
    };
    from_json(key, map.keys()?).zip(from_json(value, map.values()?))
}
