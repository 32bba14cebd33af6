//! Writing a value that has no schema, as the record `Anything`.

use converter_core::{Error, Kind, Loss, Result, Value};

use super::WritePlan;
use crate::binary::{write_bytes, write_items, write_long, write_size};
use crate::mapping::AnythingField;

/// `level` counts the containers around the value.
pub(super) fn write(
    value: &Value,
    level: usize,
    plan: &WritePlan,
    out: &mut Vec<u8>,
) -> Result<()> {
    let field = field_of(value);
    if field.is_none() && !value.is_null() {
        return write(&narrowed(value, plan.allowed)?, level, plan, out);
    }
    for place in AnythingField::ALL {
        let is_set = field == Some(place);
        // Each field is a union with `null` first, so the index is 1 for the field that is set.
        write_size(out, is_set.into());
        if is_set {
            write_field(value, level, plan, out)?;
        }
    }
    Ok(())
}

fn field_of(value: &Value) -> Option<AnythingField> {
    Some(match value {
        Value::Boolean(_) => AnythingField::Boolean,
        Value::Bytes(_) => AnythingField::Bytes,
        Value::Float64(_) => AnythingField::Double,
        Value::Float32(_) => AnythingField::Float,
        Value::Int8(_) | Value::Int16(_) | Value::Int32(_) => AnythingField::Int,
        Value::Int64(_) => AnythingField::Long,
        Value::String(_) => AnythingField::String,
        Value::Array(_) => AnythingField::Array,
        Value::Map(_) => AnythingField::Map,
        _ => return None,
    })
}

/// What Java makes of a value that `Anything` has no field for, if that loss is allowed.
#[cold]
fn narrowed(value: &Value, allowed: Loss) -> Result<Value> {
    const HELP: &str = "give the data a schema";
    match value {
        Value::UInt64(_) => allowed.narrow(Kind::Int64, value),
        Value::Decimal(number) if number.to_f64().is_finite() => {
            if allowed.contains(Loss::PRECISION) {
                return Ok(number.to_f64().into());
            }
            let message = "a Decimal that has no schema would be rounded to a double in Avro";
            Err(Loss::PRECISION
                .refusal(message, Some(HELP))
                .with_content(number.to_string()))
        }
        _ => {
            let message = format!("Avro cannot hold {} that has no schema", value.describe());
            Err(Error::data(message).with_help(HELP))
        }
    }
}

fn write_field(value: &Value, level: usize, plan: &WritePlan, out: &mut Vec<u8>) -> Result<()> {
    let limits = &plan.limits;
    let part = |out: &mut Vec<u8>, part: &Value| write(part, level + 1, plan, out);
    match value {
        Value::Boolean(value) => out.push((*value).into()),
        Value::Bytes(bytes) => write_bytes(out, bytes),
        Value::Float64(number) => out.extend_from_slice(&number.to_le_bytes()),
        Value::Float32(number) => out.extend_from_slice(&number.to_le_bytes()),
        Value::Int8(number) => write_long(out, (*number).into()),
        Value::Int16(number) => write_long(out, (*number).into()),
        Value::Int32(number) => write_long(out, (*number).into()),
        Value::Int64(number) => write_long(out, *number),
        Value::String(text) => write_bytes(out, text.as_bytes()),
        Value::Array(items) => {
            limits.check_nesting(level + 1)?;
            write_items(out, items.iter(), part)?;
        }
        Value::Map(map) => {
            limits.check_nesting(level + 1)?;
            write_items(out, map.iter(), |out, (key, value)| {
                part(out, key).and_then(|()| part(out, value))
            })?;
        }
        _ => {}
    }
    Ok(())
}
