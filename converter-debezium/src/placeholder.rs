//! What stands for an unchanged TOASTed value, in each shape that Debezium gives it.

use converter_core::data_transfer::UNAVAILABLE_VALUE_PLACEHOLDER;
use converter_core::text::base64;
use converter_core::{DataRef, Result, Settings, Text, Value};

use crate::text::hstore_to_json;

#[derive(Debug)]
pub(crate) struct Placeholder {
    pub(crate) text: Text,
    pub(crate) bytes: Vec<u8>,
    /// An hstore of one entry, as JSON.
    pub(crate) hstore: String,
    /// The bytes' name-based UUID.
    pub(crate) uuid: Text,
    /// The bytes as JSON without a schema shows them.
    base64: String,
}

impl Placeholder {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let invalid = |problem| settings.invalid(&UNAVAILABLE_VALUE_PLACEHOLDER, problem);
        let written = settings.text(&UNAVAILABLE_VALUE_PLACEHOLDER);
        let bytes = match written.strip_prefix("hex:") {
            Some(digits) => hex::decode(digits)
                .map_err(|_| invalid("expected pairs of hexadecimal digits after `hex:`"))?,
            None => written.into(),
        };
        if bytes.is_empty() {
            return Err(invalid(
                "it is empty, so an empty value would count as unchanged",
            ));
        }
        let text = String::from_utf8_lossy(&bytes);
        // This is Java's `UUID.nameUUIDFromBytes`, which hashes no namespace.
        let uuid = uuid::Builder::from_md5_bytes(md5::compute(&bytes).0).into_uuid();
        Ok(Self {
            hstore: hstore_to_json(&[(text.clone(), Some(text.clone()))]),
            text: Text::from(&*text),
            uuid: uuid.to_string().into(),
            base64: base64::encode(&bytes),
            bytes,
        })
    }

    /// One number for each byte, signed as Java's are.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = i32> {
        self.bytes.iter().map(|byte| byte.cast_signed().into())
    }

    /// Whether a value is the placeholder in any shape.
    pub(crate) fn is(&self, value: &Value, has_schema: bool) -> bool {
        match value {
            Value::String(text) => {
                *text == self.text || *text == *self.hstore || !has_schema && *text == *self.base64
            }
            Value::Bytes(bytes) => **bytes == *self.bytes,
            Value::Map(map) => {
                map.len() == 1
                    && matches!(map.get(&self.text), Some(Value::String(text)) if *text == self.text)
            }
            Value::Array(items) => match items.as_slice() {
                [Value::String(text)] if *text == self.uuid => true,
                [item @ (Value::String(_) | Value::Bytes(_))] => self.is(item, has_schema),
                _ => items
                    .iter()
                    .map(number)
                    .eq(self.numbers().map(|byte| Some(byte.into()))),
            },
            _ => false,
        }
    }
}

fn number(value: &Value) -> Option<i64> {
    match *value {
        Value::Date(days) => Some(days.into()),
        _ => DataRef::new(None, value).as_i64().ok(),
    }
}
