//! The JSON that a Variant holds.

use super::{Item, Node, Reader};
use crate::json_text::{Escaping, append_string};
use crate::text::{self, base64};
use crate::{Limits, Result, Value, float};

/// Appends the JSON of the Variant whose struct has the values `fields`.
pub fn append_json(
    out: &mut Vec<u8>,
    fields: &[Value],
    escaping: Escaping,
    limits: &Limits,
) -> Result<()> {
    append(out, Reader::new(fields, limits)?.root(), escaping)
}

fn append(out: &mut Vec<u8>, node: Node<'_, '_>, escaping: Escaping) -> Result<()> {
    // `read` checks the depth and counts the values, which bounds this recursion.
    match node.read()? {
        Item::Null => out.extend_from_slice(b"null"),
        Item::Boolean(true) => out.extend_from_slice(b"true"),
        Item::Boolean(false) => out.extend_from_slice(b"false"),
        Item::Integer(it) => out.extend_from_slice(itoa::Buffer::new().format(it).as_bytes()),
        Item::Float32(value) => float::append_json(out, value),
        Item::Float64(value) => float::append_json(out, value),
        Item::Decimal(decimal) => text::append(out, decimal),
        Item::Text(text) => append_string(out, &text, escaping),
        Item::Bytes(bytes) => append_string(out, &base64::encode(bytes), escaping),
        Item::Array(items) => {
            out.push(b'[');
            for index in 0..items.len() {
                out.extend((index > 0).then_some(b','));
                append(out, items.value(index)?, escaping)
                    .map_err(|error| error.at_index(index))?;
            }
            out.push(b']');
        }
        Item::Object(members) => {
            out.push(b'{');
            for index in 0..members.len() {
                let name = members.name(index)?;
                out.extend((index > 0).then_some(b','));
                append_string(out, name, escaping);
                out.push(b':');
                append(out, members.value(index)?, escaping)
                    .map_err(|error| error.in_field(name))?;
            }
            out.push(b'}');
        }
    }
    Ok(())
}
