//! Writing under a schema as it was written.

use std::sync::Arc;

use kconv::registry::{
    Reference, Registry, SchemaRequest, SchemaText, SchemaType, Version, VersionRequest,
    WrittenSchema,
};
use kconv::{
    Data, DecodeContext, EncodeContext, ErrorKind, Format, Params, Result, SchemaBuilder, Schemas,
    Side,
};
use pollster::block_on;

const AVRO: &str = r#"{"type": "record", "name": "Order", "namespace": "shop", "fields": [
  {"name": "status", "type": {"type": "enum", "name": "Status", "symbols": ["NEW", "PAID"]}},
  {"name": "id", "type": {"type": "long", "owner": "billing"}}]}"#;
const PROTO: &str = r#"syntax = "proto3"; package shop; option java_package = "com.shop";
message Other {} message Order { sint64 id = 7; Status status = 2; } enum Status { NEW = 0; PAID = 1; }"#;
const JSON: &str = r#"{"type": "object", "required": ["id"], "properties": {
  "id": {"type": "integer", "minimum": 1}, "status": {"enum": ["NEW", "PAID"]}}}"#;
const CASES: [(Format, &str, &[u8]); 3] = [
    (Format::Avro, AVRO, b"\x02\x0e"),
    (Format::Protobuf, PROTO, b"\x02\x02\x10\x01\x38\x0e"),
    (Format::JsonSchema, JSON, br#"{"id":7,"status":"PAID"}"#),
];

/// A registry in memory that no other test has.
pub(crate) struct Mock {
    pub(crate) url: String,
    pub(crate) registry: Arc<dyn Registry>,
}

impl Mock {
    pub(crate) fn new() -> Self {
        let url = format!("mock://{}", fastrand::u64(..));
        let params = Params::new().with("schema.registry.url", &url);
        let registry = kconv::registry::connect(&params).unwrap();
        Self { url, registry }
    }

    /// Keys are bytes.
    pub(crate) fn params(&self, format: Format) -> Params {
        let params = format
            .params(Side::Value)
            .with("key.converter", "ByteArray");
        params.with("schema.registry.url", &self.url)
    }

    pub(crate) fn register(&self, subject: &str, schema: &SchemaText) {
        block_on(self.registry.register(&SchemaRequest::new(subject, schema))).unwrap();
    }

    pub(crate) fn latest(&self, subject: &str) -> SchemaText {
        let request = VersionRequest::new(subject, &Version::Latest);
        let found = block_on(self.registry.by_version(&request)).unwrap();
        found.unwrap().schema
    }

    pub(crate) fn subjects(&self) -> Vec<String> {
        block_on(self.registry.subjects()).unwrap()
    }
}

fn order(id: i64, status: &str) -> Data {
    let schema = SchemaBuilder::structure()
        .name("Order")
        .field("id", SchemaBuilder::int64())
        .field("status", SchemaBuilder::string());
    let order = Data::builder(&schema.build().unwrap())
        .set("id", id)
        .unwrap();
    order.set("status", status).unwrap().build().unwrap()
}

fn schemas(params: &Params, schema: WrittenSchema) -> Result<Schemas> {
    Schemas::new(Side::Value, params)?.with_schema(schema)
}

/// What follows the id, once the message has been read back.
fn write(params: &Params, schema: WrittenSchema, data: &Data) -> Result<Vec<u8>> {
    let converter = schemas(params, schema)?.into_converter();
    let (mut headers, mut bytes) = (Vec::new(), Vec::new());
    let _ =
        block_on(converter.encode(&mut EncodeContext::new("t", &mut headers), data, &mut bytes))?;
    let read =
        block_on(converter.decode(&mut DecodeContext::new("t", &mut headers), Some(&bytes)))?;
    assert_eq!(read.field("id")?.as_i64()?, data.field("id")?.as_i64()?);
    Ok(bytes.split_off(5))
}

#[test]
fn the_exact_text_is_registered_looked_up_and_written_under() {
    for (format, text, body) in CASES {
        let (mock, paid) = (Mock::new(), order(7, "PAID"));
        let params = mock.params(format);
        let look_up = params.clone().with("auto.register.schemas", "false");
        assert!(write(&look_up, WrittenSchema::new(text), &paid).is_err());
        assert!(write(&params, WrittenSchema::latest(), &paid).is_err());

        assert_eq!(
            write(&params, WrittenSchema::new(text), &paid).unwrap(),
            body
        );
        let saved = WrittenSchema::new(format!("{text}\n"));
        for (params, schema) in [
            (&look_up, WrittenSchema::new(text)),
            (&params, WrittenSchema::latest()),
            (&params, saved),
        ] {
            assert_eq!(write(params, schema, &paid).unwrap(), body);
        }
        assert_eq!(mock.latest("t-value").text, text);
    }
}

#[test]
fn a_value_without_a_place_is_refused() {
    for (format, text, _) in CASES {
        let params = Mock::new().params(format);
        let error = write(&params, WrittenSchema::new(text), &order(7, "LOST")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Data, "{error}");
        assert_eq!(error.path().as_deref(), Some("status"), "{error}");
    }
    let params = Mock::new().params(Format::JsonSchema);
    assert!(write(&params, WrittenSchema::new(JSON), &order(0, "NEW")).is_err());
}

#[test]
fn a_bad_text_or_message_is_a_configuration_error() {
    let mock = Mock::new();
    let bad = CASES.map(|(format, ..)| (format, WrittenSchema::new("{")));
    let nowhere = WrittenSchema::new(PROTO).with_message("Nowhere");
    for (format, schema) in bad.into_iter().chain([(Format::Protobuf, nowhere)]) {
        let error = schemas(&mock.params(format), schema).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config, "{error}");
    }
}

#[test]
fn a_named_message_gives_the_indexes_and_the_records_name() {
    let text = r#"syntax = "proto3"; package shop;
        message Outer { message Inner { int64 id = 1; string status = 2; } }"#;
    let strategy = "io.confluent.kafka.serializers.subject.RecordNameStrategy";
    for name in ["Outer.Inner", "shop.Outer.Inner"] {
        let mock = Mock::new();
        let params = (mock.params(Format::Protobuf)).with("value.subject.name.strategy", strategy);
        let schema = WrittenSchema::new(text).with_message(name);
        let written = write(&params, schema, &order(7, "")).unwrap();
        assert_eq!(written, [4, 0, 0, 8, 7]);
        assert_eq!(mock.subjects(), ["shop.Outer.Inner"]);
    }
}

#[test]
fn imports_in_any_order_become_the_references_of_those_that_use_them() {
    let avro = [
        r#"{"type":"record","name":"A","namespace":"x","fields":[{"name":"c","type":"B"}]}"#,
        r#"{"type":"record","name":"x.B","fields":[{"name":"c","type":["null","x.C"]}]}"#,
        r#"{"type":"fixed","name":"x.C","size":1}"#,
    ];
    let proto = [
        r#"import "b.proto"; message A { optional B b = 1; }"#,
        r#"import "c.proto"; message B { optional C c = 1; }"#,
        "message C {}",
    ];
    let json = [
        r#"{"properties":{"b":{"$ref":"./b.json"}}}"#,
        r#"{"properties":{"c":{"$ref":"c.json#/definitions/c"}}}"#,
        r#"{"definitions":{"c":{"type":"string"}}}"#,
    ];
    for (format, texts, [b, c]) in [
        (Format::Avro, avro, ["x.B", "x.C"]),
        (Format::Protobuf, proto, ["b.proto", "c.proto"]),
        (Format::JsonSchema, json, ["b.json", "c.json"]),
    ] {
        let mock = Mock::new();
        let register = |schema| {
            let schemas = schemas(&mock.params(format), schema).unwrap();
            block_on(schemas.register("t", None)).unwrap().id
        };
        let schema = WrittenSchema::new(texts[0]);
        let id = register((schema.clone().with_import(b, texts[1])).with_import(c, texts[2]));
        assert_eq!(mock.latest("t-value").references, [Reference::new(b, b, 1)]);
        assert_eq!(mock.latest(b).references, [Reference::new(c, c, 1)]);
        assert_eq!(mock.latest(c).text, texts[2]);
        assert_eq!(register(schema.with_reference(Reference::new(b, b, 1))), id);
    }
}

#[test]
fn an_enum_takes_its_own_branch_beside_bytes() {
    let text = r#"{"type":"record","name":"R","fields":[{"name":"id","type":"long"},
        {"name":"e","type":["bytes",{"type":"enum","name":"E","symbols":["A"]}]}]}"#;
    let mock = Mock::new();
    mock.register("t-value", &SchemaText::new(SchemaType::Avro, text));
    let decoder = kconv::avro::AvroDecoder::new(text, &Params::new()).unwrap();
    let data = decoder.decode(&[14, 2, 0]).unwrap();
    let written = write(&mock.params(Format::Avro), WrittenSchema::latest(), &data);
    assert_eq!(written.unwrap(), [14, 2, 0]);
}
