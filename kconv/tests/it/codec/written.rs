//! Derived and plain serde types under schemas that people wrote.

use kconv::registry::WrittenSchema;
use kconv::{Blocking, Codec, ErrorKind, Format};

use super::{Bench, TOPIC, assert_says, benches, built, typed};

const AVSC: &str = r#"{
  "type": "record", "name": "Invoice", "namespace": "billing", "doc": "By hand.",
  "fields": [
    {"name": "status", "type": {"type": "enum", "name": "State", "symbols": ["OPEN", "PAST_DUE"]}},
    {"name": "id", "type": {"type": "string", "logicalType": "uuid"}},
    {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
    {"name": "sent_at", "type": ["null", {"type": "long", "logicalType": "timestamp-micros"}]},
    {"name": "payer", "type": [
      {"type": "record", "name": "Person", "fields": [{"name": "name", "type": "string"}]},
      {"type": "record", "name": "Company", "fields": [{"name": "name", "type": "string"}]}
    ]},
    {"name": "copies", "type": "int", "default": 1}
  ]
}"#;

const PROTO: &str = r#"syntax = "proto3";
package billing;
import "google/protobuf/timestamp.proto";
option java_multiple_files = true;

message Party { string name = 1; }
// By hand.
message Invoice {
  InvoiceState status = 4;
  string id = 3;
  string total = 9;
  google.protobuf.Timestamp sent_at = 1;
  oneof payer { Party person = 5; Party company = 6; }
  int32 copies = 7;
  repeated string notes = 8;
}
enum InvoiceState { INVOICE_STATE_UNSPECIFIED = 0; INVOICE_STATE_OPEN = 1; INVOICE_STATE_PAST_DUE = 2; }
"#;

const JSON_SCHEMA: &str = r##"{
  "$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Invoice", "type": "object",
  "required": ["id", "status", "total", "payer"],
  "properties": {
    "status": {"enum": ["OPEN", "PAST_DUE"]},
    "id": {"type": "string", "format": "uuid"},
    "total": {"type": "string", "maxLength": 6},
    "sent_at": {"type": "string", "format": "date-time"},
    "payer": {
      "type": "object", "maxProperties": 1,
      "properties": {"Person": {"$ref": "#/$defs/party"}, "Company": {"$ref": "#/$defs/party"}}
    },
    "copies": {"type": "integer"}
  },
  "$defs": {"party": {"type": "object", "properties": {"name": {"type": "string"}}}}
}"##;

typed! {
    struct Invoice {
        id: uuid::Uuid,
        total: rust_decimal::Decimal,
        status: Status,
        sent_at: Option<jiff::Timestamp>,
        payer: Payer,
    }
    enum Status { Open, PastDue, Void }
    enum Payer { Person { name: String }, Company { name: String } }
}

fn invoice() -> Invoice {
    Invoice {
        id: uuid::Uuid::max(),
        total: rust_decimal::Decimal::new(1250, 2),
        status: Status::PastDue,
        sent_at: Some("2024-11-13T14:38:32.229224Z".parse().unwrap()),
        payer: Payer::Company {
            name: "Acme".into(),
        },
    }
}

fn text_of(format: Format) -> &'static str {
    match format {
        Format::Avro => AVSC,
        Format::Protobuf => PROTO,
        _ => JSON_SCHEMA,
    }
}

/// With and without the derive, under the text and then under the subject's latest.
fn codecs(bench: &Bench) -> [Blocking<Codec<Invoice>>; 4] {
    let text = || bench.builder().schema(text_of(bench.format));
    let codecs = [
        text().build(),
        text().auto_register(false).build_without_derive(),
        bench.builder().latest_schema().build(),
        bench.builder().build_without_derive(),
    ];
    codecs.map(|codec| Blocking::new(codec.unwrap()))
}

#[test]
fn a_type_is_written_under_exactly_the_given_text() {
    for bench in benches() {
        for invoice in [
            invoice(),
            Invoice {
                sent_at: None,
                ..invoice()
            },
        ] {
            let codecs = codecs(&bench);
            let bytes = codecs[0].encode(TOPIC, &invoice).unwrap();
            for codec in &codecs {
                assert_eq!(
                    codec.encode(TOPIC, &invoice).unwrap(),
                    bytes,
                    "{}",
                    bench.format
                );
                assert_eq!(codec.decode(TOPIC, &bytes).unwrap(), invoice);
            }
        }
        assert_eq!(bench.latest_text(), text_of(bench.format));
    }
}

#[test]
fn what_the_text_has_no_place_for_is_an_error() {
    typed! { struct Other { colour: String } }
    for bench in benches() {
        let other = built(bench.builder().schema(text_of(bench.format)));
        let error = other
            .encode(
                TOPIC,
                &Other {
                    colour: "red".into(),
                },
            )
            .unwrap_err();
        assert_says(&error, &["colour"]);
        assert_eq!(bench.subjects(), [""; 0]);

        let codecs = codecs(&bench);
        codecs[0].encode(TOPIC, &invoice()).unwrap();
        for codec in codecs {
            let error = codec.encode(
                TOPIC,
                &Invoice {
                    status: Status::Void,
                    ..invoice()
                },
            );
            assert_says(&error.unwrap_err(), &["`status`"]);
        }
    }
}

#[test]
fn a_bad_text_fails_when_the_codec_is_built() {
    for bench in benches() {
        let error = bench
            .builder::<Invoice>()
            .schema("{ no schema")
            .build()
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
    }
}

#[test]
fn a_message_is_chosen_by_name_and_imports_are_registered() {
    typed! { struct Line { item: Item } struct Item { sku: String } }
    let item = r#"syntax = "proto3"; message Item { string sku = 1; }"#;
    let file =
        r#"syntax = "proto3"; import "item.proto"; message A {} message B { Item item = 1; }"#;
    let schema = WrittenSchema::new(file)
        .with_import("item.proto", item)
        .with_message("B");
    let bench = Bench::new(Format::Protobuf);
    let line = Line {
        item: Item { sku: "x".into() },
    };
    let bytes = built(bench.builder().schema(schema))
        .encode(TOPIC, &line)
        .unwrap();
    assert_eq!(bytes[5..], [2, 2, 10, 3, 10, 1, b'x']);
    assert_eq!(bench.subjects(), ["item.proto", "t-value"]);
}

#[test]
fn the_branches_of_an_avro_union_go_by_their_types() {
    typed! { enum Id { Number(i64), Code(String) } }
    let codec = built(
        Bench::new(Format::Avro)
            .builder()
            .schema(r#"["string", "long"]"#),
    );
    for id in [Id::Number(7), Id::Code("7".into())] {
        assert_eq!(
            codec
                .decode(TOPIC, &codec.encode(TOPIC, &id).unwrap())
                .unwrap(),
            id
        );
    }
}

#[test]
fn none_is_the_unspecified_constant_of_an_enum_without_presence() {
    typed! { struct Invoice { status: Option<Status> } }
    let codec = built(Bench::new(Format::Protobuf).builder().schema(PROTO));
    for status in [None, Some(Status::Open)] {
        let bytes = codec
            .encode(
                TOPIC,
                &Invoice {
                    status: status.clone(),
                },
            )
            .unwrap();
        assert_eq!(codec.decode(TOPIC, &bytes).unwrap(), Invoice { status });
    }
}

#[test]
fn a_json_schema_with_a_mistake_fails_when_the_codec_is_built() {
    for (text, part) in [
        (r#"{"properties": {"id": {"type": "strng"}}}"#, "strng"),
        (r#"{"type": "object", "required": "id"}"#, "id"),
        (r#"{"items": {"$ref": "item.json"}}"#, "$ref"),
    ] {
        let builder = Bench::new(Format::JsonSchema).builder::<Invoice>();
        let error = builder.schema(text).build().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert_says(&error, &["is invalid", part]);
    }
}
