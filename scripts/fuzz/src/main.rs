//! Fuzzes the parser that `KCONV_FUZZ` names. See `run`, beside this crate's manifest.
//!
//! An error is a fine result. A finding is a panic, a time-out, too much memory, or something that
//! we wrote and cannot read back.

#![no_main]

mod data;
mod input;
mod replication;
mod rows;
mod text;

use std::sync::LazyLock;

use input::Input;
use kconv::Result;
use kconv::registry::SchemaType;

type Target = fn(&Input<'_>) -> Result<()>;

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    match std::env::var("KCONV_FUZZ")
        .expect("KCONV_FUZZ names no target")
        .as_str()
    {
        "json" => |input| data::json(input, "true"),
        "json-plain" => |input| data::json(input, "false"),
        "json-schema" => |input| data::schema_and_message(input, SchemaType::Json),
        "json-schema-data" => |input| data::message(input, SchemaType::Json),
        "avro" => |input| data::schema_and_message(input, SchemaType::Avro),
        "avro-data" => |input| data::message(input, SchemaType::Avro),
        "avro-file" => data::avro_file,
        "protobuf" => |input| data::schema_and_message(input, SchemaType::Protobuf),
        "protobuf-data" => |input| data::message(input, SchemaType::Protobuf),
        "rows" => rows::lines,
        "cells" => rows::cell,
        "replication" => replication::packet,
        "settings" => text::settings,
        "header" => text::header,
        "date" => text::date_pattern,
        "regex" => text::regex,
        other => panic!("there is no target {other}"),
    }
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(Err(error)) = Input::new(bytes).map(|input| TARGET(&input)) {
        assert!(!error.to_string().is_empty());
    }
});
