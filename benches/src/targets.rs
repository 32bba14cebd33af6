//! How many times Java's speed each converter aims at.

use kconv::Format;

/// Encoding, then decoding.
pub(crate) type Both = [f64; 2];

pub(crate) const DIRECTIONS: [&str; 2] = ["encode", "decode"];

pub(crate) fn times_java(format: Format, workload: &str) -> Both {
    // Some targets are lower for `flat`, whose small records leave less to gain beside the call.
    let eased = if workload == "flat" { 2.0 / 3.0 } else { 1.0 };
    match format {
        Format::Json => [12.0 * eased, 15.0 * eased],
        Format::Avro => [13.0 * eased, 12.0],
        Format::JsonSchema => [7.5, 12.0],
        Format::Protobuf => [35.0 * eased, 12.0],
        _ => [5.5, 4.0],
    }
}

pub(crate) fn converter_name(format: Format) -> &'static str {
    match format {
        Format::PlainJson => "JsonConverter, no envelope",
        _ => format.class().rsplit('.').next().unwrap_or_default(),
    }
}
