//! What the tests share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use converter_avro::{AvroConverter, AvroDecoder, AvroEncoder};
use converter_core::{
    Converter, Data, DecodeContext, EncodeContext, ErrorKind, Params, Result, Schema,
    SchemaBuilder, Side, Value,
};
use converter_registry::{Registry, SchemaRequest, SchemaText, SchemaType};
use pollster::block_on;

/// Settings from `name=value` pairs with spaces between them.
pub(crate) fn params(settings: &str) -> Params {
    settings
        .split_whitespace()
        .map(|pair| pair.split_once('=').unwrap())
        .collect()
}

/// How many random cases to try. `KCONV_CASES` multiplies it.
pub(crate) fn cases(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("KCONV_CASES").map_or(1, |factor| factor.parse().unwrap())
}

/// JSON whose quotes are written as `'`.
pub(crate) fn json(text: &str) -> String {
    text.replace('\'', "\"")
}

/// The Avro record `Row` with these fields.
pub(crate) fn record(fields: &str) -> String {
    json(&format!(
        "{{'type':'record','name':'Row','fields':[{fields}]}}"
    ))
}

/// The Connect struct `Row` with these fields and values.
pub(crate) fn row<const N: usize>(fields: [(&str, SchemaBuilder, Value); N]) -> Data {
    let (mut schema, mut values) = (SchemaBuilder::structure().name("Row"), Vec::new());
    for (name, field, value) in fields {
        schema = schema.field(name, field);
        values.push(value);
    }
    Data::from_parts(Some(schema.build().unwrap()), Value::Struct(values))
}

/// An `int`, a `long`, a length or a count.
pub(crate) fn long(number: i64) -> Vec<u8> {
    let mut bits = ((number << 1) ^ (number >> 63)).cast_unsigned();
    let mut bytes = Vec::new();
    while bits >= 0x80 {
        bytes.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    bytes.push(bits as u8);
    bytes
}

pub(crate) fn decode(schema: &str, settings: &str, bytes: &[u8]) -> Result<Data> {
    AvroDecoder::new(&json(schema), &params(settings))?.decode(bytes)
}

pub(crate) fn connect_schema(schema: &str, settings: &str) -> Schema {
    AvroDecoder::new(&json(schema), &params(settings))
        .unwrap()
        .schema()
        .unwrap()
        .clone()
}

pub(crate) fn encode(data: &Data, settings: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    AvroEncoder::new(data.schema(), &params(settings))?
        .encode(data, &mut bytes)
        .map(|()| bytes)
}

pub(crate) fn schema_text(schema: SchemaBuilder, settings: &str) -> Result<String> {
    Ok(AvroEncoder::new(Some(&schema.build()?), &params(settings))?
        .schema_text()
        .to_owned())
}

#[track_caller]
pub(crate) fn assert_refused<T>(result: Result<T>, reason: &str) {
    let Err(error) = result else {
        panic!("expected an error about {reason}")
    };
    assert_eq!(error.kind(), ErrorKind::Data, "{error}");
    assert!(
        error.to_string().contains(reason),
        "expected {reason} in: {error}"
    );
}

/// The values of the topic `t`, with a registry of their own.
pub(crate) struct Topic(Arc<dyn Registry>);

impl Topic {
    /// The schemas are the subject's versions, and have the ids from 1.
    pub(crate) fn new(schemas: &[&str]) -> Self {
        static SCOPES: AtomicUsize = AtomicUsize::new(0);
        let url = format!("mock://avro-{}", SCOPES.fetch_add(1, Ordering::Relaxed));
        let topic = Self::at(&url);
        for schema in schemas {
            topic.register("t-value", &SchemaText::new(SchemaType::Avro, json(schema)));
        }
        topic
    }

    pub(crate) fn at(url: &str) -> Self {
        Self(converter_registry::connect(&Params::new().with("schema.registry.url", url)).unwrap())
    }

    pub(crate) fn register(&self, subject: &str, schema: &SchemaText) {
        block_on(self.0.register(&SchemaRequest::new(subject, schema))).unwrap();
    }

    /// Whether the registry takes the text as the subject's next version.
    pub(crate) fn try_register(&self, text: &str) -> bool {
        let schema = SchemaText::new(SchemaType::Avro, text);
        block_on(self.0.register(&SchemaRequest::new("t-value", &schema))).is_ok()
    }

    /// The whole message.
    pub(crate) fn write(&self, data: &Data, settings: &str) -> Result<Vec<u8>> {
        let (mut headers, mut bytes) = (Vec::new(), Vec::new());
        let mut cx = EncodeContext::new("t", &mut headers);
        block_on(self.converter(settings).encode(&mut cx, data, &mut bytes)).map(|_| bytes)
    }

    pub(crate) fn read(&self, message: &[u8], settings: &str) -> Result<Data> {
        let mut headers = Vec::new();
        let mut cx = DecodeContext::new("t", &mut headers);
        block_on(self.converter(settings).decode(&mut cx, Some(message)))
    }

    fn converter(&self, settings: &str) -> AvroConverter {
        AvroConverter::with_registry(Side::Value, &params(settings), Arc::clone(&self.0)).unwrap()
    }
}

pub(crate) fn framed(id: u8, body: &[u8]) -> Vec<u8> {
    [&[0, 0, 0, 0, id], body].concat()
}
