use converter_core::{Converter, Data, EncodeContext, Encoded, SchemaBuilder, Value};
use pollster::block_on;

use crate::{Pairs, Topic, data, json, message, row};

const UNION: &str = r#"{"field":"u","type":"struct","optional":true,"name":"io.confluent.connect.protobuf.Union.pay","fields":[
    {"field":"card","type":"string","optional":true,"parameters":{"io.confluent.connect.protobuf.Tag":"8"}},
    {"field":"cash","type":"int32","optional":true,"parameters":{"io.confluent.connect.protobuf.Tag":"9"}}]}"#;
const METAL: &str = r#"{"field":"m","type":"string","parameters":{"io.confluent.connect.protobuf.Enum":"Metal",
    "io.confluent.connect.protobuf.Enum.TIN":"0","io.confluent.connect.protobuf.Enum.GOLD":"5"}}"#;

fn text(settings: Pairs<'_>, data: &Data) -> String {
    let topic = Topic::new(settings);
    topic.encode(data).unwrap();
    topic.latest("t-value").text
}

fn logical(name: &str, base_type: &str, payload: &str) -> Data {
    let name = format!("org.apache.kafka.connect.data.{name}");
    let labels = format!(r#""name":"{name}","parameters":{{"scale":"2"}}"#);
    row(
        &format!(r#"{{"field":"v","type":"{base_type}",{labels}}}"#),
        &format!(r#"{{"v":{payload}}}"#),
    )
}

#[test]
fn the_registered_text_is_javas() {
    let sum = r#"{"field":"sum","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}"#;
    let leg = r#"{"field":"legs","type":"array","items":{"type":"struct","name":"x.Leg","fields":[
        {"field":"unit_prices","type":"map","name":"unit_prices","keys":{"type":"string"},"values":{"type":"int8"}}]}}"#;
    let row = row(
        &[sum, UNION, METAL, leg].join(","),
        r#"{"sum":1.25,"m":"TIN","legs":[]}"#,
    );
    let expected = r#"syntax = "proto3";
package shop;

import "confluent/type/decimal.proto";

message Row {
  confluent.type.Decimal sum = 1 [(confluent.field_meta) = {
    params: [
      {
        value: "2",
        key: "scale"
      }
    ]
  }];
  Metal m = 3;
  repeated Leg legs = 4;

  oneof pay {
    string card = 8;
    int32 cash = 9;
  }

  message Leg {
    repeated UnitPricesEntry unit_prices = 1;
··
    message UnitPricesEntry {
      string key = 1;
      int32 value = 2 [(confluent.field_meta) = {
        params: [
          {
            key: "connect.type",
            value: "int8"
          }
        ]
      }];
    }
  }
  enum Metal {
    TIN = 0;
    GOLD = 5;
  }
}
"#;
    assert_eq!(text(&[], &row), expected.replace('·', " "));
}

#[test]
fn values_have_javas_bytes() {
    let one = |field: &str, payload: &str| {
        row(
            &format!(r#"{{"field":"v",{field}}}"#),
            &format!(r#"{{"v":{payload}}}"#),
        )
    };
    let zigzag = r#""type":"int32","parameters":{"io.confluent.connect.protobuf.Type":"sint32"}"#;
    for (data, expected) in [
        (one(r#""type":"int32""#, "0"), "00"),
        (
            one(r#""type":"int16""#, "-1"),
            "00 08 ff ff ff ff ff ff ff ff ff 01",
        ),
        (one(zigzag, "-2"), "00 08 03"),
        (
            one(r#""type":"array","items":{"type":"int64"}"#, "[0,300]"),
            "00 0a 03 00 ac 02",
        ),
        (one(r#""type":"struct","fields":[]"#, "{}"), "00 0a 00"),
        (
            logical("Decimal", "bytes", "-12.5"),
            "00 0a 07 0a 01 83 10 03 18 01",
        ),
        (
            logical("Date", "int32", "-719162"),
            "00 0a 06 08 01 10 01 18 01",
        ),
        (
            logical("Time", "int32", "3600001"),
            "00 0a 06 08 01 20 c0 84 3d",
        ),
        (
            logical("Timestamp", "int64", "1001"),
            "00 0a 06 08 01 10 c0 84 3d",
        ),
        (row(UNION, r#"{"u":{"cash":0}}"#), "00 48 00"),
        (row(METAL, r#"{"m":"GOLD"}"#), "00 08 05"),
        (data(r#"{"type":"string"}"#, r#""a""#), "02 0e 0a 01 61"),
    ] {
        assert_eq!(
            Topic::new(&[]).written(&data).unwrap(),
            expected,
            "{data:?}"
        );
    }
}

#[test]
fn a_null_is_told_from_zero_unless_a_setting_says_otherwise() {
    let fields = r#"{"field":"a","type":"int64","optional":true},{"field":"b","type":"int64","optional":true},
        {"field":"c","type":"int64","optional":true,"default":5}"#;
    let (optional, wrapper) = (
        ("optional.for.nullables", "true"),
        ("wrapper.for.nullables", "true"),
    );
    for (settings, expected) in [
        (&[][..], r#"{"a":0,"b":null,"c":null}"#),
        (&[wrapper], r#"{"a":0,"b":null,"c":null}"#),
        (
            &[("optional.for.nullables", "false")],
            r#"{"a":0,"b":0,"c":5}"#,
        ),
        (
            &[
                (optional.0, "false"),
                ("ignore.default.for.nullables", "true"),
            ],
            r#"{"a":0,"b":0,"c":0}"#,
        ),
        (
            &[("ignore.default.for.nullables", "false")],
            r#"{"a":0,"b":null,"c":5}"#,
        ),
        (&[("allow.loss", "null")], r#"{"a":0,"b":0,"c":5}"#),
        (
            &[("allow.loss", "null"), optional],
            r#"{"a":0,"b":null,"c":5}"#,
        ),
    ] {
        let topic = Topic::new(settings);
        let bytes = topic.encode(&row(fields, r#"{"a":0}"#)).unwrap();
        assert_eq!(json(topic.decode(&bytes)), expected, "{settings:?}");
    }
}

#[test]
fn what_protobuf_cannot_hold_is_refused() {
    let unsigned = r#"{"field":"n","type":"int64","parameters":{"io.confluent.connect.protobuf.Type":"uint32"}}"#;
    let list = |items: &str| format!(r#"{{"field":"l","type":"array","items":{items}}}"#);
    for (data, expected) in [
        (
            row(unsigned, r#"{"n":-1}"#),
            "this `uint32` holds 0 to 4294967295",
        ),
        (
            row(METAL, r#"{"m":"LEAD"}"#),
            "none of the enum's constants",
        ),
        (
            row(&METAL.replace("GOLD", "option"), r#"{"m":"TIN"}"#),
            "`option` cannot be an enum's",
        ),
        (
            row(&METAL.replace("GOLD", "reserved"), r#"{"m":"TIN"}"#),
            "`reserved` cannot be",
        ),
        (
            row(UNION, r#"{"u":{"card":"a","cash":1}}"#),
            "one member of the union to be set, found 2",
        ),
        (
            row(
                &list(r#"{"type":"int8","optional":true}"#),
                r#"{"l":[null]}"#,
            ),
            "the item is null",
        ),
        (
            row(&list(&list(r#"{"type":"int8"}"#)), r#"{"l":[]}"#),
            "cannot have an array in a list",
        ),
        (logical("Time", "int32", "86400000"), "before 24:00"),
        (
            logical("Timestamp", "int64", "253402300800000"),
            "the years 1 to 9999",
        ),
        (
            data(&list(r#"{"type":"int8"}"#), "[]"),
            "a Protobuf message cannot be an array",
        ),
        (Data::schemaless(1), "Protobuf needs a schema"),
    ] {
        let message = message(Topic::new(&[]).encode(&data));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn illegal_names_are_refused_or_scrubbed() {
    let named = |names: &[&str]| {
        let fields = names
            .iter()
            .fold(SchemaBuilder::structure(), |schema, &name| {
                schema.field(name, SchemaBuilder::boolean().optional())
            });
        Data::builder(&fields.name("my-db.2024.Row").build().unwrap())
            .build()
            .unwrap()
    };
    let error = Topic::new(&[]).encode(&named(&["order-id"])).unwrap_err();
    assert_eq!(
        error.message(),
        "`order-id` is not a legal name in Protobuf"
    );
    assert!(error.help().unwrap().contains("scrub.invalid.names"));

    let scrub = [("scrub.invalid.names", "true")];
    assert_eq!(
        text(&scrub, &named(&["order-id", "$ref", "1é"])),
        "syntax = \"proto3\";\npackage my_db.x2024;\n\nmessage Row {\n  optional bool order_id = 1;\n  \
         optional bool _24ref = 2;\n  optional bool x1_C3_A9 = 3;\n}\n"
    );
    assert!(Topic::new(&scrub).encode(&named(&["a-b", "a.b"])).is_err());

    let topic = Topic::new(&[("enhanced.protobuf.schema.support", "true")]);
    let read = topic
        .decode(&topic.encode(&named(&["id"])).unwrap())
        .unwrap();
    assert_eq!(read.schema().unwrap().name(), Some("my-db.2024.Row"));
}

#[test]
fn the_original_type_and_a_lost_name_travel_as_options() {
    let info = r#"{"original_type":"mysql:enum('\"','\\é')"}"#;
    let field = format!(
        r#"{{"field":"at","type":"int64","name":"io.debezium.time.MicroTimestamp","__dt_original_type_info":{info}}}"#
    );
    for format in ["", "serialized"] {
        let topic = Topic::new(&[("schema.format", format)]);
        let read = topic
            .decode(&topic.encode(&row(&field, r#"{"at":1}"#)).unwrap())
            .unwrap();
        let schema = read.field("at").unwrap().schema().unwrap();
        assert_eq!(schema.name(), Some("io.debezium.time.MicroTimestamp"));
        assert_eq!(schema.parameter("__dt_original_type_info"), Some(info));
        assert_eq!(
            topic.latest("t-value").text.starts_with("syntax"),
            format.is_empty()
        );
    }
}

#[test]
fn a_null_at_the_root_is_a_tombstone_and_registers_nothing() {
    let null = Data::new(
        &SchemaBuilder::structure().optional().build().unwrap(),
        Value::Null,
    );
    let (topic, mut headers, mut out) = (Topic::new(&[]), Vec::new(), Vec::new());
    let mut cx = EncodeContext::new("t", &mut headers);
    let encoded = block_on(topic.converter.encode(&mut cx, &null.unwrap(), &mut out));
    assert_eq!((encoded.unwrap(), out.len()), (Encoded::Null, 0));
    assert!(block_on(topic.registry.subjects()).unwrap().is_empty());
}

#[test]
fn each_union_of_a_json_schema_is_a_message_of_its_own() {
    let union = |field: &str, member: &str| {
        format!(
            r#"{{"field":"{field}","type":"struct","optional":true,"name":"io.confluent.connect.json.OneOf",
            "fields":[{{"field":"io.confluent.connect.json.OneOf.field.0","type":"{member}","optional":true}}]}}"#
        )
    };
    let data = row(
        &format!("{},{}", union("a", "int64"), union("b", "string")),
        r#"{"a":{"io.confluent.connect.json.OneOf.field.0":7},"b":{"io.confluent.connect.json.OneOf.field.0":"x"}}"#,
    );
    let topic = Topic::new(&[]);
    let read = topic.decode(&topic.encode(&data).unwrap()).unwrap();
    assert_eq!(read.value(), data.value());
}
