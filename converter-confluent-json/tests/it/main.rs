#![allow(clippy::unwrap_used, clippy::panic, missing_docs)]

mod limits;
mod loss;
mod mutations;
mod reading;
mod references;
mod round_trip;
mod strict;
mod unions;
mod validation;
mod variant;
mod writing;

use std::sync::Arc;

use converter_confluent_json::JsonSchemaConverter;
use converter_core::{
    Converter, Data, DecodeContext, EncodeContext, Encoded, Field, Params, Result, SchemaRef, Side,
    SyncConverter, Type,
};
use converter_json::JsonConverter;
use converter_registry::{
    Reference, Registry, SchemaRequest, SchemaText, SchemaType, Version, VersionRequest,
};
use pollster::block_on;

type Pairs<'a> = &'a [(&'a str, &'a str)];

const AS_JAVA: Pairs<'_> = &[("allow.loss", "all")];
const OPTIONAL: Pairs<'_> = &[("use.optional.for.nonrequired", "true")];

/// A converter of values on the topic `t`, with a registry of its own.
struct Topic {
    registry: Arc<dyn Registry>,
    converter: JsonSchemaConverter,
}

impl Topic {
    fn new(settings: Pairs<'_>) -> Self {
        Self::of(Side::Value, settings)
    }

    fn of(side: Side, settings: Pairs<'_>) -> Self {
        let (registry, params) = (
            converter_registry::in_memory(),
            settings.iter().copied().collect(),
        );
        let converter = JsonSchemaConverter::with_registry(side, &params, Arc::clone(&registry));
        Self {
            registry,
            converter: converter.unwrap(),
        }
    }

    /// Registers a schema after those that it refers to, and gives the prefix of its messages.
    fn register(&self, schema: &str, references: Pairs<'_>) -> Vec<u8> {
        let register = |subject, schema: &SchemaText| {
            block_on(self.registry.register(&SchemaRequest::new(subject, schema)))
                .unwrap()
                .id
                .unwrap()
        };
        let mut schema = SchemaText::new(SchemaType::Json, schema);
        for &(name, text) in references {
            register(name, &SchemaText::new(SchemaType::Json, text));
            schema = schema.with_reference(Reference::new(name, name, 1));
        }
        [&[0][..], &register("t-value", &schema).to_be_bytes()].concat()
    }

    fn latest(&self, subject: &str) -> String {
        let request = VersionRequest::new(subject, &Version::Latest);
        block_on(self.registry.by_version(&request))
            .unwrap()
            .unwrap()
            .schema
            .text
    }

    fn encode(&self, data: &Data) -> Result<Vec<u8>> {
        let (mut headers, mut out) = (Vec::new(), Vec::new());
        let mut cx = EncodeContext::new("t", &mut headers);
        assert_eq!(
            block_on(self.converter.encode(&mut cx, data, &mut out))?,
            Encoded::Bytes
        );
        Ok(out)
    }

    fn body(&self, data: &Data) -> Result<String> {
        Ok(String::from_utf8(self.encode(data)?.split_off(5)).unwrap())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Data> {
        block_on(
            self.converter
                .decode(&mut DecodeContext::new("t", &mut Vec::new()), Some(bytes)),
        )
    }
}

fn read(settings: Pairs<'_>, schema: &str, payload: &str) -> Result<Data> {
    let topic = Topic::new(settings);
    topic.decode(&[topic.register(schema, &[]), payload.into()].concat())
}

/// The payload after it is read under a schema and written again.
fn rewritten(settings: Pairs<'_>, schema: &str, payload: &str) -> String {
    Topic::new(settings)
        .body(&read(settings, schema, payload).unwrap())
        .unwrap()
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

/// A schema in short: `{id:int64,tags:[string]?}`, with `any` for a Variant and `(a|b)` for a union.
fn outline(schema: SchemaRef<'_>) -> String {
    let fields = |part: fn(Field<'_>) -> String| schema.fields().map(part).collect::<Vec<_>>();
    let shape = match (schema.base_type(), schema.name()) {
        (_, Some("org.apache.kafka.connect.data.Variant")) => "any".to_owned(),
        (_, Some("io.confluent.connect.json.OneOf")) => {
            format!(
                "({})",
                fields(|it| outline(it.schema()).trim_end_matches('?').into()).join("|")
            )
        }
        (Type::Struct, _) => {
            format!(
                "{{{}}}",
                fields(|it| format!("{}:{}", it.name(), outline(it.schema()))).join(",")
            )
        }
        (Type::Array, _) => format!("[{}]", outline(schema.items().unwrap())),
        (Type::Map, _) => {
            format!(
                "<{},{}>",
                outline(schema.keys().unwrap()),
                outline(schema.values().unwrap())
            )
        }
        (base_type, _) => base_type.to_string(),
    };
    shape + if schema.is_optional() { "?" } else { "" }
}

fn outline_of(data: &Data) -> String {
    outline(data.schema().unwrap().as_ref())
}

fn message<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().message().to_owned()
}
