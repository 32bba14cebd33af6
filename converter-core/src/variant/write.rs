//! The Variant of a JSON tree. Every count and offset takes four bytes, which the encoding allows.

use indexmap::IndexSet;
use serde_json::{Number, Value as Json};

use super::{VERSION, basic_type, primitive};
use crate::{Error, Result, Value};

/// A width of four bytes, as headers spell it.
const WIDE: u8 = 3;
/// The headers of containers. Their highest bit says that the count has four bytes too.
const ARRAY: u8 = (1 << 2 | WIDE) << 2 | basic_type::ARRAY;
const OBJECT: u8 = (1 << 4 | WIDE << 2 | WIDE) << 2 | basic_type::OBJECT;

/// The caller has checked the depth of `json`, which bounds the recursion.
pub(crate) fn of_json(json: &Json) -> Result<Value> {
    let mut keys = IndexSet::new();
    let value = encoded(json, &mut keys)?;
    let mut metadata = vec![VERSION | WIDE << 6];
    metadata.extend(size(keys.len())?);
    let keys: Vec<_> = keys.into_iter().collect();
    append_parts(&mut metadata, &keys)?;
    Ok(Value::Struct(vec![metadata.into(), value.into()]))
}

fn encoded<'a>(json: &'a Json, keys: &mut IndexSet<&'a str>) -> Result<Vec<u8>> {
    Ok(match json {
        Json::Null => scalar(primitive::NULL, &[]),
        Json::Bool(true) => scalar(primitive::TRUE, &[]),
        Json::Bool(false) => scalar(primitive::FALSE, &[]),
        Json::Number(it) => number(it)?,
        Json::String(text) => scalar(primitive::STRING, &[&size(text.len())?, text.as_bytes()]),
        Json::Array(items) => {
            let mut out = vec![ARRAY];
            out.extend(size(items.len())?);
            let items = items.iter().map(|item| encoded(item, keys));
            append_parts(&mut out, &items.collect::<Result<Vec<_>>>()?)?;
            out
        }
        Json::Object(members) => {
            let (mut out, mut values) = (vec![OBJECT], Vec::new());
            out.extend(size(members.len())?);
            // Readers may search an object by its keys' order.
            let mut members: Vec<_> = members.iter().collect();
            members.sort_unstable_by_key(|&(key, _)| key);
            for (key, value) in members {
                out.extend(size(keys.insert_full(key.as_str()).0)?);
                values.push(encoded(value, keys)?);
            }
            append_parts(&mut out, &values)?;
            out
        }
    })
}

fn number(number: &Number) -> Result<Vec<u8>> {
    Ok(match (number.as_i64(), number.as_i128(), number.as_f64()) {
        (Some(integer), ..) => scalar(primitive::INT64, &[&integer.to_le_bytes()]),
        (_, Some(integer), _) => decimal(integer, 0),
        // As a double it could be printed `1.0E7`, which is read back as an integer.
        (.., Some(float)) if float.fract() == 0.0 && (1.0..2e19).contains(&float.abs()) => {
            decimal(float as i128 * 10, 1)
        }
        (.., Some(float)) => scalar(primitive::DOUBLE, &[&float.to_le_bytes()]),
        _ => return Err(Error::data("the number is too large for a double")),
    })
}

fn decimal(unscaled: i128, scale: u8) -> Vec<u8> {
    scalar(primitive::DECIMAL16, &[&[scale], &unscaled.to_le_bytes()])
}

fn scalar(primitive: u8, parts: &[&[u8]]) -> Vec<u8> {
    let mut out = vec![primitive << 2 | basic_type::PRIMITIVE];
    out.extend(parts.iter().copied().flatten());
    out
}

/// Appends where each part starts and where the last one ends, and then the parts.
fn append_parts(out: &mut Vec<u8>, parts: &[impl AsRef<[u8]>]) -> Result<()> {
    let mut end = 0;
    out.extend(size(end)?);
    for part in parts {
        end += part.as_ref().len();
        out.extend(size(end)?);
    }
    out.extend(parts.iter().flat_map(AsRef::<[u8]>::as_ref));
    Ok(())
}

fn size(count: usize) -> Result<[u8; 4]> {
    let count = u32::try_from(count).map_err(|_| Error::data("the JSON has more than 4 GiB"))?;
    Ok(count.to_le_bytes())
}
