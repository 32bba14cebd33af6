//! What the tests share. They wait with `block_on`, so no tokio runtime is there to help.

mod logs;
mod rest;
mod server;
mod toy;

use std::sync::Arc;

use converter_core::{
    Converter, Data, DecodeContext, EncodeContext, Encoded, Error, ErrorKind, Header, Params,
    Result, SchemaBuilder, Side, Value,
};
use converter_registry::format::RegistryConverter;
use converter_registry::{Registered, Registry, SchemaRequest, SchemaText, SchemaType, Vendor};
pub(crate) use logs::logged;
pub(crate) use pollster::block_on;
pub(crate) use rest::{answer, empty_registry};
pub(crate) use server::{ClosedPort, Reply, Request, Server, in_turn};
pub(crate) use toy::{Indexed, Plain, Toy, text_of};

pub(crate) type Pairs<'a> = &'a [(&'a str, &'a str)];

/// A value converter's settings for `url`. Retries do not wait.
pub(crate) fn params(url: &str, further: Pairs<'_>) -> Params {
    let own = [("schema.registry.url", url), ("retries.wait.ms", "0")];
    let all = own
        .iter()
        .chain(further)
        .map(|(name, value)| (format!("value.converter.{name}"), *value));
    Params::from_iter(all).under("value.converter.")
}

pub(crate) fn connect(url: &str, further: Pairs<'_>) -> Arc<dyn Registry> {
    converter_registry::connect(&params(url, further)).unwrap()
}

/// The least request there is.
pub(crate) fn subjects(url: &str, further: Pairs<'_>) -> Result<Vec<String>> {
    block_on(converter_registry::connect(&params(url, further))?.subjects())
}

pub(crate) fn converter(url: &str, further: Pairs<'_>) -> Plain {
    Plain::new(Side::Value, &params(url, further)).unwrap()
}

pub(crate) fn converter_on(registry: &Arc<dyn Registry>, settings: Pairs<'_>) -> Plain {
    Plain::with_registry(Side::Value, &params("", settings), Arc::clone(registry)).unwrap()
}

/// A vendor's converter of values. Retries do not wait.
pub(crate) fn vendors(
    vendor: Vendor,
    settings: Pairs<'_>,
) -> Result<RegistryConverter<Toy<false>>> {
    let mut params = params("", settings);
    params.retain(|name| name != "schema.registry.url");
    RegistryConverter::for_vendor(vendor, Side::Value, &params)
}

pub(crate) fn schema(name: &str) -> SchemaText {
    SchemaText::new(SchemaType::Avro, text_of(name))
}

pub(crate) fn register(
    registry: &Arc<dyn Registry>,
    subject: &str,
    text: &SchemaText,
) -> Registered {
    block_on(registry.register(&SchemaRequest::new(subject, text))).unwrap()
}

/// The string `x` under a schema of this name.
pub(crate) fn data(name: &str) -> Data {
    Data::new(&SchemaBuilder::string().name(name).build().unwrap(), "x").unwrap()
}

/// The body `x` behind an id.
pub(crate) fn framed(id: i32) -> Vec<u8> {
    [&[0][..], &id.to_be_bytes(), b"x"].concat()
}

/// Writes to the topic `t`.
pub(crate) fn write(converter: &dyn Converter, data: &Data) -> Result<Vec<u8>> {
    write_with(converter, &mut Vec::new(), data)
}

pub(crate) fn write_with(
    converter: &dyn Converter,
    headers: &mut Vec<Header>,
    data: &Data,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let encoded =
        block_on(converter.encode(&mut EncodeContext::new("t", headers), data, &mut out))?;
    assert_eq!(encoded, Encoded::Bytes);
    Ok(out)
}

/// Reads from the topic `t`.
pub(crate) fn read(converter: &dyn Converter, bytes: &[u8]) -> Result<String> {
    read_with(converter, &mut Vec::new(), bytes)
}

pub(crate) fn read_with(
    converter: &dyn Converter,
    headers: &mut Vec<Header>,
    bytes: &[u8],
) -> Result<String> {
    let data = block_on(converter.decode(&mut DecodeContext::new("t", headers), Some(bytes)))?;
    let Value::String(text) = data.value() else {
        panic!("a toy reads strings")
    };
    Ok(text.to_string())
}

/// Asserts an error of this kind whose text has all these parts.
#[track_caller]
pub(crate) fn assert_fails<T: std::fmt::Debug>(
    result: Result<T>,
    kind: ErrorKind,
    parts: &[&str],
) -> Error {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert_has(&error.to_string(), parts);
    error
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}

pub(crate) fn tls_file(name: &str) -> String {
    format!("{}/tests/fixtures/tls/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn tls_text(name: &str) -> String {
    std::fs::read_to_string(tls_file(name)).unwrap()
}
