//! Telling a message's format from its bytes.

use converter_core::{Error, Header, IntegerConverter, LongConverter, Side};

use crate::Format;
use crate::json_parts::visit_json_parts;
use crate::vendor_framing::{self, VendorFraming};

/// The header that holds the schema of a value that was read from an Avro container file.
#[cfg_attr(not(feature = "framing"), expect(unreachable_pub))]
pub const AVRO_SCHEMA_HEADER: &str = "__value_avro_schema";
const MAGIC_BEFORE_ID: u8 = 0;
const MAGIC_BEFORE_GUID: u8 = 1;

impl Format {
    /// The likeliest format of a key or a value, from its bytes and its message's headers alone.
    ///
    /// Only the registry can tell Avro from Protobuf for certain.
    ///
    /// ```
    /// use kconv::{Format, Side};
    ///
    /// assert_eq!(Format::guess(br#"{"id":1}"#, Side::Value, &[]), Format::PlainJson);
    /// assert_eq!(Format::guess(b"\0\0\0\0\x01{}", Side::Value, &[]), Format::JsonSchema);
    /// ```
    pub fn guess(bytes: &[u8], side: Side, headers: &[Header]) -> Self {
        if side == Side::Value && headers.iter().any(|it| it.name == *AVRO_SCHEMA_HEADER) {
            return Self::Avro;
        }
        let id_header = format!("__{side}_schema_id");
        // Of headers with one name, the last counts, as in Confluent's deserializers.
        let id_in_header = headers.iter().rfind(|header| header.name == *id_header);
        if let Some(id) = id_in_header.and_then(|header| header.value.as_deref()) {
            // Only Protobuf puts anything after the id in the header: its message indexes.
            let has_indexes = after_id(id).is_some_and(|indexes| !indexes.is_empty());
            return if has_indexes {
                Self::Protobuf
            } else {
                guess_json_schema_or_avro(bytes)
            };
        }
        match (after_id(bytes), str::from_utf8(bytes)) {
            (Some(body), _) if is_protobuf(body) => Self::Protobuf,
            (Some(body), _) => guess_json_schema_or_avro(body),
            (None, Ok(text)) => guess_text(text),
            (None, Err(_)) => Self::Bytes,
        }
    }

    /// Whether this format can read what looks like `found`, so that a failure has another cause.
    fn may_read(self, found: Self) -> bool {
        match (self, found) {
            // An envelope is JSON too, so it cannot be why the reading failed.
            (Self::PlainJson, Self::Json) => true,
            // The registry has said which of the three the schema is.
            _ if self.needs_registry() && found.needs_registry() => true,
            _ => self == found,
        }
    }
}

/// Adds the settings that would read `bytes` to the error of a converter that is the wrong one.
pub(crate) fn advise(
    error: Error,
    configured: Option<Format>,
    class: &str,
    bytes: &[u8],
    side: Side,
    headers: &[Header],
) -> Error {
    // Advice is given only for our own converters, of which it is known what they can read.
    if configured.is_none() && !vendor_framing::is_implemented(class) {
        return error;
    }
    if let Some(framing) = VendorFraming::of(bytes, side, headers) {
        return match framing.class() == class {
            true => error,
            false => error.with_help(framing.advice(side)),
        };
    }
    let found = Format::guess(bytes, side, headers);
    if let Some((_, class)) = small_number(bytes) {
        return error.with_help(format!(
            "this looks like a number; try {side}.converter={class}"
        ));
    }
    let is_cut_short = configured.is_some_and(Format::needs_registry)
        && matches!(bytes, [MAGIC_BEFORE_ID, ..])
        && found == Format::Bytes;
    let reads_json = matches!(configured, Some(Format::Json | Format::PlainJson));
    let is_broken_json = found == Format::String && bytes.trim_ascii_start().starts_with(b"{");
    // Apicurio's id of four bytes looks like Confluent's.
    let may_be_vendors = class == vendor_framing::APICURIO_AVRO
        && bytes.starts_with(&[MAGIC_BEFORE_ID])
        || configured.is_none() && found == Format::Bytes;
    // In these cases the converter is probably the right one, and its own advice is better.
    if configured.is_some_and(|format| format.may_read(found))
        || reads_json && is_broken_json
        || configured == Some(Format::PlainJson) && is_bare_json(bytes)
        || is_cut_short
        || may_be_vendors
    {
        return error;
    }
    let params = found.params(side);
    let mut settings: Vec<_> = params
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    if found.needs_registry() {
        settings.push(format!("{side}.converter.schema.registry.url"));
    }
    let (name, settings) = (found.name(), settings.join(" and "));
    error.with_help(format!(
        "this looks like {found} (`{name}`); try {settings}"
    ))
}

/// The number and its converter's class, if the bytes are a small int32 or int64. Those start with
/// a zero byte, as a schema id's prefix does.
pub(crate) fn small_number(bytes: &[u8]) -> Option<(i64, &'static str)> {
    match *bytes {
        [0, a, b, c] => Some((
            i32::from_be_bytes([0, a, b, c]).into(),
            IntegerConverter::CLASS,
        )),
        // No schema has the id 0.
        [0, 0, 0, 0, 0, a, b, c] => Some((
            i32::from_be_bytes([0, a, b, c]).into(),
            LongConverter::CLASS,
        )),
        _ => None,
    }
}

fn after_id(bytes: &[u8]) -> Option<&[u8]> {
    match bytes.split_first()? {
        (&MAGIC_BEFORE_ID, rest) => rest.get(4..),
        (&MAGIC_BEFORE_GUID, rest) => rest.get(16..),
        _ => None,
    }
}

fn guess_json_schema_or_avro(body: &[u8]) -> Format {
    // In a batch, the next value starts at the first zero byte, which JSON text never holds.
    let first_of_batch = body.split(|&byte| byte == 0).next().unwrap_or_default();
    let is_json = matches!(
        first_of_batch,
        [b'{', .., b'}'] | [b'[', .., b']'] | [b'"', .., b'"']
    );
    if is_json {
        Format::JsonSchema
    } else {
        Format::Avro
    }
}

/// A number or a word of JSON, which by itself is likelier to be text.
fn is_bare_json(bytes: &[u8]) -> bool {
    let text = str::from_utf8(bytes).unwrap_or_default().trim();
    matches!(text, "true" | "false" | "null") || text.parse().is_ok_and(f64::is_finite)
}

fn guess_text(text: &str) -> Format {
    let text = converter_core::text::without_byte_order_mark(text).trim();
    if matches!(text.as_bytes(), [b'[', .., b']'] | [b'"', .., b'"']) {
        return Format::PlainJson;
    }
    let (mut has_schema, mut has_payload, mut has_other) = (false, false, false);
    let parsed = visit_json_parts(text, |name, _| match name.as_deref() {
        Some("schema") => has_schema = true,
        Some("payload") => has_payload = true,
        _ => has_other = true,
    });
    if parsed.is_ok() {
        let is_envelope = has_schema && has_payload && !has_other;
        return if is_envelope {
            Format::Json
        } else {
            Format::PlainJson
        };
    }
    match text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        true => Format::Bytes,
        false => Format::String,
    }
}

/// Whether message indexes are followed by well-formed fields, up to the last byte.
fn is_protobuf(mut body: &[u8]) -> bool {
    fn varint(bytes: &mut &[u8]) -> Option<u64> {
        let length = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        let digits = bytes.split_off(..length)?.iter().rev();
        Some(digits.fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)))
    }
    fn field(bytes: &mut &[u8]) -> Option<()> {
        // A tag is a field's number, which is never 0, above three bits for the wire type.
        let tag = varint(bytes).filter(|tag| tag >> 3 > 0)?;
        let length = match tag & 7 {
            0 => return varint(bytes).map(drop),
            1 => 8,
            2 => usize::try_from(varint(bytes)?).ok()?,
            5 => 4,
            _ => return None,
        };
        bytes.split_off(..length).map(drop)
    }

    // The count and the indexes are zigzag varints, so an odd one would be negative. Asking for
    // less than 32 makes it less likely that Avro passes for Protobuf.
    let is_index =
        |bytes: &mut &[u8]| varint(bytes).filter(|zigzag| zigzag % 2 == 0 && *zigzag < 64);
    let Some(count) = is_index(&mut body) else {
        return false;
    };
    let has_indexes = (0..count / 2).all(|_| is_index(&mut body).is_some());
    let has_fields = !body.is_empty();
    while !body.is_empty() {
        if field(&mut body).is_none() {
            return false;
        }
    }
    has_indexes && has_fields
}
