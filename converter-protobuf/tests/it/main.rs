#![allow(clippy::unwrap_used, clippy::panic, missing_docs)]

#[cfg(feature = "prost-0_14")]
mod generated;
mod imports;
mod interop;
mod limits;
mod loss;
mod mutations;
mod numbering;
mod random;
mod reading;
mod reflect;
mod registered;
mod round_trip;
mod texts;
mod times;
#[cfg(feature = "prost-0_14")]
mod typed;
mod writing;

use std::sync::Arc;

use converter_core::{
    Converter, Data, DecodeContext, EncodeContext, Encoded, Error, Params, Result, SchemaBuilder,
    Side, SyncConverter, Value,
};
use converter_json::JsonConverter;
use converter_protobuf::ProtobufConverter;
use converter_registry::{
    Reference, Registry, SchemaRequest, SchemaText, SchemaType, Version, VersionRequest,
};
use pollster::block_on;

type Pairs<'a> = &'a [(&'a str, &'a str)];

const LATEST: Pairs<'_> = &[
    ("auto.register.schemas", "false"),
    ("use.latest.version", "true"),
];
const LAX: Pairs<'_> = &[
    LATEST[0],
    LATEST[1],
    ("latest.compatibility.strict", "false"),
];
const AS_JAVA: Pairs<'_> = &[("allow.loss", "all")];

/// A converter of values on the topic `t`, and its registry.
struct Topic {
    registry: Arc<dyn Registry>,
    converter: ProtobufConverter,
}

impl Topic {
    fn new(settings: Pairs<'_>) -> Self {
        Self::on(converter_registry::in_memory(), settings)
    }

    fn on(registry: Arc<dyn Registry>, settings: Pairs<'_>) -> Self {
        let params = settings.iter().copied().collect();
        let converter = ProtobufConverter::with_registry(Side::Value, &params, registry.clone());
        Self {
            registry,
            converter: converter.unwrap(),
        }
    }

    /// Registers a schema after its imports, and gives what its messages have before the indexes.
    fn register(&self, text: &str, imports: Pairs<'_>) -> Vec<u8> {
        let register = |subject, schema: &SchemaText| {
            block_on(self.registry.register(&SchemaRequest::new(subject, schema))).unwrap()
        };
        let mut schema = SchemaText::new(SchemaType::Protobuf, text);
        for &(path, text) in imports {
            register(path, &SchemaText::new(SchemaType::Protobuf, text));
            schema = schema.with_reference(Reference::new(path, path, 1));
        }
        [
            &[0][..],
            &register("t-value", &schema).id.unwrap().to_be_bytes(),
        ]
        .concat()
    }

    fn latest(&self, subject: &str) -> SchemaText {
        let request = VersionRequest::new(subject, &Version::Latest);
        block_on(self.registry.by_version(&request))
            .unwrap()
            .unwrap()
            .schema
    }

    fn encode(&self, data: &Data) -> Result<Vec<u8>> {
        let (mut headers, mut out) = (Vec::new(), b"kept".to_vec());
        let mut cx = EncodeContext::new("t", &mut headers);
        let encoded = block_on(self.converter.encode(&mut cx, data, &mut out));
        assert!(encoded.is_ok() || out == b"kept");
        assert_eq!(encoded?, Encoded::Bytes);
        Ok(out.split_off(4))
    }

    /// The indexes and the body that data is written as, in hex.
    fn written(&self, data: &Data) -> Result<String> {
        let bytes = self.encode(data)?.split_off(5);
        Ok(bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<Vec<_>>()
            .join(" "))
    }

    fn decode(&self, bytes: &[u8]) -> Result<Data> {
        block_on(
            self.converter
                .decode(&mut DecodeContext::new("t", &mut Vec::new()), Some(bytes)),
        )
    }
}

/// Reads a body under one text and writes the data under its own, giving that text and body.
fn copied(settings: Pairs<'_>, text: &str, body: &str) -> Result<(String, String)> {
    let target = Topic::new(settings);
    let written = target.written(&read(settings, text, body)?)?;
    Ok((
        target.latest("t-value").text,
        written[2..].trim_start().to_owned(),
    ))
}

/// The body that data is written as under a registered `shop.Row` of these fields.
fn written_under(settings: Pairs<'_>, fields: &str, data: &Data) -> Result<String> {
    let topic = Topic::new(&[LAX, settings].concat());
    topic.register(&shop(fields), &[]);
    Ok(topic.written(data)?[2..].trim_start().to_owned())
}

/// A file of the message `shop.Row`, which may use the built-in types.
fn shop(fields: &str) -> String {
    let imports = [
        "confluent/type/decimal",
        "google/type/date",
        "google/type/timeofday",
    ]
    .into_iter()
    .chain([
        "google/protobuf/duration",
        "google/protobuf/timestamp",
        "google/protobuf/wrappers",
    ])
    .map(|path| format!("import \"{path}.proto\";"));
    proto3(&format!(
        "package shop; {} message Row {{ {fields} }}",
        imports.collect::<String>()
    ))
}

/// Asserts a refusal that this kind of `allow.loss` would lift.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: &str) -> Error {
    let error = result.unwrap_err();
    assert!(
        error
            .help()
            .unwrap_or_default()
            .contains(&format!("`allow.loss={kind}`")),
        "{error}"
    );
    error
}

fn hex(text: &str) -> Vec<u8> {
    text.split_whitespace()
        .map(|byte| u8::from_str_radix(byte, 16).unwrap())
        .collect()
}

fn proto3(text: &str) -> String {
    format!("syntax = \"proto3\";\n{text}")
}

/// Reads a body, in hex, as the first message of a schema.
fn read(settings: Pairs<'_>, text: &str, body: &str) -> Result<Data> {
    let topic = Topic::new(settings);
    topic.decode(&[topic.register(text, &[]), vec![0], hex(body)].concat())
}

/// Connect data from `JsonConverter`'s notation, with nulls as they are.
fn data(schema: &str, payload: &str) -> Data {
    let params = Params::new()
        .with("replace.null.with.default", "false")
        .with("schema.content", schema);
    JsonConverter::new(&params)
        .unwrap()
        .decode_sync(Some(payload.as_bytes()))
        .unwrap()
}

/// A struct `shop.Row` of these fields.
fn row(fields: &str, payload: &str) -> Data {
    data(
        &format!(r#"{{"type":"struct","name":"shop.Row","fields":[{fields}]}}"#),
        payload,
    )
}

/// A struct `shop.Row` of the one field `v`.
fn one(schema: SchemaBuilder, value: impl Into<Value>) -> Data {
    let schema = SchemaBuilder::structure()
        .name("shop.Row")
        .field("v", schema)
        .build()
        .unwrap();
    Data::new(&schema, Value::Struct(vec![value.into()])).unwrap()
}

/// The value as JSON.
fn json(data: Result<Data>) -> String {
    let params = Params::new()
        .with("schemas.enable", "false")
        .with("decimal.format", "NUMERIC");
    let mut out = Vec::new();
    let encoded = JsonConverter::new(&params)
        .unwrap()
        .encode_sync(&data.unwrap(), &mut out);
    assert_eq!(encoded.unwrap(), Encoded::Bytes);
    String::from_utf8(out).unwrap()
}

fn message<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().message().to_owned()
}
