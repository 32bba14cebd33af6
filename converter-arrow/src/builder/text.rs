//! Fitting a value into a column of strings, bytes, booleans or UUIDs.

use std::sync::LazyLock;

use arrow_buffer::MutableBuffer;
use converter_core::text::base64;
use converter_core::{Error, Kind, Loss, Params, ReadableConverter, Result, SyncConverter, Value};

use super::plan::Plan;
use crate::uuid;

static READABLE: LazyLock<Result<ReadableConverter>> =
    LazyLock::new(|| ReadableConverter::new(&Params::new()));

#[inline]
pub(super) fn boolean(value: &Value) -> Result<bool> {
    match value {
        Value::Boolean(value) => Ok(*value),
        Value::String(text) if text.eq_ignore_ascii_case("true") => Ok(true),
        Value::String(text) if text.eq_ignore_ascii_case("false") => Ok(false),
        _ => Err(Error::mismatch(Kind::Boolean, value)),
    }
}

/// Appends the text of a value that is no string.
pub(super) fn append_readable(out: &mut MutableBuffer, value: &Value, plan: &Plan) -> Result<()> {
    let (readable, mut json) = (READABLE.as_ref().map_err(Error::clone)?, Vec::new());
    let _ = readable.encode_sync(&plan.data(value).to_data(), &mut json)?;
    out.extend_from_slice(match (value, json.as_slice()) {
        (Value::Struct(_), json) => json,
        // Times and base64 are printed in quotes, and have no escapes.
        (_, [b'"', text @ .., b'"'] | text) => text,
    });
    Ok(())
}

/// Appends the bytes that a value of another type stands for.
pub(super) fn append_binary(out: &mut MutableBuffer, value: &Value, allowed: Loss) -> Result<()> {
    match value {
        Value::String(text) if allowed.contains(Loss::GUESS) => {
            out.extend_from_slice(&base64::decode(text.as_bytes())?);
        }
        Value::String(_) => {
            let problem = "expected bytes, found a string, which may or may not be base64";
            return Err(Loss::GUESS.refusal(problem, Some("give the field the type bytes")));
        }
        _ => return Err(Error::mismatch(Kind::Bytes, value)),
    }
    Ok(())
}

pub(super) fn append_fixed(out: &mut MutableBuffer, size: usize, value: &Value) -> Result<()> {
    match value {
        Value::Bytes(bytes) if bytes.len() == size => out.extend_from_slice::<u8>(bytes),
        Value::Bytes(bytes) => {
            let found = bytes.len();
            return Err(Error::data(format!("expected {size} bytes, found {found}")));
        }
        Value::String(text) if size == uuid::SIZE => out.extend_from_slice(&uuid::parse(text)?),
        _ => return Err(Error::mismatch(Kind::Bytes, value)),
    }
    Ok(())
}
