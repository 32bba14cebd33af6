//! What records take in memory, which may be far more than their messages do.

use kconv::{Message, Record, Value};

/// The most that a task holds in decoded records, unless one message gives more.
pub(super) const MOST_BYTES: usize = 32 << 20;

/// Roughly, and without the schemas, which records share.
#[inline]
pub(super) fn size_of_record(record: &Record) -> usize {
    let headers = record.headers.iter();
    let headers = headers.map(|it| size_of_val(it) + it.name.len() + owned_by(it.value.value()));
    size_of::<Record>()
        + owned_by(record.key.value())
        + owned_by(record.value.value())
        + headers.sum::<usize>()
}

/// The bytes of its key, value and headers.
#[inline]
pub fn size_of_message(message: &Message<'_>) -> usize {
    let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
    let headers = message.headers.iter();
    let headers = headers.map(|it| it.name.len() + length(it.value.as_deref()));
    length(message.key.as_deref()) + length(message.value.as_deref()) + headers.sum::<usize>()
}

#[inline(always)]
fn owned_by(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Array(_) | Value::Struct(_) | Value::Map(_) => owned_by_parts(value),
        _ => 0,
    }
}

fn owned_by_parts(value: &Value) -> usize {
    match value {
        Value::Array(parts) | Value::Struct(parts) => {
            size_of_val(&parts[..]) + parts.iter().map(owned_by).sum::<usize>()
        }
        Value::Map(map) => map
            .iter()
            .map(|(key, it)| 2 * size_of::<Value>() + owned_by(key) + owned_by(it))
            .sum(),
        _ => 0,
    }
}
