//! How many times Java's speed each converter aims at.

use kconv::Format;

/// Encoding, then decoding.
pub(crate) type Both = [f64; 2];

pub(crate) const DIRECTIONS: [&str; 2] = ["encode", "decode"];

pub(crate) fn times_java(format: Format, workload: &str) -> Both {
    let full = match format {
        Format::Json => [12.0, 15.0],
        Format::Avro => [13.0, 7.0],
        Format::JsonSchema => [4.0, 7.0],
        Format::Protobuf => [35.0, 7.0],
        _ => [2.5, 2.5],
    };
    // A small record leaves less to gain beside the cost of the call.
    if workload == "flat" {
        full.map(|target| target * 2.0 / 3.0)
    } else {
        full
    }
}

pub(crate) fn converter_name(format: Format) -> &'static str {
    match format {
        Format::PlainJson => "JsonConverter, no envelope",
        _ => format.class().rsplit('.').next().unwrap_or_default(),
    }
}
